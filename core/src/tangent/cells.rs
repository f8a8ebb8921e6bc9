//! Where the floats of a value have their shadows.
//!
//! By the time that a reverse sweep ends, a value may be gone and the pointers in its shadow moved. Its floats' cells
//! stay where they were, so they are noted beforehand.

use super::walk::{Fit, Run, Walker};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Float;
use crate::runtime::shadow::Real;
use alloc::vec::Vec;

/// A list that is stored, and so is kept small.
pub type Cells<M> = Runs<M, 8>;

/// A list that stays in the frame of an entry point, where spare room costs next to nothing.
pub type Inputs<M> = Runs<M, 32>;

/// Runs of cells in declaration order. A run is null for constants, and for floats whose tangent is their shadow.
///
/// Up to `INLINE` of them allocate nothing.
pub struct Runs<M: Mode, const INLINE: usize> {
    first: [Ptr<[Real<M>]>; INLINE],
    rest: Vec<Ptr<[Real<M>]>>,
    len: usize,
    /// Whether a walk adds to the list.
    pub is_open: bool,
}

impl<M: Mode, const INLINE: usize> Default for Runs<M, INLINE> {
    #[inline]
    fn default() -> Self {
        Runs { first: [Ptr::EMPTY; INLINE], rest: Vec::new(), len: 0, is_open: true }
    }
}

impl<M: Mode, const INLINE: usize> Runs<M, INLINE> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push(&mut self, run: Ptr<[Real<M>]>) {
        if self.is_open {
            match self.first.get_mut(self.len) {
                Some(place) => *place = run,
                None => self.rest.push(run),
            }
            self.len += 1;
        }
    }

    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Ptr<[Real<M>]>> {
        (0..self.len).map(|index| self.run(index))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run(&self, index: usize) -> Ptr<[Real<M>]> {
        if index < INLINE { self.first[index] } else { self.rest[index - INLINE] }
    }

    #[inline]
    pub fn each(&self) -> impl Iterator<Item = Ptr<Real<M>>> {
        self.runs().flat_map(Ptr::iter)
    }

    /// Makes `walker` see these cells, in a walk of a tangent that has the value's shape.
    #[inline]
    pub fn along<W: Walker<Mode = M>>(&self, walker: W) -> Along<'_, W, INLINE> {
        Along { cells: self, next: 0, left: Ptr::EMPTY, walker }
    }
}

impl<M: Mode, const INLINE: usize> Walker for Runs<M, INLINE> {
    type Mode = M;
    const FIT: Fit = Fit::Exactly;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn floats<F: Float>(&mut self, run: Run<F, M>) {
        self.push(run.cells);
    }

    #[inline]
    fn skip(&mut self, floats: usize) {
        self.push(Ptr::NULL.run(floats));
    }
}

pub struct Along<'c, W: Walker, const INLINE: usize> {
    cells: &'c Runs<W::Mode, INLINE>,
    next: usize,
    left: Ptr<[Real<W::Mode>]>,
    pub walker: W,
}

impl<W: Walker, const INLINE: usize> Walker for Along<'_, W, INLINE> {
    type Mode = W::Mode;
    const READS_VALUES: bool = W::READS_VALUES;
    const CHANGES_VALUES: bool = W::CHANGES_VALUES;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn floats<F: Float>(&mut self, run: Run<F, W::Mode>) {
        // Most runs come as they were noted. With no loop on that path, LLVM can dissolve the list.
        if self.left.len() == 0 && self.next < self.cells.len && self.cells.run(self.next).len() == run.len {
            self.walker.floats(Run { cells: self.cells.run(self.next), ..run });
            self.next += 1;
            return;
        }
        let mut done = 0;
        while done < run.len {
            if self.left.len() == 0 {
                assert!(self.next < self.cells.len, "cotangent: a tangent has more floats than its value");
                self.left = self.cells.run(self.next);
                self.next += 1;
            }
            let (len, left) = (self.left.len().min(run.len - done), self.left);
            let (values, tangents) = (run.values.part(done, len), run.tangents.part(done, len));
            self.walker.floats(Run { len, values, tangents, cells: left.start().run(len) });
            self.left = left.part(len, left.len() - len).start().run(left.len() - len);
            done += len;
        }
    }
}
