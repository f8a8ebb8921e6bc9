//! The one representation that every stage reads and writes.
//!
//! A function is a tree of statements over numbered variables. Lowering makes the *primal* statements, which say what
//! the user's code does. Linearisation puts [`Linear`] statements beside them, which say what happens to the shadows,
//! and [`Datum`]s, the values that those need. Transposition adds the reverse sweep, and scheduling says which data are
//! saved for it. Code that touches no active value is never taken apart: it stays [`Code`].

mod linear;
mod outlined;
mod plan;
mod primal;
mod text;
mod verify;
mod walk;

pub use linear::{Datum, Linear, Operand, Test};
pub use outlined::{Keeping, Outlined, Replayed};
pub use plan::{Early, Factor, Lanes, Proviso, Seed, Skip, Sparse, Stream};
pub use primal::{
    Arm, Atom, Call, Callee, Code, Element, Expected, Extent, Held, Int, Leaf, Origin, Place, Position, Receiver,
    Reuse, Rhs, Row, Source, Step, described, either,
};
pub use verify::{Stage, verify};

use proc_macro2::{Ident, Span};
use std::ops::{Index, IndexMut};

macro_rules! ids {
    ($($(#[$doc:meta])* $Id:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $Id(pub usize);
    )*};
}

ids! {
    /// A variable of the user's, a temporary, or a datum.
    Var,
    /// A truth value that rustc settles while it checks types.
    FlagId,
    /// A block that can be left early, a loop, or a function. The last two have a frame.
    Label,
}

/// What syntax shows of a variable's type.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Class {
    Float,
    /// A `&` or a `&mut`.
    Reference,
    #[default]
    Unknown,
}

/// What syntax shows of all that can be reached from a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Contents {
    /// Numbers that it owns.
    Numbers,
    /// It is a shared reference. No type with a derivative has cells, so nothing can be written through it.
    View,
    #[default]
    Unknown,
}

#[derive(Clone)]
pub struct Variable {
    /// How primal code names the value, unless it is a temporary of its own.
    pub code: Option<Code>,
    pub span: Span,
    pub class: Class,
    pub contents: Contents,
    /// The function or closure whose body declares it.
    pub owner: Label,
    /// Whether a write to a part of it can make it active.
    pub is_mutable: bool,
    /// Whether a `move` closure shares its buffers, so that it must not release them.
    pub is_pinned: bool,
    /// Whether it is the parameter of a closure that is given to `map` or the like, whose rule gives constants a shadow.
    pub is_mapped: bool,
    /// Whether it is a closure for a field, with no active capture, so that the field may be Const.
    pub is_pure: bool,
    /// For a struct that may be given a closure or an iterator, its fields by name.
    pub open_fields: Vec<(String, Atom)>,
    /// The kind of its shadow, where syntax knows more of it than rustc does yet.
    pub kind: Option<Code>,
    /// Set by the activity analysis.
    pub activity: Activity,
    /// Set by linearisation.
    pub storage: Storage,
    /// Set by scheduling: whether its derivative is sure to be of no use to the caller.
    pub is_idle: Flag,
}

/// Whether a variable is active.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    /// True where syntax alone shows that it is.
    pub is_certain: bool,
    /// `None` if its shadow has the type of what defines it. Otherwise that type follows from its own, and the flag.
    pub declared: Option<Flag>,
}

/// Where a variable's shadow is.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Storage {
    /// It has none, or it is a datum.
    #[default]
    None,
    /// In a local variable that is used by name.
    Local,
    /// Behind a pointer, which leads to the tape if the flag is set.
    Home { escapes: Flag },
    /// In the cell that a `move` closure was given.
    Captured,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Flag {
    Known(bool),
    Id(FlagId),
    /// Whether a variable's shadow can carry a derivative.
    Live(Var),
    /// Whether the [`Datum::Key`] in this variable followed a pointer.
    Loads(Var),
    /// Whether the target of this parameter outlasts the reverse sweep unchanged.
    Stable(usize),
    /// Whether the closure in this parameter could be called in the reverse sweep.
    Lasts(usize),
    /// Whether the target of the reference of this name has no interior mutability.
    Frozen(proc_macro2::Ident),
    /// Whether the caller passes a constant for this parameter.
    Idle(usize),
    Not(Box<Flag>),
    Any(Vec<Flag>),
    All(Vec<Flag>),
}

impl Flag {
    pub fn any(flags: impl IntoIterator<Item = Flag>) -> Flag {
        Self::join(flags, true, Flag::Any)
    }

    pub fn all(flags: impl IntoIterator<Item = Flag>) -> Flag {
        Self::join(flags, false, Flag::All)
    }

    /// The data that it is read from.
    pub fn keys(&self) -> Vec<Var> {
        match self {
            Flag::Loads(key) => vec![*key],
            Flag::Any(flags) | Flag::All(flags) => flags.iter().flat_map(Flag::keys).collect(),
            _ => vec![],
        }
    }

    fn join(flags: impl IntoIterator<Item = Flag>, decisive: bool, make: fn(Vec<Flag>) -> Flag) -> Flag {
        let mut open = Vec::new();
        for flag in flags {
            match flag {
                Flag::Known(value) if value == decisive => return flag,
                Flag::Known(_) => {}
                _ if open.contains(&flag) => {}
                _ => open.push(flag),
            }
        }
        if open.len() > 1 { make(open) } else { open.pop().unwrap_or(Flag::Known(!decisive)) }
    }
}

#[derive(Clone, Default)]
pub struct Body {
    pub statements: Vec<Stmt>,
    pub tail: Option<Atom>,
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a body holds few statements, and a box would hide a loop from patterns")]
pub enum Stmt {
    /// A statement that neither writes an active value nor lets one out. Lowering has put the proofs of that in it.
    Opaque(Code),
    Let {
        out: Var,
        rhs: Rhs,
        expected: Expected,
    },
    /// `let pattern = source else { otherwise };`. The shadows of what it binds are defined around it.
    Bind {
        pattern: Code,
        source: Code,
        otherwise: Body,
    },
    /// `let Some(pattern) = source`, or else the loop ends. An iteration starts with these, and counts once past them.
    Draw {
        pattern: Code,
        source: Code,
    },
    /// The shadow of `to` becomes that of `from`. The value moves in a later statement.
    Define {
        to: Var,
        from: Atom,
    },
    /// The value `var` is in scope, so its shadow's type can be settled. If it `is_exact`, its type is `initial`'s.
    Declare {
        var: Var,
        initial: Option<Var>,
        is_exact: bool,
    },
    /// The shadow of `place` becomes that of `value`. If `moves` is set, so does its value.
    Assign {
        place: Place,
        class: Class,
        value: Atom,
        moves: bool,
    },
    /// `place op= value`, where `place` is not known to be a float.
    Update {
        place: Place,
        operator: Ident,
        value: Atom,
    },
    /// Has rustc settle a flag, as the type of `code`.
    Settle {
        flag: FlagId,
        code: Code,
    },
    /// The build fails with this message if `var` is active.
    Refuse {
        var: Var,
        message: String,
        span: Span,
    },
    Block {
        label: Option<Label>,
        out: Option<Var>,
        expected: Expected,
        body: Body,
    },
    /// A `match`, or an `if` as a `match` on its condition.
    Branch {
        out: Option<Var>,
        expected: Expected,
        scrutinee: Code,
        arms: Vec<Arm>,
    },
    Loop(Loop),
    Exit {
        label: Label,
        value: Option<Atom>,
    },

    Compute {
        out: Var,
        datum: Datum,
    },
    /// The same for a datum that was taken out of a loop. Its `steps` are in no other statement's scope.
    Hoisted {
        out: Var,
        steps: Body,
        datum: Datum,
    },
    Linear(Linear),

    /// The transpose of a linear statement.
    Pull(Linear),
    /// Sets a datum that says where control went.
    Mark {
        tag: Var,
        value: u32,
    },
    When {
        tag: Var,
        test: Test,
        body: Body,
    },
    Unloop(Unloop),
    /// Starts a frame for the rest of a body, which the forward sweep pushes at `Close`.
    Open(Label),
    Close(Label),
    /// Puts a datum in its slot.
    Save(Var),
}

/// `for pattern in iterator { body }`, or `loop { body }`.
#[derive(Clone)]
pub struct Loop {
    pub label: Label,
    pub header: Option<(Code, Code)>,
    /// Whether the iterator's `size_hint` is sure to bound the number of iterations.
    pub is_bounded: bool,
    /// That is so only if these flags are set.
    pub is_exact: Vec<FlagId>,
    /// The active iterators that the body draws from.
    pub rows: Vec<Row>,
    /// Whether it is exact too, and the body would mean the same inside a closure.
    pub can_unroll: bool,
    /// A function of no size that gives the number of iterations, if that is a constant.
    pub count: Option<Code>,
    /// The number of iterations is the least of these, if they are all known.
    pub extents: Option<Vec<Extent>>,
    /// How many variables were made before it.
    pub born: usize,
    pub body: Body,
    /// The datum that counts the iterations, if there is anything to reverse.
    pub total: Option<Var>,
    /// Whether the room for all the frames is taken at once.
    pub column: bool,
    pub early: Option<Early>,
    pub has_lanes: bool,
    /// The tables that its counter is an index of, and which one.
    pub indexes: Vec<(Var, usize)>,
    /// The datum that notes the top of the tape as it starts, if its reversal may be skipped.
    pub mark: Option<Var>,
    pub sparse: Option<Sparse>,
}

/// Runs `body` once for each iteration of a loop that is on the tape, last first.
#[derive(Clone)]
pub struct Unloop {
    pub label: Label,
    pub total: Var,
    pub column: bool,
    /// The loop's own flags. Unless they are set, its frames are pushed one by one.
    pub is_exact: Vec<FlagId>,
    pub sparse: Option<Sparse>,
    pub lanes: Option<Lanes>,
    pub skip: Option<Skip>,
    pub body: Body,
}

/// A function or a closure.
#[derive(Clone)]
pub struct Function {
    pub label: Label,
    /// The variable of each parameter. A function's Const parameters have none.
    pub parameters: Vec<Option<Var>>,
    pub result: Var,
    pub body: Body,
    pub reverse: Body,
    pub outlined: Option<Outlined>,
    /// For a closure that a rule may call, the body as it was written, which runs when no derivative is asked for.
    pub plain: Option<Code>,
    /// Set by scheduling, if it is sure neither to write nor to move a float from around it: the variables that it reads.
    pub only_reads: Option<Vec<Var>>,
}

/// A function, and the tables that it and its closures share.
#[derive(Clone, Default)]
pub struct Tables {
    pub variables: Vec<Variable>,
    pub flags: usize,
    pub labels: usize,
    /// Flags that say whether a variable is active, for the functions that cannot name it.
    pub exports: std::collections::BTreeMap<Var, FlagId>,
    /// The frame that holds each saved datum.
    pub slots: std::collections::BTreeMap<Var, Label>,
    /// For a saved datum that is equal to an earlier one, that one. The two have one slot.
    pub twins: std::collections::BTreeMap<Var, Var>,
    /// The flags that need not be settled unless a table depends on them.
    pub for_tables: std::collections::BTreeSet<FlagId>,
    /// The temporaries that hold a receiver, each with the method that opaque code looks up for it.
    pub held_receivers: std::collections::BTreeMap<Var, proc_macro2::Ident>,
}

impl Tables {
    pub fn variable(&mut self, owner: Label, class: Class, span: Span) -> Var {
        self.variables.push(Variable {
            code: None,
            span,
            class,
            contents: Contents::Unknown,
            owner,
            is_mutable: false,
            is_pinned: false,
            is_pure: false,
            is_mapped: false,
            open_fields: Vec::new(),
            kind: None,
            activity: Activity::default(),
            storage: Storage::None,
            is_idle: Flag::Known(false),
        });
        Var(self.variables.len() - 1)
    }

    pub fn flag(&mut self) -> FlagId {
        self.flags += 1;
        FlagId(self.flags - 1)
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> + use<> {
        (0..self.variables.len()).map(Var)
    }

    /// How primal code names a value.
    pub fn code(&self, atom: &Atom) -> Code {
        match atom {
            Atom::Var(var) => {
                self[*var].code.clone().unwrap_or_else(|| quote::ToTokens::to_token_stream(&var.temporary()))
            }
            Atom::Constant(code) => code.clone(),
            Atom::Never => quote::quote!(__rt::witness::unreached()),
        }
    }

    /// A text that stands for the value of a temporary, which cannot change.
    pub fn identity(&self, var: Var) -> Option<String> {
        (self[var].code.is_none() && !self[var].is_mutable).then(|| format!("%{}", var.0))
    }

    /// Whether syntax alone shows that this is an active float, whose shadow's type needs no inference.
    pub fn is_real(&self, var: Var) -> bool {
        self[var].class == Class::Float && self[var].activity.is_certain
    }
}

impl Index<Var> for Tables {
    type Output = Variable;

    fn index(&self, var: Var) -> &Variable {
        &self.variables[var.0]
    }
}

impl IndexMut<Var> for Tables {
    fn index_mut(&mut self, var: Var) -> &mut Variable {
        &mut self.variables[var.0]
    }
}

#[derive(Clone)]
pub struct Program {
    pub tables: Tables,
    pub main: Function,
}
