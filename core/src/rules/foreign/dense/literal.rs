//! Macros such as `matrix!`, which the compiler hands over as their value, their elements and a proof.

use super::Dense;
use super::apply::{compute, indirectly};
use super::operand::Outcome;
use crate::rules::define::prelude::*;
use crate::rules::foreign::formulas::linear::{At, Select};
use crate::runtime::scalar::Float;
use crate::runtime::shadow::Real;

/// What such a macro makes of the tags `(0,)`, `(1,)` and so on.
#[diagnostic::on_unimplemented(
    message = "an active value is used inside a macro whose expansion cannot be seen",
    note = "write the expansion out, call a function, or wrap the whole call in `constant(..)`"
)]
pub trait Tagged {
    /// Whether the floats of its kind of array are counted row by row, as they are written.
    const BY_ROWS: bool;

    /// The tags, row by row.
    fn tags(&self) -> impl Iterator<Item = usize>;
}

/// The shadow of the `N` elements `T` of an `X`.
pub trait Elements<M, X, T, Proof, const N: usize>: Shadow {
    type Array: Shadow;

    #[allow(clippy::type_complexity)]
    fn build(
        self,
        tape: &mut Tape<M>,
        parts: (X, [T; N], Proof),
    ) -> (X, Self::Array, fn(&mut Tape<M>, Self::Array) -> (Self,));
}

impl<M, X, T, Proof, const N: usize> Elements<M, X, T, Proof, N> for Inert {
    type Array = Inert;

    #[inline]
    fn build(self, _: &mut Tape<M>, (array, ..): (X, [T; N], Proof)) -> (X, Inert, fn(&mut Tape<M>, Inert) -> (Self,)) {
        (array, Inert, no_seeds)
    }
}

impl<M: Mode, X, T: Float, Proof: Tagged, const N: usize> Elements<M, X, T, Proof, N> for [Real<M>; N]
where
    X: Dense + Shadowed<Shadow<M>: Outcome<M, X>>,
{
    type Array = Of<X, M>;

    #[inline]
    #[track_caller]
    fn build(
        self,
        tape: &mut Tape<M>,
        (array, elements, proof): (X, [T; N], Proof),
    ) -> (X, Of<X, M>, fn(&mut Tape<M>, Of<X, M>) -> (Self,)) {
        assert!(
            proof.tags().eq(0..N),
            "cotangent: this macro is named like a library's, but orders its elements differently; write its \
             expansion out, or rename it"
        );
        let formula = Select(|at: At| Some(if Proof::BY_ROWS { at.index() } else { at.by_rows() }));
        indirectly(tape, |tape| compute(tape, formula, (elements,), (self,), |_| array))
    }
}

#[inline]
#[track_caller]
#[allow(clippy::type_complexity)]
pub fn literal<M, X, T, Proof, D: Elements<M, X, T, Proof, N>, const N: usize>(
    tape: &mut Tape<M>,
    parts: (X, [T; N], Proof),
    (_, elements, _): (Inert, D, Inert),
) -> (X, D::Array, impl Pullback<M, D::Array, (Inert, D, Inert)> + use<M, X, T, Proof, D, N>) {
    let (array, shadow, back) = elements.build(tape, parts);
    (array, shadow, move |tape: &mut Tape<M>, seed| (Inert, back(tape, seed).0, Inert))
}
