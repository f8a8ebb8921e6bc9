//! The names of std that the compiler guesses at. Every guess comes with a proof that rustc checks, or is only for
//! speed; whatever is not here is found by rustc's own method lookup.

/// An operation on floats. Its formulas are in the runtime's `scalar::rules`.
#[derive(Debug, PartialEq)]
pub struct Scalar {
    /// A method's name, or an operator.
    pub name: &'static str,
    pub rule: &'static str,
    /// For each argument, which of the arguments `a`, `b` and `c` and the result `r` its term reads.
    pub reads: &'static [&'static str],
}

macro_rules! scalars {
    ($($($name:literal)|+ => $rule:ident $reads:tt,)*) => {
        pub const SCALARS: &[Scalar] = &[$($(Scalar { name: $name, rule: stringify!($rule), reads: &$reads },)+)*];
    };
}

scalars! {
    "+" => Add ["", ""],
    "-" => Sub ["", ""],
    "*" => Mul ["b", "a"],
    "/" => Div ["b", "br"],
    "%" | "rem_euclid" => Rem ["", "abr"],
    "unary -" => Neg [""],
    "as" | "fract" | "next_up" | "next_down" => Identity [""],
    "floor" | "ceil" | "round" | "round_ties_even" | "trunc" | "signum" => Flat [""],
    "div_euclid" => Flat ["", ""],
    "mul_add" => MulAdd ["b", "a", ""],
    "midpoint" => Midpoint ["", ""],
    "recip" => Recip ["r"],
    "powi" => Powi ["ab", ""],
    "powf" => Powf ["ab", "ar"],
    "sqrt" => Sqrt ["r"],
    "cbrt" => Cbrt ["r"],
    "hypot" => Hypot ["ar", "br"],
    "exp" => Exp ["r"],
    "exp2" => Exp2 ["r"],
    "exp_m1" => ExpM1 ["a"],
    "ln" => Ln ["a"],
    "ln_1p" => Ln1p ["a"],
    "log2" => Log2 ["a"],
    "log10" => Log10 ["a"],
    "log" => Log ["ab", "br"],
    "sin" => Sin ["a"],
    "cos" => Cos ["a"],
    "tan" => Tan ["r"],
    "asin" => Asin ["a"],
    "acos" => Acos ["a"],
    "atan" => Atan ["a"],
    "atan2" => Atan2 ["ab", "ab"],
    "sinh" => Sinh ["a"],
    "cosh" => Cosh ["a"],
    "tanh" => Tanh ["ar"],
    "asinh" => Asinh ["a"],
    "acosh" => Acosh ["a"],
    "atanh" => Atanh ["a"],
    "to_degrees" => ToDegrees [""],
    "to_radians" => ToRadians [""],
    "abs" => Abs ["a"],
    "copysign" => Copysign ["ab", ""],
    "max" => Max ["abr", "abr"],
    "min" => Min ["abr", "abr"],
    "passed over" => Passed ["", ""],
    "clamp" => Clamp ["abcr", "abcr", "abcr"],
}

pub fn is_bit_cast(method: &str) -> bool {
    matches!(method, "to_bits" | "to_le_bytes" | "to_be_bytes" | "to_ne_bytes")
}

pub fn scalar(name: &str) -> Option<&'static Scalar> {
    SCALARS.iter().find(|scalar| scalar.name == name)
}

impl Scalar {
    /// Whether its slope costs little beside its value, so that the forward sweep keeps that in place of the argument.
    pub fn keeps_slope(&self) -> bool {
        matches!(self.rule, "Sin" | "Cos")
    }

    /// Whether the term of the argument `side` reads the operand at `index` of `[a, b, c, r]`.
    pub fn term_reads(&self, side: usize, index: usize) -> bool {
        self.reads[side].contains(['a', 'b', 'c', 'r'][index])
    }
}

fn listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|entry| entry == name)
}

pub fn is_integer(name: &str) -> bool {
    listed("i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize", name)
}

/// Whether a trait's name suggests that the type it bounds is `f32` or `f64`.
pub fn suggests_float(name: &str) -> bool {
    listed("Float FloatCore Real RealField Scalar", name) || name.ends_with("Float")
}

pub fn is_std_type(name: &str) -> bool {
    is_integer(name) || listed("f32 f64 Vec VecDeque Box Rc Arc Option Result String HashMap BTreeMap", name)
}

/// The traits of std whose methods are called by path, as in `Add::add(a, b)`.
pub fn is_std_trait(name: &str) -> bool {
    listed("Add Sub Mul Div Rem Neg Clone Default From Into Iterator IntoIterator Float Real", name)
}

/// The methods of floats and slices that write nothing, and return no float.
pub fn observes(name: &str) -> bool {
    listed(
        "is_nan is_finite is_infinite is_normal is_subnormal is_sign_positive is_sign_negative total_cmp \
         partial_cmp len is_empty contains partition_point",
        name,
    )
}

/// The methods of slices that take `&self`.
pub fn shares_a_slice(name: &str) -> bool {
    observes(name) || listed("iter first last get windows chunks chunks_exact split_at to_vec", name)
}

/// The methods of slices and of `Vec` that take `&mut self`.
pub fn changes_a_slice(name: &str) -> bool {
    listed("push pop insert extend extend_from_slice copy_from_slice fill clear truncate resize swap", name)
}

/// The methods that may change a static.
pub fn changes_a_cell(name: &str) -> bool {
    name.starts_with("fetch_")
        || listed(
            "store swap compare_exchange set replace update with with_borrow_mut borrow_mut lock write send call_once",
            name,
        )
}

/// The methods whose result is taken for an iterator with std's adaptors.
pub fn starts_a_chain(name: &str) -> bool {
    listed(
        "iter iter_mut into_iter windows chunks chunks_mut chunks_exact chunks_exact_mut values values_mut keys drain",
        name,
    )
}

/// The functions of `iter` whose result has a type that depends on shadows.
pub fn makes_an_iterator(name: &str) -> bool {
    listed("successors repeat_with zip", name)
}

/// The methods of `Iterator` that return one.
pub fn adapts(name: &str) -> bool {
    listed(
        "map filter filter_map flat_map flatten inspect take_while skip_while map_while scan enumerate copied cloned \
         zip chain rev skip take step_by cycle fuse peekable",
        name,
    )
}

/// The methods of `Iterator` whose result holds no item.
pub fn summarises(name: &str) -> bool {
    listed("any all count position rposition", name)
}

/// The methods whose closure decides or orders, and so returns no float.
pub fn takes_a_predicate(name: &str) -> bool {
    listed(
        "filter find rfind position rposition any all take_while skip_while partition retain split splitn chunk_by \
         max_by min_by max_by_key min_by_key sort_by sort_unstable_by sort_by_key sort_unstable_by_key \
         select_nth_unstable_by binary_search_by partition_point dedup_by is_some_and is_none_or is_ok_and next_if",
        name,
    )
}

/// The number of parameters of the closure that a method takes last.
pub fn closure_arity(name: &str) -> Option<usize> {
    let takes_one =
        listed("map filter_map flat_map find_map map_while for_each try_for_each and_then map_or map_or_else", name);
    takes_one.then_some(1).or(listed("fold rfold try_fold reduce", name).then_some(2))
}

/// The name in the runtime's `rules::functions` of a free function of std, from the end of the path that calls it.
pub fn std_function(module: Option<&str>, name: &str) -> Option<String> {
    match name {
        "from_fn" => Some(format!("{}_from_fn", if module == Some("iter") { "iter" } else { "array" })),
        _ => listed(
            "swap replace take drop black_box identity once repeat repeat_n repeat_with successors zip max_by min_by",
            name,
        )
        .then(|| name.to_owned()),
    }
}

/// The macros that are taken to list the elements of an array, row by row.
pub fn lists_elements(name: &str) -> bool {
    cfg!(feature = "literals") && listed("array vector dvector matrix dmatrix point", name)
        || cfg!(feature = "faer") && name == "mat"
}

/// What a macro is taken to do with its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Macro {
    Reads,
    /// It reads them, and writes text to the first.
    Writes,
    /// It reads them, and does not return.
    Panics,
}

pub fn prints(name: &str) -> bool {
    listed("print println eprint eprintln log trace debug info warn error", name)
}

pub fn known_macro(name: &str) -> Option<Macro> {
    let reads = prints(name) || listed("format format_args matches", name);
    match name {
        "write" | "writeln" => Some(Macro::Writes),
        // ndarray's slicing. The proof is that it makes something without floats.
        "s" if cfg!(feature = "literals") => Some(Macro::Reads),
        "panic" | "unreachable" | "todo" | "unimplemented" => Some(Macro::Panics),
        _ => (reads || name.trim_start_matches("debug_").starts_with("assert")).then_some(Macro::Reads),
    }
}
