//! Indexing and iterating over values whose type the macro does not know.

use super::{Anywhere, Differentiable, Entry, Index, Inert, Key, Kind, NoTangent, Span};
use alloc::boxed::Box;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::borrow::Borrow;
use core::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
#[cfg(feature = "std")]
use std::{collections::HashMap, hash::BuildHasher, hash::Hash};

/// A collection whose elements come in the order of their indices.
#[diagnostic::on_unimplemented(
    message = "cotangent takes this for a slice, an array, a `Vec` or a `VecDeque`, not `{Self}`",
    note = "bind it with `let` and a written type, or wrap it in `constant(..)` if it has no derivative",
    note = "call an `iter` of your own by its path: `Type::iter(&value)`"
)]
pub trait Sequence {
    fn ad_len(&self) -> usize;
}

macro_rules! sequences {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<$($generics)*> Sequence for $ty {
            #[inline(always)]
            fn ad_len(&self) -> usize {
                self.len()
            }
        }
    )*};
}

sequences!([T] [T], [T] Vec<T>, [T] VecDeque<T>, [T, const N: usize] [T; N], [] str, [] String);
sequences!([T] alloc::vec::IntoIter<T>);

impl<T> Sequence for Option<T> {
    fn ad_len(&self) -> usize {
        usize::from(self.is_some())
    }
}

#[inline(always)]
pub fn len<S: Sequence + ?Sized>(sequence: &S) -> usize {
    sequence.ad_len()
}

/// A collection that an index of type `I` leads into.
#[diagnostic::on_unimplemented(
    message = "indexing `{Self}` with `{I}` has no derivative",
    note = "mark its `Index` impl #[autodiff]"
)]
pub trait Locate<I> {
    /// The shadows of the collection and of an element.
    type Outer;
    type Inner: ?Sized;
    fn ad_locate(&self, index: &I) -> impl Key<Self::Outer, Self::Inner> + Clone + 'static;
}

macro_rules! pointers {
    ($($ty:ty),*) => {$(
        impl<S: Sequence + ?Sized> Sequence for $ty {
            #[inline(always)]
            fn ad_len(&self) -> usize {
                S::ad_len(self)
            }
        }
    )*};
}

pointers!(&S, &mut S, Box<S>, alloc::rc::Rc<S>);
#[cfg(target_has_atomic = "ptr")]
pointers!(alloc::sync::Arc<S>);

/// An index expression: the kind of the collection's shadow, the collection, and the index.
///
/// Its key comes from the first of three traits that applies, ranked by autoref.
pub struct Indexing<'a, R: ?Sized, C: ?Sized, I>(pub Kind<R>, pub &'a C, pub &'a I);

pub trait IntoConstant {
    #[inline(always)]
    fn ad_key(&self) -> Anywhere {
        Anywhere
    }
}

impl<C: ?Sized, I> IntoConstant for &&Indexing<'_, Inert, C, I> {}
impl<C: ?Sized, I> IntoConstant for &&Indexing<'_, NoTangent, C, I> {}

pub trait IntoStd {
    type Key;
    fn ad_key(&self) -> Self::Key;
}

impl<R: ?Sized, C: StdIndexed<I> + ?Sized, I> IntoStd for &Indexing<'_, R, C, I> {
    type Key = C::Key;

    #[inline(always)]
    fn ad_key(&self) -> C::Key {
        self.1.ad_std_key(self.2)
    }
}

/// For a user's type: `Indexing::ad_key` hands the collection on, to be asked for its own key.
pub trait IntoOwn<'a, C: ?Sized, I> {
    fn ad_key(&self) -> Own<'a, C, I>;
}

pub struct Own<'a, C: ?Sized, I>(pub &'a C, pub &'a I);

impl<'a, R: ?Sized, C: ?Sized, I> IntoOwn<'a, C, I> for Indexing<'a, R, C, I> {
    #[inline(always)]
    fn ad_key(&self) -> Own<'a, C, I> {
        Own(self.1, self.2)
    }
}

/// Gives a key, or an [`Own`], one shape: a value and an index to call [`Locate`] with.
pub trait Parts {
    type Collection;
    type Index;
    fn ad_parts(self) -> (Self::Collection, Self::Index);
}

/// A key that is known already.
pub struct Known<K>(K);

impl<K: Clone> Known<K> {
    #[inline(always)]
    pub fn ad_locate(&self, (): ()) -> K {
        self.0.clone()
    }
}

macro_rules! known_keys {
    ($([$($generics:tt)*] $key:ty),*) => {$(
        impl<$($generics)*> Parts for $key {
            type Collection = Known<Self>;
            type Index = ();

            #[inline(always)]
            fn ad_parts(self) -> (Known<Self>, ()) {
                (Known(self), ())
            }
        }
    )*};
}

known_keys!([] Anywhere, [] Index, [] Span, [K] Entry<K>);

impl<'a, C: ?Sized, I> Parts for Own<'a, C, I> {
    type Collection = &'a C;
    type Index = &'a I;

    #[inline(always)]
    fn ad_parts(self) -> (&'a C, &'a I) {
        (self.0, self.1)
    }
}

/// The key of `collection[index]`.
#[doc(hidden)]
#[macro_export]
macro_rules! __locate {
    ($kind:expr, $collection:expr, $index:expr) => {{
        use $crate::__private::{IntoConstant as _, IntoOwn as _, IntoStd as _, Locate as _};
        match $crate::__private::Parts::ad_parts(
            (&&&$crate::__private::Indexing($kind, &$collection, &$index)).ad_key(),
        ) {
            (collection, index) => collection.ad_locate(index),
        }
    }};
}

/// One of std's collections, indexed by `I`.
pub trait StdIndexed<I> {
    type Key;
    fn ad_std_key(&self, index: &I) -> Self::Key;
}

/// What a sequence can be indexed by.
pub trait Position {
    type Key;
    fn ad_position(&self, len: usize) -> Self::Key;
}

macro_rules! positions {
    ($($ty:ty => $key:ident, |$this:pat_param, $len:pat_param| $($part:expr),+;)*) => {$(
        impl Position for $ty {
            type Key = $key;

            #[inline(always)]
            fn ad_position(&self, $len: usize) -> $key {
                let $this = self;
                $key($($part),+)
            }
        }
    )*};
}

positions! {
    usize => Index, |i, _| *i;
    Range<usize> => Span, |r, _| r.start, r.len();
    RangeInclusive<usize> => Span, |r, _| *r.start(), (r.end() + 1).saturating_sub(*r.start());
    RangeFrom<usize> => Span, |r, len| r.start, len.saturating_sub(r.start);
    RangeTo<usize> => Span, |r, _| 0, r.end;
    RangeToInclusive<usize> => Span, |r, _| 0, r.end + 1;
    RangeFull => Span, |_, len| 0, len;
}

macro_rules! indexed_sequences {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<I: Position, $($generics)*> StdIndexed<I> for $ty {
            type Key = I::Key;

            #[inline(always)]
            fn ad_std_key(&self, index: &I) -> I::Key {
                index.ad_position(self.len())
            }
        }
    )*};
}

indexed_sequences!([T] [T], [T] Vec<T>, [T] VecDeque<T>, [T, const N: usize] [T; N]);

macro_rules! indexed_pointers {
    ($($ty:ty),*) => {$(
        impl<I, C: StdIndexed<I> + ?Sized> StdIndexed<I> for $ty {
            type Key = C::Key;

            #[inline(always)]
            fn ad_std_key(&self, index: &I) -> C::Key {
                C::ad_std_key(self, index)
            }
        }
    )*};
}

indexed_pointers!(&C, &mut C, Box<C>, alloc::rc::Rc<C>);
#[cfg(target_has_atomic = "ptr")]
indexed_pointers!(alloc::sync::Arc<C>);

const PRESENT: &str = "no entry found for key";

#[cfg(feature = "std")]
impl<K: Borrow<Q> + Clone + Eq + Hash, Q: Eq + Hash + ?Sized, V, H: BuildHasher> StdIndexed<&Q> for HashMap<K, V, H> {
    type Key = Entry<K>;

    fn ad_std_key(&self, index: &&Q) -> Entry<K> {
        Entry(self.get_key_value(*index).expect(PRESENT).0.clone())
    }
}

impl<K: Borrow<Q> + Clone + Ord, Q: Ord + ?Sized, V> StdIndexed<&Q> for BTreeMap<K, V> {
    type Key = Entry<K>;

    fn ad_std_key(&self, index: &&Q) -> Entry<K> {
        Entry(self.get_key_value(*index).expect(PRESENT).0.clone())
    }
}

/// The length of a slice, for which its shadow is opened. Zero for anything else.
pub trait ExtentIfDifferentiable {
    fn ad_extent_or_zero(&self) -> usize;
}

pub struct Extent<'a, T: ?Sized>(pub &'a T);

impl<T: Differentiable + ?Sized> ExtentIfDifferentiable for Extent<'_, T> {
    #[inline(always)]
    fn ad_extent_or_zero(&self) -> usize {
        self.0.ad_extent()
    }
}

pub trait ExtentOtherwise {
    #[inline(always)]
    fn ad_extent_or_zero(&self) -> usize {
        0
    }
}

impl<T: ?Sized> ExtentOtherwise for &Extent<'_, T> {}

/// Borrows a sequence by a method call, which reaches through any `&mut` on the way.
pub trait SequenceMut {
    #[inline(always)]
    fn ad_sequence_mut(&mut self) -> &mut Self {
        self
    }
}

impl<T> SequenceMut for [T] {}
impl<T> SequenceMut for Vec<T> {}
impl<T> SequenceMut for VecDeque<T> {}
impl<T, const N: usize> SequenceMut for [T; N] {}

/// The `push` of whatever is extended.
pub trait Push<T> {
    fn ad_push(&mut self, value: T);
}

impl<T> Push<T> for Vec<T> {
    #[inline(always)]
    fn ad_push(&mut self, value: T) {
        self.push(value);
    }
}

impl<T> Push<T> for VecDeque<T> {
    #[inline(always)]
    fn ad_push(&mut self, value: T) {
        self.push_back(value);
    }
}

/// The `insert` of a map whose type rustc has yet to infer.
pub trait Insert<K, V> {
    fn ad_insert(&mut self, key: K, value: V) -> Option<V>;
}

#[cfg(feature = "std")]
impl<K: Eq + Hash, V, H: BuildHasher> Insert<K, V> for HashMap<K, V, H> {
    fn ad_insert(&mut self, key: K, value: V) -> Option<V> {
        self.insert(key, value)
    }
}

impl<K: Ord, V> Insert<K, V> for BTreeMap<K, V> {
    fn ad_insert(&mut self, key: K, value: V) -> Option<V> {
        self.insert(key, value)
    }
}
