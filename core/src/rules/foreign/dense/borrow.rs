//! Views, elements and iterators, whose shadows are found by address.

use super::Dense;
use super::apply::Back;
use super::shadow::{Heap, MOVED, Memory, Mirrored};
use crate::rules::define::prelude::*;
use crate::runtime::call::{Finding, Locate, Variant, tag};
use crate::runtime::scalar::Float;
use crate::runtime::shadow::{Fallible, Real, Shapeless, Visit};
use core::ops::{Index, IndexMut};

/// Cells, and the address of the float that the first of them mirrors.
#[derive(Clone, Copy)]
pub struct Anchor<M: Mode> {
    cells: Ptr<[Real<M>]>,
    address: usize,
}

impl<M: Mode> Anchor<M> {
    /// For a `value` whose shadow is at `place`.
    #[inline]
    pub fn of<X: Dense + ?Sized>(value: &X, place: Ptr<impl Memory<M>>) -> Self {
        let (cells, first) = Memory::cells(place, value);
        Anchor { cells, address: value.address().wrapping_sub(first.wrapping_mul(size_of::<X::Float>())) }
    }

    /// It is meaningless for an empty view, which may be anywhere.
    #[inline]
    fn position<T>(self, address: usize) -> usize {
        address.wrapping_sub(self.address) / size_of::<T>()
    }

    #[inline]
    pub fn view<X: Dense>(self, view: &X) -> Heap<M> {
        Heap::borrowing(self.cells, self.position::<X::Float>(view.address()))
    }

    /// The shadow of an array that is a part of the one whose `shadow` it takes over.
    pub fn rest<X: Dense>(self, array: &X, shadow: Heap<M>) -> Heap<M> {
        shadow.starting_at(self.position::<X::Float>(array.address()))
    }

    /// The shadow of an array that has taken over this memory, and so takes over its `buffer`.
    pub fn heir<X: Dense>(self, array: &X, buffer: Buf<Real<M>>) -> Heap<M> {
        Heap::owning(buffer, self.position::<X::Float>(array.address()))
    }
}

impl<M: Mode> Shadow for Anchor<M> {
    type Live = Yes;
    type Holds = Yes;
    const ZERO: Self = Anchor { cells: Ptr::EMPTY, address: 0 };

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        visitor.link(self, other);
    }
}

impl<M: Mode> Shapeless for Finding<Anchor<M>> {}

/// The shadow of an `X` in whose memory a result may lie.
pub trait Lender<M: Mode, X>: Shadow {
    fn anchor(self, value: &X) -> Anchor<M>;
}

macro_rules! lenders {
    ($([$($generics:tt)*] $Shadow:ty, $X:ty, |$this:ident, $value:pat_param| $anchor:expr;)*) => {$(
        impl<M: Mode, $($generics)*> Lender<M, $X> for $Shadow {
            #[inline]
            fn anchor($this, $value: &$X) -> Anchor<M> {
                $anchor
            }
        }
    )*};
}

lenders! {
    [X: Dense + ?Sized, S: Memory<M>] Ptr<S>, &X, |self, value| Anchor::of(*value, self);
    [X: Dense + ?Sized, S: Memory<M>] Ptr<S>, &mut X, |self, value| Anchor::of(&**value, self);
    [X: Dense] Heap<M>, X, |self, value| Anchor::of(value, Ptr::to_shared(&self));
    [T: Float] Ptr<[Real<M>]>, &[T], |self, floats| Anchor { cells: self, address: floats.as_ptr().addr() };
    [T: Float] Ptr<[Real<M>]>, &mut [T], |self, floats| self.anchor(&&**floats);
    [T: Float] Ptr<Buf<Real<M>>>, &Vec<T>, |self, floats| Follow::follow(self).anchor(&&floats[..]);
    [T: Float] Ptr<Buf<Real<M>>>, &mut Vec<T>, |self, floats| Follow::follow(self).anchor(&&floats[..]);
    [I] Finding<Anchor<M>>, I, |self, _| self.0;
    [X] Inert, X, |self, _| Anchor::ZERO;
}

/// The variant of a call whose `value` lies in the memory of `anchor`.
#[inline]
#[allow(clippy::type_complexity)]
pub fn borrow<M: Mode, R, L: Locate<R>, D: Shadow>(anchor: L, value: R) -> (R, L::Item, Back<M, L::Item, D>) {
    let shadow = anchor.locate(&value);
    (value, shadow, no_seeds)
}

/// Says how an [`Anchor`] finds the shadow of a type.
macro_rules! located {
    ($([$($generics:tt)*] $Item:ty $(where [$($bounds:tt)*])? => $Shadow:ty, |$this:ident, $item:pat_param| $shadow:expr;)*) => {$(
        impl<M: Mode, $($generics)*> Locate<$Item> for Anchor<M> $(where $($bounds)*)? {
            type Item = $Shadow;
            type Direct = Yes;

            #[inline]
            fn locate($this, $item: &$Item) -> $Shadow {
                $shadow
            }
        }
    )*};
}

type Found<M, X> = <Anchor<M> as Locate<X>>::Item;

located! {
    [T: Float] &T => Ptr<Real<M>>, |self, float| self.cells.at(self.position::<T>((&raw const **float).addr()));
    [T: Float] &mut T => Ptr<Real<M>>, |self, float| self.locate(&&**float);
    [T: Float] &[T] => Ptr<[Real<M>]>, |self, floats| {
        self.cells.part(if floats.is_empty() { 0 } else { self.position::<T>(floats.as_ptr().addr()) }, floats.len())
    };
    [T: Float] &mut [T] => Ptr<[Real<M>]>, |self, floats| self.locate(&&**floats);
    [X] Option<X> where [Self: Locate<X>] => Maybe<Found<M, X>>, |self, part| {
        Maybe(part.as_ref().map_or(Shadow::ZERO, |part| self.locate(part)))
    };
    [X, E] Result<X, E> where [Self: Locate<X>] => Fallible<Found<M, X>>, |self, part| {
        Fallible(part.as_ref().map_or(Shadow::ZERO, |part| self.locate(part)))
    };
    [X, Y] (X, Y) where [Self: Locate<X> + Locate<Y>] => (Found<M, X>, Found<M, Y>), |self, pair| {
        (self.locate(&pair.0), self.locate(&pair.1))
    };
}

/// Indices, and the elements of the constant arrays that are zipped with active ones.
macro_rules! floatless {
    ($($X:ty),*) => {
        located! {
            $([] $X => Inert, |self, _| Inert; [] &$X => Inert, |self, _| Inert; [] &mut $X => Inert, |self, _| Inert;)*
        }
    };
}

floatless!(bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, ());
floatless!((usize, usize, usize), (usize, usize, usize, usize), (usize, usize, usize, usize, usize));

/// Declares types whose items lie in the memory that they borrow.
macro_rules! iterators {
    ($($generics:tt $Iterator:ty),* $(,)?) => {
        located!($($generics $Iterator => Finding<Anchor<M>>, |self, _| Finding(self);)*);
    };
}

/// Gives `into_iter` its variant, for a type and its shadow.
macro_rules! iterables {
    ($([$($generics:tt)*] $X:ty => $Shadow:ty $(where [$($bounds:tt)*])?;)*) => {$(
        #[allow(refining_impl_trait)]
        impl<$($generics)*, M: Mode> Variant<(), tag::IntoIterator, M> for $X $(where $($bounds)*)? {
            type Output = <Self as IntoIterator>::IntoIter;
            type Shadows = ($Shadow, Inert);
            type Shadow = Finding<Anchor<M>>;

            #[inline]
            fn run(
                _: &mut Tape<M>,
                (value, ()): (Self, ()),
                (shadow, _): Self::Shadows,
            ) -> (Self::Output, Self::Shadow, fn(&mut Tape<M>, Self::Shadow) -> Self::Shadows) {
                let anchor = shadow.anchor(&value);
                (value.into_iter(), Finding(anchor), no_seeds)
            }
        }
    )*};
}

/// An index that the libraries take. An `Index` of the user's own on one of their types needs its own derivative.
pub trait Subscript {}

impl Subscript for usize {}
impl Subscript for () {}
impl Subscript for (usize,) {}
impl Subscript for (usize, usize) {}
impl Subscript for (usize, usize, usize) {}
impl Subscript for (usize, usize, usize, usize) {}
impl Subscript for (usize, usize, usize, usize, usize) {}
impl Subscript for &[usize] {}
impl<const N: usize> Subscript for [usize; N] {}

macro_rules! indices {
    ($($Index:ident $method:ident [$($mut:tt)?] $writes:literal),*) => {$(
        #[allow(refining_impl_trait)]
        impl<'a, M: Mode, X: Mirrored<M> + Dense + $Index<I, Output = X::Float> + ?Sized, I: Subscript>
            Variant<I, tag::$Index, M> for &'a $($mut)? X
        {
            type Output = &'a $($mut)? X::Float;
            type Shadows = (Ptr<X::Shadow<M>>, Inert);
            type Shadow = Ptr<Real<M>>;

            #[inline]
            #[track_caller]
            fn run(
                _: &mut Tape<M>,
                (value, index): (Self, I),
                (place, _): Self::Shadows,
            ) -> (Self::Output, Self::Shadow, Back<M, Self::Shadow, Self::Shadows>) {
                assert!(!($writes && X::copies_on_write()), "{MOVED}");
                borrow(Anchor::of(&*value, place), value.$method(index))
            }
        }
    )*};
}

indices!(Index index [] false, IndexMut index_mut [mut] true);
