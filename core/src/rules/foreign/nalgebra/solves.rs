//! The formulas of nalgebra's factorisations.

use super::prelude::*;
use super::work::{Work, plane, widened};
use crate::rules::foreign::formulas::product::{Factor, Kernel};
use crate::rules::foreign::formulas::reductions::Gradient;
use crate::rules::foreign::formulas::{Block, Reads, add, add_jet, k};
use crate::runtime::scalar::Jet;
use crate::runtime::scalar::rules::over;
use nalgebra::{DMatrix, DVector, PermutationSequence};

/// The factors of a square matrix. For `Part::Whole`, they are those of an LU.
#[derive(Clone)]
pub struct System {
    part: Part,
    factors: DMatrix<f64>,
    /// The row of the matrix that each row of an LU's factors stands for.
    rows: Vec<usize>,
}

impl System {
    pub fn of<T: Entry, D: Dim>(part: Part, factors: &Matrix<T, D, D, impl RawStorage<T, D, D>>) -> Self {
        System { part, factors: widened(factors), rows: Vec::new() }
    }

    /// Factors afresh the matrix that another factorisation stands for.
    pub fn refactored(other: &impl Dense) -> Self {
        let [rows, columns] = other.shape();
        let factors = DMatrix::from_iterator(rows, columns, other.floats().map(|float| float.widen())).lu();
        Self::pivoted(factors.lu_internal(), factors.p())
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
}

impl Factored for System {
    const KERNEL: Option<Kernel> = KERNEL;

    fn part(&self) -> Part {
        self.part
    }

    fn divide(&self, floats: Vec<f64>, [rows, columns]: Shape, is_transposed: bool) -> Vec<f64> {
        let (mut x, factors) = (DMatrix::from_vec(rows, columns, floats), &self.factors);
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
        x.data.into()
    }
}

/// The lower factor of a Cholesky factorisation.
#[derive(Clone, Copy)]
pub struct LowerFactor;

/// `L⁻¹ X L⁻ᵀ`, or `L⁻ᵀ X L⁻¹`.
fn between<J: Jet>(lower: Block<J>, middle: &Work<J>, is_transposed: bool) -> Work<J> {
    let system = System { part: Part::Lower, factors: plane(lower, 0), rows: Vec::new() };
    let half = system.solution(lower, middle.block(), is_transposed).transposed();
    system.solution(lower, half.block(), is_transposed).transposed()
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

/// A factor of a thin QR factorisation, whose `r` has a positive diagonal.
#[derive(Clone)]
pub struct QrFactor {
    pub q: DMatrix<f64>,
    pub r: DMatrix<f64>,
    pub is_q: bool,
}

impl QrFactor {
    /// The first columns of `x` times the inverse of as many of `r`, or of their transpose.
    fn divided<J: Jet>(x: &Work<J>, r: &Work<J>, is_transposed: bool) -> Work<J> {
        let size = r.shape[0];
        let square = Block::new(&r.floats[..size * size], [size, size]);
        let system = System { part: Part::Upper, factors: plane(square, 0), rows: Vec::new() };
        let side = Work::from_fn([size, x.shape[0]], |row, column| x.at(column, row));
        system.solution(square, side.block(), !is_transposed).transposed()
    }

    /// Both factors, with the jets that those of the `matrix` give them.
    fn lifted<J: Jet>(&self, matrix: Block<J>) -> [Work<J>; 2] {
        let (q, r) = (Work::constant(&self.q), Work::constant(&self.r));
        if J::WIDTH == 0 {
            return [q, r];
        }
        let change = Part::Whole.change(matrix);
        let quotient = Self::divided(&change, &r, false);
        let inside = q.transposed() * &quotient;
        let lower = inside.map(|row, column, float| if row > column { float } else { Num::ZERO });
        let spin = lower.map(|row, column, float| float - lower.at(column, row));
        let upper =
            (q.transposed() * &change - &spin * &r).map(|row, column, it| if row > column { Num::ZERO } else { it });
        [quotient + &q * &(spin - inside) + q, upper + r]
    }
}

impl Formula for QrFactor {
    fn reads(&self) -> Reads {
        Reads::Nothing
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        self.lifted(operands[0])[usize::from(!self.is_q)].add_jets_to(result);
    }

    fn pull<J: Jet>(&self, _: usize, all: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let ([q, r], seed) = (self.lifted(all[0]), Work::copy_of(Block::new(seeds, result.shape)));
        let below =
            |m: &Work<J>| m.map(|row, column, it| if row > column { it - m.at(column, row) } else { Num::ZERO });
        let quotient = if self.is_q {
            let inside = q.transposed() * &seed;
            &q * &(below(&inside) - inside) + seed
        } else {
            slopes.copy_from_slice(&(&q * &seed).floats);
            &q * &below(&(&r * &seed.transposed()))
        };
        slopes.iter_mut().zip(Self::divided(&quotient, &r, true).floats).for_each(|(slope, term)| add(slope, term));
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
        let scaled = self.system.solution(operands[0], identity.block(), true);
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
        let [x, y] = [x, y].map(|plain| Work::<J>::constant(&plain));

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
