//! Checks that a checkpointed loop repeats itself: an iteration that is reversed must end where the next began.

use crate::__private::{Differentiable, TypeOf};
use alloc::vec::Vec;

/// A summary of the floats in one variable. Unlike a hash, it changes little with their rounding.
#[derive(Clone, Copy, Default)]
pub struct Digest {
    finite: usize,
    sum: f64,
    size: f64,
    epsilon: f64,
}

pub trait DigestIfDifferentiable<T: Differentiable + ?Sized> {
    #[inline(never)]
    fn ad_digest(&self, value: &T) -> Digest {
        let (mut floats, mut digest) = (Vec::with_capacity(value.ad_extent()), Digest::default());
        value.ad_floats(&mut floats);
        for (position, float) in floats.iter().enumerate().filter(|(_, float)| float.value.is_finite()) {
            // Unequal weights see a change that keeps the total. Small ones cannot overflow it.
            let weight = f64::from((position as u32).wrapping_mul(0x9e37_79b9) >> 1 | 1 << 31) * 1e-20;
            digest.finite += 1;
            digest.sum += weight * float.value;
            digest.size += weight * float.value.abs();
            digest.epsilon = digest.epsilon.max(float.epsilon);
        }
        digest
    }
}

impl<T: Differentiable + ?Sized> DigestIfDifferentiable<T> for TypeOf<T> {}

pub trait DigestOtherwise<T: ?Sized> {
    fn ad_digest(&self, _: &T) -> Digest {
        Digest::default()
    }
}

impl<T: ?Sized> DigestOtherwise<T> for &TypeOf<T> {}

/// Whether the state is compared after this many of the `turns`. To compare after each would slow the sweep.
/// The run of neighbours catches hidden state that happens to have come full circle.
#[inline]
pub fn is_due(done: usize, turns: usize) -> bool {
    turns - done < 16 || done % 127 == 1
}

/// # Panics
/// If the states differ by more than rounding, which a parallel sum or a rule may change.
#[track_caller]
pub fn compare(expected: &[Digest], found: &[Digest]) {
    // A residual that has converged is nothing but the rounding of the other variables.
    let scale = expected.iter().fold(0.0, |scale, digest| digest.size.max(scale));
    let agrees = |(a, b): (&Digest, &Digest)| {
        let relative = if a.epsilon > f64::EPSILON { 1e-4 } else { 1e-9 };
        a.finite == b.finite && (a.sum - b.sum).abs() <= relative * a.size + 16.0 * a.epsilon * scale
    };
    assert!(
        expected.iter().zip(found).all(agrees),
        "a checkpointed loop gave other values when it ran again, so its gradient would be wrong; \
         keep what it changes in local variables, not in a `Cell`, a static or a global random generator, \
         or remove `#[checkpoint]`"
    );
}
