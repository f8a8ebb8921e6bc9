//! Stand-ins for the cells that a reverse loop steps through, which let it run a few iterations side by side.

use crate::runtime::memory::{Ptr, as_one_vector};
use crate::runtime::mode::Reverse;
use crate::runtime::shadow::{Real, Shadow, accumulate, add, take};
use core::sync::atomic::{Ordering, compiler_fence};

const LANES: usize = 4;

/// Calls `reverse` with the first iteration and the length of each strip, last first. Each length is a constant.
#[cfg_attr(not(debug_assertions), inline(always))]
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
#[cfg_attr(not(debug_assertions), inline(always))]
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

/// `for index in 0..count`, written out. LLVM keeps an array in registers only if it sees constant indices early on.
macro_rules! unrolled {
    (for $index:ident in $count:expr => $body:expr) => {
        unrolled!($index, $count, $body, 0 1 2 3)
    };
    ($index:ident, $count:expr, $body:expr, $($value:literal)*) => {{$(
        let $index: usize = $value;
        if $index < $count {
            $body;
        }
    )*}};
}

/// Room for the frames of a strip.
#[inline]
pub fn strip_of<T: Copy>(frame: T) -> [T; LANES] {
    [frame; LANES]
}

/// The adjoints that the iterations of a strip have for `WIDTH` neighbours in a slice.
/// If it `RISES`, the strips come first to last.
pub struct Stream<S, const WIDTH: usize, const RISES: bool> {
    start: Ptr<S>,
    cells: [[S; LANES]; WIDTH],
    /// Those of earlier strips. Each cell of memory is added to once, when all its neighbours have had their turn.
    waiting: [[S; LANES]; WIDTH],
}

impl<S: Shadow, const WIDTH: usize, const RISES: bool> Stream<S, WIDTH, RISES> {
    const EMPTY: [[S; LANES]; WIDTH] = [[S::ZERO; LANES]; WIDTH];

    #[inline]
    pub fn at(start: Ptr<S>) -> Self {
        Stream { start, cells: Self::EMPTY, waiting: Self::EMPTY }
    }

    #[inline]
    pub fn cell(&mut self, offset: usize, lane: usize) -> Ptr<S> {
        Ptr::to(&mut self.cells[offset][lane])
    }

    /// Lends the memory that a strip stands for, unless that is a constant's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_memory(&self, first: usize, len: usize, visit: impl FnOnce(&mut [S])) {
        self.start.lend_run(first, len, visit);
    }

    /// Starts a strip of a stream that is written, from the adjoints in memory.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn fetch(&mut self, first: usize, len: usize) {
        let mut cells = [S::ZERO; LANES];
        self.with_memory(first, len, |memory| unrolled!(for lane in len => cells[lane] = take(&mut { memory[lane] })));
        self.cells[0] = cells;
    }

    /// The end of a strip that [`fetch`](Self::fetch) started.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn replace(&mut self, first: usize, len: usize) {
        self.with_memory(first, len, |memory| {
            unrolled!(for lane in len => {
                take(&mut memory[lane]);
                add(&mut memory[lane], self.cells[0][lane]);
            });
        });
        self.cells = Self::EMPTY;
    }

    /// What an iteration has for a neighbour. Its `age` is how many have been reversed since.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn term(&self, offset: usize, age: usize, len: usize) -> S {
        if age < len {
            self.cells[offset][Self::lane(age, len)]
        } else {
            self.waiting[offset][Self::lane(age - len, LANES)]
        }
    }

    /// The lane of the iteration of some age in a strip, and the other way round.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lane(age: usize, len: usize) -> usize {
        if RISES { len - 1 - age } else { age }
    }

    /// How many iterations a cell waits after it has been this neighbour.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn delay(offset: usize) -> usize {
        if RISES { offset } else { WIDTH - 1 - offset }
    }

    /// Adds to memory all that the iterations have for the `len` cells which a strip has completed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn complete(&self, first: usize, len: usize) {
        let mut sums = [S::ZERO; LANES];
        unrolled!(for lane in len => unrolled!(for offset in WIDTH => {
            add(&mut sums[lane], self.term(offset, Self::lane(lane, len) + Self::delay(offset), len));
        }));
        if WIDTH > 1 && len == LANES {
            sums = as_one_vector::<S, Real<Reverse>>(sums);
        }
        self.with_memory(first, len, |memory| unrolled!(for lane in len => add(&mut memory[lane], sums[lane])));
    }

    /// Moves on by `len` iterations.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn shift(&mut self, len: usize) {
        let mut waiting = Self::EMPTY;
        unrolled!(for offset in WIDTH * usize::from(WIDTH > 1) => unrolled!(for age in LANES => waiting[offset][Self::lane(age, LANES)] = self.term(offset, age, len)));
        (self.cells, self.waiting) = (Self::EMPTY, waiting);
    }

    /// Ends a strip of a stream that is only read.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn flush(&mut self, first: usize, len: usize) {
        if WIDTH > 1 && len == LANES {
            unrolled!(for offset in WIDTH => self.cells[offset] = as_one_vector::<S, Real<Reverse>>(self.cells[offset]));
        }
        self.complete(first + Self::delay(0), len);
        self.shift(len);
    }

    /// Follows the last [`flush`](Self::flush), as would iterations that add nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn drain(&mut self, count: usize) {
        self.complete(if RISES { count } else { 0 }, WIDTH - 1);
    }

    /// Ends a stream that stays at one cell.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn total(&mut self) {
        let mut sum = S::ZERO;
        unrolled!(for lane in LANES => add(&mut sum, self.cells[0][lane]));
        accumulate(self.start, sum);
    }

    #[inline]
    pub fn move_to(&mut self, start: Ptr<S>) {
        self.start = start;
    }
}
