//! Reversing several iterations of an element-wise loop at once, and sliding windows.

use super::{Contiguous, Flag, Kind, Scalar};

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

/// The adjoints of the neighbouring elements that a loop is passing over.
pub struct Window<S, const WIDTH: usize> {
    pub adjoints: [S; WIDTH],
    /// The position of the first, once an iteration has run.
    start: Option<usize>,
}

#[inline(always)]
pub fn window<S: Scalar, const WIDTH: usize>(_: Kind<S>) -> Window<S, WIDTH> {
    Window { adjoints: [S::ad_empty_sum(); WIDTH], start: None }
}

impl<S: Scalar, const WIDTH: usize> Window<S, WIDTH> {
    /// Adds the first adjoint, which no later iteration touches, to the element at `position`.
    #[inline(always)]
    pub fn advance<C: Contiguous<Element = S> + ?Sized>(&mut self, shadow: &mut C, position: usize) {
        let adjoints = self.adjoints;
        shadow.up_to(position + 1)[position] += adjoints[0];
        self.adjoints = std::array::from_fn(|i| adjoints.get(i + 1).copied().unwrap_or(S::ad_empty_sum()));
        self.start = Some(position + 1);
    }

    #[inline(always)]
    pub fn finish<C: Contiguous<Element = S> + ?Sized>(self, shadow: &mut C) {
        if let Some(start) = self.start {
            let rest = &mut shadow.up_to(start + WIDTH - 1)[start..start + WIDTH - 1];
            rest.iter_mut().zip(self.adjoints).for_each(|(element, adjoint)| *element += adjoint);
        }
    }
}
