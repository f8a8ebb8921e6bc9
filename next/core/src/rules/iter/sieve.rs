//! The adaptors whose closure borrows each item. Std's would need a closure of ours, and then could not be cloned.

use super::pairs::{Pair, if_tape};
use crate::rules::define::prelude::*;
use crate::rules::held::examine;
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
pub fn judge<M: Mode, T, S: Shadow, R>((item, held): &mut Pair<T, S>, test: impl FnOnce(&T) -> R) -> R {
    if_tape::<M, _>(|tape| match tape {
        Some(tape) => examine(tape, held, || test(item)),
        None => test(item),
    })
}

#[derive(Clone)]
pub struct Sieve<M, P, F> {
    pairs: P,
    test: F,
    duty: Duty,
    mode: PhantomData<M>,
}

impl<M: Mode, T, S: Shadow, P: Iterator<Item = Pair<T, S>>, F: FnMut(&T) -> R, R: Verdict> Sieve<M, P, F> {
    pub fn new(pairs: P, test: F, duty: Duty) -> Self {
        Sieve { pairs, test, duty, mode: PhantomData }
    }

    #[inline]
    fn sift(&mut self, draw: impl Fn(&mut P) -> Option<P::Item>) -> Option<P::Item> {
        while self.duty != Duty::Stop {
            let mut pair = draw(&mut self.pairs)?;
            let passes = self.duty == Duty::Pass || judge::<M, _, _, _>(&mut pair, &mut self.test).passes();
            match (self.duty, passes) {
                (Duty::SkipWhile, false) => self.duty = Duty::Pass,
                (Duty::TakeWhile, false) => self.duty = Duty::Stop,
                _ => {}
            }
            if self.duty == Duty::Pass || (passes && self.duty != Duty::SkipWhile) {
                return Some(pair);
            }
            if_tape::<M, _>(|tape| tape.map(|tape| release(tape, pair.1.shadow)));
        }
        None
    }
}

impl<M: Mode, T, S: Shadow, P: Iterator<Item = Pair<T, S>>, F: FnMut(&T) -> R, R: Verdict> Iterator for Sieve<M, P, F> {
    type Item = P::Item;

    fn next(&mut self) -> Option<P::Item> {
        self.sift(P::next)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self.duty {
            Duty::Inspect => self.pairs.size_hint(),
            Duty::Stop => (0, Some(0)),
            _ => (0, self.pairs.size_hint().1),
        }
    }
}

// The plain function is compiled too, so these two are only used where std's adaptor has them.
impl<M: Mode, T, S: Shadow, P, F: FnMut(&T) -> R, R: Verdict> DoubleEndedIterator for Sieve<M, P, F>
where
    P: DoubleEndedIterator<Item = Pair<T, S>>,
{
    fn next_back(&mut self) -> Option<P::Item> {
        self.sift(P::next_back)
    }
}

impl<M: Mode, P: ExactSizeIterator, F> ExactSizeIterator for Sieve<M, P, F> where Self: Iterator {}
