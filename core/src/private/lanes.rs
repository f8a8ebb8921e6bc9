//! Reversing several iterations of an element-wise loop at once.

use super::{Contiguous, Flag, Scalar};

pub const LANES: usize = 4;

/// The elements of a shadow that a loop of `count` iterations visits in turn.
#[inline(always)]
pub fn leading<C: Contiguous + ?Sized>(shadow: &mut C, count: usize) -> &mut [C::Element] {
    &mut shadow.up_to(count)[..count]
}

/// A copy of the elements from `start`, or zeros if the shadow belongs to a constant.
#[inline(always)]
pub fn load_lanes<Live: Flag, S: Scalar>(_: Live, shadow: &[S], start: usize) -> [S; LANES] {
    let mut lanes = [S::ad_zero(); LANES];
    if Live::ON {
        lanes.copy_from_slice(&shadow[start..start + LANES]);
    }
    lanes
}

#[inline(always)]
pub fn store_lanes<Live: Flag, S: Scalar>(_: Live, shadow: &mut [S], start: usize, lanes: [S; LANES]) {
    if Live::ON {
        shadow[start..start + LANES].copy_from_slice(&lanes);
    }
}

#[inline(always)]
pub fn lanes_like<S: Scalar>(_: &S) -> [S; LANES] {
    [S::ad_empty_sum(); LANES]
}

#[inline(always)]
pub fn sum_lanes<S: Scalar>([a, b, c, d]: [S; LANES]) -> S {
    (a + b) + (c + d)
}
