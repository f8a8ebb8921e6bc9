//! Stops a derivative that collects an endless iterator before it exhausts the machine.

use std::alloc::{GlobalAlloc, Layout, System};

const LARGEST_ALLOCATION: usize = 1 << 28;

/// The system's allocator, without its largest allocations.
pub struct Capped;

// SAFETY: it either reports failure or defers to `System`.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST_ALLOCATION { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}
