//! What users do with tangents.

use super::walk::{Differentiable, Fit, Run, Side, Walker};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Forward;
use crate::runtime::scalar::Float;

/// The gradient or tangent of a `T`: `f64` for `f64`, `Vec<f64>` for `[f64]`, `ModelTangent` for `Model`.
///
/// ```
/// let gradient: cotangent::Tangent<(f32, [f64; 2])> = (1.0, [2.0, 3.0]);
/// # let _ = gradient;
/// ```
pub type Tangent<T> = <T as Differentiable>::Tangent;

/// The tangent of a value that holds no float, such as an integer. It takes no room.
///
/// ```
/// use cotangent::{Differentiable, NoTangent};
///
/// assert_eq!((1.5, 7_usize).zero_tangent(), (0.0, NoTangent));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NoTangent;

/// Moves a value along a tangent, as a step of gradient descent does. A tangent can be moved too, which sums gradients.
///
/// ```
/// use cotangent::prelude::*;
///
/// let mut x = vec![1.0, 2.0];
/// x.add_scaled(&vec![10.0, 20.0], -0.5);
/// assert_eq!(x, [-4.0, -8.0]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be moved along a tangent",
    note = "`AddScaled` needs a type that owns its differentiable fields"
)]
pub trait AddScaled: Differentiable {
    /// Adds `factor` times `tangent` to this value's differentiable parts.
    ///
    /// # Panics
    /// If a collection and its tangent differ in length.
    #[inline]
    fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64) {
        Self::ad_walk(Side::Write(self), Side::Read(tangent), Ptr::NULL, &mut Step::<true>(factor));
    }
}

/// Adds a multiple of the tangent to the value, or else of the value to the tangent.
pub(super) struct Step<const MOVES_VALUE: bool>(pub f64);

impl<const MOVES_VALUE: bool> Walker for Step<MOVES_VALUE> {
    type Mode = Forward;
    const READS_VALUES: bool = true;
    const CHANGES_VALUES: bool = MOVES_VALUE;
    const FIT: Fit = Fit::Grow;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, Forward>) {
        let (sums, terms) = if MOVES_VALUE { (run.values, run.tangents) } else { (run.tangents, run.values) };
        sums.zip_with(terms, |sum, term| *sum = F::narrow(sum.widen() + self.0 * term.widen()));
    }

    fn differ(&mut self, value: usize, tangent: usize) {
        lengths_differ(value, tangent);
    }
}

pub(super) fn lengths_differ(value: usize, tangent: usize) -> ! {
    panic!("a value and its tangent differ in length: {value} and {tangent}")
}
