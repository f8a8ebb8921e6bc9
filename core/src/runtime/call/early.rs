//! What the types say is evaluated early: a receiver that its method copies, and the target of an overloaded `+=`.

use super::callee::{ByValue, NoReceiver};
use crate::runtime::flag::{No, Yes};
use crate::runtime::witness::Witness;
use core::marker::PhantomData;
use core::ops::Deref;

/// A place of type `T`, for a call that takes it as `How` says.
pub struct Taken<How, T: ?Sized>(PhantomData<(How, Witness<T>)>);

impl<How, T: ?Sized> Default for Taken<How, T> {
    #[inline]
    fn default() -> Self {
        Taken(PhantomData)
    }
}

pub fn taken<How, T: ?Sized>(_: How, _: Witness<T>) -> Taken<How, T> {
    Taken::default()
}

/// The ways to take a `T` that copy it.
pub trait Copies<T> {}

impl<T, U> Copies<T> for ByValue<U> {}

/// An integer's methods have no descriptors. One that takes `&mut self` cannot borrow the copy, so it is refused.
impl<T: Primitive> Copies<T> for NoReceiver {}

impl<How: Copies<T>, T: Copy> Taken<How, T> {
    #[inline]
    pub fn copies(&self) -> Yes {
        Yes
    }

    #[inline]
    pub fn hold(&self, receiver: &T) -> Copied<T> {
        Copied(*receiver)
    }
}

/// Any other receiver stays borrowed while the arguments run, which proves that they leave it alone.
pub trait LeftInPlace {
    #[inline]
    fn copies(&self) -> No {
        No
    }

    #[inline]
    fn hold<'a, T: ?Sized>(&self, receiver: &'a T) -> &'a T {
        receiver
    }
}

impl<How, T: ?Sized> LeftInPlace for Taken<How, T> {}

pub struct Copied<T>(T);

impl<T> Deref for Copied<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// The receiver as it was before the arguments ran.
#[inline]
pub fn held<Held: Deref>(early: &Option<Held>) -> &Held::Target {
    early.as_deref().expect("a receiver that is copied is held")
}

/// The types of `target op= value`.
pub struct Updated<Target: ?Sized, Value>(Witness<Target>, Witness<Value>);

pub fn updated<Target: ?Sized, Value>(target: Witness<Target>, value: Witness<Value>) -> Updated<Target, Value> {
    Updated(target, value)
}

pub trait Primitive {}

macro_rules! primitives {
    ($($T:ty),*) => { $(impl Primitive for $T {})* };
}

primitives!(f32, f64, bool, usize, u8, u16, u32, u64, u128, isize, i8, i16, i32, i64, i128);

impl<Target: Primitive, Value: Primitive> Updated<Target, Value> {
    pub fn is_overloaded(&self) -> No {
        No
    }
}

pub trait Overloaded {
    fn is_overloaded(&self) -> Yes {
        Yes
    }
}

impl<Target: ?Sized, Value> Overloaded for Updated<Target, Value> {}
