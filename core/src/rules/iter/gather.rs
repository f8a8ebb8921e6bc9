//! `sum`, `product` and `collect`, by the type that they make.

use super::pairs::{Pair, announce, on_tape, pairs, with_tape};
use crate::rules::cells::append;
use crate::rules::define::prelude::*;
use crate::rules::floats::{A, B, linearise};
use crate::rules::held::{convert, inner, nothing, owned, wrapped};
use crate::runtime::call::{Gather, Stream, tag};
use crate::runtime::scalar::{Float, Jet, Number, rules};
use crate::runtime::shadow::{Fallible, Real};
use alloc::collections::{BTreeMap, VecDeque};
use core::iter::{Product, Sum};
#[cfg(feature = "std")]
use std::collections::HashMap;

/// Std's own way to make a `C` of items.
pub trait Plainly<C, T> {
    fn make(items: impl Iterator<Item = T>) -> C;
}

macro_rules! plainly {
    ($($Trait:ident $method:ident)*) => {$(
        impl<C: $Trait<T>, T> Plainly<C, T> for tag::$Trait {
            #[inline]
            fn make(items: impl Iterator<Item = T>) -> C {
                items.$method()
            }
        }
    )*};
}

plainly!(Sum sum Product product FromIterator collect);

/// Stands for `Default` and `Extend`, by which a `Vec` also copies from references.
pub struct Extending;

impl<C: Default + Extend<T>, T> Plainly<C, T> for Extending {
    fn make(items: impl Iterator<Item = T>) -> C {
        let mut collection = C::default();
        collection.extend(items);
        collection
    }
}

/// Declares collections that are extended as they are collected.
macro_rules! extended_alike {
    ($($Collection:ident<$($T:ident),*>)*) => {$(
        impl<M: Mode, X: Shadowed, $($T),*> Gather<X, Extending, M> for $Collection<$($T),*>
        where
            Self: Gather<X, tag::FromIterator, M>,
        {
            type Shadow = <Self as Gather<X, tag::FromIterator, M>>::Shadow;

            fn run<I: Iterator<Item = X>>(
                tape: &mut Tape<M>,
                items: (I,),
                shadows: (Stream<Of<X, M>>,),
            ) -> (Self, Made<Self, X, M>, impl Pullback<M, Made<Self, X, M>, (Stream<Of<X, M>>,)> + use<M, X, $($T,)* I>) {
                <Self as Gather<X, tag::FromIterator, M>>::run(tape, items, shadows)
            }
        }
    )*};
}

type Made<C, X, M> = <C as Gather<X, tag::FromIterator, M>>::Shadow;

extended_alike!(VecDeque<T> BTreeMap<K, V>);
#[cfg(feature = "std")]
extended_alike!(HashMap<K, V, H>);

/// Whether the items are active. Only then must what they are gathered into have a rule.
pub trait Gathers<M, C, T, Tag> {
    type Shadow: Shadow;

    fn gather<S: Shadow>(tape: &mut Tape<M>, pairs: impl Iterator<Item = Pair<T, S>>) -> Pair<C, Self::Shadow>;
}

impl<M: Mode, C, T, Tag: Plainly<C, T>> Gathers<M, C, T, Tag> for No {
    type Shadow = Inert;

    #[inline]
    fn gather<S: Shadow>(tape: &mut Tape<M>, pairs: impl Iterator<Item = Pair<T, S>>) -> Pair<C, Inert> {
        (on_tape(tape, || Tag::make(pairs.map(|(item, _)| item))), nothing())
    }
}

impl<M: Mode, C: Gather<T, Tag, M>, T: Shadowed, Tag> Gathers<M, C, T, Tag> for Yes {
    type Shadow = C::Shadow;

    #[inline]
    fn gather<S: Shadow>(tape: &mut Tape<M>, pairs: impl Iterator<Item = Pair<T, S>>) -> Pair<C, C::Shadow> {
        let (value, shadow, back) = C::run(tape, (pairs.map(announce),), (Shadow::ZERO,));
        (value, hold(tape, shadow, move |tape, seed| _ = back(tape, seed)))
    }
}

/// Implements [`Gather`] by a rule that records its steps, and is given an iterator of pairs.
macro_rules! gather {
    ($([$($T:ident),*] $Tag:ty: $Item:ty => $Self:ty, $Shadow:ty where [$($bounds:tt)*]
       |$tape:ident, $pairs:ident| $body:block)*) => {$(
        impl<M: Mode, $($T),*> Gather<$Item, $Tag, M> for $Self where $($bounds)* {
            type Shadow = $Shadow;

            #[inline]
            fn run<I: Iterator<Item = $Item>>(
                $tape: &mut Tape<M>,
                (items,): (I,),
                shadows: (Stream<Of<$Item, M>>,),
            ) -> (Self, $Shadow, impl Pullback<M, $Shadow, (Stream<Of<$Item, M>>,)> + use<M, $($T,)* I>) {
                recorded!($tape, shadows, |$tape, (held,)| {
                    let $pairs = pairs::<M, _, _, Of<$Item, M>>(items, held);
                    $body
                })
            }
        }
    )*};
}

/// Gathers the values into a `C`, and their shadows into a buffer.
pub fn buffer<M: Mode, T, S: Shadow, C: FromIterator<T>>(
    tape: &mut Tape<M>,
    pairs: impl Iterator<Item = Pair<T, S>>,
) -> Pair<C, Buf<S>> {
    let mut buffer = Buf::ZERO;
    let items = pairs.map(|(item, held)| {
        with_tape::<M, _>(|tape| append(tape, Ptr::to(&mut buffer), held));
        item
    });
    (on_tape(tape, || items.collect()), Held::bare(buffer))
}

type Live<T, M> = <Of<T, M> as Shadow>::Live;

gather! {
    [T] tag::FromIterator: T => Vec<T>, Buffer<T, M> where [T: Shadowed] |tape, pairs| { buffer(tape, pairs) }
    [T] tag::FromIterator: T => Box<[T]>, Buffer<T, M> where [T: Shadowed] |tape, pairs| { buffer(tape, pairs) }
    [T, X] Extending: X => Vec<T>, Buffer<T, M> where [T: Shadowed, X: Shadowed, Vec<T>: Extend<X>] |tape, pairs| {
        let (mut values, mut buffer) = (Vec::new(), Buf::ZERO);
        let items = pairs.map(|(item, held)| {
            with_tape::<M, _>(|tape| {
                let held = owned(tape, held);
                append(tape, Ptr::to(&mut buffer), held);
            });
            item
        });
        on_tape(tape, || values.extend(items));
        (values, Held::bare(buffer))
    }

    [T, X] tag::Sum: X => T, Real<M> where [T: Float + Sum<X>, X: Number + Shadowed] |tape, pairs| {
        // The total's cell is made first, so that it is still there when the terms' steps read it.
        let mut total = hold(tape, Real::<M>::ZERO, |_, _| ());
        let terms = pairs.map(|(term, held)| {
            with_tape::<M, _>(|tape| {
                let (Held { shadow, cell }, sum) = (owned::<M, _, Real<M>>(tape, held), total.cell);
                total.shadow.jet = total.shadow.jet.plus(shadow.jet);
                record(tape, move |_| accumulate(cell, sum.get().unwrap_or(Real::ZERO)));
            });
            term
        });
        (on_tape(tape, || terms.sum()), total)
    }

    [T, X] tag::Product: X => T, Real<M> where [T: Float + Product<X>, X: Number + Shadowed] |tape, pairs| {
        let (mut running, mut product) = (1.0, nothing::<Real<M>>());
        let factors = pairs.map(|(factor, held)| {
            with_tape::<M, _>(|tape| {
                let held = owned::<M, _, Real<M>>(tape, held);
                let (given, cells) =
                    ([(running, product.shadow), (factor.widen(), held.shadow)], [product.cell, held.cell]);
                running *= factor.widen();
                let (shadow, back) = linearise((rules::Mul, || [A, B]), given, running);
                product = hold(tape, shadow, move |_, seed| {
                    cells.into_iter().zip(back(seed)).for_each(|(cell, slope)| accumulate(cell, slope));
                });
            });
            factor
        });
        (on_tape(tape, || factors.product()), product)
    }

    [C, T, Tag] Tag: Option<T> => Option<C>, Maybe<<Live<T, M> as Gathers<M, C, T, Tag>>::Shadow>
    where [T: Shadowed, Live<T, M>: Gathers<M, C, T, Tag>] |tape, pairs| {
        let mut is_whole = true;
        let present = pairs.map_while(|(item, held)| {
            is_whole &= item.is_some();
            item.zip(Some(inner(held)))
        });
        let (value, held) = <Live<T, M>>::gather(tape, present.fuse());
        (is_whole.then_some(value), wrapped(held))
    }

    [C, T, E, Tag] Tag: Result<T, E> => Result<C, E>, Fallible<Of<C, M>>
    where [C: Shadowed, T: Shadowed, Live<T, M>: Gathers<M, C, T, Tag>] |tape, pairs| {
        let mut failure = None;
        let present =
            pairs.map_while(|(item, held)| item.map_err(|error| failure = Some(error)).ok().zip(Some(inner(held))));
        let (value, held) = <Live<T, M>>::gather(tape, present.fuse());
        let held = convert(tape, &value, held);
        (failure.map_or(Ok(value), Err), wrapped(held))
    }
}
