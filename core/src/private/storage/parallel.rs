//! Shares the iterations of a sum among rayon's threads.

use crate::__private::{Flag, Inert, Kind, Region, Scalar, Space, Transfer, math, on};
use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering};
use rayon::prelude::*;

/// How many batches each worker takes if all are equally fast. More even out unequal iterations.
const BATCHES: usize = 32;

/// The iterations that one worker claims, a batch at a time.
pub struct Share<'a> {
    batch: Range<usize>,
    claimed: &'a AtomicUsize,
    count: usize,
    size: usize,
}

impl Iterator for Share<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.batch.is_empty() {
            let start = self.claimed.fetch_add(self.size, Ordering::Relaxed);
            self.batch = start..self.count.min(start.saturating_add(self.size));
        }
        self.batch.next()
    }
}

/// Runs `work` once on each worker, from an empty sum. Adds their sums to `total`, and returns the rest.
pub fn run<S: Scalar + Send, T: Send>(
    count: usize,
    total: &mut S,
    work: impl Fn(Share<'_>, S) -> (S, T) + Sync,
) -> Vec<T> {
    let (workers, claimed) = (rayon::current_num_threads().min(count), &AtomicUsize::new(0));
    let size = count.div_ceil(workers.max(1) * BATCHES);
    let parts: Vec<_> = (0..workers)
        .into_par_iter()
        .with_max_len(1)
        .map(|_| work(Share { batch: 0..0, claimed, count, size }, S::ad_empty_sum()))
        .collect();
    parts.iter().for_each(|(sum, _)| *total += *sum);
    parts.into_iter().map(|(_, rest)| rest).collect()
}

#[inline(always)]
pub fn one<S: Scalar>(_: Kind<S>) -> S {
    math::of(1.0)
}

/// A worker's own shadow of a parameter, in the form that the caller's has.
#[inline(always)]
pub fn open<R: Region + ?Sized>(_: Kind<R>, live: impl Flag, len: usize, own: &mut R::Owned) -> &mut R {
    R::open(own, if on(live) { len } else { 0 })
}

/// A worker's shadow.
pub trait Part {
    fn ad_scale(&mut self, seed: f64);
}

impl<S: Space> Part for S {
    fn ad_scale(&mut self, seed: f64) {
        // What the sum does not depend on stays untouched, whatever the seed.
        self.ad_visit(&mut |adjoint| {
            *adjoint = if *adjoint == 0.0 && !seed.is_nan() { 0.0 } else { math::times(seed, *adjoint) }
        });
    }
}

impl Part for Inert {
    fn ad_scale(&mut self, _: f64) {}
}

/// Adds `seed` times a worker's shadow to the real one.
pub fn add_scaled<P: Part + Transfer<R>, R: ?Sized>(part: &mut P, seed: impl Scalar, shadow: &mut R) {
    if seed.widen() != 1.0 {
        part.ad_scale(seed.widen());
    }
    part.drain(shadow);
}
