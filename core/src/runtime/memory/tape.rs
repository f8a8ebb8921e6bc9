//! The one stack of a sweep.
//!
//! It holds no operations: the reverse code is static, and pops the values that its forward code pushed. Only what is
//! chosen at run time, such as the closure behind a generic parameter, is *recorded* with the code that reverses it.

use super::arena::{Arena, Level};
use super::block::{Block, WORD, provide};
use super::memos::Memos;
use super::pointer::Ptr;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::{NonNull, null_mut};

/// The memory of one sweep, which is kept for the thread's next.
#[derive(Default)]
struct Store {
    blocks: Vec<Block>,
    /// For each block in use, the cursor that was left for it, and the bytes up to that.
    left: Vec<(Cursor, usize)>,
    arena: Arena,
    kept: Vec<Option<Box<dyn Droppable>>>,
    memos: Memos,
    /// How many of the running calls were given nothing active.
    idle_calls: usize,
}

trait Droppable {}

impl<T> Droppable for T {}

#[cfg(feature = "std")]
thread_local! {
    /// The store that was given back last. Most calls touch no other.
    static LAST: core::cell::Cell<Option<Box<Store>>> = const { core::cell::Cell::new(None) };
    #[allow(clippy::vec_box)] // A tape points to its store.
    static SPARE: core::cell::RefCell<Vec<Box<Store>>> = const { core::cell::RefCell::new(Vec::new()) };
}

/// Frees the working memory that derivatives keep for this thread's next call. Without std they keep none.
///
/// ```
/// cotangent::release_memory();
/// ```
pub fn release_memory() {
    #[cfg(feature = "std")]
    drop((LAST.take(), SPARE.take()));
}

/// The part of a block that is in use is `base..top`.
#[derive(Clone, Copy)]
struct Cursor {
    base: *mut u8,
    top: *mut u8,
    limit: *mut u8,
}

impl Cursor {
    #[inline]
    fn new(start: *mut u8, bytes: usize) -> Self {
        Cursor { base: start, top: start, limit: start.wrapping_add(bytes) }
    }
}

impl Store {
    #[inline]
    fn acquire() -> Box<Self> {
        #[cfg(feature = "std")]
        if let Ok(Some(store)) = LAST.try_with(core::cell::Cell::take) {
            return store;
        }
        Self::earlier_or_new()
    }

    #[cold]
    fn earlier_or_new() -> Box<Self> {
        #[cfg(feature = "std")]
        if let Ok(Some(store)) = SPARE.try_with(|spare| spare.borrow_mut().pop()) {
            return store;
        }
        Box::default()
    }

    #[cfg(feature = "std")]
    #[cold]
    fn set_aside(self: Box<Self>) {
        let _ = SPARE.try_with(|spare| spare.borrow_mut().push(self));
    }

    #[cold]
    fn drop_kept(&mut self) {
        self.kept.clear();
        self.memos = Memos::default();
    }

    fn earlier_bytes(&self) -> usize {
        self.left.last().map_or(0, |(_, bytes)| *bytes)
    }

    /// These two take and return the cursor by value, so that a tape can stay in registers.
    #[cold]
    #[inline(never)]
    fn next_block(&mut self, base: *mut u8, top: *mut u8, limit: *mut u8, bytes: usize) -> Cursor {
        let index = self.left.len();
        self.left.push((Cursor { base, top, limit }, self.earlier_bytes() + (top.addr() - base.addr())));
        // The last word stays unused, so that no address is in two blocks.
        provide(&mut self.blocks, index, bytes.saturating_add(WORD));
        Cursor::new(self.blocks[index].start(), self.blocks[index].bytes() - WORD)
    }

    #[cold]
    #[inline(never)]
    fn previous_block(&mut self) -> Cursor {
        loop {
            let (cursor, _) = self.left.pop().expect("cotangent: the reverse sweep ran past the start of its tape");
            if cursor.top != cursor.base {
                return cursor;
            }
        }
    }
}

/// Room on the call stack for a tape that is reversed at once. Where LLVM sees all its uses, it becomes registers.
pub struct Scratch([MaybeUninit<u64>; 256]);

impl Default for Scratch {
    #[inline]
    fn default() -> Self {
        Scratch([MaybeUninit::uninit(); 256])
    }
}

/// The stack and the arena of one sweep in the mode `M`.
pub struct Tape<M> {
    cursor: Cursor,
    /// Acquired at the start: a test for it at each use costs loops their registers.
    store: NonNull<Store>,
    mode: PhantomData<M>,
}

/// Where the top of a tape once was.
#[derive(Clone, Copy)]
pub struct Mark(usize);

/// Pops a record and runs it. `None` is a fence.
type Reversal<M> = Option<fn(&mut Tape<M>)>;

impl<M> Default for Tape<M> {
    #[inline]
    fn default() -> Self {
        let cursor = Cursor::new(null_mut(), 0);
        Tape { cursor, store: NonNull::from(Box::leak(Store::acquire())), mode: PhantomData }
    }
}

impl<M> Drop for Tape<M> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `default` leaked this box, and nothing else frees it.
        let mut store = unsafe { Box::from_raw(self.store.as_ptr()) };
        if !store.kept.is_empty() || store.memos.is_used() {
            store.drop_kept();
        }
        store.left.clear();
        store.idle_calls = 0;
        store.arena.reset();
        // A thread that is ending has no next call.
        #[cfg(feature = "std")]
        if let Ok(Some(earlier)) = LAST.try_with(|last| last.replace(Some(store))) {
            earlier.set_aside();
        }
    }
}

impl<M> Tape<M> {
    #[inline]
    fn store(&mut self) -> &mut Store {
        // SAFETY: the tape owns its store.
        unsafe { self.store.as_mut() }
    }

    /// A tape that starts in `scratch`, and shares this one's arena. It must be empty again before this one is used.
    #[inline]
    pub fn branch(&mut self, scratch: &mut Scratch) -> ManuallyDrop<Self> {
        let cursor = Cursor::new(scratch.0.as_mut_ptr().cast(), size_of::<Scratch>() - WORD);
        ManuallyDrop::new(Tape { cursor, store: self.store, mode: PhantomData })
    }

    /// Gives back the block that a [`branch`](Self::branch) may have overflowed into.
    #[inline]
    pub fn prune(&mut self, scratch: &mut Scratch) {
        let base = scratch.0.as_mut_ptr().cast();
        if self.cursor.base != base {
            while self.store().left.pop().is_some_and(|(cursor, _)| cursor.base != base) {}
        }
    }

    /// Takes room for `len` values from the top of the stack. It keeps its address until it is vacated.
    #[inline]
    pub fn reserve<T>(&mut self, len: usize) -> Ptr<[T]> {
        const { assert!(align_of::<T>() <= WORD) };
        let bytes = size_of::<T>().checked_mul(len).expect("a tape is too large for memory").next_multiple_of(WORD);
        if bytes == 0 {
            return Ptr::from_parts(core::ptr::dangling_mut(), len);
        }
        let Cursor { base, top, limit } = self.cursor;
        if limit.addr() - top.addr() < bytes {
            self.cursor = self.store().next_block(base, top, limit, bytes);
        }
        let start = self.cursor.top;
        // SAFETY: the block has this room, and so is not null.
        unsafe {
            core::hint::assert_unchecked(!start.is_null());
            self.cursor.top = start.add(bytes);
        }
        Ptr::from_parts(start.cast(), len)
    }

    /// Gives back the newest reservation. Its contents can be read until the next one.
    #[inline]
    pub fn vacate<T>(&mut self, len: usize) -> Ptr<[T]> {
        let bytes = (size_of::<T>() * len).next_multiple_of(WORD);
        if bytes == 0 {
            return Ptr::from_parts(core::ptr::dangling_mut(), len);
        }
        if self.cursor.top == self.cursor.base {
            self.cursor = self.store().previous_block();
        }
        debug_assert!(self.cursor.top.addr() - self.cursor.base.addr() >= bytes, "cotangent: unbalanced tape");
        // SAFETY: by the mirror invariant, the newest reservation has this size.
        unsafe {
            self.cursor.top = self.cursor.top.sub(bytes);
            core::hint::assert_unchecked(!self.cursor.top.is_null());
        }
        Ptr::from_parts(self.cursor.top.cast(), len)
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark(self.cursor.top.addr())
    }

    /// Drops all that came after a mark.
    #[inline]
    pub fn rewind(&mut self, Mark(top): Mark) {
        while !(self.cursor.base.addr()..=self.cursor.top.addr()).contains(&top) {
            (self.cursor, _) = self.store().left.pop().expect("a mark is on its tape");
        }
        self.cursor.top = self.cursor.top.with_addr(top);
    }

    #[inline]
    pub fn push<T: Copy>(&mut self, value: T) {
        // SAFETY: the room was just reserved.
        unsafe { self.reserve::<u8>(size_of::<T>()).raw().cast::<T>().write_unaligned(value) }
    }

    #[inline]
    pub fn pop<T: Copy>(&mut self) -> T {
        // SAFETY: by the mirror invariant, the newest entry is a `T`.
        unsafe { self.vacate::<u8>(size_of::<T>()).raw().cast::<T>().read_unaligned() }
    }

    /// Starts a call that is given nothing active. Any shadow inside it is a constant's.
    #[inline]
    pub fn begin_idle(&mut self) {
        self.store().idle_calls += 1;
    }

    #[inline]
    pub fn end_idle(&mut self) {
        self.store().idle_calls -= 1;
    }

    #[inline]
    pub fn is_idle(&mut self) -> bool {
        self.store().idle_calls > 0
    }

    /// The size of what it holds.
    #[inline]
    pub fn bytes(&mut self) -> usize {
        self.store().earlier_bytes() + (self.cursor.top.addr() - self.cursor.base.addr())
    }

    /// Pushes a step for [`unwind`](Self::unwind) to run.
    #[inline]
    pub fn push_step<F: FnOnce(&mut Self) + Copy>(&mut self, step: F) {
        self.push(step);
        self.push::<Reversal<M>>(Some(|tape| tape.pop::<F>()(tape)));
    }

    /// Runs the newest step.
    #[inline]
    pub fn step_back(&mut self) {
        self.pop::<Reversal<M>>().expect("a step is no fence")(self);
    }

    /// Marks where the next `unwind` stops.
    #[inline]
    pub fn push_fence(&mut self) {
        self.push::<Reversal<M>>(None);
    }

    /// Runs the steps since the newest fence, newest first, and removes that fence.
    #[inline]
    pub fn unwind(&mut self) {
        while let Some(reverse) = self.pop::<Reversal<M>>() {
            reverse(self);
        }
    }

    /// A buffer of at least `len` shadows from the arena, with unspecified contents.
    pub fn allocate<S: 'static>(&mut self, len: usize) -> Ptr<[S]> {
        self.store().arena.allocate(len)
    }

    /// Lets the arena reuse all of a buffer that `allocate` gave.
    pub fn release<S: 'static>(&mut self, buffer: Ptr<[S]>) {
        self.store().arena.release(buffer);
    }

    /// Runs `act`, and keeps the buffers that it releases from being used again.
    pub fn without_reuse(&mut self, act: impl FnOnce(&mut Self)) {
        self.store().arena.is_closed = true;
        act(self);
        self.store().arena.is_closed = false;
    }

    /// Holds a value that has a destructor, until it is taken or the sweep ends. What it borrows must last as long.
    pub fn keep<T>(&mut self, value: T) -> Kept<T> {
        let kept = &mut self.store().kept;
        let boxed: Box<dyn Droppable + '_> = Box::new(value);
        // SAFETY: only the lifetime changes, for which the caller answers.
        kept.push(Some(unsafe { core::mem::transmute::<Box<dyn Droppable + '_>, Box<dyn Droppable>>(boxed) }));
        Kept { index: kept.len() - 1, value: PhantomData }
    }

    #[inline]
    pub fn memos(&mut self) -> &mut Memos {
        &mut self.store().memos
    }

    /// The place of a kept value.
    pub fn find<T>(&mut self, kept: Kept<T>) -> Ptr<T> {
        let value = self.store().kept[kept.index].as_deref_mut().expect("cotangent: a kept value was taken");
        Ptr::from_raw(core::ptr::from_mut(value).cast())
    }

    pub fn take<T>(&mut self, kept: Kept<T>) -> T {
        let all = &mut self.store().kept;
        let boxed = all[kept.index].take().expect("cotangent: a kept value was taken twice");
        while all.pop_if(|last| last.is_none()).is_some() {}
        // SAFETY: `keep` boxed a `T` at this index.
        *unsafe { Box::from_raw(Box::into_raw(boxed).cast::<T>()) }
    }
}

/// What a tape held once, by which its reverse sweep can be run again.
pub struct Snapshot {
    cursor: Cursor,
    left: Vec<(Cursor, usize)>,
    /// The start and the size of each block that was in use.
    blocks: Vec<(*mut u8, usize)>,
    arena: Level,
    bytes: Vec<(*mut u8, Box<[MaybeUninit<u8>]>)>,
}

impl<M> Tape<M> {
    /// There is none of a tape that keeps a value. It must not be a [`branch`](Self::branch).
    pub fn snapshot(&mut self) -> Option<Snapshot> {
        let (cursor, Store { blocks, left, arena, kept, .. }) = (self.cursor, self.store());
        let cursors = left.iter().map(|(cursor, _)| cursor).chain([&cursor]).filter(|it| it.top != it.base);
        let runs = cursors.map(|it| (it.base, it.top.addr() - it.base.addr())).chain(arena.runs());
        // SAFETY: each run is in a block of this store, and may be uninitialised as these bytes may.
        let copy =
            |(start, len): (*mut u8, usize)| (start, unsafe { core::slice::from_raw_parts(start.cast(), len) }.into());
        let blocks = blocks[..left.len()].iter().map(|block| (block.start(), block.bytes())).collect();
        kept.is_empty().then(|| Snapshot {
            cursor,
            left: left.clone(),
            blocks,
            arena: arena.level(),
            bytes: runs.map(copy).collect(),
        })
    }

    /// Goes back to a snapshot of its own, unless a block that was in use has been replaced since.
    pub fn restore(&mut self, snapshot: &Snapshot) -> bool {
        let store = self.store();
        let blocks = store.blocks.iter().map(|block| (block.start(), block.bytes()));
        if !blocks.take(snapshot.blocks.len()).eq(snapshot.blocks.iter().copied()) {
            return false;
        }
        for (start, bytes) in &snapshot.bytes {
            // SAFETY: the tape's blocks are where they were, and an arena frees none that it has used.
            unsafe { start.cast::<MaybeUninit<u8>>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        store.left.clone_from(&snapshot.left);
        store.arena.return_to(&snapshot.arena);
        store.kept.clear();
        self.cursor = snapshot.cursor;
        true
    }
}

/// The ticket for a value that a tape keeps.
pub struct Kept<T> {
    index: usize,
    value: PhantomData<fn() -> T>,
}

impl<T> Clone for Kept<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Kept<T> {}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::rc::Rc;

    #[test]
    fn values_come_back_in_reverse_across_blocks() {
        let mut tape = Tape::<()>::default();
        for n in 0..5000_usize {
            tape.reserve::<usize>(n % 700).fill(n);
            tape.push((n as u8, n as u128));
        }
        for n in (0..5000_usize).rev() {
            assert_eq!(tape.pop::<(u8, u128)>(), (n as u8, n as u128));
            assert!(tape.vacate::<usize>(n % 700).iter().all(|cell| cell.get() == Some(n)));
        }
    }

    #[test]
    fn unwinding_stops_at_the_fence() {
        let (mut tape, mut digits) = (Tape::<()>::default(), 0);
        let out = Ptr::to(&mut digits);
        for digit in 1..=4 {
            if digit % 2 == 1 {
                tape.push_fence();
            }
            tape.push_step(move |_| out.set(out.get().unwrap() * 10 + digit));
        }
        tape.unwind();
        assert_eq!(out.get(), Some(43));
    }

    #[test]
    fn a_kept_value_is_dropped_once() {
        let (mut tape, counted) = (Tape::<()>::default(), Rc::new(()));
        let (first, _) = (tape.keep(counted.clone()), tape.keep(counted.clone()));
        drop(tape.take(first));
        assert_eq!(Rc::strong_count(&counted), 2);
        drop(tape);
        assert_eq!(Rc::strong_count(&counted), 1);
    }
}
