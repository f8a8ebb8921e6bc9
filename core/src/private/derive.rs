//! What the derives need for fields whose written type does not say enough.

use super::check::Float;
use super::{AddScaled, Differentiable, Mismatch, Space};
use alloc::vec::Vec;

/// [`Differentiable`], behind a constant that calls [`has_derivative`].
///
/// If the type has no derivative, that constant fails to compile, and rustc then keeps quiet about
/// everything that mentions it. So the user sees one error, rather than one for each generated item.
pub trait Checked<const PROOF: bool> {
    type Tangent: Space;
    const CHECKED_HOLDS_LOAN: bool;

    fn checked_fit(&self, tangent: &mut Self::Tangent);
    fn checked_floats(&self, out: &mut Vec<Float>);
    fn checked_mismatch(&self, tangent: &Self::Tangent) -> Option<Mismatch>;
}

impl<T: Differentiable + ?Sized, const PROOF: bool> Checked<PROOF> for T {
    type Tangent = T::Tangent;
    const CHECKED_HOLDS_LOAN: bool = T::AD_HOLDS_LOAN;

    fn checked_floats(&self, out: &mut Vec<Float>) {
        self.ad_floats(out);
    }

    #[inline(always)]
    fn checked_fit(&self, tangent: &mut T::Tangent) {
        self.ad_fit(tangent);
    }

    #[inline(always)]
    fn checked_mismatch(&self, tangent: &T::Tangent) -> Option<Mismatch> {
        self.ad_mismatch(tangent)
    }
}

pub const fn has_derivative<T: Differentiable + ?Sized>() -> bool {
    true
}

/// A field that may or may not be [`AddScaled`]. A bound cannot ask, since types may be recursive.
pub struct Movable<'a, T: ?Sized>(pub &'a mut T);

impl<T: AddScaled + ?Sized> Movable<'_, T> {
    #[inline(always)]
    pub fn ad_add_scaled(self, tangent: &T::Tangent, factor: f64) {
        self.0.add_scaled(tangent, factor);
    }
}

/// The fallback for [`Movable`], which fails the build only if the call is reachable.
pub trait Immovable: Sized {
    // Inlining would evaluate the constant in callers that are never used.
    #[inline(never)]
    fn ad_add_scaled<S>(self, _: &S, _: f64) {
        const { panic!("`add_scaled` cannot move a borrowed field; make the field owned, or `#[activity(Const)]`") }
    }
}

impl<T: ?Sized> Immovable for Movable<'_, T> {}

/// [`AddScaled`] for a derived tangent. Unlike a value, it takes on the parts that it had left out as zeros.
pub fn add_tangent<S: Space + Differentiable<Tangent = S>>(sum: &mut S, term: &S, factor: f64) {
    assert!(sum.ad_mismatch(term).is_none(), "a value and its tangent differ in length");
    let mut term = term.clone();
    term.ad_visit_runs(&mut |floats| floats.iter_mut().for_each(|float| *float *= factor));
    sum.ad_absorb(term);
}
