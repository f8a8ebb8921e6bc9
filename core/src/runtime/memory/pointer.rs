//! Pointers to shadows.

use core::ptr;

/// The way to a shadow, and so the shadow of a `&` or a `&mut`. It is null for a constant.
///
/// It has no lifetime, since the reverse sweep uses it long after the borrow that it mirrors has ended.
pub struct Ptr<S: ?Sized>(*mut S);

impl<S: ?Sized> Clone for Ptr<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ?Sized> Copy for Ptr<S> {}

// SAFETY: closures and iterators hold pointers, and must meet the bounds that the plain ones meet. They follow them
// only to answer a letter, which never leaves the thread of its sweep. A parallel sum's threads only read what they share.
unsafe impl<S: ?Sized> Send for Ptr<S> {}
// SAFETY: as for `Send`.
unsafe impl<S: ?Sized> Sync for Ptr<S> {}

impl<S: ?Sized> Ptr<S> {
    #[inline]
    pub fn to(shadow: &mut S) -> Self {
        Ptr(shadow)
    }

    /// A pointer that nothing may be written through.
    #[inline]
    pub fn to_shared(shadow: &S) -> Self {
        Ptr(ptr::from_ref(shadow).cast_mut())
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    #[inline]
    pub(super) fn raw(self) -> *mut S {
        self.0
    }

    /// Its address alone.
    #[inline]
    pub fn bytes(self) -> Ptr<u8> {
        Ptr(self.0.cast())
    }

    /// Shows the shadow to `read`.
    #[inline]
    pub fn inspect<R>(self, read: impl FnOnce(&S) -> R) -> Option<R> {
        // SAFETY: as in `update`.
        unsafe { self.0.as_ref() }.map(read)
    }

    /// Lends the shadow to `change`, which must not reach it by another pointer.
    #[inline]
    pub fn update<R>(self, change: impl FnOnce(&mut S) -> R) -> Option<R> {
        // SAFETY: a pointer that is not null is valid, by the invariants of shape and life.
        unsafe { self.0.as_mut() }.map(change)
    }
}

impl<S> Ptr<S> {
    pub const NULL: Self = Ptr(ptr::null_mut());

    #[inline]
    pub fn address(self) -> usize {
        self.0.addr()
    }

    #[inline]
    pub(super) fn from_raw(raw: *mut S) -> Self {
        Ptr(raw)
    }

    #[inline]
    pub fn get(self) -> Option<S>
    where
        S: Copy,
    {
        // SAFETY: as in `update`.
        unsafe { self.0.as_ref() }.copied()
    }

    /// Fills the cell, whose old contents may be uninitialised.
    #[inline]
    pub fn set(self, shadow: S) {
        if !self.is_null() {
            // SAFETY: as in `update`.
            unsafe { self.0.write(shadow) }
        }
    }

    /// The field of type `F` that `offset_of!` puts at `offset`.
    #[inline]
    pub fn field<F>(self, offset: usize) -> Ptr<F> {
        debug_assert!(offset <= size_of::<S>());
        // SAFETY: a field lies inside its struct.
        if self.is_null() { Ptr::NULL } else { Ptr(unsafe { self.0.byte_add(offset) }.cast()) }
    }

    /// The shadow that is `steps` further on, each of `stride` bytes or else of one shadow.
    #[inline]
    pub fn stepped(self, stride: Option<isize>, steps: usize) -> Self {
        let bytes = stride.unwrap_or(size_of::<S>() as isize).wrapping_mul(steps as isize);
        // SAFETY: an iterator has reached the same part of the value, and the shadow is as long.
        if self.is_null() { self } else { Ptr(unsafe { self.0.byte_offset(bytes) }) }
    }

    /// The `N` shadows that start here, as an array.
    #[inline]
    pub fn array<const N: usize>(self) -> Ptr<[S; N]> {
        Ptr(self.0.cast())
    }

    /// Lends the `len` shadows that start `offset` after this one, as [`update`](Self::update) does.
    #[inline(always)]
    pub fn lend_run(self, offset: usize, len: usize, visit: impl FnOnce(&mut [S])) {
        if !self.is_null() {
            // SAFETY: the same part of the value was reached, and the shadow is as long.
            visit(unsafe { core::slice::from_raw_parts_mut(self.0.add(offset), len) });
        }
    }

    /// The `len` shadows that start here.
    #[inline]
    pub fn run(self, len: usize) -> Ptr<[S]> {
        Ptr::from_parts(self.0, len)
    }
}

impl<S> Ptr<[S]> {
    pub const EMPTY: Self = Ptr::from_parts(ptr::null_mut(), 0);

    #[inline]
    pub(super) const fn from_parts(start: *mut S, len: usize) -> Self {
        Ptr(ptr::slice_from_raw_parts_mut(start, len))
    }

    /// The number of shadows, which is unspecified for a null pointer.
    #[inline]
    #[allow(clippy::len_without_is_empty)] // A constant slice is not empty, and its null shadow may look so.
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Fills a frame in room that a tape gave, which is never null. A test for that would keep a loop scalar.
    #[inline]
    pub fn put(self, index: usize, frame: S) {
        debug_assert!(index < self.len());
        // SAFETY: the caller knows that the room has this frame.
        unsafe { self.0.cast::<S>().add(index).write(frame) }
    }

    /// The frame that was [`put`](Self::put) there.
    #[inline]
    pub fn frame(self, index: usize) -> S
    where
        S: Copy,
    {
        // SAFETY: the caller knows that it was filled, and that the room has not been taken again.
        unsafe { self.0.cast::<S>().add(index).read() }
    }

    #[inline]
    pub fn start(self) -> Ptr<S> {
        Ptr(self.0.cast())
    }

    #[inline]
    pub fn at(self, index: usize) -> Ptr<S> {
        self.part(index, 1).start()
    }

    #[inline]
    pub fn part(self, start: usize, len: usize) -> Self {
        if self.is_null() {
            return Self::EMPTY;
        }
        debug_assert!(start + len <= self.len(), "cotangent: a shadow is shorter than its value");
        // SAFETY: the same part of the value was in bounds, and the shadow is as long.
        unsafe {
            let first = self.0.cast::<S>().add(start);
            // Otherwise LLVM tests each element's address again.
            core::hint::assert_unchecked(!first.is_null());
            Self::from_parts(first, len)
        }
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Ptr<S>> + ExactSizeIterator + Clone {
        (0..if self.is_null() { 0 } else { self.len() }).map(move |index| self.at(index))
    }

    #[inline]
    pub fn fill(self, shadow: S)
    where
        S: Copy,
    {
        self.iter().for_each(|cell| cell.set(shadow));
    }

    /// Shows `visit` each element beside a copy of the same one of `other`. The two are apart, or else the same.
    #[inline]
    pub fn zip_with<T: Copy>(self, other: Ptr<[T]>, mut visit: impl FnMut(&mut S, T)) {
        if !self.is_null() && !other.is_null() {
            for index in 0..self.len().min(other.len()) {
                // SAFETY: both are valid, as in `update`, and this long. The copy is made before the borrow.
                unsafe {
                    let item = other.0.cast::<T>().add(index).read();
                    visit(&mut *self.0.cast::<S>().add(index), item);
                }
            }
        }
    }

    /// The same memory as elements of `T`, which must have the layout of an `S`.
    #[inline]
    pub fn cast<T>(self) -> Ptr<[T]> {
        assert!(size_of::<T>() == size_of::<S>() && align_of::<T>() == align_of::<S>());
        Ptr::from_parts(self.0.cast(), self.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_step_from_a_constant_is_a_constant() {
        let cell = Ptr::<[(f64, f64)]>::EMPTY.part(3, 4).at(2).field::<f64>(8);
        cell.set(1.0);
        assert_eq!((cell.get(), cell.update(|_| ())), (None, None));
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic = "shorter than its value"]
    fn a_short_shadow_is_caught() {
        Ptr::to(&mut [0.0; 2][..]).at(2);
    }
}
