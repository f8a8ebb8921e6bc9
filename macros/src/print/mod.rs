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
mod function;
mod lanes;
mod linear;
mod lookups;
mod loops;
mod outlined;
mod statement;

use crate::ir::{Atom, Class, Code, Flag, FlagId, Label, Program, Storage, Tables, Var};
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
        early: BTreeMap::new(),
    };
    // The first pass finds which functions use each flag, and so where it must be declared.
    printer.main(&program.main, surroundings);
    printer.main(&program.main, surroundings)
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
    /// The condition on which each loop is reversed early, and whether an iteration may go on the tape even so.
    early: BTreeMap<Label, (Code, bool)>,
}

fn numbered(letter: char, number: usize) -> Ident {
    names::local(&format!("{letter}{number}"))
}

fn tape() -> Ident {
    names::local("tape")
}

fn mode() -> Code {
    quote!(__rt::witness::witness::<__M>())
}

fn slot(var: Var) -> Ident {
    numbered('s', var.0)
}

fn lifetime(label: Label) -> syn::Lifetime {
    let ident = numbered('l', label.0);
    syn::Lifetime { apostrophe: ident.span(), ident }
}

/// Code that rustc infers types from, and neither runs nor borrow-checks.
fn unreached(code: Code) -> Code {
    quote!(if false { __rt::witness::unreached(); #code })
}

impl Printer<'_> {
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
            Flag::Stable(index) => {
                let list = (0..*index).fold(quote!(__Stable::default()), |list, _| quote!(__rt::flag::tail(#list)));
                quote!(__rt::flag::or(__rt::flag::and(__Runs::default(), __Pulls::default()), __rt::flag::head(#list)))
            }
            Flag::Idle(index) => {
                let list = (0..*index).fold(
                    quote!(<__Stable as __rt::flag::Flags>::Idle),
                    |list, _| quote!(<#list as __rt::flag::Flags>::Tail),
                );
                quote!(<#list as __rt::flag::Flags>::Head::default())
            }
            Flag::Any(flags) => joined(&quote!(or), &flags.iter().map(|flag| self.flag(flag)).collect::<Vec<_>>()),
            Flag::All(flags) => joined(&quote!(and), &flags.iter().map(|flag| self.flag(flag)).collect::<Vec<_>>()),
        }
    }

    fn define_flag(&mut self, id: FlagId, value: Code) -> Code {
        let name = self.flag_name(id);
        quote!(__rt::witness::same(&#name, &#value);)
    }

    fn slot_of(&self, datum: Var) -> Ident {
        slot(self.tables.twins.get(&datum).copied().unwrap_or(datum))
    }

    fn datum(&self, var: Var) -> Code {
        let (name, slot) = (numbered('v', var.0), self.slot_of(var));
        if self.is_reverse && self.tables.slots.contains_key(&var) {
            quote!(__rt::memory::Slot::get(#slot))
        } else {
            quote!(#name)
        }
    }

    /// The local variable that holds a shadow, unless that is behind a pointer.
    fn local(&self, var: Var) -> Option<Ident> {
        (self.tables[var].storage == Storage::Local).then(|| numbered('d', var.0))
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

    /// A copy of a variable's shadow, which takes its buffers along.
    fn moved(&self, var: Option<Var>) -> Code {
        let Some(var) = var else { return quote!(__rt::flag::Inert) };
        match self.local(var) {
            Some(cell) if self.tables[var].class == Class::Reference => quote!(#cell),
            _ => {
                let pointer = self.pointer(var);
                quote!(__rt::shadow::load(#pointer))
            }
        }
    }

    fn set(&self, var: Var, shadow: Code) -> Code {
        let (pointer, tape) = (self.pointer(var), tape());
        match self.local(var) {
            Some(cell) if self.tables[var].class == Class::Reference => quote!(#cell = #shadow;),
            _ => quote!(__rt::body::assign(#shadow, #pointer, #tape);),
        }
    }

    fn taken(&self, var: Var) -> Code {
        let pointer = self.pointer(var);
        quote!(__rt::shadow::withdraw(#pointer))
    }

    fn added(&self, var: Option<Var>, seed: Code) -> Code {
        let Some(var) = var else { return quote!(let _ = #seed;) };
        let pointer = self.pointer(var);
        quote!(__rt::body::gather(#seed, #pointer);)
    }

    fn code(&self, atom: &Atom) -> Code {
        self.tables.code(atom)
    }

    /// Puts `__pullback` in its slot.
    fn keep_pullback(&self, pullback: Var) -> Code {
        statement::detached(slot(pullback), names::local("pullback"))
    }
}
