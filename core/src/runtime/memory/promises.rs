//! What follows from the exact `size_hint` of one of std's iterators over slices and ranges.

use alloc::vec::Vec;
use core::mem::ManuallyDrop;

/// The next item of such an iterator.
#[inline]
pub fn promised<I: Iterator>(items: &mut I) -> I::Item {
    expected(true, items.next()).expect("it is promised")
}

/// The same `item`, which is there if it `is_promised`.
#[inline]
pub fn expected<T>(is_promised: bool, item: Option<T>) -> Option<T> {
    // SAFETY: generated code promises no more items than the iterator has said.
    unsafe { core::hint::assert_unchecked(!is_promised || item.is_some()) };
    item
}

/// Pushes to a `Vec` that has room for all the items of such an iterator.
#[inline]
pub fn push_within<T>(items: &mut Vec<T>, item: T) {
    debug_assert!(items.len() < items.capacity());
    // SAFETY: the room is there, and is filled before it is counted.
    unsafe {
        items.as_mut_ptr().add(items.len()).write(item);
        items.set_len(items.len() + 1);
    }
}

/// What `look` makes of the next two items of such an iterator, which is left as it is.
#[inline]
pub fn first_two<I: Iterator, R>(items: &I, look: impl Fn(&I::Item) -> R) -> [Option<R>; 2] {
    // SAFETY: it is made of pointers and numbers, and the items of its copy are gone before it gives them again.
    let mut copy = ManuallyDrop::new(unsafe { core::ptr::read(items) });
    let mut next = || copy.next().as_ref().map(&look);
    [next(), next()]
}
