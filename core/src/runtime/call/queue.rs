//! Iterating over std's slices, vectors, arrays and options.

use super::iterate::{Cursor, Drawn, IntoIterate, Iterate, Pull, already_bare};
use super::locate::{Answered, Located};
use super::recorded::{Held, recorded};
use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{
    Buf, Fallible, Follow, Maybe, Pullback, Shadow, Shadowed, Visit, ZeroOf, accumulate, load, owner_of, release,
};
use alloc::boxed::Box;
use alloc::vec::Vec;

/// Marks the impls of [`IntoIterate`] for arrays and references to them.
pub struct Row<const N: usize>;

/// Declares values that give references into a slice, as `[generics] Value, Shadow, its slice, their shadows`.
macro_rules! slices {
    ($([$($N:ident)?] $Value:ty, $Shadow:ty, |$value:ident, $this:ident| $values:expr, $items:expr;)*) => {$(
        impl<'a, M: Mode, T, S: Shadow $(, const $N: usize)?> IntoIterate<M, $Value, ($(Row<$N>,)?)> for $Shadow {
            type Shadow = Located<S>;

            #[inline]
            fn iterate(
                self,
                _: &mut Tape<M>,
                $value: $Value,
            ) -> (<$Value as IntoIterator>::IntoIter, Located<S>, impl Pullback<M, Located<S>, (Self,)> + use<'a, M, T, S $(, $N)?>) {
                let $this = self;
                let located = Located::new($values, $items);
                ($value.into_iter(), located, |_: &mut Tape<M>, _| (Self::ZERO,))
            }
        }
    )*};
}

macro_rules! borrowed {
    ($($mut:tt)?) => {
        slices! {
            [] &'a $($mut)? [T], Ptr<[S]>, |value, this| value, this;
            [] &'a $($mut)? Vec<T>, Ptr<Buf<S>>, |value, this| value, Follow::follow(this);
            [] &'a $($mut)? Box<[T]>, Ptr<Buf<S>>, |value, this| value, Follow::follow(this);
            [N] &'a $($mut)? [T; N], Ptr<[S; N]>, |value, this| value, Follow::follow(this);
            [] &'a $($mut)? Option<T>, Ptr<Maybe<S>>, |value, this| value.as_slice(), this.field(0).run(1);
        }
    };
}

borrowed!();
borrowed!(mut);

/// The shadow of an iterator that owns its items: their buffer, and how many have left it at each end.
#[derive(Clone, Copy)]
pub struct Queue<S> {
    buffer: Buf<S>,
    drawn: [usize; 2],
}

impl<S: Shadow> Queue<S> {
    #[inline]
    pub fn new(buffer: Buf<S>) -> Self {
        Queue { buffer, drawn: [0; 2] }
    }

    /// The place of an item that the real iterator has just given.
    #[inline]
    fn advance(this: Ptr<Self>, Pull { from_back, skip }: Pull) -> Ptr<S> {
        let advance = |queue: &mut Self| {
            let (items, drawn) = (queue.buffer.items(), &mut queue.drawn[usize::from(from_back)]);
            *drawn += skip + 1;
            items.at(if from_back { items.len().wrapping_sub(*drawn) } else { *drawn - 1 })
        };
        if S::Live::SET { this.update(advance).unwrap_or(Ptr::NULL) } else { Ptr::NULL }
    }
}

impl<S: Shadow> Shadow for Queue<S> {
    type Live = Yes;
    type Holds = Yes;
    const ZERO: Self = Queue { buffer: Buf::ZERO, drawn: [0; 2] };
    const OWNS: bool = true;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        self.buffer.visit(&mut other.buffer, visitor);
        visitor.link(&mut self.drawn, &mut other.drawn);
    }
}

impl<S: Shadow> Cursor for Queue<S> {}

macro_rules! owners {
    ($([$($N:ident)?] $Iterator:ty),*) => {$(
        impl<T, S: ZeroOf<T> $(, const $N: usize)?> ZeroOf<$Iterator> for Queue<S> {
            fn zero_of<M: Mode>(tape: &mut Tape<M>, iterator: &$Iterator) -> Self {
                Queue::new(Buf::zero_of(tape, iterator.as_slice()))
            }
        }

        impl<T: Shadowed $(, const $N: usize)?> Shadowed for $Iterator {
            type Shadow<M: Mode> = Queue<T::Shadow<M>>;
            owner_of!(T, |this| this.as_slice().iter());
        }
    )*};
}

owners!([] alloc::vec::IntoIter<T>, [N] core::array::IntoIter<T, N>);

/// With these, a function can name such an iterator in its signature.
macro_rules! borrowers {
    ($($Iterator:ident)*) => {$(
        impl<T: Shadowed> Shadowed for core::slice::$Iterator<'_, T> {
            type Shadow<M: Mode> = Located<T::Shadow<M>>;
        }
    )*};
}

borrowers!(Iter IterMut Windows Chunks ChunksMut ChunksExact ChunksExactMut RChunks);

impl<M: Mode, I: Iterator, S: ZeroOf<I::Item>> Iterate<M, I> for Queue<S> {
    type Item = S;
    type Pins = No;
    type Stateless = No;
    type Queued = Yes;
    type Finder = Answered<S>;

    already_bare!(I);

    #[inline]
    fn dequeue(tape: &mut Tape<M>, shadow: Ptr<Self>, pull: Pull, is_last: bool) -> Held<S> {
        let held = Held::read(tape, Self::advance(shadow, pull));
        if is_last {
            release(tape, load(shadow));
        }
        held
    }

    #[inline]
    fn observe(
        tape: &mut Tape<M>,
        shadow: Ptr<Self>,
        pull: Pull,
        call: impl FnOnce() -> Option<I::Item>,
    ) -> Drawn<I::Item, S> {
        let Some(item) = call() else {
            // An adaptor is dropped without a tape, so this is its chance to give the buffer back.
            release(tape, load(shadow));
            return None;
        };
        Some((item, Held::read(tape, Self::advance(shadow, pull))))
    }

    #[inline]
    fn next(
        _: &mut Tape<M>,
        iterator: &mut I,
        shadow: Ptr<Self>,
    ) -> (Option<I::Item>, S, impl Pullback<M, S, ()> + use<M, I, S>) {
        let item = iterator.next();
        let place = if item.is_some() { Self::advance(shadow, Pull::NEXT) } else { Ptr::NULL };
        (item, load(place), move |_: &mut Tape<M>, seed| accumulate(place, seed))
    }
}

macro_rules! buffers {
    ($($Value:ty),*) => {$(
        impl<M: Mode, T, S: ZeroOf<T>> IntoIterate<M, $Value> for Buf<S> {
            type Shadow = Queue<S>;

            #[inline]
            fn iterate(
                self,
                _: &mut Tape<M>,
                value: $Value,
            ) -> (<$Value as IntoIterator>::IntoIter, Queue<S>, impl Pullback<M, Queue<S>, (Self,)> + use<M, T, S>) {
                (IntoIterator::into_iter(value), Queue::new(self), |_: &mut Tape<M>, _| (Buf::ZERO,))
            }
        }
    )*};
}

buffers!(Vec<T>, Box<[T]>);

/// Declares values whose shadow is that of `$len` items in a row.
macro_rules! inline_items {
    ($([$($E:ident)? $(; $N:ident)?] $Value:ty, $Shadow:ty, $len:expr;)*) => {$(
        impl<M: Mode, T, S: ZeroOf<T> $(, $E)? $(, const $N: usize)?> IntoIterate<M, $Value, ($(Row<$N>,)?)> for $Shadow {
            type Shadow = Queue<S>;

            #[inline]
            fn iterate(
                self,
                tape: &mut Tape<M>,
                value: $Value,
            ) -> (<$Value as IntoIterator>::IntoIter, Queue<S>, impl Pullback<M, Queue<S>, (Self,)> + use<M, T, S $(, $E)? $(, $N)?>) {
                recorded!(tape, (self,), |tape, (items,)| {
                    let buffer = Buf::zeros(tape, $len);
                    items.write(tape, buffer.items().start().array::<{ $len }>().field(0));
                    (value.into_iter(), Held::bare(Queue::new(buffer)))
                })
            }
        }
    )*};
}

inline_items! {
    [; N] [T; N], [S; N], N;
    [] Option<T>, Maybe<S>, 1;
    [E] Result<T, E>, Fallible<S>, 1;
}
