//! Storage for what a loop's reverse sweep needs: vectors in a per-thread stack of reused memory.
//!
//! Sweeps free their storage in the opposite order of its creation, so taking and returning it is
//! a pointer bump. A block that is freed out of order is reclaimed with the blocks above it.
#![allow(unsafe_code)]

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

/// The alignment of every block, and the most that a stored type may ask for.
const ALIGN: usize = 32;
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

/// Frees the memory that this thread keeps for the tapes of later calls.
///
/// A reverse sweep stores its values in memory that belongs to the calling thread and is reused by
/// the next call. It is freed when the thread ends, or by this function. Pullbacks that are still
/// alive keep their part.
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
fn take_block(count: usize, size: usize) -> *mut u8 {
    assert!(count < isize::MAX as usize / 2 / size, "the tape fits in memory");
    let bytes = size_of::<Header>() + ((count * size + ALIGN - 1) & !(ALIGN - 1));
    TOP.with(|top| top.take(bytes)).wrapping_add(1).cast()
}

/// # Safety
/// `block` comes from `take_block` on this thread, and is not used again.
#[inline(always)]
unsafe fn release_block(block: *mut u8) {
    // SAFETY: a block follows its header.
    TOP.with(|top| unsafe { top.release(block.cast::<Header>().sub(1)) });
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
            *self = std::mem::take(self).grown();
        }
        self.push_within(value);
    }

    #[cold]
    #[inline(never)]
    fn grown(mut self) -> Self {
        let mut larger = Self::with_capacity(self.capacity.saturating_mul(2).max(16));
        // SAFETY: the blocks are distinct and hold `len` elements, which `self` then gives up.
        unsafe { self.start.copy_to_nonoverlapping(larger.start, self.len) };
        larger.len = std::mem::take(&mut self.len);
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
        if Self::HAS_SIZE && self.capacity != 0 && (self.len == 0 || !std::mem::needs_drop::<T>()) {
            let this = std::mem::ManuallyDrop::new(self);
            // SAFETY: the stack has a block, holds nothing to drop, and is forgotten.
            unsafe { release_block(this.start.as_ptr().cast()) };
        }
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the first `len` elements were written.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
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
        if self.capacity != 0 && (Self::HAS_SIZE || std::mem::needs_drop::<T>()) {
            // SAFETY: a stack with a capacity has a block if its elements have a size, and is not used again.
            unsafe { release(self.start.as_ptr(), self.len) };
        }
    }
}

/// A pullback on its way to a frame. Dropping it, which only a panic does, moves it first: a
/// destructor that took its address would force it into memory on the way.
pub struct Held<T>(std::mem::ManuallyDrop<T>);

impl<T> Held<T> {
    #[inline(always)]
    pub fn new(value: T) -> Self {
        Self(std::mem::ManuallyDrop::new(value))
    }

    #[inline(always)]
    pub fn into_inner(self) -> T {
        let mut this = std::mem::ManuallyDrop::new(self);
        // SAFETY: `this` is never dropped or used again.
        unsafe { std::mem::ManuallyDrop::take(&mut this.0) }
    }
}

impl<T> Drop for Held<T> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn discard<T>(_: T) {}

        if std::mem::needs_drop::<T>() {
            // SAFETY: the value is not used after its holder is dropped.
            discard(unsafe { std::mem::ManuallyDrop::take(&mut self.0) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::rc::Rc;

    #[test]
    fn blocks_freed_out_of_order_keep_their_neighbours() {
        let mut stacks: Vec<Frames<usize>> = (0..5).map(|_| Frames::default()).collect();
        for i in 0..100_000 {
            stacks[i % 5].push(i);
        }
        stacks.remove(1);
        release_memory();
        let _filler = Frames::copy_of(&[usize::MAX; 50_000]);
        for (stack, first) in stacks.iter().zip([0, 2, 3, 4]) {
            assert!(stack.as_slice().iter().copied().eq((first..100_000).step_by(5)));
        }
    }

    #[test]
    fn memory_is_reused_and_then_released() {
        let address = || Frames::copy_of(&[1.0; 10]).as_slice().as_ptr();
        assert_eq!(address(), address());
        assert!(TOP.with(Top::is_empty));
        release_memory();
        assert!(CHUNKS.with_borrow(|chunks| chunks.0.is_empty()));
    }

    #[test]
    fn elements_are_dropped_once() {
        let shared = Rc::new(());
        let mut frames = Frames::default();
        (0..100).for_each(|_| frames.push(Rc::clone(&shared)));
        drop(frames.pop());
        assert_eq!(Rc::strong_count(&shared), 100);
        drop(frames);
        assert_eq!(Rc::strong_count(&shared), 1);
    }
}
