//! From IR to tokens. Nothing reads the output.
//!
//! | Name | Is |
//! |---|---|
//! | `__t7` | the value of the temporary 7 |
//! | `__d7` | the shadow of the variable 7: its tangents going forward, and its adjoint going back |
//! | `__p7` | the pointer to that shadow, if it has a home |
//! | `__v7`, `__s7` | the datum 7, and its slot |
//! | `__q7` | the stream that starts at the datum 7, or that gathers for the variable 7 |
//! | `__f7` | a flag |
//! | `__w7` | the witness of a frame's type |

/// `quote!`, at the user's code that is being printed.
macro_rules! quote {
    ($($tokens:tt)*) => { ::quote::quote_spanned!(crate::names::here()=> $($tokens)*) };
}

mod advice;
mod call;
mod draws;
mod function;
mod groups;
mod lanes;
mod linear;
mod lookups;
mod loops;
mod outlined;
mod statement;

use crate::ir::{Atom, Class, Code, Flag, FlagId, Function, Label, Program, Rhs, Stmt, Storage, Tables, Var};
use crate::names;
use lookups::Lookups;
use proc_macro2::Ident;
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};

/// What the printer needs of the signature around a body.
pub struct Surroundings {
    pub krate: syn::Path,
    /// The type of the result, unless it has no name.
    pub output: Option<Code>,
    pub output_shadow: Code,
    /// Whether the result is a `&mut`.
    pub returns_loan: bool,
    /// For each parameter, whether its shadow comes in an `AsIs`.
    pub takes_as_is: Vec<bool>,
}

/// The body of a function whose parameters are `__tape`, `__input` and `__seed`, and whose type parameters are `__M`,
/// `__Stable`, `__Runs` and `__Pulls`.
pub fn print(program: &Program, surroundings: &Surroundings) -> Code {
    let mut printer = Printer {
        tables: &program.tables,
        krate: &surroundings.krate,
        function: program.main.label,
        enclosing: Vec::new(),
        is_reverse: false,
        flag_users: BTreeMap::new(),
        in_place: BTreeMap::new(),
        lookups: Lookups::default(),
        sums: Vec::new(),
        is_in_lanes: false,
        literals: BTreeSet::new(),
        late: BTreeSet::new(),
        parked: BTreeSet::new(),
        early: BTreeMap::new(),
        drawing: Default::default(),
        groups: groups::Groups::of(&program.tables, &outermost(&program.main)),
    };
    program.tables.held_receivers.values().for_each(|name| drop(printer.lookups.method(name)));
    // A flag that a closure shares must be declared outside it, which only a first pass can find.
    let first = printer.main(&program.main, surroundings);
    let is_shared = printer.flag_users.values().any(|users| users.len() > 1);
    if is_shared { printer.main(&program.main, surroundings) } else { first }
}

/// The parameters and the result of a function, and of each closure in it.
fn outermost(function: &Function) -> Vec<Var> {
    let mut vars: Vec<Var> = function.parameters.iter().flatten().copied().chain([function.result]).collect();
    function.body.walk(&mut |statement| {
        if let Stmt::Let { rhs: Rhs::Closure { function, .. }, .. } = statement {
            vars.extend(outermost(function));
        }
    });
    vars
}

struct Printer<'a> {
    tables: &'a Tables,
    krate: &'a syn::Path,
    function: Label,
    /// The blocks and loops around, and whether each has a frame to push when it is left.
    enclosing: Vec<(Label, bool)>,
    is_reverse: bool,
    is_in_lanes: bool,
    flag_users: BTreeMap<FlagId, BTreeSet<Label>>,
    /// The closures that wait to be printed inside their calls.
    in_place: BTreeMap<Var, Code>,
    lookups: Lookups,
    /// The variables whose adjoints gather in the lanes of the present loop.
    sums: Vec<Var>,
    /// The data that are sure to be finite.
    literals: BTreeSet<Var>,
    /// The data that the forward sweep cannot compute.
    late: BTreeSet<Var>,
    /// The loops that leave the address of their frames on the tape, rather than in the frame around.
    parked: BTreeSet<Label>,
    /// The condition on which each loop is reversed early, and whether an iteration may go on the tape even so.
    early: BTreeMap<Label, (Code, bool)>,
    drawing: draws::Drawing,
    groups: groups::Groups,
}

fn numbered(letter: char, number: usize) -> Ident {
    names::local(&format!("{letter}{number}"))
}

fn tape() -> Ident {
    names::local("tape")
}

/// The witness of the mode, which each function and closure declares.
fn mode() -> Ident {
    names::local("mode")
}

fn lifetime(label: Label) -> syn::Lifetime {
    let ident = numbered('l', label.0);
    syn::Lifetime { apostrophe: ident.span(), ident }
}

/// Code that rustc infers types from, and neither runs nor borrow-checks.
fn unreached(code: Code) -> Code {
    quote!(if false { __rt::witness::unreached(); #code })
}

/// The type of a flag, if it has a name.
fn flag_type(flag: &Flag) -> Option<Code> {
    let nth = |list: Code, index: usize| {
        let list = (0..index).fold(list, |list, _| quote!(<#list as __rt::flag::Flags>::Tail));
        quote!(<#list as __rt::flag::Flags>::Head)
    };
    match flag {
        Flag::Stable(index) => {
            let own = nth(quote!(__Stable), *index);
            Some(quote!(__rt::flag::Or<__rt::flag::And<__Runs, __Pulls>, #own>))
        }
        Flag::Lasts(index) => Some(nth(quote!(__Stable), *index)),
        Flag::Idle(index) => Some(nth(quote!(<__Stable as __rt::flag::Flags>::Idle), *index)),
        _ => None,
    }
}

impl Printer<'_> {
    /// A flag as a `bool`.
    fn is_set(&mut self, flag: &Flag) -> Code {
        match (flag, flag_type(flag)) {
            (Flag::Known(known), _) => quote!(#known),
            (_, Some(ty)) => quote!(<#ty as __rt::flag::Flag>::SET),
            _ => {
                let flag = self.flag(flag);
                quote!(__rt::flag::is_set(#flag))
            }
        }
    }

    /// A flag is held by a reference that never ends, so that a closure which names it can still be returned.
    fn flag_name(&mut self, id: FlagId) -> Code {
        self.flag_users.entry(id).or_default().insert(self.function);
        let name = numbered('f', id.0);
        quote!((*#name))
    }

    fn flag(&mut self, flag: &Flag) -> Code {
        /// A balanced tree keeps rustc's recursion shallow.
        fn joined(name: &Code, flags: &[Code]) -> Code {
            let [only] = flags else {
                let (left, right) = flags.split_at(flags.len() / 2);
                let (left, right) = (joined(name, left), joined(name, right));
                return quote!(__rt::flag::#name(#left, #right));
            };
            only.clone()
        }
        match flag {
            Flag::Known(true) => quote!(__rt::flag::Yes),
            Flag::Known(false) => quote!(__rt::flag::No),
            Flag::Id(id) => self.flag_name(*id),
            Flag::Live(var) => {
                let pointer = self.pointer(*var);
                quote!(__rt::body::live(#pointer))
            }
            Flag::Loads(key) => {
                let key = self.datum(*key);
                quote!(__rt::shadow::loads(#key))
            }
            Flag::Frozen(name) => quote!(__rt::is_frozen!(#name)),
            Flag::Stable(_) | Flag::Lasts(_) | Flag::Idle(_) => {
                let ty = flag_type(flag);
                quote!(<#ty>::default())
            }
            Flag::Not(flag) => {
                let flag = self.flag(flag);
                quote!(__rt::flag::not(#flag))
            }
            Flag::Any(flags) => joined(&quote!(or), &flags.iter().map(|flag| self.flag(flag)).collect::<Vec<_>>()),
            Flag::All(flags) => joined(&quote!(and), &flags.iter().map(|flag| self.flag(flag)).collect::<Vec<_>>()),
        }
    }

    fn define_flag(&mut self, id: FlagId, value: Code) -> Code {
        let name = self.flag_name(id);
        quote!(__rt::witness::same(&#name, &#value);)
    }

    fn slot(&self, datum: Var) -> Code {
        self.groups.place(('s', self.tables.twins.get(&datum).copied().unwrap_or(datum)))
    }

    fn datum(&self, var: Var) -> Code {
        if self.is_reverse && self.tables.slots.contains_key(&var) {
            let slot = self.slot(var);
            return quote!(__rt::memory::Slot::get(#slot));
        }
        numbered('v', var.0).into_token_stream()
    }

    /// The local variable that holds a shadow, unless that is behind a pointer.
    fn local(&self, var: Var) -> Option<Code> {
        (self.tables[var].storage == Storage::Local).then(|| self.groups.place(('d', var)))
    }

    fn lane(stream: Var, offset: usize) -> Code {
        let (stream, lane) = (lanes::stream(stream), names::local("lane"));
        quote!(#stream.cell(#offset, #lane))
    }

    fn pointer(&self, var: Var) -> Code {
        match self.local(var) {
            Some(_) if self.sums.contains(&var) => Self::lane(var, 0),
            Some(cell) => quote!(__rt::memory::Ptr::to(&mut #cell)),
            None => numbered('p', var.0).into_token_stream(),
        }
    }

    /// The same, where no lanes stand in for it. Each call that is left out saves rustc time.
    fn cell(&self, var: Var) -> Option<Code> {
        self.local(var).filter(|_| !self.sums.contains(&var))
    }

    /// The same, if it is sure to be the shadow of an active float.
    fn real(&self, var: Var) -> Option<Code> {
        self.cell(var).filter(|_| self.tables.is_real(var))
    }

    /// A copy of a variable's shadow, which takes its buffers along.
    fn moved(&self, var: Option<Var>) -> Code {
        let Some(var) = var else { return quote!(__rt::flag::Inert) };
        match self.local(var) {
            Some(cell) if self.tables[var].class == Class::Reference => quote!(#cell),
            Some(cell) if !self.sums.contains(&var) => quote!(__rt::shadow::extract(&mut #cell)),
            _ => {
                let pointer = self.pointer(var);
                quote!(__rt::shadow::load(#pointer))
            }
        }
    }

    /// The shadow of a float, for what reads its tangents only.
    fn tangents(&self, var: Option<Var>) -> Code {
        var.and_then(|var| self.real(var)).unwrap_or_else(|| self.moved(var))
    }

    fn set(&self, var: Var, shadow: Code) -> Code {
        let tape = tape();
        match self.local(var) {
            Some(cell) if self.tables[var].class == Class::Reference => quote!(#cell = #shadow;),
            Some(cell) if !self.sums.contains(&var) => quote!(__rt::body::set(#shadow, &mut #cell, #tape);),
            _ => {
                let pointer = self.pointer(var);
                quote!(__rt::body::assign(#shadow, #pointer, #tape);)
            }
        }
    }

    fn taken(&self, var: Var) -> Code {
        if let Some(cell) = self.cell(var) {
            return quote!(__rt::shadow::take(&mut #cell));
        }
        let pointer = self.pointer(var);
        quote!(__rt::shadow::withdraw(#pointer))
    }

    fn added(&self, var: Option<Var>, seed: Code) -> Code {
        let Some(var) = var else { return quote!(let _ = #seed;) };
        if let Some(cell) = self.cell(var) {
            return quote!(__rt::body::add_to(#seed, &mut #cell););
        }
        let pointer = self.pointer(var);
        quote!(__rt::body::gather(#seed, #pointer);)
    }

    /// Adds the shadow of an active float to the adjoint of one that may be constant.
    fn sown(&self, var: Var, seed: Code) -> Code {
        if self.tables.is_real(var) {
            return self.added(Some(var), seed);
        }
        let pointer = self.pointer(var);
        quote!(__rt::body::sow(#seed, #pointer);)
    }

    fn code(&self, atom: &Atom) -> Code {
        self.tables.code(atom)
    }

    /// Puts `__pullback` in its slot.
    fn keep_pullback(&self, pullback: Var) -> Code {
        statement::detached(self.slot(pullback), names::local("pullback"))
    }
}
