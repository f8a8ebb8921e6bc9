//! Stand-ins for the cells that a reverse loop steps through, which let it run a few iterations side by side.

use crate::runtime::memory::Ptr;
use crate::runtime::shadow::{Shadow, accumulate, add, take, withdraw};
use core::sync::atomic::{Ordering, compiler_fence};

const LANES: usize = 4;

/// Calls `reverse` with the first iteration and the length of each strip, last first. Each length is a constant.
#[inline(always)]
pub fn strips(count: usize, mut reverse: impl FnMut(usize, usize)) {
    let mut first = count;
    while !first.is_multiple_of(LANES) {
        first -= 1;
        reverse(first, 1);
    }
    while first > 0 {
        first -= LANES;
        reverse(first, LANES);
        // This emits nothing. It keeps LLVM from vectorising across strips, which would shuffle every lane.
        compiler_fence(Ordering::Release);
    }
}

/// The adjoints that the iterations of a strip have for `WIDTH` neighbours in a slice.
pub struct Stream<S, const WIDTH: usize> {
    start: Ptr<S>,
    cells: [[S; LANES]; WIDTH],
    /// Those of earlier strips. Each cell of memory is added to once, when all its neighbours have had their turn.
    waiting: [[S; LANES]; WIDTH],
}

impl<S: Shadow, const WIDTH: usize> Stream<S, WIDTH> {
    #[inline]
    pub fn at(start: Ptr<S>) -> Self {
        Stream { start, cells: [[S::ZERO; LANES]; WIDTH], waiting: [[S::ZERO; LANES]; WIDTH] }
    }

    #[inline]
    pub fn cell(&mut self, offset: usize, lane: usize) -> Ptr<S> {
        Ptr::to(&mut self.cells[offset][lane])
    }

    /// Runs `visit` on each lane of a strip and the memory that it stands for, unless that is a constant's.
    #[inline(always)]
    fn each(&mut self, first: usize, len: usize, visit: impl Fn(&mut Self, usize, Ptr<S>)) {
        if !self.start.is_null() {
            let memory = self.start.run(first + len).part(first, len).solid();
            for lane in 0..len {
                visit(self, lane, memory.at(lane));
            }
        }
    }

    /// Starts a strip of a stream that is written, from the adjoints in memory.
    #[inline(always)]
    pub fn fetch(&mut self, first: usize, len: usize) {
        self.each(first, len, |this, lane, memory| this.cells[0][lane] = take(&mut memory.get().unwrap_or(S::ZERO)));
    }

    /// The end of a strip that [`fetch`](Self::fetch) started.
    #[inline(always)]
    pub fn replace(&mut self, first: usize, len: usize) {
        self.each(first, len, |this, lane, memory| {
            withdraw(memory);
            accumulate(memory, this.cells[0][lane]);
        });
        self.cells = [[S::ZERO; LANES]; WIDTH];
    }

    /// What the `index`th iteration from the start of the present strip has for a neighbour.
    #[inline(always)]
    fn term(&self, offset: usize, index: usize, len: usize) -> S {
        if index < len { self.cells[offset][index] } else { self.waiting[offset][index - len] }
    }

    /// Ends a strip of a stream that is only read.
    #[inline(always)]
    pub fn flush(&mut self, first: usize, len: usize) {
        self.each(first + WIDTH - 1, len, |this, lane, memory| {
            let mut sum = S::ZERO;
            (0..WIDTH).for_each(|offset| add(&mut sum, this.term(offset, lane + WIDTH - 1 - offset, len)));
            accumulate(memory, sum);
        });
        for offset in 0..WIDTH - 1 {
            for index in (0..LANES).rev() {
                self.waiting[offset][index] = self.term(offset, index, len);
            }
        }
        self.cells = [[S::ZERO; LANES]; WIDTH];
    }

    /// Follows the last [`flush`](Self::flush).
    #[inline(always)]
    pub fn drain(&mut self) {
        self.each(0, WIDTH - 1, |this, index, memory| {
            (0..=index).for_each(|offset| accumulate(memory, this.waiting[offset][index - offset]));
        });
    }

    /// Ends a stream that stays at one cell.
    #[inline(always)]
    pub fn total(&mut self) {
        let mut sum = S::ZERO;
        (0..LANES).for_each(|lane| add(&mut sum, self.cells[0][lane]));
        accumulate(self.start, sum);
    }

    /// Starts an iteration of a loop that is reversed early, and so goes through memory upwards.
    #[inline]
    pub fn move_to(&mut self, start: Ptr<S>) {
        self.start = start;
    }

    /// Ends such an iteration. The first neighbour is complete, and each of the others becomes the one before.
    #[inline(always)]
    pub fn slide(&mut self) {
        accumulate(self.start, self.cells[0][0]);
        for offset in 0..WIDTH {
            self.cells[offset][0] = if offset + 1 < WIDTH { self.cells[offset + 1][0] } else { S::ZERO };
        }
    }

    /// Follows the last [`slide`](Self::slide).
    #[inline(always)]
    pub fn settle(&mut self) {
        self.each(1, WIDTH - 1, |this, offset, memory| accumulate(memory, this.cells[offset][0]));
    }
}
