//! The ways between an iterator with a shadow, an iterator of pairs, and one that answers the mailbox.

use crate::rules::cells::duplicate;
use crate::rules::define::prelude::*;
use crate::rules::faithful::Known;
use crate::rules::held::{convert, lodge, nothing, twin};
use crate::runtime::call::{Answered, Choice, IntoIterate, Iterate, Locate, Pull, Stream, collect_answer, draw};
use crate::runtime::memory::{Stage, answer, by_words, collect, leave, post};
use crate::runtime::shadow::alias;
use alloc::boxed::Box;
use core::any::Any;
use core::iter::{Map, Zip};
use core::marker::PhantomData;
use core::ops::Range;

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
    post(tape, None, draw, |_, _, result| result)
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
pub fn announce<T, S: Shadow>((item, held): Pair<T, S>) -> T {
    leave(held, Stage::Answer);
    item
}

/// An iterator that answers the mailbox, made from one of pairs.
pub type Answering<P, T, S> = Map<P, fn(Pair<T, S>) -> T>;

#[inline]
pub fn answering<T, S: Shadow, P: Iterator<Item = Pair<T, S>>>(pairs: P) -> (Answering<P, T, S>, Held<Stream<S>>) {
    (pairs.map(announce), nothing())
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
    /// Where on the tape the shadow has moved to, if the pullbacks of its draws point to it.
    pinned: Ptr<D>,
}

impl<M: Mode, I: Iterator, D: Iterate<M, I>> Driven<M, I, D> {
    #[inline]
    pub fn new(iterator: I, shadow: Held<D>) -> Self {
        Driven { iterator, shadow: Carried::new(shadow), pinned: Ptr::NULL }
    }

    #[inline]
    fn place(&mut self, tape: &mut Tape<M>) -> Ptr<D> {
        if !(M::REVERSE && D::Pins::SET) {
            return Ptr::to(&mut self.shadow.0.shadow);
        }
        if self.pinned.is_null() {
            self.pinned = lodge(tape, core::mem::replace(&mut self.shadow.0, nothing()), Ptr::NULL);
        }
        self.pinned
    }

    #[inline]
    fn pull(&mut self, pull: Pull, call: impl FnOnce(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        answer(|posted| {
            let Some((tape, letter)) = posted else { return call(&mut self.iterator) };
            let place = self.place(tape);
            let (item, held) = draw(tape, (&mut self.iterator, place), pull, call)?;
            letter.leave(held, Stage::Answer);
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
        let (iterator, place) = (self.iterator.clone(), self.pinned);
        // The original goes on changing its place, so the clone's adjoint needs a cell of this moment.
        let copy = |tape: &mut Tape<M>| {
            let shadow = duplicate(tape, alias(place));
            hold(tape, shadow, move |_, seed| accumulate(place, seed))
        };
        let shadow = match place.is_null() {
            true => self.shadow.clone(),
            false => Carried::new(if_tape(|tape| tape.map_or_else(nothing, copy))),
        };
        Driven { iterator, shadow, pinned: Ptr::NULL }
    }
}

/// Answers the mailbox with the shadow of the item at a position.
pub trait Reader: FnMut(usize) {
    fn boxed(&self) -> Box<dyn Reader>;
}

impl<F: FnMut(usize) + Clone + 'static> Reader for F {
    fn boxed(&self) -> Box<dyn Reader> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Reader> {
    fn clone(&self) -> Self {
        (**self).boxed()
    }
}

fn reader<M: Mode, D: Shadow, S: Shadow>(
    held: Held<D>,
    (mut left, is_reversed): (Range<usize>, bool),
    dequeue: fn(&mut Tape<M>, Ptr<D>, Pull, bool) -> Held<S>,
) -> Box<dyn Reader> {
    let mut queue = Carried::<M, D>::new(held);
    Box::new(move |position| {
        let (from_back, queue) = (position != left.start, &mut queue);
        let expected = if from_back { left.next_back() } else { left.next() };
        assert!(expected == Some(position), "cotangent: std has skipped an item whose shadow is queued");
        answer(|posted| {
            let Some((tape, letter)) = posted else { return };
            let pull = Pull { from_back: from_back != is_reversed, skip: 0 };
            letter.leave(dequeue(tape, Ptr::to(&mut queue.0.shadow), pull, left.is_empty()), Stage::Answer);
        });
    })
}

/// Like [`Driven`], for an iterator whose shadows are queued. It is made of std's adaptors, so that std trusts its length
/// as far as the iterator's own. How many items a `zip` draws from its other side depends on that.
pub type Numbered<I, T> = Map<Zip<I, Map<Range<usize>, Box<dyn Reader>>>, fn((T, ())) -> T>;

/// An iterator that needs no shadow beside it: `D::Finder` finds those of its items.
pub type Settled<M, I, D> = <<D as Iterate<M, I>>::Stateless as Choice>::Pick<
    <D as Iterate<M, I>>::Bare,
    <<D as Iterate<M, I>>::Queued as Choice>::Pick<Numbered<I, <I as Iterator>::Item>, Driven<M, I, D>>,
>;

/// `iterator` is an `I`, or one in reverse.
pub fn numbered<M: Mode, I: Iterator, D: Iterate<M, I>, J: Iterator>(
    iterator: J,
    held: Held<D>,
    is_reversed: bool,
) -> Numbered<J, J::Item> {
    let positions = 0..iterator.size_hint().0;
    let reader = reader(held, (positions.clone(), is_reversed), D::dequeue);
    iterator.zip(positions.map(reader)).map((|(item, ())| item) as fn(_) -> _)
}

#[inline]
pub fn settle<M: Mode, I: Iterator, D: Iterate<M, I>>(iterator: I, held: Held<D>) -> Settled<M, I, D> {
    let queued = |iterator| numbered::<M, I, D, I>(iterator, held, false);
    let stateful = |iterator| D::Queued::pick(iterator, queued, |iterator| Driven::new(iterator, held));
    D::Stateless::pick(iterator, D::bare, stateful)
}

/// Puts an item that was just drawn beside its shadow.
#[inline(always)]
pub fn pair_up<M: Mode, T, S: ZeroOf<T>>(finder: impl Locate<T>, item: T) -> Pair<T, S> {
    let held = find::<M, _, _, _>(finder, &item);
    (item, held)
}

#[inline(always)]
fn find<M: Mode, T, S: ZeroOf<T>, L: Locate<T>>(finder: L, item: &T) -> Held<S> {
    /// For a constant, and for an answer that has another type.
    #[inline(never)]
    fn otherwise<M: Mode, T, S: ZeroOf<T>>(finder: impl Locate<T>, item: &T) -> Held<S> {
        answer::<M, _>(|posted| {
            let Some((tape, letter)) = posted else { return nothing() };
            let found = collect_answer(tape, letter, finder, item);
            convert(tape, item, found)
        })
    }
    let converted =
        |found: Held<L::Item>| if_tape::<M, _>(|tape| tape.map_or_else(nothing, |tape| convert(tape, item, found)));
    if L::Direct::SET {
        return converted(Held::bare(finder.locate(item)));
    }
    match if finder.answers() { collect::<Held<L::Item>>() } else { None } {
        Some(found) => (&found as &dyn Any).downcast_ref().copied().unwrap_or_else(|| converted(found)),
        None => by_words(&otherwise::<M, _, _>(finder, item)),
    }
}

/// What is done with each item once it is beside its shadow. It is a type so that it fits in a function pointer.
pub trait Then<M, T, S> {
    type Output;

    fn then(pair: Pair<T, S>) -> Self::Output;
}

/// Defines a [`Then`].
macro_rules! then {
    ($(#[$doc:meta])* $Name:ident<$T:ident, $S:ident> -> $Output:ty where [$($bounds:tt)*] $step:expr) => {
        $(#[$doc])*
        pub struct $Name;

        impl<M: Mode, $T, $S: Shadow> Then<M, $T, $S> for $Name where $($bounds)* {
            type Output = $Output;

            #[inline]
            fn then(pair: Pair<$T, $S>) -> $Output {
                $step(pair)
            }
        }
    };
}

then!(Keep<T, S> -> Pair<T, S> where [] core::convert::identity);
then!(Announce<T, S> -> T where [] announce);

/// An iterator with one more step, which gives a `U`. That is `F` if it needs the finder.
///
/// Rustc's time grows fast with the depth of a chain's type, so a stage adds only this one `Map`. And an `impl Fn` in a
/// rule's signature names all the rule's types, so with one at every stage the type would double with each.
pub type Hooked<M, I, D, U, F> = Map<
    Settled<M, I, D>,
    <<<D as Iterate<M, I>>::Finder as Locate<<I as Iterator>::Item>>::Direct as Choice>::Step<
        <I as Iterator>::Item,
        U,
        F,
    >,
>;

#[inline]
#[allow(clippy::type_complexity)]
pub fn hooked<M: Mode, I: Iterator, D: Iterate<M, I>, S: ZeroOf<I::Item>, H: Then<M, I::Item, S>>(
    iterator: I,
    held: Held<D>,
) -> Hooked<M, I, D, H::Output, impl Fn(I::Item) -> H::Output + Copy> {
    let finder = held.shadow.finder();
    let answered = match finder.answers() {
        true => |item| H::then(pair_up::<M, _, S>(Answered::<D::Item>::ZERO, item)),
        false => |item| H::then(pair_up::<M, _, S>(Inert, item)),
    };
    let direct = move |item| H::then(pair_up::<M, _, S>(finder, item));
    settle(iterator, held).map(<D::Finder as Locate<I::Item>>::Direct::step(direct, answered))
}

/// The pairs of an iterator, for a rule that draws them itself. It names no type, and so needs no function pointer.
#[inline]
pub fn pairs<M: Mode, I: Iterator, D: Iterate<M, I>, S: ZeroOf<I::Item>>(
    iterator: I,
    held: Held<D>,
) -> impl Iterator<Item = Pair<I::Item, S>> {
    let finder = held.shadow.finder();
    settle(iterator, held).map(move |item| pair_up::<M, _, S>(finder, item))
}

/// The pairs of an iterator, for an adaptor to hold.
#[inline]
#[allow(clippy::type_complexity)]
pub fn paired<M: Mode, I: Iterator, D: Iterate<M, I>, S: ZeroOf<I::Item>>(
    iterator: I,
    held: Held<D>,
) -> Hooked<M, I, D, Pair<I::Item, S>, impl Fn(I::Item) -> Pair<I::Item, S> + Copy> {
    hooked::<M, I, D, S, Keep>(iterator, held)
}

/// The type of [`hooked`] in the signature of a rule that has the given generics.
macro_rules! Hooked {
    ($I:ty, $D:ty, $U:ty; $($generic:ident)*) => {
        Hooked<M, $I, $D, $U, impl Fn(<$I as Iterator>::Item) -> $U + Copy + use<M, $($generic,)* Stable, Seeded>>
    };
}

/// The same for [`paired`].
macro_rules! Pairs {
    ($I:ty, $D:ty, $S:ty; $($generic:ident)*) => { Hooked!($I, $D, Pair<<$I as Iterator>::Item, $S>; $($generic)*) };
}

/// `value.into_iter()`, in a rule that records its steps.
#[inline]
pub fn start<M: Mode, V: IntoIterator, D: IntoIterate<M, V, By>, By>(
    tape: &mut Tape<M>,
    value: V,
    Held { shadow, cell }: Held<D>,
) -> Pair<V::IntoIter, D::Shadow> {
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
    Hooked<M, I, D, I::Item, impl Fn(I::Item) -> I::Item + Copy + use<M, I, D>>,
    Stream<Item<I, M>>,
    impl Pullback<M, Stream<Item<I, M>>, (D,)> + use<M, I, D>,
) {
    recorded!(tape, shadows, |_, (held,)| (hooked::<M, I, D, Item<I, M>, Announce>(iterator, held), nothing()))
}
