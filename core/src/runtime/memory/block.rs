//! Uninitialised memory whose address never changes.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

/// The alignment of everything in a block, and the unit of its sizes.
pub const WORD: usize = 8;

/// The size of a cache line, to which blocks and long buffers are aligned so that no vector straddles two.
pub const LINE: usize = align_of::<Line>();

const SMALLEST: usize = 4096;

/// Past this size blocks stop doubling, which bounds the room that the last one wastes.
const LARGEST: usize = 1 << 20;

#[repr(align(64))]
struct Line {
    _bytes: [u8; 64],
}

pub struct Block(NonNull<[MaybeUninit<Line>]>);

impl Block {
    /// A block of at least `bytes`, to follow `earlier` others.
    pub fn new(bytes: usize, earlier: usize) -> Self {
        let bytes = bytes.max(LARGEST.min(SMALLEST << earlier.min(16)));
        Block(NonNull::from(Box::leak(Box::<[Line]>::new_uninit_slice(bytes.div_ceil(LINE)))))
    }

    pub fn start(&self) -> *mut u8 {
        self.0.as_ptr().cast()
    }

    pub fn bytes(&self) -> usize {
        self.0.len() * LINE
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` leaked this box, and nothing else frees it.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

/// Makes `blocks[index]` a block of at least `bytes`. The blocks from `index` on must be unused.
pub fn provide(blocks: &mut Vec<Block>, index: usize, bytes: usize) {
    match blocks[index..].iter().position(|block| block.bytes() >= bytes) {
        Some(spare) => blocks.swap(index, index + spare),
        None => {
            blocks.truncate(index);
            blocks.push(Block::new(bytes, index));
        }
    }
}
