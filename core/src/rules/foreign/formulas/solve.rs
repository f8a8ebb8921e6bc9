//! Linear systems. They reuse the factors that the value was computed with.

use super::product::Kernel;
use super::square::{Part, Work};
use super::{Block, Formula, Reads, Shape, k, part};
use crate::runtime::scalar::{Jet, Num};

/// The factors of a square matrix.
pub trait Factored: Clone {
    const KERNEL: Option<Kernel>;

    /// What was read of the matrix.
    fn part(&self) -> Part;

    /// Multiplies plain floats of this shape by the inverse of the matrix, or of its transpose.
    fn divide(&self, floats: Vec<f64>, shape: Shape, is_transposed: bool) -> Vec<f64>;

    /// Gives jets to the `solution` of a system whose matrix has those of `matrix`, and whose side has those of `side`.
    fn push<J: Jet>(&self, matrix: Block<J>, side: Block<J>, is_transposed: bool, solution: &mut [Num<J>]) {
        if J::WIDTH > 0 {
            let change = self.part().change(matrix);
            let left = change.factor().transposed_if(is_transposed);
            let mut rest = Work::product(Self::KERNEL, left, Block::new(solution, side.shape).factor());
            rest.floats.iter_mut().zip(side.floats).for_each(|(rest, &side)| *rest = side - *rest);
            for lane in 1..=J::WIDTH {
                let slopes = self.divide(rest.block().plane(lane), side.shape, is_transposed);
                solution.iter_mut().zip(slopes).for_each(|(float, slope)| *part(float, lane) = slope);
            }
        }
    }

    fn solution<J: Jet>(&self, matrix: Block<J>, side: Block<J>, is_transposed: bool) -> Work<J> {
        let mut floats: Vec<_> = self.divide(side.plane(0), side.shape, is_transposed).into_iter().map(k).collect();
        self.push(matrix, side, is_transposed, &mut floats);
        Work { floats, shape: side.shape }
    }
}

/// The solution for a matrix and a right-hand side.
#[derive(Clone)]
pub struct Solve<S> {
    pub system: S,
    pub is_transposed: bool,
}

impl<S: Factored> Formula for Solve<S> {
    fn reads(&self) -> Reads {
        Reads::Result
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        self.system.push(operands[0], operands[1], self.is_transposed, result);
    }

    fn pull<J: Jet>(&self, side: usize, all: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let adjoint = self.system.solution(all[0], Block::new(seeds, result.shape), !self.is_transposed);
        if side == 1 {
            return slopes.copy_from_slice(&adjoint.floats);
        }
        let outer = Work::product(S::KERNEL, adjoint.block().seed(), result.factor().transposed());
        let outer = if self.is_transposed { outer.transposed() } else { outer };
        self.system.part().fold(&outer, |index, slope| slopes[index] = -slope);
    }
}
