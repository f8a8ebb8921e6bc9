//! The formulas of linear systems. They reuse the factors that the value was computed with.

use super::prelude::*;
use crate::rules::foreign::formulas::product::Factor;
use crate::rules::foreign::formulas::reductions::Gradient;
use crate::rules::foreign::formulas::square::Work;
use crate::rules::foreign::formulas::{Block, Reads, add_jet, k, part};
use crate::runtime::scalar::rules::over;
use crate::runtime::scalar::{Jet, Num};
use nalgebra::{DMatrix, DVector, PermutationSequence};

/// The factors of a square matrix. For `Part::Whole`, they are those of an LU.
#[derive(Clone)]
pub struct System {
    part: Part,
    factors: DMatrix<f64>,
    /// The row of the matrix that each row of an LU's factors stands for.
    rows: Vec<usize>,
}

fn plane<J: Jet>(block: Block<J>, plane: usize) -> DMatrix<f64> {
    DMatrix::from_iterator(
        block.shape[0],
        block.shape[1],
        block.floats.iter().map(|float| *part(&mut { *float }, plane)),
    )
}

impl System {
    pub fn of<T: Entry, D: Dim>(part: Part, factors: &Matrix<T, D, D, impl RawStorage<T, D, D>>) -> Self {
        let floats = factors.iter().map(|float| float.widen());
        System { part, factors: DMatrix::from_iterator(factors.nrows(), factors.ncols(), floats), rows: Vec::new() }
    }

    pub fn pivoted<T: Entry, D: Dim>(
        factors: &Matrix<T, D, D, impl RawStorage<T, D, D>>,
        swaps: &PermutationSequence<D>,
    ) -> Self
    where
        DefaultAllocator: Allocator<D>,
    {
        let mut rows = DVector::from_fn(factors.nrows(), |row, _| row);
        swaps.permute_rows(&mut rows);
        System { rows: rows.data.into(), ..Self::of(Part::Whole, factors) }
    }

    /// Multiplies plain floats by the inverse of the matrix, or of its transpose.
    fn divide(&self, mut x: DMatrix<f64>, is_transposed: bool) -> DMatrix<f64> {
        let factors = &self.factors;
        match (self.part, is_transposed) {
            (Part::Lower, false) => factors.solve_lower_triangular_unchecked_mut(&mut x),
            (Part::Lower, true) => factors.tr_solve_lower_triangular_unchecked_mut(&mut x),
            (Part::Upper, false) => factors.solve_upper_triangular_unchecked_mut(&mut x),
            (Part::Upper, true) => factors.tr_solve_upper_triangular_unchecked_mut(&mut x),
            (Part::Symmetric, _) => {
                factors.solve_lower_triangular_unchecked_mut(&mut x);
                factors.tr_solve_lower_triangular_unchecked_mut(&mut x);
            }
            (Part::Whole, false) => {
                x = x.select_rows(&self.rows);
                factors.solve_lower_triangular_with_diag_unchecked_mut(&mut x, 1.0);
                factors.solve_upper_triangular_unchecked_mut(&mut x);
            }
            (Part::Whole, true) => {
                let mut lower = factors.clone();
                lower.fill_diagonal(1.0);
                factors.tr_solve_upper_triangular_unchecked_mut(&mut x);
                lower.tr_solve_lower_triangular_unchecked_mut(&mut x);
                let permuted = x.clone();
                self.rows.iter().zip(permuted.row_iter()).for_each(|(&index, row)| x.set_row(index, &row));
            }
        }
        x
    }

    /// Gives jets to the `solution` of a system whose matrix has those of `matrix`, and whose side has those of `side`.
    fn push<J: Jet>(&self, matrix: Block<J>, side: Block<J>, is_transposed: bool, solution: &mut [Num<J>]) {
        if J::WIDTH > 0 {
            let change = self.part.change(matrix);
            let left = change.factor().transposed_if(is_transposed);
            let mut rest = Work::product(KERNEL, left, Block::new(solution, side.shape).factor());
            rest.floats.iter_mut().zip(side.floats).for_each(|(rest, &side)| *rest = side - *rest);
            for lane in 1..=J::WIDTH {
                let slopes = self.divide(plane(rest.block(), lane), is_transposed);
                solution.iter_mut().zip(&slopes).for_each(|(float, slope)| *part(float, lane) = *slope);
            }
        }
    }

    fn solve<J: Jet>(&self, matrix: Block<J>, side: Block<J>, is_transposed: bool) -> Work<J> {
        let mut floats: Vec<_> = self.divide(plane(side, 0), is_transposed).iter().map(|value| k(*value)).collect();
        self.push(matrix, side, is_transposed, &mut floats);
        Work { floats, shape: side.shape }
    }
}

/// The solution for a matrix and a right-hand side.
#[derive(Clone)]
pub struct Solve(pub System);

impl Formula for Solve {
    fn reads(&self) -> Reads {
        Reads::Result
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        self.0.push(operands[0], operands[1], false, result);
    }

    fn pull<J: Jet>(
        &self,
        side: usize,
        operands: &[Block<J>],
        result: Block<J>,
        seeds: &[Num<J>],
        slopes: &mut [Num<J>],
    ) {
        let adjoint = self.0.solve(operands[0], Block::new(seeds, result.shape), true);
        if side == 1 {
            return slopes.copy_from_slice(&adjoint.floats);
        }
        let outer = Work::product(KERNEL, adjoint.block().seed(), result.factor().transposed());
        self.0.part.fold(&outer, |index, slope| slopes[index] = -slope);
    }
}

/// The lower factor of a Cholesky factorisation.
#[derive(Clone, Copy)]
pub struct LowerFactor;

/// `L⁻¹ X L⁻ᵀ`, or `L⁻ᵀ X L⁻¹`.
fn between<J: Jet>(lower: Block<J>, middle: &Work<J>, is_transposed: bool) -> Work<J> {
    let system = System { part: Part::Lower, factors: plane(lower, 0), rows: Vec::new() };
    let half = system.solve(lower, middle.block(), is_transposed).transposed();
    system.solve(lower, half.block(), is_transposed).transposed()
}

/// The lower triangle, with half of the diagonal.
fn lower_half<J: Jet>(matrix: &Work<J>) -> Work<J> {
    Work::from_fn(matrix.shape, |row, column| match matrix.factor().at(row, column) {
        _ if row < column => Num::ZERO,
        float => float * k(if row == column { 0.5 } else { 1.0 }),
    })
}

impl Formula for LowerFactor {
    fn reads(&self) -> Reads {
        Reads::Result
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], shape: Shape, result: &mut [Num<J>]) {
        let lower = Block::new(result, shape);
        let inner = lower_half(&between(lower, &Part::Symmetric.change(operands[0]), false));
        let change = Work::product(KERNEL, lower.factor(), inner.factor());
        result.iter_mut().zip(change.floats).for_each(|(float, change)| add_jet(float, change));
    }

    fn pull<J: Jet>(&self, _: usize, _: &[Block<J>], lower: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let inner = Work::product(KERNEL, lower.factor().transposed(), Block::new(seeds, lower.shape).seed());
        Part::Symmetric.fold(&between(lower, &lower_half(&inner), true), |index, slope| slopes[index] = slope);
    }
}

/// The logarithm of the determinant of a positive definite matrix, or if it `is_raised` the determinant itself.
#[derive(Clone)]
pub struct LogDeterminant {
    pub system: System,
    pub is_raised: bool,
}

impl Gradient for LogDeterminant {
    const READS: Reads = Reads::Result;

    fn partials<J: Jet>(&self, _: usize, operands: &[Block<J>], result: Num<J>, mut visit: impl FnMut(usize, Num<J>)) {
        // The determinant may underflow or overflow where its cofactors do not, so its root is applied twice.
        let root = self.system.factors.diagonal().product();
        let factor = if self.is_raised { Num { value: root, ..over(result, k(2.0 * root)) } } else { k(1.0) };
        let identity = Work::from_fn(operands[0].shape, |row, column| if row == column { factor } else { Num::ZERO });
        let scaled = self.system.solve(operands[0], identity.block(), true);
        Part::Symmetric.fold(&scaled, |index, slope| visit(index, slope * factor));
    }
}

/// Its partials are the cofactors, which a singular matrix has too.
///
/// Complete pivoting gives well-conditioned `X` and `Y` such that `B = X A Y` is diagonal but for its jets. The
/// cofactors of `B` are products of that diagonal, so nothing is divided by a small pivot.
#[derive(Clone, Copy)]
pub struct Determinant;

impl Gradient for Determinant {
    fn partials<J: Jet>(
        &self,
        side: usize,
        operands: &[Block<J>],
        result: Num<J>,
        mut visit: impl FnMut(usize, Num<J>),
    ) {
        let (matrix, size) = (operands[0], operands[0].shape[0]);
        if size <= 4 {
            return SmallDeterminant.partials(side, operands, result, visit);
        }
        let (rows, lower, upper, columns) = plane(matrix, 0).full_piv_lu().unpack();
        let pivots = upper.diagonal();
        let unit = DMatrix::from_fn(size, size, |row, column| {
            if pivots[row] == 0.0 { f64::from(row == column) } else { upper[(row, column)] / pivots[row] }
        });
        let (mut x, mut y) = (DMatrix::identity(size, size), DMatrix::identity(size, size));
        rows.permute_rows(&mut x);
        lower.solve_lower_triangular_unchecked_mut(&mut x);
        unit.solve_upper_triangular_unchecked_mut(&mut y);
        columns.inv_permute_rows(&mut y);
        let [x, y] = [x, y].map(|plain| Work::from_fn(matrix.shape, |row, column| k::<J>(plain[(row, column)])));

        let around = |x: Factor<J>, middle: &Work<J>, y: Factor<J>| {
            Work::product(KERNEL, Work::product(KERNEL, x, middle.factor()).factor(), y)
        };
        let change = around(x.factor(), &Part::Whole.change(matrix), y.factor());
        let diagonal: Vec<_> = (0..size).map(|index| k(pivots[index]) + change.factor().at(index, index)).collect();
        let sign = k(rows.determinant::<f64>() * columns.determinant::<f64>());
        let without = |row: usize, column: usize| {
            (0..size)
                .filter(|index| ![row, column].contains(index))
                .fold(sign, |product, index| product * diagonal[index])
        };
        let cofactors = Work::from_fn(matrix.shape, |row, column| match change.factor().at(column, row) {
            _ if row == column => without(row, column),
            mirrored if mirrored.is_zero() => Num::ZERO,
            mirrored => -mirrored * without(row, column),
        });
        let cofactors = around(x.factor().transposed(), &cofactors, y.factor().transposed());
        cofactors.floats.into_iter().enumerate().for_each(|(index, cofactor)| visit(index, cofactor));
    }
}
