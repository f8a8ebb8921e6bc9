//! The intermediate representation.
//!
//! A statement is either *primal*, and holds Rust that every variant runs as it stands, or
//! *linear*, and says what happens to the shadows. Forward mode emits the linear statements in
//! place; reverse mode emits their transposes in the opposite order. References do not appear:
//! lowering has resolved each one to a [`Place`], or given it a shadow of its own.

mod call;
mod poly;
mod ty;
mod walk;

pub use call::{Call, CallArg, Callee, Closure, Receiver};
pub use poly::Poly;
pub use ty::{INTEGERS, SeqKind, Ty, TypeNames, item_type, type_arguments};
pub use walk::{Access, walk};

use crate::scalar_rules::Rule;
use proc_macro2::{Ident, Span, TokenStream};
use std::collections::BTreeSet;
use syn::{Lifetime, Member};

/// Variables are numbered in the order of their declarations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VarId(pub u32);

impl VarId {
    /// How many numbers lowering leaves free after each variable, if it will get a twin.
    pub const GAP: u32 = 4;

    /// The variable that holds the shadow of this one's tangent.
    pub fn twin(self) -> VarId {
        VarId(self.0 + Self::GAP)
    }

    /// One of the other numbers in the gap.
    pub fn spare(self, position: usize) -> VarId {
        VarId(self.0 + 1 + position as u32)
    }
}

#[derive(Clone, Debug)]
pub struct Var {
    pub name: Ident,
    pub ty: Ty,
    pub mutable: bool,
    pub role: Role,
    /// An integer's value in terms of earlier variables.
    pub poly: Option<Poly>,
    /// The variable whose length this is.
    pub len_of: Option<VarId>,
    /// Set if it is declared in the function's outermost block, before any `return`.
    pub outermost: bool,
    /// The last outermost statement that may change or move it.
    pub disturbed_at: usize,
    /// Set on a twin, which has this variable's shape and activity, but not its value.
    pub twin_of: Option<VarId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Local,
    /// The function's argument at this position. Its shadow is the caller's.
    Param(usize),
    /// An argument of a closure, or its captures. Its shadow is the caller's.
    ClosureParam,
    /// The captures of a closure, seen from where it is made.
    Captures,
    /// Declared right before a loop that is checkpointed. It holds the budget of snapshots.
    Checkpoint,
    /// Declared right before a loop that rayon runs.
    Parallel,
}

#[derive(Clone, Debug, Default)]
pub struct Vars(pub Vec<Var>);

impl std::ops::Index<VarId> for Vars {
    type Output = Var;

    fn index(&self, var: VarId) -> &Var {
        &self.0[var.0 as usize]
    }
}

impl std::ops::IndexMut<VarId> for Vars {
    fn index_mut(&mut self, var: VarId) -> &mut Var {
        &mut self.0[var.0 as usize]
    }
}

impl Vars {
    pub fn ids(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.0.len() as u32).map(VarId)
    }

    /// `var`, or the variable that it is the twin of.
    pub fn original(&self, var: VarId) -> VarId {
        self[var].twin_of.unwrap_or(var)
    }

    pub fn next_id(&self) -> VarId {
        VarId(self.0.len() as u32)
    }

    pub fn poly(&self, atom: &Atom) -> Option<Poly> {
        match atom {
            Atom::Var(var) => Some(self[*var].poly.clone().unwrap_or_else(|| Poly::var(*var))),
            Atom::Literal(code) => code.to_string().parse().ok().map(Poly::constant),
        }
    }

    pub fn code(&self, atom: &Atom) -> TokenStream {
        match atom {
            Atom::Var(var) => quote::ToTokens::to_token_stream(&self[*var].name),
            Atom::Literal(code) => code.clone(),
        }
    }
}

/// A number that never changes once it is computed.
#[derive(Clone, Debug)]
pub enum Atom {
    Var(VarId),
    Literal(TokenStream),
}

impl Atom {
    pub fn int(value: usize) -> Atom {
        Atom::Literal(quote::ToTokens::into_token_stream(proc_macro2::Literal::usize_unsuffixed(value)))
    }

    pub fn var(&self) -> Option<VarId> {
        match self {
            Atom::Var(var) => Some(*var),
            Atom::Literal(_) => None,
        }
    }
}

impl PartialEq for Atom {
    fn eq(&self, other: &Atom) -> bool {
        match (self, other) {
            (Atom::Var(a), Atom::Var(b)) => a == b,
            (Atom::Literal(a), Atom::Literal(b)) => a.to_string() == b.to_string(),
            _ => false,
        }
    }
}

/// A path from a variable to a part of it. The same path leads through its shadow.
#[derive(Clone, Debug)]
pub struct Place {
    pub root: VarId,
    pub steps: Vec<Step>,
    /// Whether the shadow there certainly has room for floats. If not, rustc is asked.
    pub floats: bool,
    pub span: Span,
}

impl Place {
    pub fn whole(&self) -> Option<VarId> {
        self.steps.is_empty().then_some(self.root)
    }

    pub fn then(&self, step: Step, ty: &Ty) -> Place {
        let mut place = self.clone();
        place.steps.push(step);
        place.floats = ty.has_floats();
        place
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// A field of a struct or tuple, or of the named variant.
    Field(Option<Ident>, Member),
    /// The contents of `Some` or `Ok`.
    Payload,
    Index(Atom),
    Span {
        start: Atom,
        len: Atom,
    },
    /// A key that a trait computed, since the macro does not know the collection.
    Key(VarId),
    /// A closure's capture at this position, which mirrors the given variable.
    Capture(usize, VarId),
}

impl Step {
    /// The variables that following it takes.
    pub fn vars(&self) -> impl Iterator<Item = VarId> + use<> {
        let (first, second) = match self {
            Step::Index(index) => (index.var(), None),
            Step::Span { start, len } => (start.var(), len.var()),
            Step::Key(key) => (Some(*key), None),
            Step::Field(..) | Step::Payload | Step::Capture(..) => (None, None),
        };
        first.into_iter().chain(second)
    }
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub enum Stmt {
    /// Rust that touches no shadow.
    Plain(TokenStream),
    Let {
        var: VarId,
        annotation: Option<TokenStream>,
        init: Init,
    },
    /// The variable has a value from here on, from which rustc can tell the type of its shadow.
    Initialised(VarId),
    /// `out = rule(args)`. An argument is marked if it is active.
    Scalar {
        out: VarId,
        rule: &'static Rule,
        args: Vec<(Atom, bool)>,
    },
    /// `to = from`, where `None` is a constant. The roots differ. `last_use` lets the shadow move.
    Move {
        to: Place,
        from: Option<Place>,
        last_use: bool,
    },
    /// `to += from` or `to -= from`, on floats.
    Add {
        to: Place,
        from: VarId,
        negate: bool,
    },
    /// `to = from as _`.
    Cast {
        to: VarId,
        from: Place,
    },
    Call(Box<Call>),
    /// Writes a returned `&mut` back into the argument at `position`, if it points there.
    PutBack {
        loans: VarId,
        position: usize,
        source: Place,
        result: VarId,
    },
    /// `head` is `if condition`, with the arms `then` and `else`, or `match value`.
    Branch {
        head: Head,
        arms: Vec<Block>,
    },
    Loop(Loop),
    Scope {
        label: Lifetime,
        body: Block,
    },
    /// `break`, or with `repeat`, `continue`.
    Exit {
        label: Lifetime,
        repeat: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Init {
    /// Assigned later.
    Later,
    /// Has a shadow, and no value.
    ShadowOnly,
    /// A closure that is returned.
    Closure(Box<Function>),
    /// Runs exactly once.
    Opaque(TokenStream),
    /// Has no effect, and gives the same value whenever the listed variables are in scope.
    Steady(TokenStream, Vec<VarId>),
    /// Like `Steady`, and is cheap arithmetic on numbers, so the reverse sweep may repeat it.
    Pure(TokenStream, Vec<VarId>),
    /// A number read from a place, during the given outermost statement.
    Load { code: TokenStream, place: Place, at: usize },
    /// The key of `collection[index]`.
    Locate { place: Place, collection: TokenStream, index: TokenStream },
}

impl Init {
    /// The Rust that it runs, if that is one piece.
    pub fn code(&self) -> Option<&TokenStream> {
        match self {
            Init::Opaque(code) | Init::Steady(code, _) | Init::Pure(code, _) | Init::Load { code, .. } => Some(code),
            Init::Locate { index, .. } => Some(index),
            Init::Later | Init::ShadowOnly | Init::Closure(_) => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Head {
    If(TokenStream),
    /// The scrutinee, and each arm's pattern with its guard.
    Match(TokenStream, Vec<TokenStream>),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub label: Lifetime,
    /// `for index in 0..count`, or else `loop`.
    pub counter: Option<(VarId, Atom)>,
    /// How many iterations to make room for, in a `loop`.
    pub size_hint: Option<TokenStream>,
    /// Variables from this one on are declared inside the loop.
    pub first_var: VarId,
    pub body: Block,
}

/// A function or a closure. Its body assigns `result`, and may leave early by breaking to `label`.
#[derive(Clone, Debug)]
pub struct Function {
    pub params: Vec<VarId>,
    pub body: Block,
    pub label: Lifetime,
    pub result: VarId,
    pub closure: Option<ClosureInfo>,
    /// Whether the parameters are followed by the twins of the captures, of themselves and of the result.
    pub has_twins: bool,
}

#[derive(Clone, Debug)]
pub struct ClosureInfo {
    /// The parameter that stands for the captures.
    pub captures: VarId,
    pub moves: bool,
    /// Each parameter with its written type, if any.
    pub inputs: Vec<TokenStream>,
}

/// Where a returned reference points, recorded at one `return`.
#[derive(Clone, Debug)]
pub struct Lending {
    /// Holds the variables of `home`'s path if this return was taken.
    pub site: Ident,
    /// The place in a `&mut` parameter.
    pub home: Place,
    /// The path to the reference in the result.
    pub part: Vec<Step>,
    /// The calls that lead from `home` to the reference.
    pub hops: Vec<Hop>,
}

/// A call that was lent a place, and the path that is then taken in its result.
#[derive(Clone, Debug)]
pub struct Hop {
    pub loans: VarId,
    /// That of the argument.
    pub position: usize,
    pub steps: Vec<Step>,
}

impl Lending {
    pub fn vars(&self) -> Vec<VarId> {
        let steps = self.home.steps.iter().chain(&self.part).chain(self.hops.iter().flat_map(|hop| &hop.steps));
        steps.flat_map(Step::vars).chain(self.hops.iter().map(|hop| hop.loans)).collect()
    }
}

/// A lowered function.
#[derive(Clone, Debug)]
pub struct Program {
    pub vars: Vars,
    pub function: Function,
    /// The items that were declared in the body.
    pub items: Vec<syn::Item>,
    pub lendings: Vec<Lending>,
    /// The slice parameters that an outermost loop runs over.
    pub traversed: Vec<VarId>,
    /// Variables that are taken to hold no `&mut`, which rustc must confirm.
    pub owners: Vec<VarId>,
    /// The source of each `==` or `!=` on an active value.
    pub equalities: Vec<String>,
    /// Whether the body calls a macro that could hide a `break`.
    pub has_unknown_macros: bool,
    /// The kinds, and the masks of the flags, that primal statements name.
    pub mentioned: (BTreeSet<VarId>, BTreeSet<u64>),
}
