//! Shadows that have to be told from an iterator's type: behind a `dyn`, or from a closure.

use super::pairs::Driven;
use super::peekable::Peekable;
use super::sieve::Sieve;
use crate::rules::define::prelude::*;
use crate::runtime::body::Canonical;
use crate::runtime::call::{Addressed, Answered, Finding, Stream};
use crate::runtime::shadow::{Boxed, Keep, Pointee};
use crate::runtime::witness::{Witness, witness};
use core::{iter, ops, slice};

#[diagnostic::on_unimplemented(
    message = "cotangent cannot follow a `{Self}` that a closure returns",
    note = "collect it into a `Vec` in the closure, or write `for` loops"
)]
pub trait Returned {
    type Shadow<M: Mode>;
}

/// The kind of an iterator that a closure returns.
#[inline]
pub fn returned_kind<M: Mode, T: Returned>(_: Witness<M>, _: &T) -> Canonical<T::Shadow<M>> {
    Canonical(witness())
}

impl<T: Shadowed> Returned for T {
    type Shadow<M: Mode> = Keep<<Of<T, M> as Shadow>::Live, Of<T, M>>;
}

/// An iterator as an adaptor holds it.
pub trait Adapted {
    type Finder<M: Mode>;
}

macro_rules! finders {
    ($([$($generics:tt)*] $Iterator:ty => $Finder:ty;)*) => {$(
        impl<$($generics)*> Adapted for $Iterator {
            type Finder<M: Mode> = $Finder;
        }

        impl<$($generics)*> Returned for $Iterator {
            type Shadow<M: Mode> = Finding<$Finder>;
        }
    )*};
    (adaptors $($Iterator:ident)*) => { finders!($([I: Adapted] iter::$Iterator<I> => I::Finder<M>;)*); };
}

finders!(adaptors Rev Skip Take StepBy Fuse Cycle);
finders! {
    [I: Adapted] iter::Enumerate<I> => (Inert, I::Finder<M>);
    [A: Adapted, B: Adapted] iter::Zip<A, B> => (A::Finder<M>, B::Finder<M>);
    [I: Iterator, B: Shadowed, F: FnMut(I::Item) -> B] iter::Map<I, F> => Answered<Of<B, M>>;
    [I: Iterator, U: IntoIterator<Item: Shadowed>, F: FnMut(I::Item) -> U] iter::FlatMap<I, U, F>
        => Answered<Of<U::Item, M>>;
    [Own, I: Iterator<Item: Shadowed>, D] Driven<Own, I, D> => Answered<Of<I::Item, M>>;
    [Own, I, T: Shadowed, L, S, F] Sieve<Own, I, T, L, S, F> => Answered<Of<T, M>>;
    [Own, T: Shadowed, S, P: Iterator<Item = (T, S)>] Peekable<Own, P> => Answered<Of<T, M>>;
    // These are constants, since the rules make none of them.
    ['a, T: Shadowed + 'a, I: Iterator<Item = &'a T>] iter::Copied<I> => Answered<Of<T, M>>;
    ['a, T: Shadowed + 'a, I: Iterator<Item = &'a T>] iter::Cloned<I> => Answered<Of<T, M>>;
    [I: Iterator<Item: Shadowed>, F] iter::Filter<I, F> => Answered<Of<I::Item, M>>;
    [T: Shadowed] iter::Repeat<T> => Answered<Of<T, M>>;
    [T: Shadowed] iter::RepeatN<T> => Answered<Of<T, M>>;
    [T: Shadowed] iter::Once<T> => Answered<Of<T, M>>;
}

/// Iterators whose own shadow [`Shadowed`] gives.
macro_rules! sources {
    ($($module:ident $($Iterator:ident)* [$($a:lifetime)?] $Finder:ty;)*) => {$(
        sources!(@each $module [$($Iterator)*] ($($a,)? T) $Finder);
    )*};
    (@each $module:ident [] $arguments:tt $Finder:ty) => {};
    (@each $module:ident [$Iterator:ident $($rest:ident)*] ($($argument:tt)*) $Finder:ty) => {
        impl<T: Shadowed> Adapted for $module::$Iterator<$($argument)*> {
            type Finder<M: Mode> = $Finder;
        }

        sources!(@each $module [$($rest)*] ($($argument)*) $Finder);
    };
}

sources! {
    slice Iter IterMut Windows Chunks ChunksMut ChunksExact ChunksExactMut RChunks ['_] Addressed<Of<T, M>>;
    ops Range RangeInclusive RangeFrom [] Inert;
}

impl<T: Shadowed> Pointee for dyn Iterator<Item = T> + '_ {
    type Borrowed<M: Mode> = Ptr<Stream<Of<T, M>>>;
    type Boxed<M: Mode> = Boxed<Stream<Of<T, M>>>;
}
