//! Stand-ins for the cells that a reverse loop steps through, which let it run a few iterations side by side.

use crate::runtime::memory::Ptr;
use crate::runtime::shadow::{Shadow, accumulate, add, take, withdraw};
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
/// If it `RISES`, the strips come first to last, and `start` moves along with them.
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

    /// The memory that a strip stands for, unless that is a constant's.
    #[inline]
    fn memory(&self, first: usize, len: usize) -> Option<Ptr<[S]>> {
        (!self.start.is_null()).then(|| self.start.run(first + len).part(first, len).solid())
    }

    /// Starts a strip of a stream that is written, from the adjoints in memory.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn fetch(&mut self, first: usize, len: usize) {
        let Some(memory) = self.memory(first, len) else { return };
        unrolled!(for lane in len => self.cells[0][lane] = take(&mut memory.at(lane).get().unwrap_or(S::ZERO)));
    }

    /// The end of a strip that [`fetch`](Self::fetch) started.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn replace(&mut self, first: usize, len: usize) {
        if let Some(memory) = self.memory(first, len) {
            unrolled!(for lane in len => {
                withdraw(memory.at(lane));
                accumulate(memory.at(lane), self.cells[0][lane]);
            });
        }
        self.cells = Self::EMPTY;
    }

    /// What an iteration has for a neighbour. Its `age` is how many have been reversed since.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn term(&self, offset: usize, age: usize, len: usize) -> S {
        if age < len {
            self.cells[offset][if RISES { len - 1 - age } else { age }]
        } else {
            self.waiting[offset][age - len]
        }
    }

    /// How many iterations a cell waits after it has been this neighbour.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn delay(offset: usize) -> usize {
        if RISES { offset } else { WIDTH - 1 - offset }
    }

    /// All that the iterations have for the cell which is complete after the one of this `age`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn complete(&self, age: usize, len: usize) -> S {
        let mut sum = S::ZERO;
        unrolled!(for offset in WIDTH => add(&mut sum, self.term(offset, age + Self::delay(offset), len)));
        sum
    }

    /// Moves on by `len` iterations.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn shift(&mut self, len: usize) {
        let mut waiting = Self::EMPTY;
        unrolled!(for offset in WIDTH => unrolled!(for age in Self::delay(offset) => waiting[offset][age] = self.term(offset, age, len)));
        (self.cells, self.waiting) = (Self::EMPTY, waiting);
    }

    /// Ends a strip of a stream that is only read.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn flush(&mut self, first: usize, len: usize) {
        if let Some(memory) = self.memory(first + Self::delay(0), len) {
            unrolled!(for lane in len => accumulate(memory.at(lane), self.complete(if RISES { len - 1 - lane } else { lane }, len)));
        }
        self.shift(len);
        if RISES && WIDTH > 1 {
            self.start = self.start.run(len + 1).at(len);
        }
    }

    /// Follows the last [`flush`](Self::flush), as would iterations that add nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn drain(&mut self) {
        let len = WIDTH - 1;
        let Some(memory) = self.memory(0, len) else { return };
        unrolled!(for lane in len => accumulate(memory.at(lane), self.complete(if RISES { len - 1 - lane } else { lane }, len)));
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
