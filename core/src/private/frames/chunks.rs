//! Blocks in a per-thread stack of reused memory.
//!
//! Sweeps free their storage in the opposite order of its creation, so taking and returning it is
//! a pointer bump. A block that is freed out of order is reclaimed with the blocks above it.

use super::ALIGN;
use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

const SMALLEST_CHUNK: usize = 64 << 10;

/// The unused end of the current chunk, and the newest block in use.
struct Top {
    next: Cell<*mut u8>,
    end: Cell<*mut u8>,
    newest: Cell<*mut Header>,
}

/// Precedes every block.
#[repr(C, align(32))]
struct Header {
    below: *mut Header,
    state: State,
    /// If the block opens a chunk, the unused end of the chunk before.
    left: MaybeUninit<(*mut u8, *mut u8)>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Held,
    HeldFirst,
    Released,
    ReleasedFirst,
}

struct Chunk {
    start: NonNull<u8>,
    layout: Layout,
}

impl Chunk {
    fn new(bytes: usize) -> Self {
        let layout = Layout::from_size_align(bytes, ALIGN).expect("the tape fits in memory");
        // SAFETY: `bytes` includes a header, so it is not zero.
        let start = NonNull::new(unsafe { alloc(layout) }).unwrap_or_else(|| handle_alloc_error(layout));
        Self { start, layout }
    }

    fn end(&self) -> *mut u8 {
        self.start.as_ptr().wrapping_add(self.layout.size())
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: allocated in `new` with this layout. Only chunks that hold no block are dropped.
        unsafe { dealloc(self.start.as_ptr(), self.layout) }
    }
}

/// The chunks in use, in order, and then the spare ones.
struct Chunks(Vec<Chunk>);

impl Chunks {
    fn in_use(&self) -> usize {
        let end = TOP.with(|top| top.end.get());
        self.0.iter().position(|chunk| chunk.end() == end).map_or(0, |current| current + 1)
    }
}

impl Drop for Chunks {
    fn drop(&mut self) {
        // Another thread-local may still own a pullback, and be dropped later.
        TOP.with(Top::close);
        let in_use = self.in_use();
        self.0.drain(..in_use).for_each(std::mem::forget);
    }
}

thread_local! {
    static TOP: Top = const { Top { next: Cell::new(ptr::null_mut()), end: Cell::new(ptr::null_mut()), newest: Cell::new(ptr::null_mut()) } };
    static CHUNKS: RefCell<Chunks> = const { RefCell::new(Chunks(Vec::new())) };
}

pub fn release_spare() {
    // After the thread's destructors have run there is nothing left to free.
    let _ = CHUNKS.try_with(|chunks| {
        let mut chunks = chunks.borrow_mut();
        TOP.with(Top::close);
        let in_use = chunks.in_use();
        chunks.0.truncate(in_use);
    });
}

/// The start and end of a chunk of at least `bytes` that holds no block.
fn next_chunk(bytes: usize) -> (*mut u8, *mut u8) {
    let reused = CHUNKS.try_with(|chunks| {
        let mut chunks = chunks.borrow_mut();
        let in_use = chunks.in_use();
        let chunks = &mut chunks.0;
        match chunks[in_use..].iter().position(|chunk| chunk.layout.size() >= bytes) {
            Some(fitting) => chunks[in_use..=in_use + fitting].rotate_right(1),
            None => {
                chunks.truncate(in_use);
                let held: usize = chunks.iter().map(|chunk| chunk.layout.size()).sum();
                // Blocks tend to repeat, so a whole number of them wastes least.
                chunks.push(Chunk::new(SMALLEST_CHUNK.max(held / 32).next_multiple_of(bytes)));
            }
        }
        (chunks[in_use].start.as_ptr(), chunks[in_use].end())
    });
    // A gradient taken in a thread-local's destructor has no owner left for its chunk.
    reused.unwrap_or_else(|_| {
        let chunk = std::mem::ManuallyDrop::new(Chunk::new(bytes));
        (chunk.start.as_ptr(), chunk.end())
    })
}

impl Top {
    fn is_empty(&self) -> bool {
        self.newest.get().is_null()
    }

    /// An empty stack stays in its first chunk, so that the next block is a bump too. This leaves it.
    fn close(&self) {
        if self.is_empty() {
            self.next.set(ptr::null_mut());
            self.end.set(ptr::null_mut());
        }
    }

    #[inline(always)]
    fn take(&self, bytes: usize) -> *mut Header {
        let start = self.next.get();
        if self.end.get().addr() - start.addr() < bytes {
            return self.take_first(bytes);
        }
        let header = start.cast::<Header>();
        // SAFETY: `bytes` unused bytes start at `start`, which is aligned because every size is.
        unsafe {
            (&raw mut (*header).below).write(self.newest.replace(header));
            (&raw mut (*header).state).write(State::Held);
            self.next.set(start.add(bytes));
        }
        header
    }

    #[cold]
    #[inline(never)]
    fn take_first(&self, bytes: usize) -> *mut Header {
        self.close();
        let state = if self.is_empty() { State::Held } else { State::HeldFirst };
        let (start, end) = next_chunk(bytes);
        let header = start.cast::<Header>();
        // SAFETY: the chunk is aligned, holds no block, and has room for `bytes`.
        unsafe {
            let left = MaybeUninit::new((self.next.replace(start.add(bytes)), self.end.replace(end)));
            header.write(Header { below: self.newest.replace(header), state, left });
        }
        header
    }

    /// # Safety
    /// `header` comes from `take` on this thread, and its block is not used again.
    #[inline(always)]
    unsafe fn release(&self, header: *mut Header) {
        // SAFETY: a header stays valid until the top of the stack drops below it.
        unsafe {
            let below = (*header).below;
            let is_last = header == self.newest.get() && (*header).state == State::Held;
            if is_last && (below.is_null() || matches!((*below).state, State::Held | State::HeldFirst)) {
                self.next.set(header.cast());
                self.newest.set(below);
            } else {
                self.release_any(header);
            }
        }
    }

    /// # Safety
    /// As for `release`.
    #[cold]
    #[inline(never)]
    unsafe fn release_any(&self, header: *mut Header) {
        // SAFETY: as in `release`. The first block of a later chunk has set `left`.
        unsafe {
            (*header).state = if (*header).state == State::Held { State::Released } else { State::ReleasedFirst };
            while !self.is_empty() {
                let newest = self.newest.get();
                let (next, end) = match (*newest).state {
                    State::Held | State::HeldFirst => break,
                    State::Released => (newest.cast(), self.end.get()),
                    State::ReleasedFirst => (*newest).left.assume_init(),
                };
                self.next.set(next);
                self.end.set(end);
                self.newest.set((*newest).below);
            }
        }
    }
}

#[inline(always)]
pub fn take_block(count: usize, size: usize) -> *mut u8 {
    assert!(count < isize::MAX as usize / 2 / size, "the tape fits in memory");
    let bytes = size_of::<Header>() + ((count * size + ALIGN - 1) & !(ALIGN - 1));
    TOP.with(|top| top.take(bytes)).wrapping_add(1).cast()
}

/// # Safety
/// `block` comes from `take_block` on this thread, and is not used again.
#[inline(always)]
pub unsafe fn release_block(block: *mut u8) {
    // SAFETY: a block follows its header.
    TOP.with(|top| unsafe { top.release(block.cast::<Header>().sub(1)) });
}

#[test]
fn memory_is_reused_and_then_released() {
    let address = || super::Frames::copy_of(&[1.0; 10]).as_slice().as_ptr();
    assert_eq!(address(), address());
    assert!(TOP.with(Top::is_empty));
    super::release_memory();
    assert!(CHUNKS.with_borrow(|chunks| chunks.0.is_empty()));
}
