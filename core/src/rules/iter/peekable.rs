//! An iterator that looks ahead.

use super::pairs::{Answering, Pair, announce, answering, on_tape};
use super::sieve::judge;
use crate::rules::define::prelude::*;
use crate::rules::held::optional;
use crate::runtime::body::capture;
use crate::runtime::call::{Answered, Cursor, Iterate, Pull, Stream};
use crate::runtime::shadow::{Admit, Boxed, Visit};
use core::marker::PhantomData;

/// Stands in for std's `Peekable`, and answers the mailbox.
pub struct Peekable<M, P: Iterator>(core::iter::Peekable<P>, PhantomData<M>);

impl<M: Mode, T, S: Shadow, P: Iterator<Item = Pair<T, S>>> Peekable<M, P> {
    pub fn new(pairs: P) -> Self {
        Peekable(pairs.peekable(), PhantomData)
    }

    fn pair_if(&mut self, test: impl FnOnce(&T) -> bool) -> Option<P::Item> {
        let (item, held) = self.0.peek_mut()?;
        let passes = judge::<M, _, _, _>(item, held, test);
        self.0.next_if(|_| passes)
    }

    // The plain calls of these three are checked beside their rules.
    pub fn peek<'a>(&'a mut self) -> Option<&'a T>
    where
        S: 'a,
    {
        self.0.peek().map(|(item, _)| item)
    }

    pub fn next_if(&mut self, test: impl FnOnce(&T) -> bool) -> Option<T> {
        self.pair_if(test).map(announce)
    }

    pub fn next_if_eq<U: ?Sized>(&mut self, expected: &U) -> Option<T>
    where
        T: PartialEq<U>,
    {
        self.next_if(|item| item == expected)
    }
}

impl<M: Mode, T, S: Shadow, P: Iterator<Item = Pair<T, S>>> Iterator for Peekable<M, P> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.next().map(announce)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<M: Mode, T, S: Shadow, P: DoubleEndedIterator<Item = Pair<T, S>>> DoubleEndedIterator for Peekable<M, P> {
    fn next_back(&mut self) -> Option<T> {
        self.0.next_back().map(announce)
    }
}

impl<M, P: ExactSizeIterator> ExactSizeIterator for Peekable<M, P> where Self: Iterator {}

impl<M, T: Clone, S: Shadow, P: Iterator<Item = Pair<T, S>> + Clone> Clone for Peekable<M, P> {
    fn clone(&self) -> Self {
        assert!(!S::OWNS, "cotangent cannot clone a peekable iterator whose items are active collections");
        Peekable(self.0.clone(), PhantomData)
    }
}

/// The shadow of a [`Peekable`]. It is a [`Stream`] that hands std's own `Peekable` to the adaptors: how many items a
/// `zip` draws from its first side depends on whether std trusts the lengths of both.
#[derive(Clone, Copy)]
pub struct Ahead<S>(PhantomData<S>);

impl<S: Shadow> Shadow for Ahead<S> {
    type Live = Yes;
    type Holds = Yes;
    const ZERO: Self = Ahead(PhantomData);

    #[inline]
    fn visit(&mut self, _: &mut Self, _: &mut impl Visit) {}
}

impl<S: Shadow> Cursor for Ahead<S> {}

impl<M: Mode, T, S: ZeroOf<T>, P: Iterator<Item = Pair<T, S>>> Iterate<M, Peekable<M, P>> for Ahead<S> {
    type Item = S;
    type Pins = No;
    type Stateless = Yes;
    type Queued = No;
    type Finder = Answered<S>;
    type Bare = Answering<core::iter::Peekable<P>, T, S>;
    type BareMut<'b>
        = Answering<&'b mut core::iter::Peekable<P>, T, S>
    where
        Peekable<M, P>: 'b;

    fn bare(iterator: Peekable<M, P>) -> Self::Bare {
        answering(iterator.0).0
    }

    fn bare_mut(iterator: &mut Peekable<M, P>) -> Self::BareMut<'_> {
        answering(&mut iterator.0).0
    }

    fn observe(tape: &mut Tape<M>, _: Ptr<Self>, pull: Pull, call: impl FnOnce() -> Option<T>) -> Option<Pair<T, S>> {
        <Stream<S> as Iterate<M, Peekable<M, P>>>::observe(tape, Ptr::NULL, pull, call)
    }

    fn next(
        tape: &mut Tape<M>,
        iterator: &mut Peekable<M, P>,
        _: Ptr<Self>,
    ) -> (Option<T>, S, impl Pullback<M, S, ()> + use<M, T, S, P>) {
        <Stream<S> as Iterate<M, Peekable<M, P>>>::next(tape, iterator, Ptr::NULL)
    }
}

/// A pointer to one may be coerced to a `dyn Iterator`.
macro_rules! erased {
    ($($Pointer:ident)*) => {$(
        impl<T: ?Sized, S: Shadow> Admit<$Pointer<Stream<S>>, T> for $Pointer<Ahead<S>> {
            fn forward<M: Mode>(self, _: &mut Tape<M>, _: &T) -> $Pointer<Stream<S>> {
                Shadow::ZERO
            }
        }
    )*};
}

erased!(Ptr Boxed);

rules! {
    inherent [Own, T, S, P] Peekable<Own, P> where [Own: Mode, S: Shadow, P: DoubleEndedIterator<Item = Pair<T, S>>],
        Untied, admitted, tape;

    recorded ByValue __std_rev[](iterator: Peekable<Own, P> => _: Ahead<S>)
        -> Answering<core::iter::Rev<core::iter::Peekable<P>>, T, S> => Stream<S> {
        answering(iterator.0.rev())
    }
}

rules! {
    inherent [Own, T, S, P] Peekable<Own, P>
    where [Own: Mode, S: Shadow, P: Iterator<Item = Pair<T, S>>], Tied, admitted, tape;
    recorded ByMut __std_peek[](iterator: &'a mut Peekable<Own, P> => _: Ptr<Ahead<S>>)
        -> Option<&'a T> => Maybe<Ptr<S>> {
        optional(on_tape(tape, || iterator.0.peek()).map(|(item, held)| {
            let ((place, back), cell) = (capture(tape, held.shadow), held.cell);
            record(tape, move |tape| accumulate(cell, back(tape, Inert).0));
            (item, Held::bare(place))
        }))
    }
    recorded ByMut __std_next_if[F](iterator: &'a mut Peekable<Own, P> => _: Ptr<Ahead<S>>, test: F => _: Lifted)
        -> Option<T> => Maybe<S> where [F: FnOnce(&T) -> bool] {
        optional(on_tape(tape, || iterator.pair_if(test)))
    }
}
