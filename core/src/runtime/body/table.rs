//! The operands that a loop uses again in each iteration, by the counters of the loops inside it.

use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::witness::Witness;
use alloc::{boxed::Box, vec::Vec};
use core::mem::MaybeUninit;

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

/// The number of integers in a range that is not empty. Its ends may have been negative.
#[inline]
pub fn between(start: usize, end: usize, is_closed: bool) -> usize {
    end.wrapping_sub(start).saturating_add(is_closed.into())
}

/// A bound that is not exact may be far too large, as when a long slice is zipped with short ones. Above this many
/// entries, such a table is not on the tape, and takes what its loop turns out to need from the arena.
const SMALL: usize = 64;

/// The arena reuses a buffer only for its own type, so no shadow shares this one's.
#[derive(Clone, Copy)]
struct Word(#[expect(dead_code, reason = "it gives the size")] u64);

/// A `T` at each index of `N` counters. There is no room unless it is `Used`. With several counters it is `EXACT`.
#[derive(Clone, Copy)]
pub struct Table<Used: Flag, T: Copy, const N: usize, const EXACT: bool>(Used::If<Room<T, N>>);

#[derive(Clone, Copy)]
struct Room<T, const N: usize> {
    first: Ptr<T>,
    /// The bound of each counter.
    lengths: [usize; N],
    /// The size of its buffer in the arena.
    words: usize,
}

impl<T: Copy, const N: usize> Room<T, N> {
    #[inline]
    fn len(self) -> usize {
        self.lengths.into_iter().fold(1, usize::saturating_mul)
    }

    #[inline]
    fn is_on_tape(self, is_exact: bool) -> bool {
        is_exact || size_of::<T>() == 0 || self.len() <= SMALL
    }

    #[inline]
    fn buffer(self) -> Ptr<[Word]> {
        self.first.field(0).run(self.words)
    }
}

#[inline(never)]
fn grown<M>(tape: &mut Tape<M>, old: Ptr<[Word]>, bytes: usize) -> Ptr<[Word]> {
    let new = tape.allocate::<Word>(bytes.div_ceil(size_of::<Word>()).max(2 * old.len()));
    let [from, to] = [old, new].map(Ptr::cast::<MaybeUninit<Word>>);
    (0..old.len()).for_each(|index| to.put(index, from.frame(index)));
    tape.release(old);
    new
}

/// An exact length above `isize::MAX` is that of a range which ends before it starts.
#[inline]
pub fn table<M: Mode, Used: Flag, T: Copy, const N: usize, const EXACT: bool>(
    tape: &mut Tape<M>,
    _: Used,
    lengths: [usize; N],
) -> Table<Used, T, N, EXACT> {
    let lengths = if EXACT { lengths.map(|length| (length as isize).max(0) as usize) } else { lengths };
    let room = Room { first: Ptr::NULL, lengths, words: 0 };
    let len = if M::REVERSE && room.is_on_tape(EXACT) { room.len() } else { 0 };
    Table(Used::wrap(|| Room { first: tape.reserve(len).start(), ..room }))
}

impl<Used: Flag, T: Copy, const N: usize, const EXACT: bool> Table<Used, T, N, EXACT> {
    #[inline]
    fn cell(self, counters: [usize; N]) -> Option<(Ptr<[T]>, usize)> {
        let Room { first, lengths, .. } = Used::unwrap(self.0)?;
        let index = (0..N).fold(0, |index, level| index * lengths[level] + counters[level]);
        Some((first.run(index + 1), index))
    }

    /// Makes room for a loop of `count` iterations.
    #[inline]
    pub fn fit<M: Mode>(self, tape: &mut Tape<M>, dimension: usize, count: usize) -> Self {
        let Some(room) = Used::unwrap(self.0).filter(|_| M::REVERSE && size_of::<T>() > 0) else { return self };
        assert!(count <= room.lengths[dimension], "cotangent: a loop is longer than its sources");
        if room.is_on_tape(EXACT) || count <= room.words * size_of::<Word>() / size_of::<T>() {
            return self;
        }
        let buffer = grown(tape, room.buffer(), count.saturating_mul(size_of::<T>()));
        Table(Used::wrap(|| Room { first: buffer.start().field(0), words: buffer.len(), ..room }))
    }

    /// The same for one more turn of a loop that is not counted. Its last turn only finds that it has ended.
    #[inline]
    pub fn fit_turn<M: Mode>(self, tape: &mut Tape<M>, dimension: usize, turn: usize) -> Self {
        Used::unwrap(self.0).map_or(self, |room| self.fit(tape, dimension, room.lengths[dimension].min(turn + 1)))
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
        match Used::unwrap(self.0) {
            Some(room) if room.is_on_tape(EXACT) => _ = tape.vacate::<T>(room.len()),
            Some(room) => tape.release(room.buffer()),
            None => {}
        }
    }
}
