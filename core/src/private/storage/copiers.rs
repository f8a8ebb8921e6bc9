//! Owned copies of the variables that a checkpointed loop names. The traits are ranked by autoref.

use crate::__private::{Flag, Kept, TypeOf, keep, ran, reread};
use alloc::borrow::ToOwned;
use core::borrow::{Borrow, BorrowMut};
use core::marker::PhantomData;

#[diagnostic::on_unimplemented(
    message = "a checkpointed loop keeps a copy of this variable, and `{Self}` cannot be copied",
    note = "add `#[derive(Clone)]` to the type, or write the variable's type if it is a `&mut`"
)]
pub trait Copyable: ToOwned {}

#[diagnostic::do_not_recommend]
impl<T: ToOwned + ?Sized> Copyable for T {}

#[derive(Clone)]
pub struct Value<T>(Option<T>);

impl<T> Value<T> {
    #[inline]
    pub fn open(&mut self) -> T {
        ran(self.0.take())
    }
}

/// A copy of what a reference points to.
pub struct Referent<T: ToOwned + ?Sized, const IS_LENT: bool>(T::Owned);

impl<T: ToOwned + ?Sized, const IS_LENT: bool> Clone for Referent<T, IS_LENT> {
    fn clone(&self) -> Self {
        Self(self.0.borrow().to_owned())
    }
}

impl<T: ToOwned + ?Sized> Referent<T, false> {
    #[inline]
    pub fn open(&mut self) -> &T {
        self.0.borrow()
    }
}

impl<T: ToOwned<Owned: BorrowMut<T>> + ?Sized> Referent<T, true> {
    #[inline]
    pub fn open(&mut self) -> &mut T {
        self.0.borrow_mut()
    }
}

pub struct OfValue;
pub struct OfReferent<const IS_LENT: bool>;

impl OfValue {
    pub fn copy<T: Copyable<Owned = T>>(self, value: &T) -> Value<T> {
        Value(Some(value.to_owned()))
    }
}

impl<const IS_LENT: bool> OfReferent<IS_LENT> {
    pub fn copy<T: Copyable + ?Sized>(self, reference: &impl core::ops::Deref<Target = T>) -> Referent<T, IS_LENT> {
        Referent(T::to_owned(reference))
    }
}

macro_rules! copiers {
    ($($name:ident for $ty:ty => $copier:ty = $value:expr;)*) => {$(
        pub trait $name {
            fn ad_copier(&self) -> $copier {
                $value
            }
        }

        impl<T: ?Sized> $name for $ty {}
    )*};
}

copiers! {
    Shared for &TypeOf<&T> => OfReferent<false> = OfReferent;
    Lent for &TypeOf<&mut T> => OfReferent<true> = OfReferent;
    Owned for TypeOf<T> => OfValue = OfValue;
}

pub trait Keepable<T: ToOwned + ?Sized> {
    fn ad_keeper(&self) -> Keeper {
        Keeper
    }
}

impl<T: ToOwned + ?Sized> Keepable<T> for TypeOf<T> {}

pub trait Unkeepable {
    fn ad_keeper(&self) -> NoKeeper {
        NoKeeper
    }
}

impl<T: ?Sized> Unkeepable for &TypeOf<T> {}

pub struct Keeper;
pub struct NoKeeper;

/// A shared argument, unless the pullback is handed it again.
pub struct Argument<Copied: Flag, T: ToOwned<Owned: 'static> + ?Sized>(Kept<Copied, T::Owned>, PhantomData<fn(&T)>);

impl Keeper {
    pub fn keep<Stable: Flag, T: ToOwned<Owned: 'static> + ?Sized>(
        self,
        _: Stable,
        value: &T,
    ) -> Argument<Stable::Not, T> {
        Argument(keep(Default::default(), || value.to_owned()), PhantomData)
    }
}

impl<Copied: Flag, T: ToOwned<Owned: 'static> + ?Sized> Argument<Copied, T> {
    pub fn get<'a>(&'a self, again: Option<&'a T>) -> &'a T {
        self.0.get().map_or_else(|| reread(again), Borrow::borrow)
    }
}

impl NoKeeper {
    // Inlining would evaluate the constant in callers that are never used.
    #[inline(never)]
    pub fn keep<Stable: Flag, T: ?Sized>(self, _: Stable, _: &T) -> Self {
        const {
            assert!(
                Stable::ON,
                "this pullback runs a checkpointed loop again, so it needs a copy of an argument; add `#[derive(Clone)]` to the argument's type"
            );
        }
        self
    }

    pub fn get<'a, T: ?Sized>(&self, again: Option<&'a T>) -> &'a T {
        reread(again)
    }
}
