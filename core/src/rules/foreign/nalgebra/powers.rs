//! The exponential and the powers of a square matrix.
//!
//! For a power series `f`, the derivative at `A` along `E` is the upper right block of `f([A E; 0 A])`. So the library's
//! own function computes it.

use super::prelude::*;
use super::work::{Work, plane};
use crate::rules::foreign::formulas::{Block, Reads, k};
use crate::runtime::scalar::Jet;
use nalgebra::{DMatrix, DimMin};

/// The power with this exponent, or else the exponential.
#[derive(Clone, Copy)]
struct Series(Option<u32>);

impl Series {
    fn plain(self, matrix: &DMatrix<f64>) -> DMatrix<f64> {
        match self.0 {
            Some(exponent) => matrix.pow(exponent),
            None if matrix.iter().all(|float| float.is_finite()) => matrix.exp(),
            None => matrix.map(|_| f64::NAN),
        }
    }

    /// The function of a matrix that has jets.
    fn of<J: Jet>(self, matrix: &Work<J>) -> Work<J> {
        let values = plane(matrix.block(), 0);
        Work::from_planes(matrix.shape, |at| match at {
            0 => self.plain(&values),
            lane => {
                let change = Work::constant(&plane(matrix.block(), lane));
                plane(self.along::<()>(&Work::constant(&values), &change).block(), 0)
            }
        })
    }

    fn along<J: Jet>(self, matrix: &Work<J>, change: &Work<J>) -> Work<J> {
        // The exponential picks its order by the norm, which a long direction would inflate.
        let (size, largest) = (matrix.shape[0], plane(change.block(), 0).amax());
        let scale = k(if largest.is_normal() { largest } else { 1.0 });
        let whole = self.of(&Work::from_fn([2 * size; 2], |row, column| match (row < size, column < size) {
            (true, false) => change.at(row, column - size) / scale,
            (false, true) => Num::ZERO,
            _ => matrix.at(row % size, column % size),
        }));
        Work::from_fn(matrix.shape, |row, column| whole.at(row, column + size) * scale)
    }
}

impl Formula for Series {
    fn reads(&self) -> Reads {
        Reads::Operands
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        self.of(&Work::copy_of(operands[0])).add_jets_to(result);
    }

    fn pull<J: Jet>(&self, _: usize, all: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let seed = Work::copy_of(Block::new(seeds, result.shape));
        slopes.copy_from_slice(&self.along(&Work::copy_of(all[0]).transposed(), &seed).floats);
    }
}

library! {
    impl<T: Entry, D: DimMin<D, Output = D>, S: StorageMut<T, D, D>> Matrix<T, D, D, S>
    where
        DefaultAllocator: Allocator<D, D> + Allocator<D>,
    {
        fn pow(&self, exponent: u32) -> OMatrix<T, D, D> { Series(Some(exponent)) }
    }

    impl<T: Entry, const N: usize> SMatrix<T, N, N> where Const<N>: DimMin<Const<N>, Output = Const<N>> {
        fn exp(&self) -> Self { Series(None) }
    }

    impl<T: Entry> DMatrix<T> {
        fn exp(&self) -> Self { Series(None) }
    }
}
