//! Drawing from an iterator, by the type of its shadow.

use super::closure::ask;
use super::recorded::{Held, recorded};
use crate::runtime::flag::{Flag, Inert, No, Yes};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{
    Buf, Follow, Keep, Pullback, Shadow, Shapeless, Visit, ZeroOf, accumulate, keep, load, restore,
};
use core::marker::PhantomData;

/// The shadow of the iterator `I`.
#[diagnostic::on_unimplemented(
    message = "the active iterator `{I}` has no derivative",
    note = "add `#[autodiff]` to its `impl` of `Iterator`"
)]
pub trait Iterate<M, I: Iterator>: Shadow {
    type Item: Shadow;
    /// Whether a pullback holds the pointer to the iterator's shadow.
    type Pins: Flag;

    fn next(
        tape: &mut Tape<M>,
        iterator: &mut I,
        shadow: Ptr<Self>,
    ) -> (Option<I::Item>, Self::Item, impl Pullback<M, Self::Item, ()> + use<Self, M, I>);
}

/// The shadow of a `V` that a `for` loop can take.
#[diagnostic::on_unimplemented(
    message = "iterating over the active `{V}` has no derivative",
    note = "add `#[autodiff]` to its `impl` of `IntoIterator`"
)]
pub trait IntoIterate<M, V: IntoIterator>: Shadow {
    type Iterator: Iterator<Item = V::Item>;
    type Shadow: Iterate<M, Self::Iterator>;

    fn iterate(
        self,
        tape: &mut Tape<M>,
        value: V,
    ) -> (Self::Iterator, Self::Shadow, impl Pullback<M, Self::Shadow, (Self,)> + use<Self, M, V>);
}

#[inline]
#[allow(clippy::type_complexity)]
pub fn iterate<M, V: IntoIterator, D: IntoIterate<M, V>>(
    tape: &mut Tape<M>,
    (value,): (V,),
    (shadow,): (D,),
) -> (D::Iterator, D::Shadow, impl Pullback<M, D::Shadow, (D,)> + use<M, V, D>) {
    shadow.iterate(tape, value)
}

type ItemOf<M, I, D> = Keep<<<D as Iterate<M, I>>::Item as Shadow>::Live, <D as Iterate<M, I>>::Item>;

#[inline]
#[allow(clippy::type_complexity)]
pub fn next<M, I: Iterator, D: Iterate<M, I>>(
    tape: &mut Tape<M>,
    iterator: &mut I,
    shadow: Ptr<D>,
) -> (Option<I::Item>, ItemOf<M, I, D>, D::Pins, impl Pullback<M, ItemOf<M, I, D>, ()> + use<M, I, D>) {
    let (item, d_item, back) = D::next(tape, iterator, shadow);
    let pullback = move |tape: &mut Tape<M>, seed| back(tape, restore::<<D::Item as Shadow>::Live, _>(seed));
    (item, keep::<<D::Item as Shadow>::Live, _>(d_item), Default::default(), pullback)
}

/// Declares shadows of iterators, which are their own `IntoIterator`, as `[generics] Type`.
#[macro_export]
#[doc(hidden)]
macro_rules! __iterates {
    ($([$($generic:ident),*] $Shadow:ty),*) => {$(
        impl<M, V: Iterator, $($generic),*> $crate::runtime::call::IntoIterate<M, V> for $Shadow
        where
            Self: $crate::runtime::call::Iterate<M, V>,
        {
            type Iterator = V;
            type Shadow = Self;

            #[inline]
            fn iterate(
                self,
                _: &mut Tape<M>,
                value: V,
            ) -> (V, Self, impl Pullback<M, Self, (Self,)> + use<M, V, $($generic),*>) {
                (value, self, |_: &mut Tape<M>, seed| (seed,))
            }
        }
    )*};
}

__iterates!([S] Located<S>, [S] Queue<S>, [S] Stream<S>);

impl<M, V: IntoIterator> IntoIterate<M, V> for Inert {
    type Iterator = V::IntoIter;
    type Shadow = Inert;

    #[inline]
    fn iterate(self, _: &mut Tape<M>, value: V) -> (V::IntoIter, Inert, impl Pullback<M, Inert, (Inert,)> + use<M, V>) {
        (value.into_iter(), Inert, |_: &mut Tape<M>, _| (Inert,))
    }
}

impl<M, I: Iterator> Iterate<M, I> for Inert {
    type Item = Inert;
    type Pins = No;

    #[inline]
    fn next(
        _: &mut Tape<M>,
        iterator: &mut I,
        _: Ptr<Self>,
    ) -> (Option<I::Item>, Inert, impl Pullback<M, Inert, ()> + use<M, I>) {
        (iterator.next(), Inert, |_: &mut Tape<M>, _| ())
    }
}

/// A shadow that finds an item's from the item alone. It has no state, so the real iterator may skip, reverse, peek
/// and be cloned as it likes.
pub trait Locate<Item>: Shadow {
    type Item: Shadow;

    fn locate(self, item: &Item) -> Self::Item;
}

/// The shadow of an iterator of references into one slice. It finds them by their address.
#[derive(Clone, Copy)]
pub struct Located<S> {
    items: Ptr<[S]>,
    address: usize,
}

impl<S> Located<S> {
    #[inline]
    pub fn new<T>(values: &[T], items: Ptr<[S]>) -> Self {
        Located { items, address: values.as_ptr().addr() }
    }

    #[inline]
    fn part<T>(self, first: *const T, len: usize) -> Ptr<[S]> {
        self.items.part((first.addr() - self.address) / size_of::<T>().max(1), len)
    }
}

impl<S: Shadow> Shadow for Located<S> {
    type Live = S::Live;
    const ZERO: Self = Located { items: Ptr::EMPTY, address: 0 };

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        visitor.link(self, other);
    }
}

impl<S: Shadow> Shapeless for Located<S> {}

macro_rules! references {
    ($($mut:tt)?) => {
        impl<T, S: Shadow> Locate<&$($mut)? T> for Located<S> {
            type Item = Ptr<S>;

            #[inline]
            fn locate(self, item: &&$($mut)? T) -> Ptr<S> {
                self.part::<T>(&raw const **item, 1).start()
            }
        }

        impl<T, S: Shadow> Locate<&$($mut)? [T]> for Located<S> {
            type Item = Ptr<[S]>;

            #[inline]
            fn locate(self, item: &&$($mut)? [T]) -> Ptr<[S]> {
                self.part(item.as_ptr(), item.len())
            }
        }

        references!(@source [] Ptr<[S]>, &'a $($mut)? [T], |items| items);
        references!(@source [] Ptr<Buf<S>>, &'a $($mut)? Vec<T>, Follow::follow);
        references!(@source [N] Ptr<[S; N]>, &'a $($mut)? [T; N], Follow::follow);
    };
    (@source [$($N:ident)?] $Shadow:ty, $Value:ty, $items:expr) => {
        impl<'a, M, T, S: Shadow $(, const $N: usize)?> IntoIterate<M, $Value> for $Shadow {
            type Iterator = <$Value as IntoIterator>::IntoIter;
            type Shadow = Located<S>;

            #[inline]
            fn iterate(
                self,
                _: &mut Tape<M>,
                value: $Value,
            ) -> (Self::Iterator, Located<S>, impl Pullback<M, Located<S>, (Self,)> + use<'a, M, T, S $(, $N)?>) {
                let located = Located::new(&value[..], ($items)(self));
                (value.into_iter(), located, |_: &mut Tape<M>, _| (Self::ZERO,))
            }
        }
    };
}

references!();
references!(mut);

impl<M, I: Iterator, S: Shadow> Iterate<M, I> for Located<S>
where
    Self: Locate<I::Item>,
{
    type Item = <Self as Locate<I::Item>>::Item;
    type Pins = No;

    #[inline]
    fn next(
        _: &mut Tape<M>,
        iterator: &mut I,
        shadow: Ptr<Self>,
    ) -> (Option<I::Item>, Self::Item, impl Pullback<M, Self::Item, ()> + use<M, I, S>) {
        let item = iterator.next();
        let d_item = item.as_ref().map_or(Shadow::ZERO, |item| load(shadow).locate(item));
        (item, d_item, |_: &mut Tape<M>, _| ())
    }
}

/// The shadow of a `Vec`'s own iterator: its buffer, and how many items have left it.
#[derive(Clone, Copy)]
pub struct Queue<S> {
    pub buffer: Buf<S>,
    pub drawn: usize,
}

impl<S: Shadow> Shadow for Queue<S> {
    type Live = S::Live;
    const ZERO: Self = Queue { buffer: Buf::ZERO, drawn: 0 };
    const OWNS: bool = true;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        self.buffer.visit(&mut other.buffer, visitor);
        visitor.link(&mut self.drawn, &mut other.drawn);
    }
}

impl<M, T, S: Shadow> IntoIterate<M, Vec<T>> for Buf<S> {
    type Iterator = std::vec::IntoIter<T>;
    type Shadow = Queue<S>;

    #[inline]
    fn iterate(
        self,
        _: &mut Tape<M>,
        value: Vec<T>,
    ) -> (Self::Iterator, Queue<S>, impl Pullback<M, Queue<S>, (Self,)> + use<M, T, S>) {
        (value.into_iter(), Queue { buffer: self, drawn: 0 }, |_: &mut Tape<M>, _| (Buf::ZERO,))
    }
}

impl<M: Mode, T, S: Shadow, const N: usize> IntoIterate<M, [T; N]> for [S; N] {
    type Iterator = core::array::IntoIter<T, N>;
    type Shadow = Queue<S>;

    #[inline]
    fn iterate(
        self,
        tape: &mut Tape<M>,
        value: [T; N],
    ) -> (Self::Iterator, Queue<S>, impl Pullback<M, Queue<S>, (Self,)> + use<M, T, S, N>) {
        recorded!(tape, (self,), |tape, (items,)| {
            let buffer = Buf::zeros(tape, N);
            items.write(tape, buffer.items().start().array());
            (value.into_iter(), Held::bare(Queue { buffer, drawn: 0 }))
        })
    }
}

impl<M, I: Iterator, S: Shadow> Iterate<M, I> for Queue<S> {
    type Item = S;
    type Pins = No;

    #[inline]
    fn next(
        _: &mut Tape<M>,
        iterator: &mut I,
        shadow: Ptr<Self>,
    ) -> (Option<I::Item>, S, impl Pullback<M, S, ()> + use<M, I, S>) {
        let item = iterator.next();
        let advance = |queue: &mut Self| {
            queue.drawn += 1;
            queue.buffer.items().at(queue.drawn - 1)
        };
        let place = item.as_ref().and_then(|_| shadow.update(advance)).unwrap_or(Ptr::NULL);
        (item, load(place), move |_: &mut Tape<M>, seed| accumulate(place, seed))
    }
}

/// The shadow of an iterator that holds its own, and answers the mailbox with that of each item.
#[derive(Clone, Copy)]
pub struct Stream<S>(PhantomData<S>);

impl<S: Shadow> Shadow for Stream<S> {
    type Live = Yes;
    const ZERO: Self = Stream(PhantomData);

    #[inline]
    fn visit(&mut self, _: &mut Self, _: &mut impl Visit) {}
}

impl<S: Shadow> Shapeless for Stream<S> {}

impl<M: Mode, I: Iterator, S: ZeroOf<I::Item>> Iterate<M, I> for Stream<S> {
    type Item = S;
    type Pins = No;

    #[inline]
    fn next(
        tape: &mut Tape<M>,
        iterator: &mut I,
        _: Ptr<Self>,
    ) -> (Option<I::Item>, S, impl Pullback<M, S, ()> + use<M, I, S>) {
        recorded!(tape, (), |tape, ()| {
            let (item, held) = ask(tape, (), || iterator.next());
            let held = item.as_ref().map(|item| held.unwrap_or_else(|| Held::constant(tape, item)));
            (item, held.unwrap_or(Held::bare(S::ZERO)))
        })
    }
}
