//! Storage for what a loop's reverse sweep needs.
#![allow(unsafe_code)]

#[cfg(feature = "std")]
mod chunks;
#[cfg(not(feature = "std"))]
mod heap;

#[cfg(feature = "std")]
use chunks::{release_block, take_block};
use core::marker::PhantomData;
use core::ptr::{self, NonNull};
#[cfg(not(feature = "std"))]
use heap::{release_block, take_block};

/// The alignment of every block, and the most that a stored type may ask for.
const ALIGN: usize = 32;

/// Frees the memory that this thread keeps for the tapes of later calls.
///
/// A reverse sweep stores its values in memory that belongs to the calling thread and is reused by
/// the next call. It is freed when the thread ends, or by this function. Pullbacks that are still
/// alive keep their part. Without the feature `std` no memory is kept, and this does nothing.
///
/// ```
/// use cotangent::prelude::*;
///
/// #[autodiff]
/// fn product(x: &[f64]) -> f64 {
///     x.iter().product()
/// }
///
/// assert_eq!(product::grad(&vec![1.0; 100_000])[0], 1.0);
/// cotangent::release_memory();
/// ```
pub fn release_memory() {
    #[cfg(feature = "std")]
    chunks::release_spare();
}

/// A stack of `T`. It is neither `Send` nor `Sync`, as its memory belongs to one thread.
pub struct Frames<T> {
    start: NonNull<T>,
    len: usize,
    capacity: usize,
    owns: PhantomData<T>,
}

impl<T> Frames<T> {
    const HAS_SIZE: bool = size_of::<T>() != 0;

    #[inline(always)]
    pub fn with_capacity(capacity: usize) -> Self {
        const { assert!(align_of::<T>() <= ALIGN, "a stored value is aligned to more than 32 bytes") };
        if !Self::HAS_SIZE || capacity == 0 {
            let capacity = if Self::HAS_SIZE { 0 } else { usize::MAX };
            return Self { start: NonNull::dangling(), len: 0, capacity, owns: PhantomData };
        }
        let block = take_block(capacity, size_of::<T>());
        // SAFETY: a block follows its header, so it is not null.
        Self { start: unsafe { NonNull::new_unchecked(block.cast()) }, len: 0, capacity, owns: PhantomData }
    }

    /// Pushes onto a stack that was sized ahead. Unlike [`Self::push`], it leaves a loop vectorisable.
    #[inline(always)]
    pub fn push_within(&mut self, value: T) {
        assert!(self.len < self.capacity, "the tape was sized ahead");
        // SAFETY: `len` is inside the block.
        unsafe { self.start.add(self.len).write(value) };
        self.len += 1;
    }

    #[inline(always)]
    pub fn push(&mut self, value: T) {
        if self.len == self.capacity {
            *self = core::mem::take(self).grown();
        }
        self.push_within(value);
    }

    #[cold]
    #[inline(never)]
    fn grown(mut self) -> Self {
        let mut larger = Self::with_capacity(self.capacity.saturating_mul(2).max(16));
        // SAFETY: the blocks are distinct and hold `len` elements, which `self` then gives up.
        unsafe { self.start.copy_to_nonoverlapping(larger.start, self.len) };
        larger.len = core::mem::take(&mut self.len);
        larger
    }

    #[inline(always)]
    pub fn pop(&mut self) -> T {
        assert!(self.len > 0, "each iteration left a frame");
        self.len -= 1;
        // SAFETY: the element was written, and is now beyond `len`.
        unsafe { self.start.add(self.len).read() }
    }

    /// Checks for `count` frames at once, so that popping them checks nothing.
    #[inline(always)]
    pub fn holds(&self, count: usize) {
        assert!(self.len >= count, "each iteration left a frame");
    }

    /// Drops the stack in line, where the destructor would make a call.
    #[inline(always)]
    pub fn finish(self) {
        if Self::HAS_SIZE && self.capacity != 0 && (self.len == 0 || !core::mem::needs_drop::<T>()) {
            let this = core::mem::ManuallyDrop::new(self);
            // SAFETY: the stack has a block, holds nothing to drop, and is forgotten.
            unsafe { release_block(this.start.as_ptr().cast()) };
        }
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the first `len` elements were written.
        unsafe { core::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }

    #[inline(always)]
    pub fn copy_of(values: &[T]) -> Self
    where
        T: Copy,
    {
        let mut frames = Self::with_capacity(values.len());
        // SAFETY: the new block has room for `values`, and does not overlap them.
        let copy = |from: usize, len: usize| unsafe {
            values.as_ptr().add(from).copy_to_nonoverlapping(frames.start.as_ptr().add(from), len);
        };
        // For a few values, a call of `memcpy` costs more than the copy.
        if values.len() <= 4 {
            (0..4).filter(|&i| i < values.len()).for_each(|i| copy(i, 1));
        } else {
            copy(0, values.len());
        }
        frames.len = values.len();
        frames
    }
}

impl<T> Default for Frames<T> {
    #[inline(always)]
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<T> Drop for Frames<T> {
    #[inline(always)]
    fn drop(&mut self) {
        /// Out of line and by value: a destructor that took the stack's address would keep it out of registers.
        #[inline(never)]
        unsafe fn release<T>(start: *mut T, len: usize) {
            // SAFETY: the first `len` elements are owned, and sized elements live in a block.
            unsafe {
                ptr::slice_from_raw_parts_mut(start, len).drop_in_place();
                if size_of::<T>() != 0 {
                    release_block(start.cast());
                }
            }
        }
        if self.capacity != 0 && (Self::HAS_SIZE || core::mem::needs_drop::<T>()) {
            // SAFETY: a stack with a capacity has a block if its elements have a size, and is not used again.
            unsafe { release(self.start.as_ptr(), self.len) };
        }
    }
}

/// A pullback on its way to a frame. Dropping it, which only a panic does, moves it first: a
/// destructor that took its address would force it into memory on the way.
pub struct Held<T>(core::mem::ManuallyDrop<T>);

impl<T> Held<T> {
    #[inline(always)]
    pub fn new(value: T) -> Self {
        Self(core::mem::ManuallyDrop::new(value))
    }

    #[inline(always)]
    pub fn into_inner(self) -> T {
        let mut this = core::mem::ManuallyDrop::new(self);
        // SAFETY: `this` is never dropped or used again.
        unsafe { core::mem::ManuallyDrop::take(&mut this.0) }
    }
}

impl<T> Drop for Held<T> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn discard<T>(_: T) {}

        if core::mem::needs_drop::<T>() {
            // SAFETY: the value is not used after its holder is dropped.
            discard(unsafe { core::mem::ManuallyDrop::take(&mut self.0) });
        }
    }
}
