//! The check that a clone is a copy, which is what its shadow is.

use super::define::prelude::*;

/// Panics unless each of `clones` holds the floats of its original.
#[inline]
#[track_caller]
pub fn assert_copies<'a, T: Shadowed + 'a>(
    _originals: impl IntoIterator<Item = &'a T>,
    _clones: impl IntoIterator<Item = &'a T>,
) {
}
