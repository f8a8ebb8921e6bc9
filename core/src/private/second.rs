//! Support for the `Second` variant.

use super::{Batch, Flag, Lacking, Region, Scalar, math};

/// Which adjoint hides a second partial: zero, as for a discarded value, or none while a pattern is detected.
#[derive(Clone, Copy)]
pub struct Guard(f64);

impl Guard {
    pub const ZERO: Self = Self(0.0);
    pub const NONE: Self = Self(f64::NAN);

    #[inline(always)]
    pub fn skips<R: Region + ?Sized>(self, adjoint: &R) -> bool {
        self.0 == 0.0 && adjoint.all_zero()
    }

    /// The adjoint of a tangent, times the change of its partial.
    #[inline(always)]
    pub fn apply<S: Scalar>(self, seed: S, change: S) -> S {
        let product = seed * change;
        if seed == math::of(self.0) { math::of(0.0) } else { product }
    }
}

/// The value of a call that has only constants.
#[inline(always)]
pub fn with_zero<R, O: Region<Owned = O>, Exists: Flag>(result: R) -> (R, Batch<O, 1>, Exists) {
    (result, Batch([O::blank()]), Exists::default())
}

/// Like [`super::lacking`], only if the flag is on.
#[inline(never)]
pub fn lacking_if<L: Lacking, Needed: Flag>(_: Needed) -> ! {
    const { assert!(!Needed::ON, "{}", L::MESSAGE) }
    panic!("{}", L::MESSAGE)
}

#[diagnostic::on_unimplemented(
    message = "this function has no second derivative",
    label = "only of first order",
    note = "add `order = 2` to its #[autodiff]"
)]
pub trait SecondOrder {}
