//! Where iterators come from: `into_iter`, the functions of `std::iter`, and slices that a closure splits.

use super::adaptors::{Found, IfDirect, open_reply, zipped};
use super::gather::Gathers;
use super::pairs::{
    Answering, Carried, Hooked, Pair, Passed, Settled, Source, announce, answering, if_tape, paired, pairs, start,
};
use crate::rules::define::prelude::*;
use crate::rules::faithful::assert_copies;
use crate::rules::held::{apply, convert, inner, lend, nothing};
use crate::rules::views::{about, about_both};
use crate::runtime::call::{Addressed, IntoIterate, Iterate, Locate, Stream, tag};
use core::iter::{self, Map};

rules! {
    extension IntoIterators [V] V where [V: IntoIterator], Untied, verbatim, tape;
    paired ByValue __ad_into_iter[D, By](value: V => shadow: D) -> V::IntoIter => D::Shadow
    where [D: IntoIterate<M, V, By>] {
        shadow.iterate(tape, value)
    }
}

type Live<M, V, D, By> = <<D as IntoIterate<M, V, By>>::Shadow as Source<M, <V as IntoIterator>::IntoIter>>::Live;

rules! {
    extension FromIterators [C] C where [], Tied, verbatim, tape;
    recorded ByRef __ad_from_iter[V, D, By, S](value: V => held: D) -> C => S
    where [
        V: IntoIterator, S: Shadow,
    D: IntoIterate<M, V, By, Shadow: Source<M, V::IntoIter,
            Live: Gathers<M, C, V::Item, tag::FromIterator, Shadow = S>>>
    ] {
        let (iterator, held) = start(tape, value, held);
        <Live<M, V, D, By>>::gather(tape, pairs::<M, _, _, Passed<M, V::IntoIter, D::Shadow>>(iterator, held))
    }
}

/// A value that an iterator will give, with its shadow.
pub struct Stored<M: Mode, T: Shadowed>(T, Carried<M, Of<T, M>>);

impl<M: Mode, T: Shadowed + Clone> Clone for Stored<M, T> {
    fn clone(&self) -> Self {
        let clone = self.0.clone();
        assert_copies([&self.0], [&clone]);
        Stored(clone, self.1.clone())
    }
}

impl<M: Mode, T: Shadowed> Stored<M, T> {
    const GIVE: Give<M, T> = |Stored(value, carried)| announce((value, carried.0));
}

type Give<M, T> = fn(Stored<M, T>) -> T;

functions! {
    Untied, admitted, tape;
    recorded "core::iter::sources::once::once" once[T](value: T => held: Of<T, M>)
        -> Map<iter::Once<Stored<M, T>>, Give<M, T>> => Stream<Of<T, M>> where [T: Shadowed] {
        (iter::once(Stored(value, Carried::new(held))).map(Stored::GIVE), nothing())
    }
    recorded "core::iter::sources::repeat::repeat" repeat[T](value: T => held: Of<T, M>)
        -> Map<iter::Repeat<Stored<M, T>>, Give<M, T>> => Stream<Of<T, M>> where [T: Shadowed + Clone] {
        (iter::repeat(Stored(value, Carried::new(held))).map(Stored::GIVE), nothing())
    }
    recorded "core::iter::sources::repeat_n::repeat_n" repeat_n[T](value: T => held: Of<T, M>, count: usize)
        -> Map<iter::RepeatN<Stored<M, T>>, Give<M, T>> => Stream<Of<T, M>> where [T: Shadowed + Clone] {
        (iter::repeat_n(Stored(value, Carried::new(held)), count).map(Stored::GIVE), nothing())
    }
    linked "core::iter::sources::repeat_with::repeat_with" repeat_with[T, F](make: F => _: Lifted)
        -> Map<iter::RepeatWith<F>, fn(T) -> T> => Stream<Of<T, M>> where [T: Shadowed, F: FnMut() -> T] {
        (iter::repeat_with(make).map(core::convert::identity as fn(_) -> _), Shadow::ZERO)
    }
    linked "core::iter::sources::from_fn::from_fn" iter_from_fn[T, F](make: F => _: Lifted)
        -> Map<iter::FromFn<F>, fn(T) -> T> => Stream<Of<T, M>> where [T: Shadowed, F: FnMut() -> Option<T>] {
        (iter::from_fn(make).map(open_reply::<M, T> as fn(_) -> _), Shadow::ZERO)
    }
}

type Finder<M, V, D, By> = <<D as IntoIterate<M, V, By>>::Shadow as Iterate<M, <V as IntoIterator>::IntoIter>>::Finder;

functions! {
    Untied, verbatim, tape;
    recorded "core::iter::sources::successors::successors" successors[T, F, D, DF](
        first: Option<T> => held: D, next: F => _: DF
    ) -> Answering<impl Iterator<Item = Pair<T, Of<T, M>>> + use<M, T, F, D, DF, Stable, Seeded>, T, Of<T, M>>
        => Stream<Of<T, M>>
    where [T: Shadowed, F: FnMut(&T) -> Option<T>, D: Shadow, DF: Shadow] {
        let (mut next, held) = (next, convert::<M, _, _, Maybe<Of<T, M>>>(tape, &first, held));
        let pairs = iter::successors(first.zip(Some(inner(held))), move |&(ref item, mut held)| {
            let (item, held) = if_tape::<M, _>(|tape| match tape.filter(|_| <(D, DF) as Shadow>::Live::SET) {
                Some(tape) => lend(tape, &mut held, |tape, place| apply(tape, (Held::bare(place),), || next(item))),
                None => (next(item), nothing::<Maybe<Of<T, M>>>()),
            });
            item.zip(Some(inner(held)))
        });
        answering(pairs)
    }
    recorded "core::iter::adapters::zip::zip" zip[A, B, DA, DB, ByA, ByB](a: A => d_a: DA, b: B => d_b: DB)
        -> Zipped!(A::IntoIter, DA::Shadow, B::IntoIter, DB::Shadow; A B DA DB ByA ByB)
        => Found<(Finder<M, A, DA, ByA>, Finder<M, B, DB, ByB>), (A::Item, B::Item)>
    where [A: IntoIterator, B: IntoIterator, DA: IntoIterate<M, A, ByA>, DB: IntoIterate<M, B, ByB>] {
        zip!(start(tape, a, d_a), start(tape, b, d_b))
    }
}

/// Each row is a method that splits a slice where a closure says, and the elements that the closure is shown.
macro_rules! splits {
    ($($Receiver:ident $([$writes:ident] $mut:tt)? $name:ident $method:ident($($count:ident)?) $Iterator:ident
       $about:ident($($element:ident),*);)*) => {
        rules! {
            inherent [T] [T] where [T: Shadowed], Untied, admitted, tape;
            $(recorded $Receiver $([$writes])? $name[F](
                values: &'a $($mut)? [T] => items: Run<T, M>, $($count: usize,)? test: F => _: Lifted
            ) -> Answering<
                impl $Iterator<Item = Pair<&'a $($mut)? [T], Run<T, M>>> + use<'a, T, M, F, Stable, Seeded>,
                &'a $($mut)? [T],
                Run<T, M>,
            > => Stream<Run<T, M>> where [F: FnMut($(splits!(@reference $element)),*) -> bool] {
                let (finder, mut test) = (Addressed::new(values, items.shadow), test);
                let parts = values.$method($($count,)? move |$($element),*| {
                    if_tape::<M, _>(|tape| match tape {
                        #[allow(unused_parens)]
                        Some(tape) => $about(tape, finder, ($($element),*), || test($($element),*)),
                        None => test($($element),*),
                    })
                });
                answering(parts.map(move |part| {
                    let held = Held::bare(finder.locate(&part));
                    (part, held)
                }))
            })*
        }
    };
    (@reference $element:ident) => { &T };
}

splits! {
    ByRef __std_split split() DoubleEndedIterator about(a);
    ByRef __std_rsplit rsplit() DoubleEndedIterator about(a);
    ByRef __std_split_inclusive split_inclusive() DoubleEndedIterator about(a);
    ByRef __std_splitn splitn(count) Iterator about(a);
    ByRef __std_chunk_by chunk_by() DoubleEndedIterator about_both(a, b);
    ByMut [Yes] mut __std_split_mut split_mut() DoubleEndedIterator about(a);
    ByMut [Yes] mut __std_chunk_by_mut chunk_by_mut() DoubleEndedIterator about_both(a, b);
}
