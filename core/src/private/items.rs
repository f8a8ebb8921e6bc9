//! Iterators that the macro cannot see into: arguments, results of calls, and users' own.
//!
//! A loop over one takes its items through [`IntoItems`] and [`NextItem`]. A fused chain that must
//! become a value is run ahead into a `vec::IntoIter`, whose shadow is that of the items that remain.

use super::Differentiable;
use crate::{__private as __ad, autodiff};
use alloc::collections::VecDeque;
use alloc::vec::{IntoIter, Vec};
use core::ops::{Range, RangeInclusive};

/// `IntoIterator`, with derivatives.
#[autodiff(crate = crate, order = 2)]
#[diagnostic::on_unimplemented(
    message = "cotangent cannot take items with derivatives from `{Self}`",
    note = "mark its `Iterator` impl #[autodiff], or collect the items into a `Vec` first"
)]
pub trait IntoItems {
    type Element;
    type Items: NextItem<Element = Self::Element> + Differentiable;
    fn ad_items(self) -> Self::Items;
}

/// `Iterator`, with derivatives.
#[autodiff(crate = crate, order = 2)]
pub trait NextItem {
    type Element;
    fn ad_next(&mut self) -> Option<Self::Element>;
}

/// The items that remain, last first.
#[autodiff(crate = crate, order = 2)]
impl<T> NextItem for Vec<T> {
    type Element = T;

    fn ad_next(&mut self) -> Option<T> {
        self.pop()
    }
}

macro_rules! stacked {
    ($([$($generics:tt)*] $ty:ty => $element:ty, |$this:ident| $items:expr;)*) => {$(
        #[autodiff(crate = crate, order = 2)]
        impl<$($generics)*> IntoItems for $ty {
            type Element = $element;
            type Items = Vec<$element>;

            fn ad_items($this) -> Vec<$element> {
                let mut items: Vec<$element> = $items;
                items.reverse();
                items
            }
        }
    )*};
}

stacked! {
    [T] Vec<T> => T, |self| self;
    [T] IntoIter<T> => T, |self| __ad::collected(self);
    [T] VecDeque<T> => T, |self| self.into_iter().collect();
    [T, const N: usize] [T; N] => T, |self| self.into_iter().collect();
    [T] Option<T> => T, |self| self.into_iter().collect();
    [T, E] Result<T, E> => T, |self| self.ok().into_iter().collect();
    ['a, T] &'a [T] => &'a T, |self| self.iter().collect();
    ['a, T] &'a Vec<T> => &'a T, |self| self.iter().collect();
    ['a, T] &'a VecDeque<T> => &'a T, |self| self.iter().collect();
    ['a, T, const N: usize] &'a [T; N] => &'a T, |self| self.iter().collect();
}

/// An iterator over constants, where one with derivatives is due.
#[derive(Clone, crate::Differentiable)]
#[cotangent(crate = crate)]
pub struct Constants<I>(#[activity(Const)] pub I);

impl<I: Iterator> Iterator for Constants<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Constants<I> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<I::Item> {
        self.0.next_back()
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Constants<I> {}

macro_rules! constants {
    ($([$($generics:tt)*] $ty:ty => $element:ty;)*) => {$(
        #[autodiff(crate = crate, order = 2)]
        impl<$($generics)*> IntoItems for $ty {
            type Element = $element;
            type Items = Self;

            fn ad_items(self) -> Self {
                self
            }
        }

        #[autodiff(crate = crate, order = 2)]
        impl<$($generics)*> NextItem for $ty {
            type Element = $element;

            fn ad_next(&mut self) -> Option<$element> {
                __ad::next_constant(self)
            }
        }
    )*};
}

constants! {
    [T, I: Iterator<Item = T>] Constants<I> => T;
    [] Range<usize> => usize;
    [] RangeInclusive<usize> => usize;
}

#[inline(always)]
pub fn next_constant<I: Iterator>(items: &mut I) -> Option<I::Item> {
    items.next()
}

/// `AsRef<[T]>`, with derivatives.
#[autodiff(crate = crate, order = 2)]
pub trait AsSlice<T> {
    fn ad_slice(&self) -> &[T];
}

macro_rules! slices {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        #[autodiff(crate = crate, order = 2)]
        impl<$($generics)*> AsSlice<T> for $ty {
            fn ad_slice(&self) -> &[T] {
                &self[..]
            }
        }
    )*};
}

slices!([T] Vec<T>, [T, const N: usize] [T; N], ['a, T] &'a [T], ['a, T] &'a Vec<T>, ['a, T, const N: usize] &'a [T; N]);

/// `Sum<T>`, or `Product<T>`, with derivatives.
#[autodiff(crate = crate, order = 2)]
#[diagnostic::on_unimplemented(
    message = "this sum or product of `{T}` has no derivative",
    note = "mark the `Sum` or `Product` impl of `{Self}` #[autodiff], or write a `fold`"
)]
pub trait Total<T, const PRODUCT: bool> {
    fn ad_total(items: IntoIter<T>) -> Self;
}

macro_rules! totals {
    ($($number:ident)*) => {$(
        totals!([] $number, $number, false, sum);
        totals!([] $number, $number, true, product);
        totals!(['a] $number, &'a $number, false, sum);
    )*};
    ([$($lifetime:lifetime)?] $number:ident, $term:ty, $is_product:literal, $method:ident) => {
        #[autodiff(crate = crate, order = 2)]
        impl<$($lifetime)?> Total<$term, $is_product> for $number {
            fn ad_total(items: IntoIter<$term>) -> $number {
                let terms: Vec<$term> = __ad::collected(items);
                terms.into_iter().$method::<$number>()
            }
        }
    };
}

totals!(f32 f64 usize);

#[inline(always)]
pub fn buffer<T>(items: Vec<T>) -> IntoIter<T> {
    items.into_iter()
}

/// The same items in another collection.
#[inline(always)]
pub fn collected<I: IntoIterator, C: FromIterator<I::Item>>(items: I) -> C {
    items.into_iter().collect()
}

/// The first side of a `zip`, whose type decides whether std takes one item too many from it.
#[derive(Clone)]
pub struct Leading<I>(Option<I>);

#[inline(always)]
pub fn leading<I>(items: I) -> Leading<I> {
    Leading(Some(items))
}

impl<I: Iterator> Iterator for Leading<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        self.0.as_mut()?.next()
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.as_ref().map_or((0, Some(0)), I::size_hint)
    }
}

impl<I: Iterator> Leading<I> {
    /// Ends as it would beside `empty`, under a consumer that `folds` or calls `next`. Always true.
    #[inline]
    pub fn finish(&mut self, empty: impl Iterator, folds: bool) -> bool {
        match self.0.take().map(|items| items.zip(empty)) {
            Some(pairs) if folds => pairs.for_each(drop),
            Some(mut pairs) => drop(pairs.next()),
            None => {}
        }
        true
    }
}
