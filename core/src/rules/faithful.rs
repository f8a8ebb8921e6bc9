//! The check that a clone is a copy, which is what its shadow is.

use super::define::prelude::*;

/// Panics unless each of `clones` holds the floats of its original.
#[inline]
#[track_caller]
pub fn assert_copies<'a, T: Shadowed + 'a>(
    originals: impl IntoIterator<Item = &'a T>,
    clones: impl IntoIterator<Item = &'a T>,
) {
    assert!(
        !T::HAS_OWN_CLONE || originals.into_iter().zip(clones).all(|(a, b)| a.fingerprint() == b.fingerprint()),
        "cotangent: cloning an active `{}` did not copy its floats; add `#[autodiff]` to the `impl` of `Clone`, and \
         call `clone` on each value itself",
        core::any::type_name::<T>()
    );
}

/// Whether a value is active. Only then must its type have a shadow.
pub trait Known<T>: Flag {
    /// The shadow that a closure expects for it.
    type Shadow<M: Mode>: ZeroOf<T>;

    #[inline]
    fn assert_copies<'a>(_originals: impl IntoIterator<Item = &'a T>, _clones: impl IntoIterator<Item = &'a T>)
    where
        T: 'a,
    {
    }
}

impl<T> Known<T> for No {
    type Shadow<M: Mode> = Inert;
}

impl<T: Shadowed> Known<T> for Yes {
    type Shadow<M: Mode> = Of<T, M>;

    #[inline]
    #[track_caller]
    fn assert_copies<'a>(originals: impl IntoIterator<Item = &'a T>, clones: impl IntoIterator<Item = &'a T>)
    where
        T: 'a,
    {
        assert_copies(originals, clones);
    }
}
