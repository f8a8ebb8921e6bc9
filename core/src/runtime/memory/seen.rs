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

/// A slice without its length, which is enough to read an element again.
#[inline]
pub fn seen_from<T>(values: &[T]) -> Seen<T> {
    Seen(values.as_ptr())
}

impl<T> Seen<T> {
    /// An element after this one, which was read before with its bounds check.
    #[inline]
    pub fn element(&self, index: usize) -> &T {
        // SAFETY: as in `get`, and the index was in bounds then.
        unsafe { &*self.0.add(index) }
    }
}
