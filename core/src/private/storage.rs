//! Storage that exists only in the instances of a variant that need it.

pub mod audit;
mod contest;
pub mod copiers;
#[cfg(feature = "rayon")]
pub mod parallel;
mod schedule;

pub use contest::Contest;
pub use schedule::{Schedule, budget};

use super::ops::Pullback;
use super::{Flag, Frames, Region};

/// A `T` if `F` is on. Otherwise it takes no room.
pub struct Kept<F: Flag, T: 'static>(F::Storage<T>);

#[inline(always)]
pub fn keep<F: Flag, T: 'static>(_: F, value: impl FnOnce() -> T) -> Kept<F, T> {
    Kept(F::store(value))
}

impl<F: Flag, T: 'static> Kept<F, T> {
    #[inline(always)]
    pub fn get(&self) -> Option<&T> {
        F::stored(&self.0)
    }

    #[inline(always)]
    pub fn into_inner(self) -> Option<T> {
        F::unstore(self.0)
    }
}

/// One value from each iteration of a loop, if `F` is on.
pub type Column<F, T> = Kept<F, Frames<T>>;

#[inline(always)]
pub fn column<F: Flag, T: 'static>(flag: F, capacity: usize) -> Column<F, T> {
    keep(flag, || Frames::with_capacity(capacity))
}

/// A copy of a slice that will not be handed to the pullback again.
#[inline(always)]
pub fn snapshot<F: Flag, T: Copy + 'static>(flag: F, values: &[T]) -> Column<F, T> {
    keep(flag, || Frames::copy_of(values))
}

impl<F: Flag, T: Copy + 'static> Column<F, T> {
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        if let Some(frames) = F::stored_mut::<Frames<T>>(&mut self.0) {
            frames.push(value);
        }
    }

    #[inline(always)]
    pub fn push_within(&mut self, value: T) {
        if let Some(frames) = F::stored_mut::<Frames<T>>(&mut self.0) {
            frames.push_within(value);
        }
    }

    #[inline(always)]
    pub fn values(&self) -> Option<&[T]> {
        self.get().map(Frames::as_slice)
    }

    #[inline(always)]
    pub fn finish(self) {
        if let Some(frames) = self.into_inner() {
            frames.finish();
        }
    }

    /// The values of the first `len` iterations.
    #[inline(always)]
    pub fn first(&self, len: usize) -> Option<&[T]> {
        self.values().map(|values| &values[..len])
    }
}

/// The value of one iteration, from a column or else from `otherwise`.
#[inline(always)]
pub fn recall<T: Copy>(column: Option<&[T]>, iteration: usize, otherwise: impl FnOnce() -> T) -> T {
    column.map_or_else(otherwise, |values| values[iteration])
}

/// A value that was stored only if its statement ran, where that statement is known to have run.
#[inline(always)]
pub fn ran<T>(slot: Option<T>) -> T {
    slot.expect("a statement that ran stored its values")
}

/// The capacity to start from when a loop may stop long before `bound`.
#[inline(always)]
pub fn at_most(bound: usize) -> usize {
    bound.min(256)
}

impl<F: Flag, T: Clone + 'static> Clone for Kept<F, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        keep(F::default(), || ran(self.get()).clone())
    }
}

/// Puts the pullback of an operator on numbers in `once`, and returns any other. Only the macro knows
/// that the first kind is the same in every iteration, and only rustc which kind this is.
#[inline(always)]
pub fn unless_of_numbers<P: Pullback<S, L, R>, S, L: Region + ?Sized, R: Region + ?Sized>(
    pullback: P,
    once: &mut Option<Kept<P::OfNumbers, P>>,
) -> Kept<<P::OfNumbers as Flag>::Not, P> {
    *once = Some(keep(Default::default(), || pullback.copy()));
    keep(Default::default(), || pullback)
}

#[inline(always)]
pub fn or_of_numbers<P: Pullback<S, L, R>, S, L: Region + ?Sized, R: Region + ?Sized>(
    stored: Kept<<P::OfNumbers as Flag>::Not, P>,
    once: &Option<Kept<P::OfNumbers, P>>,
) -> P {
    stored.into_inner().unwrap_or_else(|| ran(ran(once.as_ref()).get()).copy())
}

/// A closure that consumes this is `FnOnce` and nothing more.
pub struct Once;
