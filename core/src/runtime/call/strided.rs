//! An `Index` that only computes a position in one of its fields. The reverse sweep computes that again.

use super::index::Found;
use crate::runtime::flag::{Flag, Inert, No, Yes};
use crate::runtime::memory::Ptr;
use crate::runtime::shadow::{Field, Peel, name};
use crate::runtime::witness::{Witness, witness};
use core::marker::PhantomData;

/// The method that `Tag` names gives, for an `I` of `K` integers, an element of the field that [`Named`] has.
pub trait Strided<I, Tag, const K: usize> {
    type Field;

    /// The position for an index of zeros, and what each of its integers adds to that.
    fn strides(&self) -> (usize, [usize; K]);
}

pub struct Named<const NAME: u64>;

macro_rules! references {
    ($($Reference:ty),*) => {$(
        impl<T: Strided<I, Tag, K> + ?Sized, I, Tag, const K: usize> Strided<I, Tag, K> for $Reference {
            type Field = T::Field;

            #[inline]
            fn strides(&self) -> (usize, [usize; K]) {
                T::strides(self)
            }
        }
    )*};
}
references!(&T, &mut T);

pub struct Indexing<T: ?Sized, I, Tag, const K: usize>(Witness<(I, Tag, *const T)>);

#[inline]
pub fn indexing<T: ?Sized, I, Tag, const K: usize>(_: Witness<T>, _: Witness<I>, _: Tag) -> Indexing<T, I, Tag, K> {
    Indexing(witness())
}

pub struct Strides<Field, const K: usize>((usize, [usize; K]), PhantomData<Field>);

// Method lookup prefers this to the trait below, where its bound holds.
impl<T: Strided<I, Tag, K> + ?Sized, I, Tag, const K: usize> Indexing<T, I, Tag, K> {
    #[inline]
    pub fn strides(self, base: &T) -> Strides<T::Field, K> {
        Strides(base.strides(), PhantomData)
    }

    #[inline]
    #[expect(clippy::wrong_self_convention, reason = "by value, it comes before the fallback")]
    pub fn is_strided(self) -> Yes {
        Yes
    }

    /// The layout that was found for an index of `usize`s, which this one then is.
    #[inline]
    pub fn found<L>(self, layout: L) -> L {
        layout
    }
}

pub trait AnyIndexing<T: ?Sized, const K: usize> {
    #[inline]
    fn strides(&self, _: &T) -> Strides<Inert, K> {
        Strides((0, [0; K]), PhantomData)
    }

    #[inline]
    fn is_strided(&self) -> No {
        No
    }

    #[inline]
    fn found<L>(&self, _: L) -> Layout<No, Inert, K> {
        Layout(Inert)
    }
}

impl<T: ?Sized, I, Tag, const K: usize> AnyIndexing<T, K> for Indexing<T, I, Tag, K> {}

/// The shadow `P` of the field, and the strides, if that `IsSlice`.
#[derive(Clone, Copy)]
pub struct Layout<IsSlice: Flag, P: Copy, const K: usize>(IsSlice::If<(P, (usize, [usize; K]))>);

impl<const NAME: u64, const K: usize> Strides<Named<NAME>, K> {
    #[inline]
    pub fn over<T: Field<{ name("") }, NAME, S>, S: Peel>(
        self,
        place: Ptr<T>,
    ) -> Layout<S::IsSlice, Ptr<S::Target>, K> {
        Layout(S::IsSlice::wrap(|| (S::peel(place.field(T::OFFSET)), self.0)))
    }
}

impl<const K: usize> Strides<Inert, K> {
    #[inline]
    pub fn over<T: ?Sized>(self, _: Ptr<T>) -> Layout<No, Inert, K> {
        Layout(Inert)
    }
}

impl<IsSlice: Flag, P: Copy, const K: usize> Layout<IsSlice, P, K> {
    #[inline]
    pub fn is_strided(&self) -> IsSlice {
        IsSlice::default()
    }
}

/// A flag that chooses between a position in the slice `P`, and one that was found `Otherwise`.
pub trait Laid<P, Otherwise> {
    type Position;

    fn position(found: Option<(P, usize)>, otherwise: Otherwise) -> Self::Position;
}

impl<P, Otherwise> Laid<P, Otherwise> for No {
    type Position = Otherwise;

    #[inline]
    fn position(_: Option<(P, usize)>, otherwise: Otherwise) -> Otherwise {
        otherwise
    }
}

impl<E, Otherwise> Laid<Ptr<[E]>, Otherwise> for Yes {
    type Position = Found<E>;

    #[inline]
    fn position(found: Option<(Ptr<[E]>, usize)>, _: Otherwise) -> Found<E> {
        let (items, offset) = found.expect("the layout is there");
        Found(items.at(offset))
    }
}

#[inline]
pub fn strided<IsSlice: Flag + Laid<P, Otherwise>, P: Copy, Otherwise, const K: usize>(
    layout: Layout<IsSlice, P, K>,
    index: [usize; K],
    otherwise: Otherwise,
) -> IsSlice::Position {
    let found = IsSlice::unwrap::<(P, (usize, [usize; K]))>(layout.0).map(|(items, (start, strides))| {
        (items, (0..K).fold(start, |offset, k| offset.wrapping_add(index[k].wrapping_mul(strides[k]))))
    });
    IsSlice::position(found, otherwise)
}
