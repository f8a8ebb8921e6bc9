//! The methods of `Iterator` that draw from it.

use super::gather::{Extending, Gathers};
use super::pairs::{Driven, Pair, Passed, Source, on_tape, pair_up, pairs, settle, with_tape};
use super::sieve::judge;
use crate::rules::cells::{fence, unfence};
use crate::rules::define::prelude::*;
use crate::rules::held::{
    Wrapper, apply, consult, convert, inner, join, lend, narrow, nothing, optional, widen, wrapped,
};
use crate::runtime::body::Try;
use crate::runtime::call::{Answered, HoldAll, Iterate, Locate, Parcels, Pull, draw, tag};
use core::cmp::Ordering;
use core::ops::ControlFlow;

/// The shadow of a `&mut I`. `Depth` counts the pointers on the way, and is left to inference.
pub trait Reach<M: Mode, I: Iterator, Depth>: Shadow {
    type Iterator: Iterate<M, I>;

    fn reach(self) -> Ptr<Self::Iterator>;
}

impl<M: Mode, I: Iterator> Reach<M, I, ()> for Inert {
    type Iterator = Inert;

    #[inline]
    fn reach(self) -> Ptr<Inert> {
        Ptr::NULL
    }
}

impl<M: Mode, I: Iterator, D: Iterate<M, I>> Reach<M, I, ()> for Ptr<D> {
    type Iterator = D;

    #[inline]
    fn reach(self) -> Self {
        self
    }
}

impl<M: Mode, I: Iterator, D: Iterate<M, I>> Reach<M, I, ((),)> for Ptr<Ptr<D>> {
    type Iterator = D;

    #[inline]
    fn reach(self) -> Ptr<D> {
        load(self)
    }
}

/// The pairs of an iterator that is only borrowed.
#[inline]
fn borrowed<M: Mode, I: Iterator, P: Reach<M, I, Depth, Iterator: Source<M, I>>, Depth>(
    iterator: &mut I,
    place: Held<P>,
) -> impl Iterator<Item = Pair<I::Item, Passed<M, I, P::Iterator>>> {
    pairs(iterator, Held::bare(place.shadow.reach()))
}

/// The pairs of an iterator, last first.
fn backwards<M: Mode, I: DoubleEndedIterator, D: Iterate<M, I>, S: ZeroOf<I::Item>>(
    iterator: I,
    held: Held<D>,
) -> impl Iterator<Item = Pair<I::Item, S>> {
    Driven::new(iterator, held).rev().map(|item| pair_up::<M, _, _>(Answered::<D::Item>::ZERO, item))
}

/// Calls the closure of a consumer, and gives the shadow of its result.
#[inline]
fn step<M: Mode, R, S: ZeroOf<R>>(arguments: impl Parcels, call: impl FnOnce() -> R) -> Pair<R, S> {
    with_tape::<M, _>(|tape| apply(tape, arguments, call))
}

/// Calls a closure that takes an item, and whose result holds no float.
#[inline]
fn test<M: Mode, T, S: Shadow>((item, held): Pair<T, S>, test: impl FnOnce(T) -> bool) -> bool {
    with_tape::<M, _>(|tape| consult(tape, (held,), || test(item)))
}

fn compare<M: Mode, T, S: Shadow>(a: &Pair<T, S>, b: &Pair<T, S>, order: impl FnOnce(&T, &T) -> Ordering) -> Ordering {
    with_tape::<M, _>(|tape| {
        lend(tape, &mut { a.1 }, |tape, first| {
            lend(tape, &mut { b.1 }, |tape, second| {
                consult(tape, (Held::bare(first), Held::bare(second)), || order(&a.0, &b.0))
            })
        })
    })
}

fn fold<M: Mode, T, S: Shadow, B: Shadowed>(
    tape: &mut Tape<M>,
    pairs: impl Iterator<Item = Pair<T, S>>,
    (first, held): Pair<B, impl Shadow>,
    mut f: impl FnMut(B, T) -> B,
) -> Pair<B, Of<B, M>> {
    let held = convert(tape, &first, held);
    on_tape(tape, || pairs.fold((first, held), |a, b| step::<M, _, _>((a.1, b.1), || f(a.0, b.0))))
}

fn find<M: Mode, T, S: Shadow>(
    tape: &mut Tape<M>,
    mut pairs: impl Iterator<Item = Pair<T, S>>,
    mut test: impl FnMut(&T) -> bool,
) -> Pair<Option<T>, Maybe<S>> {
    optional(on_tape(tape, || {
        pairs.find_map(|mut pair| judge::<M, _, _, _>(&pair.0, &mut pair.1, &mut test).then_some(pair))
    }))
}

/// An `Option` or a `Result`, as `try_fold` sees it.
pub trait Attempt: Try + Shadowed {
    fn resume(flow: ControlFlow<Self::Residual, Self::Output>) -> Self;
}

impl<T: Shadowed> Attempt for Option<T> {
    fn resume(flow: ControlFlow<Self::Residual, T>) -> Self {
        flow.continue_value()
    }
}

impl<T: Shadowed, E> Attempt for Result<T, E> {
    fn resume(flow: ControlFlow<Self::Residual, T>) -> Self {
        match flow {
            ControlFlow::Continue(value) => Ok(value),
            ControlFlow::Break(Err(error)) => Err(error),
        }
    }
}

fn try_fold<M: Mode, P, R: Attempt<Shadow<M>: Wrapper>>(
    tape: &mut Tape<M>,
    mut pairs: impl Iterator<Item = P>,
    first: Pair<R::Output, <Of<R, M> as Wrapper>::Inner>,
    mut next: impl FnMut(Pair<R::Output, <Of<R, M> as Wrapper>::Inner>, P) -> Pair<R, Of<R, M>>,
) -> Pair<R, Of<R, M>> {
    let flow = on_tape(tape, || {
        pairs.try_fold(first, |so_far, pair| {
            let (result, held) = next(so_far, pair);
            result.branch().map_continue(|value| (value, inner(held)))
        })
    });
    match flow {
        ControlFlow::Continue((value, held)) => (R::resume(ControlFlow::Continue(value)), wrapped(held)),
        ControlFlow::Break(residual) => (R::resume(ControlFlow::Break(residual)), nothing()),
    }
}

type Gathered<M, C, T, F, Tag> = <F as Gathers<M, C, T, Tag>>::Shadow;
type Live<M, I, D> = <D as Source<M, I>>::Live;
type Reached<M, I, P, Depth> = <P as Reach<M, I, Depth>>::Iterator;
type Lent<M, I, P, Depth> = Passed<M, I, Reached<M, I, P, Depth>>;

macro_rules! consumers {
    (gathers [$($gather:ident $Tag:ident)*]
     pulls [$($pull:ident $draw:ident($($skip:ident)?) $from_back:literal $($Back:ident)?;)*]
     tests [$($test:ident $search:ident $Outcome:ty;)*]
     extremes [$($plain:ident $by:ident $choose_by:ident $by_key:ident $choose_by_key:ident;)*]
     $tape:ident; $($rest:tt)*) => {
        rules! {
            extension Consumers [I] I where [I: Iterator], Tied, verbatim, $tape;
            $(recorded ByValue $gather[C, D](iterator: I => held: D)
                -> C => Gathered<M, C, I::Item, Live<M, I, D>, tag::$Tag>
            where [D: Source<M, I, Live: Gathers<M, C, I::Item, tag::$Tag>>] {
                <Live<M, I, D>>::gather($tape, pairs::<M, _, _, Passed<M, I, D>>(iterator, held))
            })*
            $(recorded ByMut $pull[P, Depth](iterator: &'a mut I => place: P $(, $skip: usize)?)
                -> Option<I::Item> => Maybe<Lent<M, I, P, Depth>>
            where [P: Reach<M, I, Depth, Iterator: Source<M, I>>, $(I: $Back)?] {
                let pull = Pull { from_back: $from_back, skip: 0 $(+ $skip)? };
                let drawn = draw($tape, (iterator, place.shadow.reach()), pull, |iterator| iterator.$draw($($skip)?));
                let held = drawn.as_ref().map_or_else(nothing, |(item, held)| convert($tape, item, *held));
                (drawn.map(|(item, _)| item), wrapped(held))
            })*
            $(recorded ByMut $test[F, P, Depth, DF](iterator: &'a mut I => place: P, f: F => _: DF) -> $Outcome => Inert
            where [F: FnMut(I::Item) -> bool, P: Reach<M, I, Depth, Iterator: Source<M, I>>, DF: Shadow] {
                let mut f = f;
                (on_tape($tape, || borrowed(iterator, place).$search(|pair| test::<M, _, _>(pair, &mut f))), nothing())
            })*
            $(recorded ByValue $plain[D](iterator: I => held: D) -> Option<I::Item> => Maybe<Passed<M, I, D>>
            where [I::Item: Ord, D: Source<M, I>] {
                optional(on_tape($tape, || pairs(iterator, held).$choose_by(|a, b| a.0.cmp(&b.0))))
            }
            recorded ByValue $by[F, D, DF](iterator: I => held: D, f: F => _: DF)
                -> Option<I::Item> => Maybe<Passed<M, I, D>>
            where [F: FnMut(&I::Item, &I::Item) -> Ordering, D: Source<M, I>, DF: Shadow] {
                let mut f = f;
                optional(on_tape($tape, || pairs(iterator, held).$choose_by(|a, b| compare::<M, _, _>(a, b, &mut f))))
            }
            recorded ByValue $by_key[K, F, D, DF](iterator: I => held: D, f: F => _: DF)
                -> Option<I::Item> => Maybe<Passed<M, I, D>>
            where [K: Ord, F: FnMut(&I::Item) -> K, D: Source<M, I>, DF: Shadow] {
                let mut f = f;
                let key = |(item, held): &Pair<_, _>| judge::<M, _, _, _>(item, &mut { *held }, &mut f);
                optional(on_tape($tape, || pairs(iterator, held).$choose_by_key(key)))
            })*
            $($rest)*
        }
    };
}

consumers! {
    gathers [__ad_sum Sum __ad_product Product __ad_collect FromIterator]
    pulls [
        __ad_nth nth(skip) false;
        __ad_next_back next_back() true DoubleEndedIterator;
        __ad_nth_back nth_back(skip) true DoubleEndedIterator;
    ]
    tests [__ad_any any bool; __ad_all all bool; __ad_position position Option<usize>;]
    extremes [
        __ad_min __ad_min_by min_by __ad_min_by_key min_by_key;
        __ad_max __ad_max_by max_by __ad_max_by_key max_by_key;
    ]
    tape;

    paired ByMut __ad_next[P, Depth](iterator: &'a mut I => place: P) -> Option<I::Item> => Maybe<Lent<M, I, P, Depth>>
    where [P: Reach<M, I, Depth, Iterator: Source<M, I>>] {
        let (item, shadow, back) = Iterate::next(tape, iterator, place.reach());
        fence(tape, <Lent<M, I, P, Depth>>::OWNS);
        let shadow = item.as_ref().map_or(Shadow::ZERO, |item| widen(tape, item, shadow));
        (item, Maybe(shadow), move |tape: &mut Tape<M>, seed: Maybe<Lent<M, I, P, Depth>>| {
            unfence(tape, <Lent<M, I, P, Depth>>::OWNS);
            back(tape, narrow(seed.0));
            Shadow::ZERO
        })
    }
    linked ByMut __ad_by_ref[P, Depth](iterator: &'a mut I => place: P) -> &'a mut I => Ptr<P::Iterator>
    where [P: Reach<M, I, Depth>] {
        (iterator, place.reach())
    }
    recorded ByValue __ad_fold[B, F, D, DB, DF](iterator: I => held: D, first: B => d_first: DB, f: F => _: DF)
        -> B => Of<B, M>
    where [B: Shadowed, F: FnMut(B, I::Item) -> B, D: Source<M, I>, DB: Shadow, DF: Shadow] {
        fold(tape, pairs::<M, _, _, Passed<M, I, D>>(iterator, held), (first, d_first), f)
    }
    recorded ByValue __ad_rfold[B, F, D, DB, DF](iterator: I => held: D, first: B => d_first: DB, f: F => _: DF)
        -> B => Of<B, M>
    where [I: DoubleEndedIterator, B: Shadowed, F: FnMut(B, I::Item) -> B, D: Source<M, I>, DB: Shadow, DF: Shadow] {
        fold(tape, backwards::<M, _, _, Passed<M, I, D>>(iterator, held), (first, d_first), f)
    }
    recorded ByValue __ad_reduce[F, D, DF](iterator: I => held: D, f: F => _: DF)
        -> Option<I::Item> => Maybe<Of<I::Item, M>>
    where [I::Item: Shadowed, F: FnMut(I::Item, I::Item) -> I::Item, D: Iterate<M, I>, DF: Shadow] {
        let mut f = f;
        optional(on_tape(tape, || pairs(iterator, held).reduce(|a, b| step::<M, _, _>((a.1, b.1), || f(a.0, b.0)))))
    }
    recorded ByValue __ad_for_each[F, D, DF](iterator: I => held: D, f: F => _: DF) -> () => Inert
    where [F: FnMut(I::Item), D: Source<M, I>, DF: Shadow] {
        let mut f = f;
        let each = |(item, held): Pair<_, Passed<M, I, D>>| _ = step::<M, _, ()>((held,), || f(item));
        (on_tape(tape, || pairs(iterator, held).for_each(each)), nothing())
    }
    recorded ByValue __ad_count[D](iterator: I => held: D) -> usize => Inert where [D: Iterate<M, I>] {
        (on_tape(tape, || settle(iterator, held).count()), nothing())
    }
    recorded ByValue __ad_last[D](iterator: I => held: D) -> Option<I::Item> => Maybe<Passed<M, I, D>>
    where [D: Source<M, I>] {
        optional(on_tape(tape, || {
            if <D::Finder as Locate<I::Item>>::Direct::SET {
                iterator.last().map(|item| pair_up::<M, _, _>(held.shadow.finder(), item))
            } else {
                pairs(iterator, held).last()
            }
        }))
    }
    recorded ByMut __ad_find[F, P, Depth, DF](iterator: &'a mut I => place: P, f: F => _: DF)
        -> Option<I::Item> => Maybe<Lent<M, I, P, Depth>>
    where [F: FnMut(&I::Item) -> bool, P: Reach<M, I, Depth, Iterator: Source<M, I>>, DF: Shadow] {
        find(tape, borrowed(iterator, place), f)
    }
    recorded ByMut __ad_rfind[F, P, Depth, DF](iterator: &'a mut I => place: P, f: F => _: DF)
        -> Option<I::Item> => Maybe<Lent<M, I, P, Depth>>
    where [
        I: DoubleEndedIterator, F: FnMut(&I::Item) -> bool, P: Reach<M, I, Depth, Iterator: Source<M, I>>, DF: Shadow
    ] {
        find(tape, backwards(iterator, Held::bare(place.shadow.reach())), f)
    }
    recorded ByMut __ad_rposition[F, P, Depth, DF](iterator: &'a mut I => place: P, f: F => _: DF)
        -> Option<usize> => Inert
    where [
        I: DoubleEndedIterator + ExactSizeIterator, F: FnMut(I::Item) -> bool,
    P: Reach<M, I, Depth, Iterator: Source<M, I>>, DF: Shadow
    ] {
        let (mut f, len) = (f, iterator.len());
        let mut pairs = backwards::<M, _, _, Lent<M, I, P, Depth>>(iterator, Held::bare(place.shadow.reach()));
        let from_end = on_tape(tape, || pairs.position(|pair| test::<M, _, _>(pair, &mut f)));
        (from_end.map(|from_end| len - 1 - from_end), nothing())
    }
    recorded ByMut __ad_find_map[B, F, P, Depth, DF](iterator: &'a mut I => place: P, f: F => _: DF)
        -> Option<B> => Maybe<Of<B, M>>
    where [B: Shadowed, F: FnMut(I::Item) -> Option<B>, P: Reach<M, I, Depth, Iterator: Source<M, I>>, DF: Shadow] {
        let mut f = f;
        let attempt = |(item, held)| {
            let (found, held) = step::<M, _, Maybe<Of<B, M>>>((held,), || f(item));
            found.zip(Some(inner(held)))
        };
        optional(on_tape(tape, || borrowed(iterator, place).find_map(attempt)))
    }
    recorded ByMut __ad_try_fold[B, R, F, P, Depth, DB, DF](
        iterator: &'a mut I => place: P, first: B => d_first: DB, f: F => _: DF
    ) -> R => Of<R, M> where [
        B: Shadowed, R: Attempt<Output = B, Shadow<M>: Wrapper<Inner = Of<B, M>>>, F: FnMut(B, I::Item) -> R,
        P: Reach<M, I, Depth, Iterator: Source<M, I>>, DB: Shadow, DF: Shadow
    ] {
        let (mut f, d_first) = (f, convert(tape, &first, d_first));
        try_fold(tape, borrowed(iterator, place), (first, d_first), |a, b| step::<M, _, _>((a.1, b.1), || f(a.0, b.0)))
    }
    recorded ByMut __ad_try_for_each[R, F, P, Depth, DF](iterator: &'a mut I => place: P, f: F => _: DF)
        -> R => Of<R, M>
    where [
        R: Attempt<Output = (), Shadow<M>: Wrapper>, F: FnMut(I::Item) -> R,
    P: Reach<M, I, Depth, Iterator: Source<M, I>>, DF: Shadow
    ] {
        let mut f = f;
        try_fold(tape, borrowed(iterator, place), ((), nothing()), |_,
            (item, held)| step::<M, _, _>((held,), || f(item)))
    }
    recorded ByValue __ad_unzip[A, B, CA, CB, D](iterator: I => held: D) -> (CA, CB) => Of<(CA, CB), M>
    where [
        I: Iterator<Item = (A, B)>, CA: Shadowed, CB: Shadowed, D: Iterate<M, I>,
    A: Shadowed<Shadow<M>: Shadow<Live: Gathers<M, CA, A, tag::FromIterator>>>,
        B: Shadowed<Shadow<M>: Shadow<Live: Gathers<M, CB, B, tag::FromIterator>>>
    ] {
        let halves = pairs::<M, _, _, Of<(A, B), M>>(iterator, held).map(|((a, b), held)| {
            let (d_a, d_b) = HoldAll::split(held);
            ((a, d_a), (b, d_b))
        });
        let (a, b): (Vec<_>, Vec<_>) = on_tape(tape, || halves.unzip());
        let a = <Of<A, M> as Shadow>::Live::gather(tape, a.into_iter());
        let b = <Of<B, M> as Shadow>::Live::gather(tape, b.into_iter());
        let (d_a, d_b) = (convert(tape, &a.0, a.1), convert(tape, &b.0, b.1));
        ((a.0, b.0), join(tape, d_a, d_b))
    }
    recorded ByValue __ad_partition[C, S, F, D, DF](iterator: I => held: D, f: F => _: DF) -> (C, C) => (S, S)
    where [
        F: FnMut(&I::Item) -> bool, S: Shadow, DF: Shadow,
    D: Source<M, I, Live: Gathers<M, C, I::Item, Extending, Shadow = S>>
    ] {
        let mut f = f;
        let passes = |(item, held): &Pair<_, Passed<M, I, D>>| judge::<M, _, _, _>(item, &mut { *held }, &mut f);
        let (a, b): (Vec<_>, Vec<_>) = on_tape(tape, || pairs(iterator, held).partition(passes));
        let [a, b] = [a, b].map(|half| <Live<M, I, D>>::gather(tape, half.into_iter()));
        ((a.0, b.0), join(tape, a.1, b.1))
    }
}

// Rustc lends the target of a `&mut` again, although the `&mut` is an iterator too.
impl<I: Iterator, Rest> Levels<&mut I, No, Rest> {
    pub fn __std_by_ref(&self) -> Callee<__ad_by_ref<I>, ByMut<I>> {
        unreached()
    }
}

macro_rules! of_two {
    ($($path:literal $name:ident)*) => {
        functions! {
            Tied, verbatim, tape;

            $(recorded $path $name[T, F, DA, DB, DF](a: T => d_a: DA, b: T => d_b: DB, f: F => _: DF) -> T => Of<T, M>
            where [T: Shadowed, F: FnOnce(&T, &T) -> Ordering, DA: Shadow, DB: Shadow, DF: Shadow] {
                let (d_a, d_b) = (convert(tape, &a, d_a), convert(tape, &b, d_b));
                on_tape(tape, || core::cmp::$name((a, d_a), (b, d_b), |a, b| compare::<M, _, _>(a, b, f)))
            })*
        }
    };
}

of_two!("core::cmp::max_by" max_by "core::cmp::min_by" min_by);
