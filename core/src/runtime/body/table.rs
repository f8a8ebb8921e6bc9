//! The operands that a loop uses again in each iteration, by the counters of the loops inside it.

use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::witness::Witness;
use alloc::{boxed::Box, vec::Vec};

/// A type whose operators and indexing are std's, and so have no state.
pub trait BuiltIn {}

macro_rules! built_in {
    ($($T:ty),*) => { $(impl BuiltIn for $T {})* };
}

built_in!(f32, f64, usize, u8, u16, u32, u64, u128, isize, i8, i16, i32, i64, i128);
impl<T> BuiltIn for [T] {}
impl<T> BuiltIn for Box<[T]> {}
impl<T> BuiltIn for Vec<T> {}
impl<T, const N: usize> BuiltIn for [T; N] {}
impl<T: BuiltIn + ?Sized> BuiltIn for &T {}
impl<T: BuiltIn + ?Sized> BuiltIn for &mut T {}

// Method lookup prefers this to the trait below, where its bound holds.
impl<T: BuiltIn + ?Sized> Witness<T> {
    #[inline]
    pub fn is_built_in(self) -> Yes {
        Yes
    }
}

pub trait NotBuiltIn {
    #[inline]
    fn is_built_in(&self) -> No {
        No
    }
}

impl<T: ?Sized> NotBuiltIn for Witness<T> {}

/// The number of integers in a range, whose ends may have been negative.
#[inline]
pub fn between(start: usize, end: usize, is_closed: bool) -> usize {
    (end.wrapping_sub(start).wrapping_add(is_closed.into()) as isize).max(0) as usize
}

/// Room on the tape for a `T` at each index of `N` counters. There is none unless it is `Used`.
#[derive(Clone, Copy)]
pub struct Table<Used: Flag, T: Copy, const N: usize>(Used::If<(Ptr<T>, [usize; N])>);

#[inline]
pub fn table<M: Mode, Used: Flag, T: Copy, const N: usize>(
    tape: &mut Tape<M>,
    _: Used,
    lengths: [usize; N],
) -> Table<Used, T, N> {
    let len = lengths.into_iter().fold(usize::from(M::REVERSE), usize::saturating_mul);
    Table(Used::wrap(|| (tape.reserve(len).start(), lengths)))
}

impl<Used: Flag, T: Copy, const N: usize> Table<Used, T, N> {
    #[inline]
    fn parts(self) -> Option<(Ptr<T>, [usize; N])> {
        Used::unwrap(self.0)
    }

    #[inline]
    fn cell(self, counters: [usize; N]) -> Option<(Ptr<[T]>, usize)> {
        let (first, lengths) = self.parts()?;
        let index = (0..N).fold(0, |index, level| index * lengths[level] + counters[level]);
        Some((first.run(index + 1), index))
    }

    /// Panics if a loop has more iterations than were foreseen.
    #[inline]
    pub fn expect<M: Mode>(self, _: Witness<M>, dimension: usize, items: &impl Iterator) {
        let fits = self.parts().is_none_or(|(_, lengths)| items.size_hint().0 <= lengths[dimension]);
        assert!(fits || !M::REVERSE || size_of::<T>() == 0, "cotangent: a `Deref` gave a loop two different lengths");
    }

    /// Enters a value that `is_new`, or gives it back to be saved with its iteration.
    #[inline]
    pub fn enter(self, is_new: bool, counters: [usize; N], value: T) -> Used::Unless<T> {
        if let Some((cells, index)) = self.cell(counters).filter(|_| is_new) {
            cells.put(index, value);
        }
        Used::unless(value)
    }

    #[inline]
    pub fn get(self, counters: [usize; N], rest: Used::Unless<T>) -> T {
        let entered = self.cell(counters).map(|(cells, index)| cells.frame(index));
        entered.or(Used::otherwise(rest)).expect("a value is in one of the two")
    }

    #[inline]
    pub fn vacate<M>(self, tape: &mut Tape<M>) {
        if let Some((_, lengths)) = self.parts() {
            tape.vacate::<T>(lengths.into_iter().fold(1, usize::saturating_mul));
        }
    }
}
