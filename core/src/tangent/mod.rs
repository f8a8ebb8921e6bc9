//! Which types have derivatives, and what those look like.

mod collections;
mod compound;
mod leaves;
mod range;

use crate::__private::check::Float;
use crate::__private::{Space, Yes};
use alloc::vec::Vec;

/// A type whose values can carry a derivative. Implement it by deriving it.
///
/// ```
/// use cotangent::prelude::*;
///
/// #[derive(Differentiable)]
/// struct Layer {
///     weights: Vec<f64>,
///     updates: usize,
/// }
///
/// let layer = Layer { weights: vec![1.0, 2.0], updates: 0 };
/// assert_eq!(layer.zero_tangent().weights, [0.0, 0.0]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no derivative",
    label = "neither differentiable nor Const",
    note = "add `#[derive(Differentiable)]` to the type, or declare it Const: `#[autodiff(argument = Const)]` \
            for an argument, `#[activity(Const)]` for a field"
)]
pub trait Differentiable {
    /// The type of this type's gradients and tangents.
    type Tangent: Space;

    /// A tangent of this value's shape, filled with zeros.
    fn zero_tangent(&self) -> Self::Tangent {
        let mut tangent = Space::ad_zero();
        self.ad_fit(&mut tangent);
        tangent
    }

    /// Whether the type holds a `&mut` to something differentiable.
    #[doc(hidden)]
    const AD_HOLDS_LOAN: bool = false;

    /// Pads a tangent with the zeros that it leaves out, until it has this value's shape.
    #[doc(hidden)]
    fn ad_fit(&self, _tangent: &mut Self::Tangent) {}

    /// The first place where a tangent lacks this value's shape.
    #[doc(hidden)]
    fn ad_mismatch(&self, _tangent: &Self::Tangent) -> Option<crate::__private::Mismatch> {
        None
    }

    /// Appends the floats that have derivatives, in the order in which a tangent's are visited.
    #[doc(hidden)]
    fn ad_floats(&self, _out: &mut Vec<Float>) {}

    /// The length of a slice, and zero for anything else.
    #[doc(hidden)]
    fn ad_extent(&self) -> usize {
        0
    }
}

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
    fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64);
}

impl<T: Differentiable, E> Differentiable for Result<T, E> {
    type Tangent = Result<T::Tangent, NoTangent>;
    const AD_HOLDS_LOAN: bool = T::AD_HOLDS_LOAN;

    fn ad_floats(&self, out: &mut Vec<Float>) {
        self.iter().for_each(|value| value.ad_floats(out));
    }

    fn ad_fit(&self, tangent: &mut Self::Tangent) {
        match (self, &mut *tangent) {
            (Ok(value), Ok(inner)) => value.ad_fit(inner),
            (Ok(value), Err(_)) => *tangent = Ok(value.zero_tangent()),
            (Err(_), _) => *tangent = Err(NoTangent),
        }
    }

    fn ad_mismatch(&self, tangent: &Self::Tangent) -> Option<crate::__private::Mismatch> {
        match (self, tangent) {
            (Ok(value), Ok(inner)) => value.ad_mismatch(inner),
            _ => None,
        }
    }
}

impl<T: AddScaled, E> AddScaled for Result<T, E> {
    fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64) {
        if let (Ok(value), Ok(tangent)) = (self, tangent) {
            value.add_scaled(tangent, factor);
        }
    }
}

impl<S: Space> Space for Result<S, NoTangent> {
    crate::__unboxed!();
    // An error may hold an active value, so even a `Result<usize, E>` is no constant.
    type Live = Yes;

    fn ad_zero() -> Self {
        Err(NoTangent)
    }

    fn ad_absorb(&mut self, other: Self) {
        match (&mut *self, other) {
            (Ok(sum), Ok(other)) => sum.ad_absorb(other),
            (Err(_), other) => *self = other,
            (Ok(_), Err(_)) => {}
        }
    }

    fn ad_is_zero(&self) -> bool {
        self.iter().all(S::ad_is_zero)
    }

    fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
        self.iter_mut().for_each(|inner| inner.ad_visit_runs(visit));
    }
}
