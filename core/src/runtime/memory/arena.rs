//! The memory of the shadows of heap values.
//!
//! A buffer that is released stays allocated, since the reverse sweep will come back to it. It may be handed out again
//! at once, but only for the same type: its next owner's life ends, in reverse, before the earlier one's resumes.

use super::block::{Block, LINE, WORD, provide};
use super::pointer::Ptr;
use alloc::vec::Vec;
use core::any::TypeId;

/// Released buffers of one type, as start and capacity, by the logarithm of their capacity.
type Shelves = Vec<Vec<(*mut u8, usize)>>;

#[derive(Default)]
pub struct Arena {
    blocks: Vec<Block>,
    blocks_in_use: usize,
    bytes_in_last: usize,
    released: Vec<(TypeId, Shelves)>,
    /// Whether it has given or taken a buffer since it was reset.
    is_used: bool,
    /// Whether it takes no buffer back.
    pub is_closed: bool,
}

/// How much of an arena is in use.
pub struct Level(usize, usize, Vec<(TypeId, Shelves)>);

impl Arena {
    pub fn level(&self) -> Level {
        Level(self.blocks_in_use, self.bytes_in_last, self.released.clone())
    }

    pub fn return_to(&mut self, Level(blocks, bytes, released): &Level) {
        (self.blocks_in_use, self.bytes_in_last) = (*blocks, *bytes);
        self.released.clone_from(released);
    }

    /// The start and the size of each part of its memory that is in use.
    pub fn runs(&self) -> impl Iterator<Item = (*mut u8, usize)> {
        let blocks = self.blocks[..self.blocks_in_use].iter().rev().enumerate();
        blocks.map(|(from_end, block)| (block.start(), if from_end == 0 { self.bytes_in_last } else { block.bytes() }))
    }

    /// A buffer of `len` elements or more, whose contents are unspecified.
    pub fn allocate<S: 'static>(&mut self, len: usize) -> Ptr<[S]> {
        const { assert!(align_of::<S>() <= WORD) };
        if len == 0 || size_of::<S>() == 0 {
            return Ptr::from_parts(core::ptr::dangling_mut(), len);
        }
        let fitting = self.shelves::<S>().iter_mut().skip(len.ilog2() as usize).take(2);
        let reused = fitting.into_iter().find_map(|shelf| shelf.pop_if(|(_, capacity)| *capacity >= len));
        let (start, capacity) = reused.unwrap_or_else(|| {
            let bytes = len.checked_mul(size_of::<S>()).expect("a shadow is too large for memory");
            (self.bump(bytes.next_multiple_of(WORD)), len)
        });
        Ptr::from_parts(start.cast(), capacity)
    }

    /// Takes back all of a buffer that `allocate` gave.
    pub fn release<S: 'static>(&mut self, buffer: Ptr<[S]>) {
        let Some(class) = buffer.len().checked_ilog2().filter(|_| size_of::<S>() > 0 && !self.is_closed) else {
            return;
        };
        let shelves = self.shelves::<S>();
        shelves.resize_with(shelves.len().max(class as usize + 1), Vec::new);
        shelves[class as usize].push((buffer.raw().cast(), buffer.len()));
    }

    /// Forgets every buffer, and keeps the memory.
    #[inline]
    pub fn reset(&mut self) {
        self.is_closed = false;
        if self.is_used {
            self.clear();
        }
    }

    fn clear(&mut self) {
        (self.blocks_in_use, self.is_used) = (0, false);
        self.released.iter_mut().flat_map(|(_, shelves)| shelves).for_each(Vec::clear);
    }

    fn shelves<S: 'static>(&mut self) -> &mut Shelves {
        self.is_used = true;
        let known = self.released.iter().position(|(id, _)| *id == TypeId::of::<S>());
        let index = known.unwrap_or_else(|| {
            self.released.push((TypeId::of::<S>(), Vec::new()));
            self.released.len() - 1
        });
        &mut self.released[index].1
    }

    fn bump(&mut self, bytes: usize) -> *mut u8 {
        if bytes >= 4 * LINE {
            self.bytes_in_last = self.bytes_in_last.next_multiple_of(LINE);
        }
        let last = self.blocks[..self.blocks_in_use].last();
        if last.is_none_or(|block| block.bytes() - self.bytes_in_last < bytes) {
            provide(&mut self.blocks, self.blocks_in_use, bytes);
            self.blocks_in_use += 1;
            self.bytes_in_last = 0;
        }
        let start = self.blocks[self.blocks_in_use - 1].start().wrapping_add(self.bytes_in_last);
        self.bytes_in_last += bytes;
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_released_buffer_is_reused_only_for_its_own_type() {
        let mut arena = Arena::default();
        let first = arena.allocate::<f64>(10);
        arena.release(first);
        assert_ne!(arena.allocate::<u64>(10).raw().addr(), first.raw().addr());
        assert_ne!(arena.allocate::<f64>(11).raw().addr(), first.raw().addr());
        assert_eq!(arena.allocate::<f64>(9).raw().addr(), first.raw().addr());
    }

    #[test]
    fn buffers_keep_their_contents_while_the_arena_grows() {
        let mut arena = Arena::default();
        let buffers: Vec<_> = (1..300).map(|len| arena.allocate::<usize>(len * 7)).collect();
        buffers.iter().for_each(|buffer| buffer.fill(buffer.len()));
        assert!(buffers.iter().all(|buffer| buffer.iter().all(|cell| cell.get() == Some(buffer.len()))));
    }
}
