//! Witnesses of shadow types, through which rustc answers what the macro cannot see.
//!
//! The traits here are ranked by autoref: a method call takes the first whose bound holds.

use super::{Differentiable, Inert, Key, No, Region, Scalar, Shadow, Yes};
use core::marker::PhantomData;

/// Stands for the region type `R`.
pub struct Kind<R: ?Sized>(PhantomData<fn(&R) -> &R>);

impl<R: ?Sized> Clone for Kind<R> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: ?Sized> Copy for Kind<R> {}

#[inline(always)]
pub fn kind<R: ?Sized>() -> Kind<R> {
    Kind(PhantomData)
}

impl<R: ?Sized> Kind<R> {
    /// Makes rustc infer one kind from the other.
    #[inline(always)]
    pub fn is(self, _: Self) {}

    #[inline(always)]
    pub fn at<O: ?Sized, K: Key<R, O>>(self, _: &K) -> Kind<O> {
        kind()
    }
}

impl<R: Region + ?Sized> Kind<R> {
    #[inline(always)]
    pub fn zero(self) -> R::Owned {
        R::blank()
    }

    /// The zero to start a sum of adjoints from.
    #[inline(always)]
    pub fn sum(self) -> R::Owned {
        R::blank_sum()
    }

    #[inline(always)]
    pub fn owned(self) -> Kind<R::Owned> {
        kind()
    }
}

#[inline(always)]
pub fn scalar_kind<S: Scalar>(_: &S) -> Kind<S> {
    kind()
}

/// Stands for the type of a value, without borrowing the value.
pub struct TypeOf<T: ?Sized>(PhantomData<fn(&T)>);

#[inline(always)]
pub fn type_of<T: ?Sized>(_: &T) -> TypeOf<T> {
    TypeOf(PhantomData)
}

pub trait KindIfDifferentiable<T: Differentiable + ?Sized> {
    #[inline(always)]
    fn ad_kind(&self) -> Kind<Shadow<T>> {
        kind()
    }

    #[inline(always)]
    fn ad_holds_loan(&self) -> bool {
        T::AD_HOLDS_LOAN
    }
}

impl<T: Differentiable + ?Sized> KindIfDifferentiable<T> for TypeOf<T> {}

pub trait KindOtherwise {
    #[inline(always)]
    fn ad_kind(&self) -> Kind<Inert> {
        kind()
    }

    #[inline(always)]
    fn ad_holds_loan(&self) -> bool {
        false
    }
}

impl<T: ?Sized> KindOtherwise for &TypeOf<T> {}

/// Answers with a plain `Yes` or `No` even in generic code, where `R::Carries` would be opaque.
pub trait CarriesFloats {
    #[inline(always)]
    fn ad_carries(&self) -> Yes {
        Yes
    }
}

impl<R: Region<Carries = Yes> + ?Sized> CarriesFloats for &&Kind<R> {}

pub trait CarriesNone {
    #[inline(always)]
    fn ad_carries(&self) -> No {
        No
    }
}

impl<R: Region<Carries = No> + ?Sized> CarriesNone for &Kind<R> {}

pub trait CarriesPerhaps {
    #[inline(always)]
    fn ad_carries(&self) -> Yes {
        Yes
    }
}

impl<R: ?Sized> CarriesPerhaps for Kind<R> {}

#[inline(always)]
pub fn writable<R: Region + ?Sized>(_: Kind<R>) -> R::Writable {
    Default::default()
}

#[diagnostic::on_unimplemented(
    message = "an active value is stored in a Const field, or in a type without a derivative",
    label = "this depends on an active input",
    note = "wrap it in `constant(..)` to drop its derivative, or make its destination differentiable, \
            with `#[derive(Differentiable)]` on the type or `#[activity(Active)]` on a keyword",
    note = "a closure can have no derive: keep its captures in a struct that has one, and make it a method"
)]
pub trait Accepts {}

#[diagnostic::do_not_recommend]
impl<Writable> Accepts for (Writable, No) {}

#[diagnostic::do_not_recommend]
impl Accepts for (Yes, Yes) {}

/// Refuses a write that would drop a derivative. Takes whether the place has a shadow, and whether the value is active.
#[inline(always)]
pub fn accepts(_: impl Accepts) {}
