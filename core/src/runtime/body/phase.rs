//! The two phases of a body, and the frames that join them.
//!
//! A body holds both sweeps, so that rustc infers the types of the reverse one from the forward one. Two flags say
//! which of them an instance runs: the forward sweep, the reverse sweep, or both in turn.

use crate::runtime::flag::{Flag, Inert, No, Yes};
use crate::runtime::memory::{Tape, Vacant};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Pullback, for_tuples};
use crate::runtime::witness::Witness;

/// An input or an output of the phase that `F` stands for.
pub struct Given<F: Flag, T>(F::Hold<T>);

impl<F: Flag, T> Given<F, T> {
    #[inline]
    pub fn peek(&self) -> Option<&T> {
        F::peek(&self.0)
    }
}

#[inline]
pub fn given<T>(value: T) -> Given<Yes, T> {
    Given(value)
}

#[inline]
pub fn absent<T>() -> Given<No, T> {
    Given(Inert)
}

/// Makes rustc instantiate a sweep here. Only LLVM sees that the test always fails, and it drops the use.
#[inline]
pub fn mention<M, Sweep>(sweep: Sweep) {
    if size_of::<Tape<M>>() == 0 {
        core::hint::black_box(sweep);
    }
}

#[inline]
pub fn given_if<F: Flag, T>(value: Option<T>) -> Given<F, T> {
    Given(F::hold(value))
}

/// The value, inside the phase that has it.
#[inline]
pub fn supplied<F: Flag, T>(given: Given<F, T>) -> T {
    F::release(given.0).expect("a phase runs only with its input")
}

macro_rules! tuple {
    ($($S:ident $T:ident $V:ident $index:tt)*) => {
        #[allow(clippy::unused_unit)] // In the empty tuple.
        impl<$($S: Vacant),*> Vacant for ($($S,)*) {
            #[inline]
            fn vacant() -> Self {
                ($($S::vacant(),)*)
            }
        }
    };
}
for_tuples!(tuple);

/// Ties the empty slots of a frame to the frame's witness.
#[inline]
pub fn fresh<T>(_: Witness<T>, empty: T) -> T {
    empty
}

#[inline]
pub fn push<M: Mode, T: Copy>(tape: &mut Tape<M>, _: Witness<T>, frame: T) {
    if M::REVERSE {
        tape.push(frame);
    }
}

#[inline]
pub fn pop<M, T: Copy>(tape: &mut Tape<M>, _: Witness<T>) -> T {
    tape.pop()
}

/// A body's own frame: empty if its forward sweep is to run, and else as that sweep left it.
#[inline]
pub fn resume<M, Runs: Flag, T: Copy>(tape: &mut Tape<M>, _: Runs, _: Witness<T>, empty: T) -> T {
    if Runs::SET { empty } else { tape.pop() }
}

/// The seeds of a variant's arguments, if it ran both its sweeps at once.
pub struct Joint<F: Flag, T: Copy>(F::If<T>);

impl<F: Flag, T: Copy> Clone for Joint<F, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: Flag, T: Copy> Copy for Joint<F, T> {}

impl<F: Flag, T: Copy> Joint<F, T> {
    #[inline]
    pub fn new(seeds: Given<F, T>) -> Self {
        Joint(F::wrap(|| supplied(seeds)))
    }

    #[inline]
    pub fn get(self) -> Option<T> {
        F::unwrap(self.0)
    }
}

#[inline]
pub fn pull<M, Seed, Seeds>(pullback: impl Pullback<M, Seed, Seeds>, seed: Seed, tape: &mut Tape<M>) -> Seeds {
    pullback(tape, seed)
}

/// The numbers of a loop's iterations, last first.
#[inline]
pub fn backwards(count: usize) -> core::iter::Rev<core::ops::Range<usize>> {
    (0..count).rev()
}
