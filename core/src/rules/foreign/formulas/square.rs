//! Inverses and small determinants, and the matrices in which the larger formulas compute.

use super::product::{Factor, Kernel, multiply};
use super::reductions::Gradient;
use super::{Block, Formula, Reads, Shape, add_jet, k};
use crate::runtime::scalar::{Jet, Num};

/// A matrix that owns its floats.
pub struct Work<J> {
    pub floats: Vec<Num<J>>,
    pub shape: Shape,
}

impl<J: Jet> Work<J> {
    pub fn from_fn(shape: Shape, float: impl Fn(usize, usize) -> Num<J>) -> Self {
        let mut floats = Vec::with_capacity(shape[0] * shape[1]);
        (0..shape[1]).for_each(|column| floats.extend((0..shape[0]).map(|row| float(row, column))));
        Work { floats, shape }
    }

    pub fn product(kernel: Option<Kernel>, a: Factor<J>, b: Factor<J>) -> Self {
        let shape = [a.shape[0], b.shape[1]];
        let mut floats = vec![Num::ZERO; shape[0] * shape[1]];
        multiply(kernel, a, b, &mut floats);
        Work { floats, shape }
    }

    pub fn block(&self) -> Block<'_, J> {
        Block::new(&self.floats, self.shape)
    }

    pub fn factor(&self) -> Factor<'_, J> {
        self.block().factor()
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn([self.shape[1], self.shape[0]], |row, column| self.factor().at(column, row))
    }
}

/// What an operation reads of a matrix. The rest has no derivative.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    Lower,
    Upper,
    /// The lower triangle, which stands for the upper one too.
    Symmetric,
}

impl Part {
    fn has(self, row: usize, column: usize) -> bool {
        self == Self::Whole || if self == Self::Upper { row <= column } else { row >= column }
    }

    /// The jets of the matrix that the operation sees, beside values of zero.
    pub fn change<J: Jet>(self, matrix: Block<J>) -> Work<J> {
        Work::from_fn(matrix.shape, |row, column| {
            let (row, column) =
                if self == Self::Symmetric { (row.max(column), row.min(column)) } else { (row, column) };
            let jet = if self.has(row, column) { matrix.get(row + column * matrix.shape[0]).jet } else { J::ZERO };
            Num { value: 0.0, jet }
        })
    }

    /// The transpose of [`change`](Self::change): shows `visit` the slope of each float that is read.
    pub fn fold<J: Jet>(self, slopes: &Work<J>, mut visit: impl FnMut(usize, Num<J>)) {
        let ([size, columns], slopes) = (slopes.shape, slopes.factor());
        for column in 0..columns {
            for row in (0..size).filter(|row| self.has(*row, column)) {
                let mirrored =
                    if self == Self::Symmetric && row != column { slopes.at(column, row) } else { Num::ZERO };
                visit(row + column * size, slopes.at(row, column) + mirrored);
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Inverse(pub Part, pub Option<Kernel>);

impl Formula for Inverse {
    fn reads(&self) -> Reads {
        Reads::Result
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], shape: Shape, result: &mut [Num<J>]) {
        let inverse = Block::new(result, shape).factor();
        let half = Work::product(self.1, inverse, self.0.change(operands[0]).factor());
        let whole = Work::product(self.1, half.factor(), inverse);
        result.iter_mut().zip(whole.floats).for_each(|(float, change)| add_jet(float, -change));
    }

    fn pull<J: Jet>(&self, _: usize, _: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let transpose = result.factor().transposed();
        let half = Work::product(self.1, transpose, Block::new(seeds, result.shape).seed());
        self.0.fold(&Work::product(self.1, half.factor(), transpose), |index, slope| slopes[index] = -slope);
    }
}

/// A determinant whose cofactors are expanded. That takes factorial time, and suits up to four rows.
#[derive(Clone, Copy)]
pub struct SmallDeterminant;

/// The determinant of the rows and the columns whose bits are set.
fn minor<J: Jet>(matrix: Factor<J>, rows: u32, columns: u32) -> Num<J> {
    if columns == 0 {
        return k(1.0);
    }
    let column = columns.trailing_zeros();
    let terms = (0..u32::BITS - rows.leading_zeros()).filter(|row| rows >> row & 1 == 1).map(|row| {
        matrix.at(row as usize, column as usize) * minor(matrix, rows ^ (1 << row), columns ^ (1 << column))
    });
    terms.rev().fold(Num::ZERO, |rest, term| term - rest)
}

impl Gradient for SmallDeterminant {
    fn partials<J: Jet>(&self, _: usize, operands: &[Block<J>], _: Num<J>, mut visit: impl FnMut(usize, Num<J>)) {
        let size = operands[0].shape[0];
        let without = |index: usize| ((1 << size) - 1) ^ (1 << index);
        for (row, column) in (0..size * size).map(|index| (index % size, index / size)) {
            let minor = minor(operands[0].factor(), without(row), without(column));
            visit(row + column * size, if (row + column) % 2 == 0 { minor } else { -minor });
        }
    }
}
