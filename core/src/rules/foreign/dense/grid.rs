//! The cells of a value's floats, by row and column.

use super::shadow::Memory;
use super::{Dense, Outer, Shape};
use crate::rules::define::prelude::*;
use crate::runtime::shadow::Real;

#[derive(Clone, Copy)]
pub struct Grid<M: Mode> {
    cells: Ptr<[Real<M>]>,
    first: usize,
    pub shape: Shape,
    strides: [isize; 2],
    pub outer: Outer,
}

impl<M: Mode> Grid<M> {
    /// The cells of `value`, whose shadow is at `place`.
    #[inline]
    pub fn of(value: &(impl Dense + ?Sized), place: Ptr<impl Memory<M>>) -> Self {
        let (cells, first) = Memory::cells(place, value);
        Grid { cells, first, shape: value.shape(), strides: value.strides(), outer: value.outer() }
    }

    /// Cells that lie column by column.
    #[inline]
    pub fn packed(cells: Ptr<[Real<M>]>, shape: Shape) -> Self {
        Grid { cells, first: 0, shape, strides: [1, shape[0] as isize], outer: Outer::NONE }
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.cells.is_null()
    }

    #[inline]
    fn position(self, row: usize, column: usize) -> usize {
        self.first.wrapping_add_signed(row as isize * self.strides[0] + self.outer.offset(column, self.strides[1]))
    }

    /// The cell of the float that is counted as `index`.
    #[inline]
    pub fn nth(self, index: usize) -> Ptr<Real<M>> {
        self.cells.at(self.position(index % self.shape[0], index / self.shape[0]))
    }

    pub fn row(self, row: usize) -> Self {
        Grid { first: self.position(row, 0), shape: [1, self.shape[1]], ..self }
    }

    pub fn column(self, column: usize) -> Self {
        Grid { first: self.position(0, column), shape: [self.shape[0], 1], ..self }
    }

    /// The cells as one run, if they lie in the order in which they are counted.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run(self) -> Option<Ptr<[Real<M>]>> {
        let [rows, columns] = self.shape;
        let is_packed = (rows < 2 || self.strides[0] == 1) && self.outer.is_packed(self.shape, self.strides[1]);
        let len = rows * columns;
        (is_packed || len == 0).then(|| self.cells.part(if len == 0 { 0 } else { self.first }, len).start().run(len))
    }

    /// Shows `visit` the index and the cell of each float.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn each(self, mut visit: impl FnMut(usize, Ptr<Real<M>>)) {
        let [rows, columns] = self.shape;
        if let Some(run) = self.run() {
            for index in 0..rows * columns {
                visit(index, run.at(index));
            }
            return;
        }
        for column in 0..columns {
            let start = self.position(0, column);
            for row in 0..rows {
                visit(row + column * rows, self.cells.at(start.wrapping_add_signed(row as isize * self.strides[0])));
            }
        }
    }

    /// Overwrites these cells with those of `source`, which has as many. It records a step.
    #[track_caller]
    pub fn copy_from(self, tape: &mut Tape<M>, source: Self) {
        self.each(|index, cell| store(tape, cell, load(source.nth(index))));
        record(tape, move |_| self.each(|index, cell| accumulate(source.nth(index), withdraw(cell))));
    }
}
