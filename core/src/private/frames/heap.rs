//! Blocks straight from the global allocator, for builds that have no thread-locals.

use super::ALIGN;
use alloc::alloc::{Layout, alloc, dealloc, handle_alloc_error};

/// Precedes every block.
#[repr(align(32))]
struct Header(Layout);

pub fn take_block(count: usize, size: usize) -> *mut u8 {
    let bytes = count.checked_mul(size).and_then(|bytes| bytes.checked_add(size_of::<Header>()));
    let layout = bytes.and_then(|bytes| Layout::from_size_align(bytes, ALIGN).ok()).expect("the tape fits in memory");
    // SAFETY: the layout is aligned for a header and has room for one, so its size is not zero.
    unsafe {
        let header = alloc(layout).cast::<Header>();
        if header.is_null() {
            handle_alloc_error(layout);
        }
        header.write(Header(layout));
        header.add(1).cast()
    }
}

/// # Safety
/// `block` comes from `take_block`, and is not used again.
pub unsafe fn release_block(block: *mut u8) {
    // SAFETY: a block follows its header, which starts the allocation and holds its layout.
    unsafe {
        let header = block.cast::<Header>().sub(1);
        dealloc(header.cast(), (*header).0);
    }
}
