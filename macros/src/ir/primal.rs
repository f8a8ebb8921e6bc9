//! What the user's code does.

use super::{Body, Class, Flag, FlagId, Function, Label, Seed, Var};
use crate::intrinsics::Scalar;
use crate::names;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

/// Rust that the compiler prints and does not read.
pub type Code = TokenStream;

#[derive(Clone)]
pub enum Atom {
    Var(Var),
    /// A constant that can be named more than once: a literal, a temporary, or a path into a variable.
    Constant(Code),
    /// The value of what does not return.
    Never,
}

impl Atom {
    pub fn unit() -> Atom {
        Atom::Constant(quote::quote!(()))
    }

    pub fn var(&self) -> Option<Var> {
        match self {
            Atom::Var(var) => Some(*var),
            Atom::Constant(_) | Atom::Never => None,
        }
    }
}

impl Var {
    /// The name of a temporary's value.
    pub fn temporary(self) -> Ident {
        names::local(&format!("t{}", self.0))
    }
}

/// The type that the context wants, which closures and coercions depend on.
#[derive(Clone, Default)]
pub enum Expected {
    #[default]
    Nothing,
    Type(Code),
    Witness(Ident),
    /// The value is a closure that is printed inside its call. Its body starts with this.
    InPlace(Code),
}

/// A variable and a path into it. The same path leads through its shadow.
#[derive(Clone)]
pub struct Place {
    pub root: Var,
    pub steps: Vec<Step>,
    pub code: Code,
    pub span: Span,
}

impl Place {
    pub fn then(&self, steps: impl IntoIterator<Item = Step>) -> Place {
        let mut place = self.clone();
        place.steps.extend(steps);
        place
    }

    pub fn seeks(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Seek { .. }))
    }

    /// Whether it is active whenever its variable is: only a field can be Const.
    pub fn follows_root(&self) -> bool {
        !self.seeks() && !self.steps.iter().any(|step| matches!(step, Step::Field { .. }))
    }
}

#[derive(Clone)]
pub enum Step {
    /// Whatever dereferences Rust inserts here.
    Peel,
    /// One `*`, or the step from a `Vec` or an array to its slice.
    Follow {
        loads: bool,
    },
    Field {
        variant: String,
        name: String,
    },
    /// An index into a slice.
    Element(Position),
    /// An index into a type that syntax does not show.
    Seek {
        base: Code,
        index: Code,
        lends: bool,
        /// The position, should it be a slice.
        formula: Option<Position>,
        /// Those of a tuple's or an array's components, if they are all formulas.
        components: Vec<Int>,
        /// If it has those, whether they alone give the position, and an index of zeros in the same form.
        strided: Option<(FlagId, Code)>,
    },
}

#[derive(Clone)]
pub enum Position {
    Index(Int),
    /// A start, and an end unless that is the slice's.
    Range(Int, Option<Int>),
    /// An integer or a range.
    Code(Code),
    FromEnd(usize),
    /// All but some at each end.
    Middle(usize, usize),
}

/// An index as a formula, which the reverse sweep can evaluate again.
#[derive(Clone)]
pub enum Int {
    Literal(usize),
    Leaf(Leaf),
    /// What linearisation makes of a leaf.
    Datum(Var),
    /// The number of the present iteration of a loop.
    Counter(Label),
    Binary(char, Box<Int>, Box<Int>),
}

/// A `usize` or a slice that is the same throughout an iteration of the loop `level`, or a call of that function.
#[derive(Clone)]
pub struct Leaf {
    pub code: Code,
    pub level: Label,
    /// Two leaves with one identity are equal.
    pub identity: String,
}

/// An active iterator of a type that syntax does not show, and what rustc is to say of it.
#[derive(Clone, Copy)]
pub struct Row {
    pub iterator: Var,
    /// Whether its items' addresses alone lead to their shadows.
    pub is_direct: FlagId,
    /// Whether its items are references at even distances, and whether they are neighbours too.
    pub is_regular: FlagId,
    pub is_dense: FlagId,
}

/// The number of items in one of a loop's sources.
#[derive(Clone)]
pub enum Extent {
    Count(Int),
    /// The length of this variable.
    Whole(Var),
    /// The length of an item of the loop `of`. If the flag is set, all its items are slices of one length.
    Item {
        of: Label,
        is_even: FlagId,
    },
}

impl Int {
    pub fn with(self, operator: char, other: Int) -> Int {
        Int::Binary(operator, Box::new(self), Box::new(other))
    }

    pub fn leaves_mut(&mut self) -> Vec<&mut Int> {
        match self {
            Int::Binary(_, left, right) => left.leaves_mut().into_iter().chain(right.leaves_mut()).collect(),
            leaf => vec![leaf],
        }
    }
}

impl Position {
    pub fn leaves_mut(&mut self) -> Vec<&mut Int> {
        match self {
            Position::Index(index) => index.leaves_mut(),
            Position::Range(start, end) => {
                start.leaves_mut().into_iter().chain(end.iter_mut().flat_map(Int::leaves_mut)).collect()
            }
            _ => vec![],
        }
    }
}

/// What is known of where a float comes from, by which the reverse sweep may have it without its being saved each time.
#[derive(Clone, Default)]
pub struct Origin {
    pub source: Source,
    /// Code that gives it, and the number of variables that were made before that code could first be run.
    pub formula: Option<(Code, usize)>,
    /// The formula is right only if these are set.
    pub flags: Vec<FlagId>,
    pub reuse: Option<Reuse>,
    /// Set if it cannot change. Two floats with one identity are equal throughout a frame.
    pub identity: Option<String>,
}

/// A float is the same in each iteration of the loop `host`, if the flags are set.
#[derive(Clone)]
pub struct Reuse {
    pub host: Label,
    /// The loops inside whose counters it depends on, each with code that bounds its iterations before the host starts.
    pub dimensions: Vec<(Label, Code)>,
    /// Whether those bounds are the numbers of iterations.
    pub is_exact: bool,
    pub flags: Vec<FlagId>,
    /// Whether the loops inside are all such ones, and each has the same number of iterations every time.
    pub is_even: bool,
}

#[derive(Clone, Default)]
pub enum Source {
    #[default]
    Unknown,
    Literal(f64),
    /// It is the same throughout an iteration of this loop, or a call of this function.
    Fixed(Label),
    /// An element of the slice `view`, which can be read again if it is `stable`.
    Element {
        view: Leaf,
        index: Int,
        stable: Flag,
    },
}

#[derive(Clone)]
pub enum Rhs {
    /// A constant. If it `has_temporaries`, they live to the end of the enclosing body.
    Opaque {
        code: Code,
        has_temporaries: bool,
    },
    /// A copy or a move. A variable that has `code` of its own names the place, or is bound to it by a pattern.
    Read(Place),
    /// What a pattern binds without `ref`: a reference if any of the last `peels` steps followed one.
    Bound {
        place: Place,
        peels: usize,
    },
    Borrow {
        place: Place,
        is_mutable: bool,
    },
    Scalar {
        scalar: &'static Scalar,
        arguments: Vec<Atom>,
        origins: Vec<Origin>,
        code: Code,
    },
    /// A struct, a variant, a tuple or an array, whose fields' shadows were assigned before.
    Construct(Code),
    /// The same for a tuple, whose shadow is made of its components'.
    Tuple(Vec<(Atom, Class)>),
    /// Hands the buffers of one place back to another, from which a struct update did not move them.
    GiveBack {
        from: Place,
        to: Place,
    },
    /// The copy of a variable that a `move` closure holds.
    Capture(Var),
    Call(Box<Call>),
    /// `head` is all that comes before the body. A closure that `is_borrowed` has the `&` there, to keep its signature.
    Closure {
        head: Code,
        is_borrowed: bool,
        function: Box<Function>,
        writes_captures: bool,
    },
    /// A variable's flag, as its function can name that, and whether the variable is idle.
    Liveness(Var, Flag),
    /// A function that is used as a value.
    Function(syn::ExprPath),
}

#[derive(Clone)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Atom>,
    /// For each argument, the receiver first, whether the callee takes a shadow for it.
    pub accepts: Vec<Option<FlagId>>,
    /// Set where the result's derivative is not needed. A callee without one may then read active values, given the
    /// places to freeze and to inspect that prove that it does no more.
    pub observed: Option<(Vec<Code>, Vec<Code>)>,
    /// The arguments of the plain call. They differ only in their closures, and then so may the type of the result.
    pub plain: Vec<Code>,
    pub has_closures: bool,
    /// Whether it may be a trait's method that is taken for a float's by its name, which its value must bear out.
    pub is_presumed: bool,
    /// A method's turbofish, after the parameters that it is taken to fill.
    pub told: Option<(Code, Code)>,
    /// For a method that has the name of std's `map` or the like, whether it is the user's and takes its closure's shadow.
    /// Only then may it give the closure its own results.
    pub feeds: Option<FlagId>,
    /// The witness of the plain call's type, if anything else has to be equated with it.
    pub witness: Option<Ident>,
    /// Set by the activity analysis, if rustc knows by this point whether any argument is active.
    pub gate: Option<Flag>,
    /// For each argument, whether it is a reference whose target outlasts the reverse sweep unchanged.
    pub stable: Vec<Flag>,
    /// Those of an operator's operands.
    pub origins: Vec<Origin>,
    /// Set by scheduling, if the result's seed is known before the call.
    pub seed: Option<Seed>,
    /// Set by scheduling, if a seed depends on whether this operator's operands are floats.
    pub has_floats: Option<FlagId>,
    /// Set by linearisation, if an operand is a reference that is read here when they are. It is the opposite flag.
    pub lacks_floats: Option<FlagId>,
    /// Set by linearisation, if the pullback is given the operands when they are floats.
    pub is_handed: bool,
    /// Set by linearisation.
    pub pullback: Option<Var>,
    pub span: Span,
}

#[derive(Clone)]
pub enum Callee {
    Function(syn::ExprPath),
    /// A function of the type whose witness the function `owner` gives, or else of that of its first argument.
    Associated {
        owner: Option<Code>,
        path: syn::ExprPath,
    },
    /// A function of an annotated trait, which the path names.
    OfTrait(syn::ExprPath),
    Method {
        receiver: Box<Receiver>,
        name: Ident,
        turbofish: Option<syn::AngleBracketedGenericArguments>,
    },
    Closure(Atom, Option<Held>),
    /// The tag of an operator's trait.
    Operator(Ident),
    /// A function of the runtime, by its path from the crate's root.
    Intrinsic(Code),
    /// The next item of the iterator in this variable.
    Next {
        iterator: Var,
        pins: FlagId,
        /// If its items lend nothing, whether their addresses alone lead to their shadows.
        is_direct: Option<FlagId>,
    },
}

#[derive(Clone)]
pub struct Receiver {
    pub code: Code,
    /// Its place, if it may be active, and the variable for the shadow that is passed.
    pub shadow: Option<(Place, Var)>,
    pub may_move: bool,
    pub may_lend: bool,
    /// Whether it is a guess that the method takes no `&mut self`, which rustc has to bear out.
    pub is_taken_as_shared: bool,
    /// Whether the method takes a reference, whether that is a `&mut`, and whether it points into the variable itself.
    pub borrows: FlagId,
    pub lends: FlagId,
    pub pins: FlagId,
    /// Set if the arguments may write to it.
    pub early: Option<Held>,
    /// Set by linearisation.
    pub indexed: Option<Element>,
}

/// The temporaries of a receiver or a callee that comes before the arguments: how the call takes it, and what is held.
#[derive(Clone, Copy)]
pub struct Held {
    pub taken: Var,
    pub held: Var,
}

impl Held {
    /// The value of `held`. It has a copy of the place, or else only the type of a borrow.
    pub fn hold(self, place: &Code, span: Span) -> Code {
        let (taken, option) = (self.taken.temporary(), quote!(::core::option::Option));
        let borrow = quote::quote_spanned!(crate::names::reported_at(span)=> &#place);
        quote!(if __rt::flag::is_set(#taken.copies()) { #option::Some(#taken.hold(#borrow)) } else { #option::None })
    }
}

impl Receiver {
    /// Its code, for where it is only read.
    pub fn shared(&self) -> &Code {
        self.indexed.as_ref().map_or(&self.code, |element| &element.codes[0])
    }
}

/// What `using` makes of the early copy of `place` if there is one, or else of the place.
pub fn either(early: Option<Held>, place: &Code, using: impl Fn(&Code) -> Code) -> Code {
    let Some(Held { taken, held }) = early else { return using(place) };
    let (taken, held) = (taken.temporary(), held.temporary());
    let (early, late) = (using(&quote!((*__rt::call::held(&#held)))), using(place));
    quote!((if __rt::flag::is_set(#taken.copies()) { __rt::call::only_if(#taken.copies()); #early } else { #late }))
}

/// A receiver that is in an element of what may be a collection.
#[derive(Clone)]
pub struct Element {
    /// Whether the variant of an `Index` can find it, and whether that is asked to.
    pub has_variant: Flag,
    pub is_sought: FlagId,
    /// The receiver once it is found, as code to share and as code to lend.
    pub codes: [Code; 2],
}

impl Call {
    pub fn new(callee: Callee, arguments: Vec<Atom>, span: Span) -> Call {
        let (accepts, plain) = (Vec::new(), Vec::new());
        Call {
            callee,
            arguments,
            accepts,
            observed: None,
            plain,
            has_closures: false,
            is_presumed: false,
            told: None,
            feeds: None,
            witness: None,
            gate: None,
            stable: Vec::new(),
            origins: Vec::new(),
            seed: None,
            has_floats: None,
            lacks_floats: None,
            is_handed: false,
            pullback: None,
            span,
        }
    }

    /// The variables whose shadows are passed, the receiver's first.
    pub fn inputs(&self) -> Vec<Option<Var>> {
        let receiver = match &self.callee {
            Callee::Method { receiver, .. } => Some(receiver.shadow.as_ref().map(|(_, var)| *var)),
            _ => None,
        };
        receiver.into_iter().chain(self.arguments.iter().map(Atom::var)).collect()
    }
}

impl Callee {
    /// Whether it is the function of this name that fused code calls.
    pub fn is_fused(&self, name: &str) -> bool {
        let Callee::Function(syn::ExprPath { path, .. }) = self else { return false };
        path.segments.iter().map(|segment| &segment.ident).eq(["__rules", "functions", "fused", name])
    }

    /// The plain call.
    pub fn applied_to(&self, arguments: &[Code]) -> Code {
        let callee = match self {
            Callee::Function(path) | Callee::OfTrait(path) | Callee::Associated { path, .. } => path.to_token_stream(),
            Callee::Method { receiver, name, turbofish } => {
                return either(
                    receiver.early,
                    &receiver.code,
                    |receiver| quote!(#receiver.#name #turbofish(#(#arguments),*)),
                );
            }
            _ => unreachable!("only named functions have a plain call"),
        };
        quote!(#callee(#(#arguments),*))
    }
}

#[derive(Clone)]
pub struct Arm {
    /// The pattern, with its guard.
    pub pattern: Code,
    pub body: Body,
}

/// A value whose type is that of `code`, which never runs.
pub fn described(code: Code) -> Code {
    quote!(if true { ::core::default::Default::default() } else { __rt::witness::unreached(); #code })
}
