//! Ways to name, and to equate, types that only rustc knows.

use alloc::boxed::Box;
use core::marker::PhantomData;

/// Stands for the type `T`, and holds no value.
/// It is invariant, so that inference equates two witnesses at once.
pub struct Witness<T: ?Sized>(PhantomData<fn(*const T) -> *const T>);

impl<T: ?Sized> Clone for Witness<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Witness<T> {}

/// A witness of whichever type inference finds.
#[inline]
pub const fn witness<T: ?Sized>() -> Witness<T> {
    Witness(PhantomData)
}

#[inline]
pub fn type_of<T: ?Sized>(_: &T) -> Witness<T> {
    witness()
}

/// Gives `value` an expected type, for a closure's signature or a coercion.
#[inline]
pub fn like<T>(_: Witness<T>, value: T) -> T {
    value
}

#[inline]
pub fn same<T>(_: &T, _: &T) {}

/// Starts code that rustc infers types from, but neither runs nor borrow-checks.
pub fn unreached() -> ! {
    unreachable!("cotangent ran code that only serves type inference")
}

/// A value of the witnessed type, for code after [`unreached`].
pub fn conjure<T>(_: Witness<T>) -> T {
    unreached()
}

/// A place of the witnessed type, for code after [`unreached`].
pub fn conjure_place<'a, T: ?Sized>(_: Witness<T>) -> &'a mut T {
    unreached()
}

/// A reference to a value of no size, with any lifetime. It allocates nothing.
#[inline]
pub fn lasting<'a, T>(value: T) -> &'a T {
    Box::leak(Box::new(value))
}
