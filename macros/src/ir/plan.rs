//! What scheduling decides about loops and calls.

use super::{Atom, Body, FlagId, Var};

/// An adjoint that is known before its value is: the function's own seed, times `scale` and each of the `factors`.
#[derive(Clone, PartialEq)]
pub struct Seed {
    /// A power of two, so that its place among the factors changes no rounding.
    pub scale: f64,
    pub factors: Vec<Factor>,
    /// It is right only if these flags are set. Each says that the operands of an operator are floats.
    pub floats: Vec<FlagId>,
}

#[derive(Clone)]
pub struct Factor {
    pub value: Atom,
    pub divides: bool,
    /// It can be named wherever this many variables have been made.
    pub born: usize,
    /// The operation that it is an operand of.
    pub of: Var,
}

impl PartialEq for Factor {
    fn eq(&self, other: &Self) -> bool {
        (self.of, self.born) == (other.of, other.born)
    }
}

/// What only a type can tell, and an early reversal or a stream depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proviso {
    Set(FlagId),
    Unset(FlagId),
    /// The shadow has no pointer and no buffer, so passing it on gives no way to write the original.
    Flat(Var),
    /// The same for the shadow that this one points to.
    LeadsToFlat(Var),
    /// The same, unless it is a receiver that is borrowed. Then the method must not take `&mut self`.
    Shared {
        receiver: Var,
        borrows: FlagId,
        lends: FlagId,
    },
}

/// The reversal of each iteration as soon as it ends, where both sweeps run together.
#[derive(Clone)]
pub struct Early {
    /// The sums that the loop adds to.
    pub seeds: Vec<(Var, Seed)>,
    pub provisos: Vec<Proviso>,
    pub lanes: Option<Lanes>,
    pub reverse: Body,
}

/// The reversal of a few iterations side by side. Each has cells of its own, so that none waits for another's memory.
#[derive(Clone)]
pub struct Lanes {
    /// Computes the streams' starts, in the first iteration.
    pub opening: Body,
    pub streams: Vec<Stream>,
    /// The variables from outside that the iterations only add to.
    pub sums: Vec<Var>,
    /// The streams are used only if these hold: their cells are neighbours, and no pullback has a pointer to one.
    pub provisos: Vec<Proviso>,
}

/// Cells that a loop steps through one by one, or one cell that it stays at.
#[derive(Clone)]
pub struct Stream {
    /// The datum that points to the first.
    pub start: Var,
    pub advances: bool,
    pub is_written: bool,
    /// How many neighbours an iteration reaches.
    pub width: usize,
}

/// The iterations in which the datum `tag` has the value `idle` are left off the tape.
#[derive(Clone, Copy)]
pub struct Sparse {
    pub tag: Var,
    pub idle: u32,
    /// They are reversed even so, from no data, while the adjoint of this variable is NaN.
    pub unless_nan: Option<Var>,
}

/// A loop is not reversed if the provisos hold and its sums have no adjoint.
#[derive(Clone)]
pub struct Skip {
    pub sums: Vec<Var>,
    pub provisos: Vec<Proviso>,
    /// Where its part of the tape starts, unless that is only its own frames.
    pub mark: Option<Var>,
}
