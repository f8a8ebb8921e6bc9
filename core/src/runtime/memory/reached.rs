//! The reference that the variant of an `Index` or an `IndexMut` returned, on its way to the code that uses it.
//!
//! That code has the plain indexing in another branch, so the reference gets the lifetime that it has there.

use crate::runtime::flag::Inert;
use crate::runtime::witness::unreached;
use core::ptr::NonNull;

/// It is empty if the variant was not asked.
pub struct Reached<T: ?Sized>(pub(crate) Option<NonNull<T>>);

impl<T: ?Sized> Clone for Reached<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Reached<T> {}

/// [`Reached`], or [`Inert`] where the value is indexed by plain code.
pub trait Reach<T: ?Sized>: Copy {
    fn pointer(self) -> NonNull<T>;
}

impl<T: ?Sized> Reach<T> for Inert {
    fn pointer(self) -> NonNull<T> {
        unreached()
    }
}

impl<T: ?Sized> Reach<T> for Reached<T> {
    #[inline]
    fn pointer(self) -> NonNull<T> {
        self.0.expect("the variant has run")
    }
}

/// Whether it is [`Inert`].
#[inline(always)]
pub fn is_unreached<V>(_: V) -> bool {
    size_of::<V>() == 0
}

#[inline]
pub fn reached<'a, T: ?Sized>(element: impl Reach<T>) -> &'a T {
    // SAFETY: it was a reference, and its collection has not been used since.
    unsafe { element.pointer().as_ref() }
}

#[inline]
pub fn reached_mut<'a, T: ?Sized>(element: impl Reach<T>) -> &'a mut T {
    // SAFETY: as in `reached`. Generated code calls this only after `IndexMut`, which returned a `&mut`.
    unsafe { element.pointer().as_mut() }
}
