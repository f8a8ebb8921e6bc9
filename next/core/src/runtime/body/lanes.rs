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

/// The same from the first iteration on, for a loop that is reversed as it goes. If it is not, each strip has one.
#[inline(always)]
pub fn rising_strips(count: usize, is_reversed: bool, mut run: impl FnMut(usize, usize)) {
    let mut first = 0;
    while is_reversed && count - first >= LANES {
        run(first, LANES);
        first += LANES;
        compiler_fence(Ordering::Release);
    }
    for index in first..count {
        run(index, 1);
    }
}

/// Room for the frames of a strip.
#[inline]
pub fn strip_of<T: Copy>(frame: T) -> [T; LANES] {
    [frame; LANES]
}

/// The adjoints that the iterations of a strip have for `WIDTH` neighbours in a slice.
/// If it `RISES`, the strips come first to last, and `start` moves along with them.
pub struct Stream<S, const WIDTH: usize, const RISES: bool> {
    start: Ptr<S>,
    cells: [[S; LANES]; WIDTH],
    /// Those of earlier strips. Each cell of memory is added to once, when all its neighbours have had their turn.
    waiting: [[S; LANES]; WIDTH],
}

impl<S: Shadow, const WIDTH: usize, const RISES: bool> Stream<S, WIDTH, RISES> {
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

    /// What an iteration has for a neighbour. Its `age` is how many have been reversed since.
    #[inline(always)]
    fn term(&self, offset: usize, age: usize, len: usize) -> S {
        if age < len { self.cells[offset][if RISES { len - 1 - age } else { age }] } else { self.waiting[offset][age - len] }
    }

    /// How many iterations a cell waits after it has been this neighbour.
    #[inline(always)]
    fn delay(offset: usize) -> usize {
        if RISES { offset } else { WIDTH - 1 - offset }
    }

    /// Ends a strip of a stream that is only read.
    #[inline(always)]
    pub fn flush(&mut self, first: usize, len: usize) {
        self.each(first + Self::delay(0), len, |this, lane, memory| {
            let (mut sum, age) = (S::ZERO, if RISES { len - 1 - lane } else { lane });
            for offset in 0..WIDTH {
                add(&mut sum, this.term(offset, age + Self::delay(offset), len));
            }
            accumulate(memory, sum);
        });
        for offset in 0..WIDTH {
            for age in (0..LANES).rev() {
                self.waiting[offset][age] = self.term(offset, age, len);
            }
        }
        self.cells = [[S::ZERO; LANES]; WIDTH];
        if RISES && WIDTH > 1 {
            self.start = self.start.run(len + 1).at(len);
        }
    }

    /// Follows the last [`flush`](Self::flush).
    #[inline(always)]
    pub fn drain(&mut self) {
        self.each(0, WIDTH - 1, |this, index, memory| {
            let missing = if RISES { index + 1 } else { WIDTH - 1 - index };
            for offset in (0..WIDTH).filter(|offset| Self::delay(*offset) >= missing) {
                accumulate(memory, this.waiting[offset][Self::delay(offset) - missing]);
            }
        });
    }

    /// Ends a stream that stays at one cell.
    #[inline(always)]
    pub fn total(&mut self) {
        let mut sum = S::ZERO;
        (0..LANES).for_each(|lane| add(&mut sum, self.cells[0][lane]));
        accumulate(self.start, sum);
    }

    #[inline]
    pub fn move_to(&mut self, start: Ptr<S>) {
        self.start = start;
    }
}
