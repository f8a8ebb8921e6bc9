//! Operations that only move floats, or add them up.

use super::{Block, Formula, Reads, Shape, add, add_jet, k};
use crate::runtime::scalar::{Jet, Num};

/// A position in a rectangle.
#[derive(Clone, Copy)]
pub struct At {
    pub row: usize,
    pub column: usize,
    pub shape: Shape,
}

impl At {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn index(self) -> usize {
        self.row + self.column * self.shape[0]
    }

    /// The index if floats were counted row by row.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn by_rows(self) -> usize {
        self.column + self.row * self.shape[1]
    }

    /// The index along the diagonal, if it lies there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn diagonal(self) -> Option<usize> {
        (self.row == self.column).then_some(self.row)
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn each(shape: Shape, mut visit: impl FnMut(At)) {
    (0..shape[1]).for_each(|column| (0..shape[0]).for_each(|row| visit(At { row, column, shape })));
}

/// Each float of the result is one of the operands', which are counted one after another, or else a constant.
#[derive(Clone, Copy)]
pub struct Select<F: Fn(At) -> Option<usize>>(pub F);

/// The floats of the operands, in order and as far as they go.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn joined() -> impl Formula {
    Select(|at| Some(at.index()))
}

/// The floats of the operands, filled in row by row.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn transposed() -> impl Formula {
    Select(|at| Some(at.by_rows()))
}

impl<F: Fn(At) -> Option<usize>> Select<F> {
    /// Shows `visit` the index of each float of the result that comes from the operand `side`, and its index there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pairs<J: Jet>(&self, side: usize, operands: &[Block<J>], shape: Shape, mut visit: impl FnMut(usize, usize)) {
        let (start, count) = (operands[..side].iter().map(|block| block.count()).sum(), operands[side].count());
        each(shape, |at| {
            if let Some(index) = self.0(at).and_then(|index| index.checked_sub(start)).filter(|index| *index < count) {
                visit(at.index(), index);
            }
        });
    }
}

impl<F: Fn(At) -> Option<usize> + Clone> Formula for Select<F> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reads(&self) -> Reads {
        Reads::Nothing
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push<J: Jet>(&self, operands: &[Block<J>], shape: Shape, result: &mut [Num<J>]) {
        for (side, block) in operands.iter().enumerate().filter(|(_, block)| block.count() > 0) {
            self.pairs(side, operands, shape, |to, from| add_jet(&mut result[to], block.floats[from]));
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<J: Jet>(
        &self,
        side: usize,
        operands: &[Block<J>],
        result: Block<J>,
        seeds: &[Num<J>],
        slopes: &mut [Num<J>],
    ) {
        self.pairs(side, operands, result.shape, |to, from| add(&mut slopes[from], seeds[to]));
    }
}

/// The floats of the operands that have these indices. Any other index stands for a constant.
#[derive(Clone)]
pub struct Picked(pub Vec<usize>);

impl Formula for Picked {
    fn reads(&self) -> Reads {
        Reads::Nothing
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], shape: Shape, result: &mut [Num<J>]) {
        Select(|at| Some(self.0[at.index()])).push(operands, shape, result);
    }

    fn pull<J: Jet>(&self, side: usize, all: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        Select(|at| Some(self.0[at.index()])).pull(side, all, result, seeds, slopes);
    }
}

/// Each float of the first operand is added to one of the result's, or to none.
#[derive(Clone, Copy)]
pub struct Sum<F> {
    target: F,
    is_mean: bool,
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn sum<F: Fn(At) -> Option<usize>>(target: F) -> Sum<F> {
    Sum { target, is_mean: false }
}

impl<F: Fn(At) -> Option<usize>> Sum<F> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn mean(self) -> Self {
        Sum { is_mean: true, ..self }
    }

    /// Shows `visit` the index of each term, that of its sum, and its weight.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn terms<J: Jet>(&self, operand: Block<J>, sums: usize, mut visit: impl FnMut(usize, usize, Num<J>)) {
        let weight = k(if self.is_mean { sums as f64 / operand.count() as f64 } else { 1.0 });
        each(operand.shape, |at| (self.target)(at).into_iter().for_each(|sum| visit(at.index(), sum, weight)));
    }
}

impl<F: Fn(At) -> Option<usize> + Clone> Formula for Sum<F> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reads(&self) -> Reads {
        Reads::Nothing
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        let terms = operands[0];
        self.terms(terms, result.len(), |term, sum, weight| add_jet(&mut result[sum], terms.floats[term] * weight));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<J: Jet>(&self, _: usize, operands: &[Block<J>], _: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        self.terms(operands[0], seeds.len(), |term, sum, weight| slopes[term] = seeds[sum] * weight);
    }
}
