//! The operands that a loop uses again in each iteration, by the counters of the loops inside it.

use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::witness::{Witness, witness};
use alloc::{boxed::Box, vec::Vec};
use core::mem::MaybeUninit;
use core::ops::Deref;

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

// The same, for whether a field is reached without a `Deref`, which may give another target each time.
impl<T: ?Sized> Witness<&T> {
    pub fn referent(self) -> Witness<T> {
        witness()
    }
}

impl<T: ?Sized> Witness<&mut T> {
    pub fn referent(self) -> Witness<T> {
        witness()
    }
}

impl<T: Deref + ?Sized> Witness<T> {
    pub fn owner_of_fields(self) -> Self {
        self
    }
}

pub trait NotDeref<T: ?Sized> {
    fn referent(&self) -> Witness<T> {
        witness()
    }

    /// Any value that is built in.
    fn owner_of_fields(&self) -> usize {
        0
    }
}

impl<T: ?Sized> NotDeref<T> for Witness<T> {}

/// The number of integers in a range that is not empty. Its ends may have been negative.
#[inline]
pub fn between(start: usize, end: usize, is_closed: bool) -> usize {
    end.wrapping_sub(start).saturating_add(is_closed.into())
}

/// A table of up to this many entries is on the tape. A larger one may be mostly unused, as when a long slice is zipped
/// with short ones, so it takes what its loops turn out to need from the arena.
const SMALL: usize = 64;

/// The arena reuses a buffer only for its own type, so no shadow shares this one's.
#[derive(Clone, Copy)]
struct Word(#[expect(dead_code, reason = "it gives the size")] u64);

/// A `T` at each index of `N` counters. There is no room unless it is `Used`.
#[derive(Clone, Copy)]
pub struct Table<Used: Flag, T: Copy, const N: usize>(Used::If<Room<T, N>>);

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
    fn is_on_tape(self) -> bool {
        self.len() <= SMALL || size_of::<T>() == 0
    }

    #[inline]
    fn buffer(self) -> Ptr<[Word]> {
        self.first.field(0).run(self.words)
    }

    #[inline(never)]
    fn grown<M>(self, tape: &mut Tape<M>, words: usize) -> Self {
        const { assert!(align_of::<T>() <= align_of::<Word>()) };
        let buffer = tape.allocate::<Word>(words.max(2 * self.words));
        let (first, entries) = (buffer.start().field(0), self.words * size_of::<Word>() / size_of::<T>());
        let [old, new] = [self.first, first].map(|first| first.field::<MaybeUninit<T>>(0).run(entries));
        (0..entries).for_each(|index| new.put(index, old.frame(index)));
        tape.release(self.buffer());
        Room { first, words: buffer.len(), ..self }
    }
}

#[inline]
pub fn table<M: Mode, Used: Flag, T: Copy, const N: usize>(
    tape: &mut Tape<M>,
    _: Used,
    lengths: [usize; N],
) -> Table<Used, T, N> {
    let room = Room { first: Ptr::NULL, lengths, words: 0 };
    let len = if M::REVERSE && room.is_on_tape() { room.len() } else { 0 };
    Table(Used::wrap(|| Room { first: tape.reserve(len).start(), ..room }))
}

impl<Used: Flag, T: Copy, const N: usize> Table<Used, T, N> {
    #[inline]
    fn cell(self, counters: [usize; N]) -> Option<(Ptr<[T]>, usize)> {
        let Room { first, lengths, .. } = Used::unwrap(self.0)?;
        let index = (0..N).fold(0, |index, level| index * lengths[level] + counters[level]);
        Some((first.run(index + 1), index))
    }

    /// Makes room for a loop of `count` iterations. With several counters, each bound is exact once the last has a turn.
    #[inline]
    pub fn fit<M: Mode>(self, tape: &mut Tape<M>, dimension: usize, count: usize) -> Self {
        let Some(room) = Used::unwrap(self.0).filter(|_| M::REVERSE && size_of::<T>() > 0) else { return self };
        assert!(count <= room.lengths[dimension], "cotangent: a loop is longer than its sources");
        let entries = if N == 1 || count == 0 { count } else { room.len() };
        let words = entries.saturating_mul(size_of::<T>()).div_ceil(size_of::<Word>());
        let fits = room.is_on_tape() || dimension + 1 < N || words <= room.words;
        if fits { self } else { Table(Used::wrap(|| room.grown(tape, words))) }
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
            Some(room) if room.is_on_tape() => _ = tape.vacate::<T>(room.len()),
            Some(room) => tape.release(room.buffer()),
            None => {}
        }
    }
}
