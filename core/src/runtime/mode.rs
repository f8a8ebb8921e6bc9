//! What a sweep computes. One generated body serves every mode.

use super::flag::{Flag, No, Yes};
use super::scalar::{Jet, Lanes, Num, Sided};
use core::marker::PhantomData;

pub trait Mode: Copy + 'static {
    /// The tangents that travel forward with each float.
    type Jet: Jet;
    /// The room for a float's adjoint.
    type Adjoint: Copy;
    /// [`REVERSE`](Self::REVERSE) as a type, and its opposite.
    type Reverses: Flag;
    type OnlyForward: Flag;
    /// Whether it is the mode of a [trial](super::trial).
    type Tries: Flag;
    const REVERSE: bool;
    const NO_ADJOINT: Self::Adjoint;

    fn adjoint(stored: Self::Adjoint) -> Num<Self::Jet>;
    fn store(adjoint: Num<Self::Jet>) -> Self::Adjoint;
}

/// Tangents only.
#[derive(Clone, Copy)]
pub struct Forward<J = Lanes<1>>(PhantomData<J>);

/// Adjoints, and the tangents `J` of both values and adjoints. With one lane it gives a Hessian-vector product.
#[derive(Clone, Copy)]
pub struct Reverse<J = ()>(PhantomData<J>);

/// How many tangents of a Jacobian share one evaluation.
pub const WIDE: usize = 4;

/// The mode of a Jacobian.
pub type Wide = Forward<Lanes<WIDE>>;

/// The mode of a Hessian-vector product.
pub type Second = Reverse<Lanes<1, Sided>>;

impl<J: Jet> Mode for Forward<J> {
    type Jet = J;
    type Adjoint = ();
    type Reverses = No;
    type OnlyForward = Yes;
    type Tries = No;
    const REVERSE: bool = false;
    const NO_ADJOINT: () = ();

    #[inline]
    fn adjoint((): ()) -> Num<J> {
        Num::ZERO
    }

    #[inline]
    fn store(_: Num<J>) {}
}

impl<J: Jet> Mode for Reverse<J> {
    type Jet = J;
    type Adjoint = Num<J>;
    type Reverses = Yes;
    type OnlyForward = No;
    type Tries = No;
    const REVERSE: bool = true;
    const NO_ADJOINT: Num<J> = Num::ZERO;

    #[inline]
    fn adjoint(stored: Num<J>) -> Num<J> {
        stored
    }

    #[inline]
    fn store(adjoint: Num<J>) -> Num<J> {
        adjoint
    }
}
