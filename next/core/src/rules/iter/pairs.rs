//! The ways between an iterator with a shadow, an iterator of pairs, and one that answers the mailbox.

use crate::rules::define::prelude::*;
use crate::rules::faithful::Known;
use crate::rules::held::{convert, lend, nothing, twin};
use crate::runtime::call::{Choice, IntoIterate, Iterate, Locate, Pull, Stream, attend, collect_answer, draw};
use crate::runtime::memory::answer;
use core::iter::Map;
use core::marker::PhantomData;

/// An item beside its shadow.
pub type Pair<T, S> = (T, Held<S>);

/// The shadow of an iterator whose items can be given to a closure.
pub trait Source<M: Mode, I: Iterator>: Iterate<M, I> {
    type Live: Known<I::Item>;
}

impl<M: Mode, I: Iterator, D: Iterate<M, I, Item: Shadow<Live: Known<I::Item>>>> Source<M, I> for D {
    type Live = <D::Item as Shadow>::Live;
}

/// The shadow of an item, as a closure expects it.
pub type Passed<M, I, D> = <<D as Source<M, I>>::Live as Known<<I as Iterator>::Item>>::Shadow<M>;

/// Runs `draw` with the tape in the mailbox.
#[inline]
pub fn on_tape<M: Mode, R>(tape: &mut Tape<M>, draw: impl FnOnce() -> R) -> R {
    attend(tape, draw, |_, _, result| result)
}

/// Borrows the tape back, inside [`on_tape`].
#[inline]
pub fn with_tape<M: Mode, R>(step: impl FnOnce(&mut Tape<M>) -> R) -> R {
    if_tape(|tape| step(tape.expect("a rule has posted its tape")))
}

/// Borrows the tape, unless it is plain code that draws from the iterator.
#[inline]
pub fn if_tape<M: Mode, R>(step: impl FnOnce(Option<&mut Tape<M>>) -> R) -> R {
    answer(|posted| step(posted.map(|(tape, _)| tape)))
}

/// Answers the mailbox with an item's shadow.
#[inline]
pub fn announce<M: Mode, T, S: Shadow>((item, held): Pair<T, S>) -> T {
    answer::<M, _>(|posted| posted.map(|(_, letter)| letter.reply(&held)));
    item
}

/// An iterator that answers the mailbox, made from one of pairs.
pub type Answering<P, T, S> = Map<P, fn(Pair<T, S>) -> T>;

#[inline]
pub fn answering<M: Mode, T, S: Shadow, P: Iterator<Item = Pair<T, S>>>(
    pairs: P,
) -> (Answering<P, T, S>, Held<Stream<S>>) {
    (pairs.map(announce::<M, T, S>), nothing())
}

/// A shadow that an iterator holds. A clone has buffers of its own.
pub struct Carried<M, S>(pub Held<S>, PhantomData<M>);

impl<M, S> Carried<M, S> {
    #[inline]
    pub fn new(held: Held<S>) -> Self {
        Carried(held, PhantomData)
    }
}

impl<M: Mode, S: Shadow> Clone for Carried<M, S> {
    fn clone(&self) -> Self {
        Carried::new(if_tape::<M, _>(|tape| tape.map_or_else(nothing, |tape| twin(tape, self.0))))
    }
}

/// An iterator together with its shadow, which answers the mailbox.
pub struct Driven<M, I, D> {
    iterator: I,
    shadow: Carried<M, D>,
}

impl<M: Mode, I: Iterator, D: Iterate<M, I>> Driven<M, I, D> {
    #[inline]
    pub fn new(iterator: I, shadow: Held<D>) -> Self {
        Driven { iterator, shadow: Carried::new(shadow) }
    }

    #[inline]
    fn pull(&mut self, pull: Pull, call: impl FnOnce(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        let (iterator, held) = (&mut self.iterator, &mut self.shadow.0);
        answer(|posted| {
            let Some((tape, letter)) = posted else { return call(iterator) };
            let (item, held) = if D::Stateless::SET {
                draw(tape, (iterator, Ptr::to(&mut held.shadow)), pull, call)
            } else {
                lend(tape, held, |tape, place| draw(tape, (iterator, place), pull, call))
            }?;
            letter.reply(&held);
            Some(item)
        })
    }
}

impl<M: Mode, I: Iterator, D: Iterate<M, I>> Iterator for Driven<M, I, D> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.pull(Pull::NEXT, I::next)
    }

    fn nth(&mut self, skip: usize) -> Option<I::Item> {
        self.pull(Pull { from_back: false, skip }, |iterator| iterator.nth(skip))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iterator.size_hint()
    }
}

impl<M: Mode, I: DoubleEndedIterator, D: Iterate<M, I>> DoubleEndedIterator for Driven<M, I, D> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.pull(Pull { from_back: true, skip: 0 }, I::next_back)
    }

    fn nth_back(&mut self, skip: usize) -> Option<I::Item> {
        self.pull(Pull { from_back: true, skip }, |iterator| iterator.nth_back(skip))
    }
}

impl<M: Mode, I: ExactSizeIterator, D: Iterate<M, I>> ExactSizeIterator for Driven<M, I, D> {}

impl<M: Mode, I: Clone, D: Shadow> Clone for Driven<M, I, D> {
    fn clone(&self) -> Self {
        Driven { iterator: self.iterator.clone(), shadow: self.shadow.clone() }
    }
}

/// `I`, or a [`Driven`] one if its shadow has a position. `D::Finder` finds its items' shadows.
pub type Settled<M, I, D> = <<D as Iterate<M, I>>::Stateless as Choice>::Pick<I, Driven<M, I, D>>;

#[inline]
pub fn settle<M: Mode, I: Iterator, D: Iterate<M, I>>(iterator: I, held: Held<D>) -> Settled<M, I, D> {
    D::Stateless::pick(iterator, |iterator| iterator, |iterator| Driven::new(iterator, held))
}

/// The step that puts an item that was just drawn beside its shadow.
#[inline]
pub fn pair_up<M: Mode, T, L: Locate<T>, S: ZeroOf<T>>(finder: L) -> impl Fn(T) -> Pair<T, S> + Copy {
    move |item| {
        let held = answer::<M, _>(|posted| {
            let Some((tape, letter)) = posted else { return nothing() };
            let found = if L::Direct::SET {
                Held::bare(finder.locate(&item))
            } else {
                collect_answer(tape, letter, finder, &item)
            };
            convert(tape, &item, found)
        });
        (item, held)
    }
}

#[inline]
#[allow(clippy::type_complexity)]
pub fn pairs<M: Mode, I: Iterator, D: Iterate<M, I>, S: ZeroOf<I::Item>>(
    iterator: I,
    held: Held<D>,
) -> Map<Settled<M, I, D>, impl Fn(I::Item) -> Pair<I::Item, S> + Copy> {
    settle(iterator, held).map(pair_up::<M, _, _, _>(held.shadow.finder()))
}

/// The type of [`pairs`] in the signature of a rule that has the given generics.
macro_rules! Pairs {
    ($I:ty, $D:ty, $S:ty; $($generic:ident)*) => {
        core::iter::Map<
            Settled<M, $I, $D>,
            impl Fn(<$I as Iterator>::Item) -> Pair<<$I as Iterator>::Item, $S> + Copy + use<M, $($generic,)* Stable, Seeded>,
        >
    };
}

/// `value.into_iter()`, in a rule that records its steps.
#[inline]
pub fn start<M: Mode, V: IntoIterator, D: IntoIterate<M, V, By>, By>(
    tape: &mut Tape<M>,
    value: V,
    Held { shadow, cell }: Held<D>,
) -> Pair<D::Iterator, D::Shadow> {
    let (iterator, shadow, back) = shadow.iterate(tape, value);
    (iterator, hold(tape, shadow, move |tape, seed| accumulate(cell, back(tape, seed).0)))
}

type Item<I, M> = Of<<I as Iterator>::Item, M>;

/// Turns any iterator into one that holds its shadow.
#[inline]
#[allow(clippy::type_complexity)]
pub fn stream<M: Mode, I: Iterator<Item: Shadowed>, D: Iterate<M, I>>(
    tape: &mut Tape<M>,
    (iterator,): (I,),
    shadows: (D,),
) -> (
    Answering<
        Map<Settled<M, I, D>, impl Fn(I::Item) -> Pair<I::Item, Item<I, M>> + Copy + use<M, I, D>>,
        I::Item,
        Item<I, M>,
    >,
    Stream<Item<I, M>>,
    impl Pullback<M, Stream<Item<I, M>>, (D,)> + use<M, I, D>,
) {
    recorded!(tape, shadows, |_, (held,)| answering::<M, _, _, _>(pairs(iterator, held)))
}
