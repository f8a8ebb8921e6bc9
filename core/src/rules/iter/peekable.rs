//! An iterator that looks ahead.

use super::pairs::{Pair, announce, on_tape};
use super::sieve::judge;
use crate::rules::define::prelude::*;
use crate::rules::held::optional;
use crate::runtime::body::capture;
use crate::runtime::call::Stream;
use core::marker::PhantomData;

/// Stands in for std's `Peekable`, and answers the mailbox.
pub struct Peekable<M, P: Iterator>(core::iter::Peekable<P>, PhantomData<M>);

impl<M: Mode, T, S: Shadow, P: Iterator<Item = Pair<T, S>>> Peekable<M, P> {
    pub fn new(pairs: P) -> Self {
        Peekable(pairs.peekable(), PhantomData)
    }

    fn pair_if(&mut self, test: impl FnOnce(&T) -> bool) -> Option<P::Item> {
        let passes = judge::<M, _, _, _>(self.0.peek_mut()?, test);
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
        self.pair_if(test).map(announce::<M, T, S>)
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
        self.0.next().map(announce::<M, T, S>)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<M: Mode, T, S: Shadow, P: DoubleEndedIterator<Item = Pair<T, S>>> DoubleEndedIterator for Peekable<M, P> {
    fn next_back(&mut self) -> Option<T> {
        self.0.next_back().map(announce::<M, T, S>)
    }
}

impl<M, P: ExactSizeIterator> ExactSizeIterator for Peekable<M, P> where Self: Iterator {}

impl<M, T: Clone, S: Shadow, P: Iterator<Item = Pair<T, S>> + Clone> Clone for Peekable<M, P> {
    fn clone(&self) -> Self {
        assert!(!S::OWNS, "cotangent cannot clone a peekable iterator whose items are active collections");
        Peekable(self.0.clone(), PhantomData)
    }
}

rules! {
    inherent [Own, T, S, P] Peekable<Own, P>
    where [Own: Mode, S: Shadow, P: Iterator<Item = Pair<T, S>>], Tied, admitted, tape;
    recorded ByMut __std_peek[](iterator: &'a mut Peekable<Own, P> => _: Ptr<Stream<S>>)
        -> Option<&'a T> => Maybe<Ptr<S>> {
        optional(on_tape(tape, || iterator.0.peek()).map(|(item, held)| {
            let ((place, back), cell) = (capture(tape, held.shadow), held.cell);
            record(tape, move |tape| accumulate(cell, back(tape, Inert).0));
            (item, Held::bare(place))
        }))
    }
    recorded ByMut __std_next_if[F](iterator: &'a mut Peekable<Own, P> => _: Ptr<Stream<S>>, test: F => _: Lifted)
        -> Option<T> => Maybe<S> where [F: FnOnce(&T) -> bool] {
        optional(on_tape(tape, || iterator.pair_if(test)))
    }
}
