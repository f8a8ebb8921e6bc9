//! The descriptors of a trait that may be used as `dyn`. They cannot name `Self`, so the search works it out.

use super::callee::{ByMut, ByRef, Callee, Receive};
use super::lookup::{Deeper, End, Level};
use crate::runtime::witness::{Witness, unreached};
use core::marker::PhantomData;

/// The method `Self` of a trait that `T` implements.
pub trait Implemented<T: ?Sized> {
    type Callee;
}

/// What such a descriptor returns. `Receiver` is `ByRef<()>` or `ByMut<()>`.
pub struct Selfless<Method, Receiver>(PhantomData<(Method, Receiver)>);

/// The same, with the type at the level where it was found.
pub struct FoundOn<Method, Receiver, T: ?Sized>(PhantomData<(Method, Receiver, T)>);

impl<K, R: Receive> Selfless<K, R> {
    pub fn at<T>(&self, _: T) -> Level<End> {
        unreached()
    }

    pub fn either<Other>(self, _: Other) -> R::OnLent<Self, Other> {
        unreached()
    }

    pub fn or<T: ?Sized, Other>(self, _: Witness<T>, _: Other) -> FoundOn<K, R, T> {
        unreached()
    }

    /// For a path that names the type, as in `<T as Trait>::method`.
    pub fn of<T: ?Sized>(self, _: Witness<T>) -> K::Callee
    where
        K: Implemented<T>,
    {
        unreached()
    }
}

// A receiver that is borrowed is passed alike from any level.
impl<K, R, T: ?Sized> Deeper for FoundOn<K, R, T> {
    type Deeper = Self;
}

// Rustc first tries whether the type is itself the method's receiver, and only then borrows it.
impl<K: Implemented<T>, T: ?Sized> FoundOn<K, ByRef<()>, &T> {
    pub fn callee(self) -> K::Callee {
        unreached()
    }
}

impl<K: Implemented<T>, T: ?Sized> FoundOn<K, ByMut<()>, &mut T> {
    pub fn callee(self) -> K::Callee {
        unreached()
    }
}

pub trait Borrowed {
    type Callee;

    fn callee(&self) -> Self::Callee {
        unreached()
    }
}

impl<K: Implemented<T>, R, T: ?Sized> Borrowed for FoundOn<K, R, T> {
    type Callee = K::Callee;
}

impl<B, R, W, L, S> Callee<B, R, W, L, S> {
    pub fn callee(self) -> Self {
        unreached()
    }

    pub fn of<T>(self, _: T) -> Self {
        unreached()
    }
}
