//! The methods of `Iterator` that return one.

use super::pairs::{
    Answering, Carried, Driven, Hooked, Numbered, Pair, Passed, Settled, Source, Then, announce, answering, hooked,
    if_tape, numbered, pair_up, paired, settle, start,
};
use super::peekable::{Ahead, Peekable};
use super::returned::Returned;
use super::sieve::{Duty, Sieve};
use crate::rules::define::prelude::*;
use crate::rules::faithful::Known;
use crate::rules::held::{Pointer, apply, convert, copied, inner, join, lend, nothing};
use crate::runtime::call::{
    Adapts, Annotation, Answered, Choice, Finding, IntoIterate, Iterate, Locate, Row, Stream, latest,
};
use crate::runtime::flag::Or;
use crate::runtime::memory::{Stage, answer, leave};
use core::iter::{self, Chain, FlatMap, Map};
use core::ops::Deref;

then! {
    /// Leaves the item's shadow in the letter, as the argument of the closure that comes next.
    Offering<T, S> -> T where [] |(item, held): Pair<T, S>| {
        leave(held, Stage::Offer);
        item
    }
}

then! {
    Cloning<R, P> -> R::Target
    where [R: Deref<Target: Clone>, P: Pointer<Target: ZeroOf<R::Target> + Shadow<Live: Known<R::Target>>>]
    |(reference, place): Pair<R, P>| {
        let clone = R::Target::clone(&reference);
        <P::Target as Shadow>::Live::assert_copies([&*reference], [&clone]);
        let held = if_tape::<M, _>(|tape| tape.map_or_else(nothing, |tape| copied(tape, &clone, place.shadow.place())));
        announce((clone, held))
    }
}

/// Follows a closure that has returned `Some(item)`.
#[inline]
pub fn open_reply<M: Mode, B: Shadowed>(item: B) -> B {
    match answer::<M, _>(|posted| posted.and_then(|(tape, letter)| latest::<M, Maybe<Of<B, M>>>(tape, letter))) {
        Some(held) => announce((item, inner(held))),
        None => item,
    }
}

type IntoIter<U> = <U as IntoIterator>::IntoIter;
type Started<M, U, D, By> = <D as IntoIterate<M, U, By>>::Shadow;
type Inner<M, U, D, By> = Driven<M, IntoIter<U>, Started<M, U, D, By>>;
type ItemOf<M, U, D, By> = <<D as IntoIterate<M, U, By>>::Shadow as Iterate<M, <U as IntoIterator>::IntoIter>>::Item;
type FinderOf<M, U, D, By> =
    <<D as IntoIterate<M, U, By>>::Shadow as Iterate<M, <U as IntoIterator>::IntoIter>>::Finder;

/// Starts on one of the collections that are flattened.
fn descend<M: Mode, U: IntoIterator, D: IntoIterate<M, U, By>, By>((value, held): Pair<U, D>) -> Inner<M, U, D, By> {
    let (iterator, held) = if_tape(|tape| match tape {
        Some(tape) => start(tape, value, held),
        None => (start(&mut Tape::default(), value, held).0, nothing()),
    });
    Driven::new(iterator, held)
}

/// [`descend`] into what a closure has returned.
fn descend_reply<M: Mode, U: IntoIterator, D: IntoIterate<M, U, By> + ZeroOf<U>, By>(value: U) -> Inner<M, U, D, By> {
    descend::<M, U, D, By>(pair_up::<M, _, _>(Answered::<D>::ZERO, value))
}

/// How to flatten the collections whose impl of [`IntoIterate`] has this mark.
pub trait Flattens {
    type Flat<M: Mode, Outer: Iterator, I: Iterator, D: Iterate<M, I>>: Iterator<Item = I::Item>;

    fn flatten<M: Mode, Outer: Iterator, I: Iterator, D: Iterate<M, I>>(
        outer: Outer,
        descend: fn(Outer::Item) -> Driven<M, I, D>,
    ) -> Self::Flat<M, Outer, I, D>;
}

/// The marks of all but arrays.
pub trait AnyLength {}

impl AnyLength for () {}
impl AnyLength for Annotation {}

impl<By: AnyLength> Flattens for By {
    type Flat<M: Mode, Outer: Iterator, I: Iterator, D: Iterate<M, I>> =
        FlatMap<Outer, Driven<M, I, D>, fn(Outer::Item) -> Driven<M, I, D>>;

    fn flatten<M: Mode, Outer: Iterator, I: Iterator, D: Iterate<M, I>>(
        outer: Outer,
        descend: fn(Outer::Item) -> Driven<M, I, D>,
    ) -> Self::Flat<M, Outer, I, D> {
        outer.flat_map(descend)
    }
}

type Carrying<M, I, D> = (<I as Iterator>::Item, Carried<M, <D as Iterate<M, I>>::Item>);

// Std trusts the length of flattened arrays, so they stay arrays.
impl<const N: usize> Flattens for (Row<N>,) {
    type Flat<M: Mode, Outer: Iterator, I: Iterator, D: Iterate<M, I>> = Map<
        FlatMap<
            Map<Outer, fn(Outer::Item) -> Driven<M, I, D>>,
            [Carrying<M, I, D>; N],
            fn(Driven<M, I, D>) -> [Carrying<M, I, D>; N],
        >,
        fn(Carrying<M, I, D>) -> I::Item,
    >;

    fn flatten<M: Mode, Outer: Iterator, I: Iterator, D: Iterate<M, I>>(
        outer: Outer,
        descend: fn(Outer::Item) -> Driven<M, I, D>,
    ) -> Self::Flat<M, Outer, I, D> {
        let gather: fn(Driven<M, I, D>) -> _ = |items| {
            let mut pairs = items.map(|item| pair_up::<M, _, D::Item>(Answered::<D::Item>::ZERO, item));
            let row = core::array::from_fn(|_| pairs.next().expect("an array has its length"));
            // An iterator gives its buffer back when it ends.
            pairs.next();
            row.map(|(item, held)| (item, Carried::new(held)))
        };
        let give: fn(Carrying<M, I, D>) -> _ = |(item, carried)| announce((item, carried.0));
        outer.map(descend).flat_map(gather).map(give)
    }
}

#[inline]
fn join_up<M: Mode, A, B, SA: Shadow, SB: Shadow>(((a, d_a), (b, d_b)): (Pair<A, SA>, Pair<B, SB>)) -> (A, B) {
    let held = if_tape::<M, _>(|tape| tape.map_or_else(nothing, |tape| join(tape, d_a, d_b)));
    announce(((a, b), held))
}

#[inline]
fn number<M: Mode, T, S: Shadow>((index, pair): (usize, Pair<T, S>)) -> (usize, T) {
    join_up::<M, _, _, Inert, _>(((index, nothing()), pair))
}

type Direct<L, T> = <L as Locate<T>>::Direct;
/// The real adaptor `A` if `L` finds a `T` directly, and else `B`, which answers the mailbox.
pub type IfDirect<L, T, A, B> = <Direct<L, T> as Choice>::Pick<A, B>;
pub type Found<L, T> = Finding<<Direct<L, T> as Choice>::Finder<T, L>>;

#[inline]
fn found<T, L: Locate<T>>(finder: L) -> Held<Found<L, T>> {
    Held::bare(Finding(L::Direct::finder::<T, L>(finder)))
}

/// The type of [`zip`] in the signature of a rule that has the given generics.
macro_rules! Zipped {
    ($A:ty, $DA:ty, $B:ty, $DB:ty; $($generic:ident)*) => {
        IfDirect<
            (<$DA as Iterate<M, $A>>::Finder, <$DB as Iterate<M, $B>>::Finder),
            (<$A as Iterator>::Item, <$B as Iterator>::Item),
            core::iter::Zip<Settled<M, $A, $DA>, Settled<M, $B, $DB>>,
            core::iter::Map<
                core::iter::Zip<
                    Pairs!($A, $DA, <$DA as Iterate<M, $A>>::Item; $($generic)*),
                    Pairs!($B, $DB, <$DB as Iterate<M, $B>>::Item; $($generic)*),
                >,
                fn((
                    Pair<<$A as Iterator>::Item, <$DA as Iterate<M, $A>>::Item>,
                    Pair<<$B as Iterator>::Item, <$DB as Iterate<M, $B>>::Item>,
                )) -> (<$A as Iterator>::Item, <$B as Iterator>::Item),
            >,
        >
    };
}

/// Zips two iterators, each given with its held shadow.
macro_rules! zip {
    ($a:expr, $b:expr) => {{
        let ((a, d_a), (b, d_b)) = ($a, $b);
        zipped::<M, _, _, _, _, _, _>((a, d_a), (b, d_b), |(a, b)| (paired(a, d_a), paired(b, d_b)))
    }};
}

#[inline]
#[allow(clippy::type_complexity)]
pub fn zipped<M: Mode, A: Iterator, B: Iterator, DA: Iterate<M, A>, DB: Iterate<M, B>, PA, PB>(
    (a, d_a): Pair<A, DA>,
    (b, d_b): Pair<B, DB>,
    both_pairs: impl FnOnce((A, B)) -> (PA, PB),
) -> Pair<
    IfDirect<
        (DA::Finder, DB::Finder),
        (A::Item, B::Item),
        iter::Zip<Settled<M, A, DA>, Settled<M, B, DB>>,
        Map<iter::Zip<PA, PB>, fn((Pair<A::Item, DA::Item>, Pair<B::Item, DB::Item>)) -> (A::Item, B::Item)>,
    >,
    Found<(DA::Finder, DB::Finder), (A::Item, B::Item)>,
>
where
    PA: Iterator<Item = Pair<A::Item, DA::Item>>,
    PB: Iterator<Item = Pair<B::Item, DB::Item>>,
{
    let iterator = <Direct<(DA::Finder, DB::Finder), (A::Item, B::Item)>>::pick(
        (a, b),
        |(a, b)| settle(a, d_a).zip(settle(b, d_b)),
        |both| {
            let (a, b) = both_pairs(both);
            a.zip(b).map(join_up::<M, _, _, _, _> as fn(_) -> _)
        },
    );
    (iterator, found::<(A::Item, B::Item), _>((d_a.shadow.finder(), d_b.shadow.finder())))
}

#[inline]
#[allow(clippy::type_complexity)]
fn offered<M: Mode, I: Iterator, D: Source<M, I>>(
    iterator: I,
    held: Held<D>,
) -> Hooked<M, I, D, I::Item, impl Fn(I::Item) -> I::Item + Copy> {
    hooked::<M, I, D, Passed<M, I, D>, Offering>(iterator, held)
}

type Referent<M, I, D> = <<D as Iterate<M, I>>::Item as Pointer>::Target;
type Target<I> = <<I as Iterator>::Item as Deref>::Target;

macro_rules! adaptors {
    (unchanged [$($same:ident $keep:ident($($count:ident)?) $Same:ident;)*]
     sieves [$($sieve:ident $duty:ident $Verdict:ty;)*]
     optional [$($optional:ident $option:ident $Optional:ident;)*]
     copies [$($copy:ident)*]
     $tape:ident; $($rest:tt)*) => {
        rules! {
            extension Adaptors [I] I where [I: Iterator], Adapts, verbatim, $tape;
            $(recorded ByValue $same[D](iterator: I => held: D $(, $count: usize)?)
                -> iter::$Same<Settled<M, I, D>> => Finding<D::Finder>
            where [D: Iterate<M, I>] {
                (settle(iterator, held).$keep($($count)?), Held::bare(Finding(held.shadow.finder())))
            })*
            $(recorded ByValue $sieve[F, D, DF](iterator: I => held: D, test: F => _: DF)
                -> Sieve<M, Settled<M, I, D>, I::Item, D::Finder, Passed<M, I, D>, F>
                => Stream<Passed<M, I, D>> where [F: FnMut(&I::Item) -> $Verdict, D: Source<M, I>, DF: Shadow] {
                (Sieve::new(settle(iterator, held), held.shadow.finder(), test, Duty::$duty), nothing())
            })*
            $(recorded ByValue $optional[B, F, D, DF](iterator: I => held: D, f: F => _: DF)
                -> Map<iter::$Optional<Hooked!(I, D, I::Item; I B F D DF), F>, fn(B) -> B> => Stream<Of<B, M>>
            where [B: Shadowed, F: FnMut(I::Item) -> Option<B>, D: Source<M, I>, DF: Shadow] {
                (offered(iterator, held).$option(f).map(open_reply::<M, B> as fn(_) -> _), nothing())
            })*
            $(recorded ByValue $copy[D](iterator: I => held: D)
                -> Hooked!(I, D, Target<I>; I D) => Stream<Referent<M, I, D>>
            where [
                I::Item: Deref<Target: Clone>,
            D: Iterate<M, I, Item: Pointer<Target: ZeroOf<Target<I>> + Shadow<Live: Known<Target<I>>>>>
            ] {
                (hooked::<M, I, D, D::Item, Cloning>(iterator, held), nothing())
            })*
            $($rest)*
        }
    };
}

adaptors! {
    unchanged [
        __ad_fuse fuse() Fuse;
        __ad_skip skip(count) Skip;
        __ad_take take(count) Take;
        __ad_step_by step_by(count) StepBy;
    ]
    sieves [
        __ad_filter Filter bool;
        __ad_take_while TakeWhile bool;
        __ad_skip_while SkipWhile bool;
        __ad_inspect Inspect ();
    ]
    optional [__ad_filter_map filter_map FilterMap; __ad_map_while map_while MapWhile;]
    copies [__ad_copied __ad_cloned]
    tape;

    // In generic code, nothing is known of a `Settled` but that it is an iterator.
    recorded ByValue __ad_rev[D](iterator: I => held: D)
        -> <D::Stateless as Choice>::Pick<
            iter::Rev<I>,
            <D::Queued as Choice>::Pick<Numbered<iter::Rev<I>, I::Item>, iter::Rev<Driven<M, I, D>>>,
        > => Finding<D::Finder> where [I: DoubleEndedIterator, D: Iterate<M, I>] {
        let queued = |iterator: I| numbered::<M, I, D, _>(iterator.rev(), held, true);
        let stateful = |iterator| D::Queued::pick(iterator, queued, |iterator| Driven::new(iterator, held).rev());
        (D::Stateless::pick(iterator, I::rev, stateful), Held::bare(Finding(held.shadow.finder())))
    }
    recorded ByValue __ad_cycle[D](iterator: I => held: D)
        -> <D::Stateless as Choice>::Pick<iter::Cycle<I>, iter::Cycle<Driven<M, I, D>>> => Finding<D::Finder>
    where [I: Clone, D: Iterate<M, I>] {
        let stateful = |iterator| Driven::new(iterator, held).cycle();
        (D::Stateless::pick(iterator, I::cycle, stateful), Held::bare(Finding(held.shadow.finder())))
    }
    recorded ByValue __ad_map[B, F, D, DF](iterator: I => held: D, f: F => _: DF)
        -> Map<Hooked!(I, D, I::Item; I B F D DF), F> => Stream<Of<B, M>>
    where [B: Shadowed, F: FnMut(I::Item) -> B, D: Source<M, I>, DF: Shadow] {
        (offered(iterator, held).map(f), nothing())
    }
    recorded ByValue __ad_enumerate[D](iterator: I => held: D)
        -> IfDirect<
            (Inert, D::Finder),
            (usize, I::Item),
            iter::Enumerate<Settled<M, I, D>>,
            Map<iter::Enumerate<Pairs!(I, D, D::Item; I D)>, fn((usize, Pair<I::Item, D::Item>)) -> (usize, I::Item)>,
        > => Found<(Inert, D::Finder), (usize, I::Item)> where [D: Iterate<M, I>] {
        let counted = <Direct<(Inert, D::Finder), (usize, I::Item)>>::pick(
            iterator,
            |iterator| settle(iterator, held).enumerate(),
            |iterator| paired(iterator, held).enumerate().map(number::<M, I::Item, D::Item> as fn(_) -> _),
        );
        (counted, found::<(usize, I::Item), _>((Inert, held.shadow.finder())))
    }
    recorded ByValue __ad_zip[V, D, DV, By](iterator: I => held: D, other: V => d_other: DV)
        -> Zipped!(I, D, V::IntoIter, DV::Shadow; I V D DV By)
        => Found<(D::Finder, FinderOf<M, V, DV, By>), (I::Item, V::Item)>
    where [V: IntoIterator, D: Iterate<M, I>, DV: IntoIterate<M, V, By>] {
        zip!((iterator, held), start(tape, other, d_other))
    }
    recorded ByValue __ad_chain[V, D, DV, By, S](iterator: I => held: D, other: V => d_other: DV)
        -> Answering<Chain<Pairs!(I, D, S; I V D DV By S), Pairs!(V::IntoIter, DV::Shadow, S; I V D DV By S)>,
            I::Item, S>
        => Stream<S>
    where [
        V: IntoIterator<Item = I::Item>, D: Iterate<M, I>, DV: IntoIterate<M, V, By>, S: ZeroOf<I::Item>,
    Or<<D::Item as Shadow>::Live, <ItemOf<M, V, DV, By> as Shadow>::Live>: Known<I::Item, Shadow<M> = S>
    ] {
        let (other, d_other) = start(tape, other, d_other);
        answering(paired(iterator, held).chain(paired(other, d_other)))
    }
    recorded ByValue __ad_flatten[D, By](iterator: I => held: D)
        -> By::Flat<M, Pairs!(I, D, D::Item; I D By), IntoIter<I::Item>, Started<M, I::Item, D::Item, By>>
        => Stream<ItemOf<M, I::Item, D::Item, By>>
    where [I::Item: IntoIterator, D: Iterate<M, I, Item: IntoIterate<M, I::Item, By>>, By: Flattens] {
        (By::flatten(paired(iterator, held), descend::<M, I::Item, D::Item, By>), nothing())
    }
    recorded ByValue __ad_flat_map[U, F, D, DF, DU, By](iterator: I => held: D, f: F => _: DF)
        -> By::Flat<M, Map<Hooked!(I, D, I::Item; I U F D DF DU By), F>, U::IntoIter, DU::Shadow>
        => Stream<ItemOf<M, U, DU, By>>
    where [
        U: IntoIterator + Returned<Shadow<M> = DU>, F: FnMut(I::Item) -> U, D: Source<M, I>, DF: Shadow,
        DU: IntoIterate<M, U, By> + ZeroOf<U>, By: Flattens
    ] {
        (By::flatten(offered(iterator, held).map(f), descend_reply::<M, U, DU, By>), nothing())
    }
    recorded ByValue __ad_scan[State, B, F, D, DS, DF](
        iterator: I => held: D, state: State => d_state: DS, f: F => _: DF
    ) -> Answering<
            impl Iterator<Item = Pair<B, Of<B, M>>> + use<I, M, State, B, F, D, DS, DF, Stable, Seeded>, B, Of<B, M>
        > => Stream<Of<B, M>>
    where [
        State: Shadowed, B: Shadowed, F: FnMut(&mut State, I::Item)
            -> Option<B>, D: Source<M, I>, DS: Shadow, DF: Shadow
    ] {
        let (mut f, mut d_state) = (f, convert::<M, _, _, Of<State, M>>(tape, &state, d_state));
        let step = move |state: &mut State, (item, held): Pair<_, Passed<M, I, D>>| {
            let (result, held) = if_tape::<M, _>(|tape| match tape.filter(|_| <(D, DS, DF) as Shadow>::Live::SET) {
                Some(tape) => lend(tape, &mut d_state, |tape,
                    place| apply(tape, (Held::bare(place), held), || f(state, item))),
                None => (f(state, item), nothing::<Maybe<Of<B, M>>>()),
            });
            result.zip(Some(inner(held)))
        };
        answering(paired(iterator, held).scan(state, step))
    }
    recorded ByValue __ad_peekable[D](iterator: I => held: D)
        -> Peekable<M, Pairs!(I, D, Passed<M, I, D>; I D)> => Ahead<Passed<M, I, D>> where [D: Source<M, I>] {
        (Peekable::new(paired(iterator, held)), nothing())
    }
}
