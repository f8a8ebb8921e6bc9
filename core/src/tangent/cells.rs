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

/// As many runs as most calls have, which then allocate nothing.
const INLINE: usize = 8;

/// Runs of cells in declaration order. A run is null for constants, and for floats whose tangent is their shadow.
pub struct Cells<M: Mode> {
    first: [Ptr<[Real<M>]>; INLINE],
    rest: Vec<Ptr<[Real<M>]>>,
    len: usize,
    /// Whether a walk adds to the list.
    pub is_open: bool,
}

impl<M: Mode> Default for Cells<M> {
    #[inline]
    fn default() -> Self {
        Cells { first: [Ptr::EMPTY; INLINE], rest: Vec::new(), len: 0, is_open: true }
    }
}

impl<M: Mode> Cells<M> {
    #[inline]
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
        self.first.iter().take(self.len).chain(&self.rest).copied()
    }

    #[inline]
    pub fn each(&self) -> impl Iterator<Item = Ptr<Real<M>>> {
        self.runs().flat_map(Ptr::iter)
    }

    /// Makes `walker` see these cells, in a walk of a tangent that has the value's shape.
    #[inline]
    pub fn along<W: Walker<Mode = M>>(&self, walker: W) -> Along<'_, W> {
        Along { cells: self, next: 0, left: Ptr::EMPTY, walker }
    }
}

impl<M: Mode> Walker for Cells<M> {
    type Mode = M;
    const FIT: Fit = Fit::Exactly;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, M>) {
        self.push(run.cells);
    }

    #[inline]
    fn skip(&mut self, floats: usize) {
        self.push(Ptr::NULL.run(floats));
    }
}

pub struct Along<'c, W: Walker> {
    cells: &'c Cells<W::Mode>,
    next: usize,
    left: Ptr<[Real<W::Mode>]>,
    pub walker: W,
}

impl<W: Walker> Walker for Along<'_, W> {
    type Mode = W::Mode;
    const READS_VALUES: bool = W::READS_VALUES;
    const CHANGES_VALUES: bool = W::CHANGES_VALUES;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, W::Mode>) {
        let mut done = 0;
        while done < run.len {
            if self.left.len() == 0 {
                assert!(self.next < self.cells.len, "cotangent: a tangent has more floats than its value");
                let Cells { first, rest, .. } = self.cells;
                self.left = *first.get(self.next).unwrap_or_else(|| &rest[self.next - INLINE]);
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
