//! The adaptors whose closure borrows each item. Std's would need a closure of ours, and then could not be cloned.

use super::pairs::{announce, if_tape, pair_up};
use crate::rules::define::prelude::*;
use crate::rules::held::examine;
use crate::runtime::call::Locate;
use core::marker::PhantomData;

/// What is still to be done with the items.
#[derive(Clone, Copy, PartialEq)]
pub enum Duty {
    Filter,
    Inspect,
    TakeWhile,
    SkipWhile,
    Pass,
    Stop,
}

/// What a closure returns: a `bool`, or nothing for `inspect`.
pub trait Verdict {
    fn passes(self) -> bool;
}

impl Verdict for bool {
    fn passes(self) -> bool {
        self
    }
}

impl Verdict for () {
    fn passes(self) -> bool {
        true
    }
}

/// Calls `test` on an item, with its shadow if there is a tape.
#[inline]
pub fn judge<M: Mode, T, S: Shadow, R>(item: &T, held: &mut Held<S>, test: impl FnOnce(&T) -> R) -> R {
    if_tape::<M, _>(|tape| match tape {
        Some(tape) => examine(tape, held, || test(item)),
        None => test(item),
    })
}

/// Sifts the items `T` of `I`, whose shadows `L` finds, and answers the mailbox with each as an `S`.
pub struct Sieve<M, I, T, L, S, F> {
    iterator: I,
    finder: L,
    test: F,
    duty: Duty,
    /// [`Self::admit`]. As a pointer, it spares rustc its bounds whenever it asks if this is an iterator.
    admit: fn(&mut Self, T) -> Option<T>,
    types: PhantomData<(M, S)>,
}

impl<M: Mode, I, T, L: Locate<T>, S: ZeroOf<T>, F: FnMut(&T) -> R, R: Verdict> Sieve<M, I, T, L, S, F> {
    pub fn new(iterator: I, finder: L, test: F, duty: Duty) -> Self {
        Sieve { iterator, finder, test, duty, admit: Self::admit, types: PhantomData }
    }

    fn admit(&mut self, item: T) -> Option<T> {
        let (item, mut held) = pair_up::<M, T, S>(self.finder, item);
        let passes = self.duty == Duty::Pass || judge::<M, _, _, _>(&item, &mut held, &mut self.test).passes();
        match (self.duty, passes) {
            (Duty::SkipWhile, false) => self.duty = Duty::Pass,
            (Duty::TakeWhile, false) => self.duty = Duty::Stop,
            _ => {}
        }
        if self.duty == Duty::Pass || (passes && self.duty != Duty::SkipWhile) {
            return Some(announce((item, held)));
        }
        if_tape::<M, _>(|tape| tape.map(|tape| release(tape, held.shadow)));
        None
    }
}

impl<M, I, T, L, S, F> Sieve<M, I, T, L, S, F> {
    #[inline]
    fn sift(&mut self, draw: impl Fn(&mut I) -> Option<T>) -> Option<T> {
        while self.duty != Duty::Stop {
            let item = draw(&mut self.iterator)?;
            if let Some(item) = (self.admit)(self, item) {
                return Some(item);
            }
        }
        None
    }
}

impl<M, I: Iterator<Item = T>, T, L, S, F> Iterator for Sieve<M, I, T, L, S, F> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.sift(I::next)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self.duty {
            Duty::Inspect => self.iterator.size_hint(),
            Duty::Stop => (0, Some(0)),
            _ => (0, self.iterator.size_hint().1),
        }
    }
}

// The plain function is compiled too, so these two are only used where std's adaptor has them.
impl<M, I: DoubleEndedIterator<Item = T>, T, L, S, F> DoubleEndedIterator for Sieve<M, I, T, L, S, F> {
    fn next_back(&mut self) -> Option<T> {
        self.sift(I::next_back)
    }
}

impl<M, I: ExactSizeIterator<Item = T>, T, L, S, F> ExactSizeIterator for Sieve<M, I, T, L, S, F> {}

impl<M, I: Clone, T, L: Copy, S, F: Clone> Clone for Sieve<M, I, T, L, S, F> {
    fn clone(&self) -> Self {
        Sieve { iterator: self.iterator.clone(), test: self.test.clone(), ..*self }
    }
}
