//! The frames of a loop, in room that was taken for them all at once.

use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::witness::{Witness, witness};

/// The number of a loop's iterations. A constant has no size, and lets LLVM unroll the reverse loop.
pub trait Count: Copy {
    fn get(self) -> usize;

    /// The number of frames that there is room for.
    #[inline]
    fn room(self) -> usize {
        self.get()
    }
}

impl Count for usize {
    #[inline]
    fn get(self) -> usize {
        self
    }
}

/// How many ran, and how many there was room for.
impl Count for (usize, usize) {
    #[inline]
    fn get(self) -> usize {
        self.0
    }

    #[inline]
    fn room(self) -> usize {
        self.1
    }
}

impl<F: Fn() -> usize + Copy> Count for F {
    #[inline]
    fn get(self) -> usize {
        self()
    }
}

#[derive(Clone, Copy)]
pub struct Length<const N: usize>;

impl<const N: usize> Count for Length<N> {
    #[inline]
    fn get(self) -> usize {
        N
    }
}

/// An array, or a reference to one.
pub trait Array<const N: usize> {}

impl<T, const N: usize> Array<N> for [T; N] {}
impl<A: Array<N>, const N: usize> Array<N> for &A {}
impl<A: Array<N>, const N: usize> Array<N> for &mut A {}

#[inline]
pub fn length<const N: usize>(_: &impl Array<N>) -> Length<N> {
    Length
}

/// The number of items in a constant range that starts at a `T`.
#[inline]
pub fn counted<T, R: Iterator<Item = T>, F: Fn() -> R + Copy>(_: &T, range: F) -> impl Count + use<T, R, F> {
    move || range().size_hint().0
}

#[inline]
pub fn least(first: impl Count, second: impl Count) -> impl Count {
    move || first.get().min(second.get())
}

#[derive(Clone, Copy)]
pub struct Column<T, C> {
    first: Ptr<T>,
    count: C,
}

#[inline]
pub fn column<M: Mode, T>(
    tape: &mut Tape<M>,
    _: Witness<M>,
    _: Witness<T>,
    is_taped: bool,
    items: &impl Iterator,
) -> Ptr<[T]> {
    let bound = || items.size_hint().1.expect("one of the loop's sources is finite");
    tape.reserve(if M::REVERSE && is_taped && size_of::<T>() > 0 { bound() } else { 0 })
}

/// An iterator that `is_exact` is std's. Its loop needs no second exit, which would keep LLVM from unrolling it.
#[inline]
pub fn put<M: Mode, T>(_: Witness<M>, frames: Ptr<[T]>, (index, is_exact): (usize, bool), frame: T) {
    if M::REVERSE && size_of::<T>() > 0 {
        assert!(is_exact || index < frames.len(), "cotangent: an iterator gave more items than its `size_hint` allows");
        frames.put(index, frame);
    }
}

#[inline]
pub fn filled<T, C>(frames: Ptr<[T]>, count: C) -> Column<T, C> {
    Column { first: frames.start(), count }
}

impl<T: Copy, C: Count> Column<T, C> {
    #[inline]
    pub fn count(self) -> usize {
        self.count.get()
    }

    #[inline]
    pub fn get(self, index: usize) -> T {
        self.first.run(index + 1).frame(index)
    }

    /// Moves the address of the frames to the tape, if there are any.
    #[inline]
    pub fn park<M: Mode>(self, tape: &mut Tape<M>, is_taped: bool) -> Parked<T, C> {
        if M::REVERSE && is_taped && size_of::<T>() > 0 {
            tape.push(self.first);
        }
        Parked(self.count, witness())
    }

    #[inline]
    pub fn free<M>(self, tape: &mut Tape<M>) {
        tape.vacate::<T>(self.count.room());
    }
}

#[derive(Clone, Copy)]
pub struct Parked<T, C>(C, Witness<T>);

impl<T: Copy, C> Parked<T, C> {
    #[inline]
    pub fn fetch<M>(self, tape: &mut Tape<M>) -> Column<T, C> {
        Column { first: if size_of::<T>() > 0 { tape.pop() } else { tape.reserve(0).start() }, count: self.0 }
    }
}
