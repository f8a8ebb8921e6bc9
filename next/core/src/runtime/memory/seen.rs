//! References without a lifetime.

/// A `&T` whose borrow rustc does not follow, so that it can outlast a variable's scope or sit beside a later `&mut`.
/// Its holder uses it only while the target is there and unchanged.
pub struct Seen<T: ?Sized>(*const T);

impl<T: ?Sized> Clone for Seen<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Seen<T> {}

#[inline]
pub fn seen<T: ?Sized>(value: &T) -> Seen<T> {
    Seen(value)
}

impl<T: ?Sized> Seen<T> {
    #[inline]
    pub fn get(&self) -> &T {
        // SAFETY: it was made from a reference, whose target is still there and unchanged.
        unsafe { &*self.0 }
    }
}
