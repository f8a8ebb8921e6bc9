//! What happens to the shadows, and the data that it takes.

use super::{Atom, Code, Flag, FlagId, Int, Label, Leaf, Position, Reuse, Row, Var};
use crate::intrinsics::Scalar;
use proc_macro2::{Ident, Span};

/// A value of the forward sweep that is `Copy` and borrows nothing, so that the reverse sweep can have it too.
#[derive(Clone)]
pub enum Datum {
    /// A float beside its tangents, which is fixed at `level` if that is known.
    Num {
        value: Atom,
        kind: Operand,
        level: Option<Label>,
        /// Two with one identity are equal throughout a frame.
        identity: Option<String>,
        reuse: Option<Reuse>,
    },
    /// Room for a datum at each index below the `lengths`, if the flags are set.
    Table {
        lengths: Vec<Code>,
        is_exact: bool,
        flags: Vec<FlagId>,
    },
    /// Puts `value` in the table, at the present iterations of some loops. It is what did not go there.
    Entered {
        table: Var,
        value: Var,
        counters: Vec<Label>,
        /// A loop whose first iteration is sure to fill the table.
        once: Option<Label>,
    },
    /// That value again.
    Tabled {
        table: Var,
        rest: Var,
        counters: Vec<Label>,
    },
    Literal(f64),
    Integer(Leaf),
    /// A slice of floats, to be read again.
    View(Leaf),
    /// `num`, unless the slice that it is from is `stable`, or the terms that read it are `idle`.
    Spare {
        num: Var,
        stable: Flag,
        idle: Flag,
    },
    /// What `Spare` was made from. Its `source` is a view and a position.
    Reread {
        spare: Var,
        source: Option<[Var; 2]>,
    },
    /// The cell that a stream has for the present iteration, or for its neighbour at `offset`. It stands for `place`.
    Lane {
        stream: Var,
        offset: usize,
        place: Option<Var>,
    },
    /// What is left of the position that a `Seek` found, beside its formula. That is nothing for a slice.
    Residue(Var),
    /// The two joined again.
    Sought {
        residue: Var,
        formula: Var,
    },
    /// Where the shadows of a loop's items are, if they are regular.
    Row(Row),
    /// The pointer `of`, unless the row or the layout that it is from `is_regular`.
    Irregular {
        of: Var,
        is_regular: FlagId,
    },
    /// The pointer that the item of the loop `of` has for its shadow if its `row` is regular, `unless` the flag is set.
    Drawn {
        otherwise: Var,
        row: Var,
        of: Label,
        unless: Option<FlagId>,
    },
    /// Where the elements of the collection at `place` are, if its `Index` for this `index` `is_strided`.
    Layout {
        place: Var,
        base: Code,
        index: Code,
        lends: bool,
        arity: usize,
        is_strided: FlagId,
        /// An index of the same form, if `base` can be named wherever the variable that `place` is from can.
        zeros: Option<Code>,
        /// The layout for that index, if it was found before the loop.
        found: Option<Var>,
    },
    /// The position that a `Seek` found, from the `layout` if that has it.
    Strided {
        otherwise: Var,
        layout: Var,
        components: Vec<Var>,
    },
    /// The pointer to a variable's shadow.
    Root(Var),
    Follow {
        place: Var,
        loads: bool,
    },
    /// What peeling a place finds in memory.
    Key(Var),
    /// The peeled place.
    Through {
        place: Var,
        key: Var,
    },
    Field {
        place: Var,
        variant: String,
        name: String,
    },
    /// It is `checked` against the shadow's length if the shadow is reached before the value is.
    Position {
        position: Position,
        checked: bool,
    },
    Element {
        place: Var,
        position: Var,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Float,
    /// That of `powi`.
    Exponent,
    /// That of a rule whose slope is kept in its place.
    Slope(&'static str),
    /// That of an operator, which is of use only if it is a float.
    Unknown,
}

/// A statement that is linear in the shadows. Each `pullback` is a datum that the statement defines.
#[derive(Clone)]
pub enum Linear {
    /// `at` has the data of the operands `[a, b, c, r]` that the terms read.
    Scalar {
        out: Var,
        scalar: &'static Scalar,
        arguments: Vec<Atom>,
        at: [Option<Var>; 4],
    },
    /// Between two shadows of one type. A constant gives zero.
    Move {
        to: Var,
        from: Option<Var>,
    },
    /// Between shadows of any types, for a place or a variable that has a type of its own.
    Admit {
        to: Var,
        from: Atom,
        pullback: Var,
        span: Span,
    },
    Read {
        out: Var,
        place: Var,
        by_reference: Flag,
        may_write: bool,
    },
    /// The shadow of a constant is written as zero.
    Write {
        place: Var,
        value: Option<Var>,
        is_float: bool,
    },
    /// A call, whose forward half is in its primal statement.
    Call {
        out: Var,
        inputs: Vec<Option<Var>>,
        /// The operands that the pullback of an operator is given, unless the flag says that they are no floats.
        at: Option<([Option<Var>; 2], FlagId)>,
        pullback: Var,
    },
    /// `place op= value`
    Update {
        place: Var,
        code: Code,
        operator: Ident,
        value: Atom,
        pins: FlagId,
        pullback: Var,
    },
    /// Defines `position`, for an index into an unknown type. It runs the variant of an `Index`, if there is one.
    Seek {
        position: Var,
        places: [Var; 2],
        /// The collection, as code to share and as code to lend.
        base: [Code; 2],
        index: Code,
        lends: bool,
        /// If the element is a method's receiver, whether that takes `&mut self`, and whether it is sought at all.
        method: Option<[FlagId; 2]>,
        pins: FlagId,
        pullback: Var,
        span: Span,
    },
    GiveBack {
        from: Var,
        to: Var,
    },
    Capture {
        out: Var,
        place: Var,
        pullback: Var,
    },
    /// Follows a loop that has run out of items. It stands for the draws that began no iteration.
    Exhausted(Vec<Row>),
    /// Gives back the room of a table. Only the reverse sweep has it.
    Vacate(Var),
    /// A closure's parameter.
    Receive {
        out: Var,
        index: usize,
        pullback: Var,
    },
}

#[derive(Clone, Copy)]
pub enum Test {
    Is(u32),
    AtLeast(u32),
}

impl Datum {
    /// The data that it is computed from.
    pub fn operands(&self) -> Vec<Var> {
        match self {
            Datum::Num { .. }
            | Datum::Literal(_)
            | Datum::Integer(_)
            | Datum::View(_)
            | Datum::Root(_)
            | Datum::Table { .. }
            | Datum::Row(_) => {
                vec![]
            }
            Datum::Position { position, .. } => position
                .clone()
                .leaves_mut()
                .into_iter()
                .filter_map(|leaf| if let Int::Datum(var) = leaf { Some(*var) } else { None })
                .collect(),
            Datum::Spare { num: var, .. } | Datum::Residue(var) | Datum::Irregular { of: var, .. } => vec![*var],
            Datum::Drawn { otherwise, row, .. } => vec![*otherwise, *row],
            Datum::Layout { place, found, .. } => [*place].into_iter().chain(*found).collect(),
            Datum::Entered { table, value: other, .. } | Datum::Tabled { table, rest: other, .. } => {
                vec![*table, *other]
            }
            Datum::Strided { otherwise, layout, components } => [&[*otherwise, *layout], &components[..]].concat(),
            Datum::Lane { place, .. } => place.iter().copied().collect(),
            Datum::Sought { residue, formula } => vec![*residue, *formula],
            Datum::Reread { spare, source } => [*spare].into_iter().chain(source.iter().flatten().copied()).collect(),
            Datum::Follow { place, .. } | Datum::Key(place) | Datum::Field { place, .. } => vec![*place],
            Datum::Through { place, key: other } | Datum::Element { place, position: other } => vec![*place, *other],
        }
    }
}

impl Linear {
    /// The data that the transpose reads.
    pub fn needs(&self) -> Vec<Var> {
        match self {
            Linear::Scalar { at, .. } => at.iter().flatten().copied().collect(),
            Linear::Move { .. }
            | Linear::GiveBack { .. }
            | Linear::Exhausted(_)
            | Linear::Read { by_reference: Flag::Known(true), .. } => {
                vec![]
            }
            Linear::Read { place, by_reference, .. } => [*place].into_iter().chain(by_reference.keys()).collect(),
            Linear::Write { place, .. } | Linear::Vacate(place) => vec![*place],
            Linear::Update { place, pullback, .. } | Linear::Capture { place, pullback, .. } => vec![*place, *pullback],
            Linear::Call { pullback, at, .. } => {
                at.iter().flat_map(|(at, _)| at).flatten().chain([pullback]).copied().collect()
            }
            Linear::Admit { pullback, .. } | Linear::Seek { pullback, .. } | Linear::Receive { pullback, .. } => {
                vec![*pullback]
            }
        }
    }

    /// The variables whose shadows it reads as a whole, and the one that it sets.
    pub fn variables(&self) -> (Vec<Var>, Option<Var>) {
        match self {
            Linear::Scalar { out, arguments, .. } => (arguments.iter().filter_map(Atom::var).collect(), Some(*out)),
            Linear::Move { to, from } => (from.iter().copied().collect(), Some(*to)),
            Linear::Admit { to, from, .. } => (from.var().into_iter().collect(), Some(*to)),
            Linear::Call { out, inputs, .. } => (inputs.iter().flatten().copied().collect(), Some(*out)),
            Linear::Write { value, .. } => (value.iter().copied().collect(), None),
            Linear::Update { value, .. } => (value.var().into_iter().collect(), None),
            Linear::Read { out, .. } | Linear::Capture { out, .. } | Linear::Receive { out, .. } => {
                (vec![], Some(*out))
            }
            Linear::Seek { .. } | Linear::GiveBack { .. } | Linear::Exhausted(_) | Linear::Vacate(_) => (vec![], None),
        }
    }

    /// The pointer to the place that it reads or writes.
    pub fn place(&self) -> Option<Var> {
        match self {
            Linear::Read { place, .. }
            | Linear::Write { place, .. }
            | Linear::Update { place, .. }
            | Linear::Capture { place, .. }
            | Linear::GiveBack { to: place, .. }
            | Linear::Seek { places: [place, _], .. } => Some(*place),
            _ => None,
        }
    }

    pub fn pullback(&self) -> Option<Var> {
        match self {
            Linear::Admit { pullback, .. }
            | Linear::Call { pullback, .. }
            | Linear::Update { pullback, .. }
            | Linear::Seek { pullback, .. }
            | Linear::Capture { pullback, .. }
            | Linear::Receive { pullback, .. } => Some(*pullback),
            _ => None,
        }
    }

    /// The data that the statement defines.
    pub fn defines(&self) -> Vec<Var> {
        let position = if let Linear::Seek { position, .. } = self { Some(*position) } else { None };
        position.into_iter().chain(self.pullback()).collect()
    }
}
