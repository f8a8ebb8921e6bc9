//! Arithmetic on whole matrices of floats and their jets, in which the formulas of decompositions are written.

use super::prelude::*;
pub use crate::rules::foreign::formulas::square::Work;
use crate::rules::foreign::formulas::{Block, add_jet, k, part};
use crate::runtime::scalar::Jet;
use core::ops::{Add, Mul, Sub};
use nalgebra::DMatrix;

pub fn widened<T: Float, R: Dim, C: Dim>(matrix: &Matrix<T, R, C, impl RawStorage<T, R, C>>) -> DMatrix<f64> {
    DMatrix::from_iterator(matrix.nrows(), matrix.ncols(), matrix.iter().map(|float| float.widen()))
}

pub fn plane<J: Jet>(block: Block<J>, plane: usize) -> DMatrix<f64> {
    DMatrix::from_vec(block.shape[0], block.shape[1], block.plane(plane))
}

impl<J: Jet> Work<J> {
    pub fn constant(plain: &DMatrix<f64>) -> Self {
        Self::from_fn(plain.shape().into(), |row, column| k(plain[(row, column)]))
    }

    pub fn copy_of(block: Block<J>) -> Self {
        Work { floats: block.floats.to_vec(), shape: block.shape }
    }

    /// From its values and then each of its lanes.
    pub fn from_planes(shape: Shape, mut plain: impl FnMut(usize) -> DMatrix<f64>) -> Self {
        let mut work = Self::from_fn(shape, |_, _| Num::ZERO);
        for plane in 0..=J::WIDTH {
            work.floats.iter_mut().zip(&plain(plane)).for_each(|(float, plain)| *part(float, plane) = *plain);
        }
        work
    }

    pub fn at(&self, row: usize, column: usize) -> Num<J> {
        self.floats[row + column * self.shape[0]]
    }

    pub fn map(&self, float: impl Fn(usize, usize, Num<J>) -> Num<J>) -> Self {
        Self::from_fn(self.shape, |row, column| float(row, column, self.at(row, column)))
    }

    pub fn add_jets_to(&self, result: &mut [Num<J>]) {
        result.iter_mut().zip(&self.floats).for_each(|(float, &change)| add_jet(float, change));
    }
}

/// A zero discards whatever it meets, so a NaN that marks a missing slope stays in the floats that it belongs to.
impl<J: Jet> Mul for &Work<J> {
    type Output = Work<J>;

    fn mul(self, other: Self) -> Work<J> {
        Work::product(KERNEL, self.block().seed(), other.block().seed())
    }
}

impl<J: Jet> Mul<&Work<J>> for Work<J> {
    type Output = Self;

    fn mul(self, other: &Self) -> Self {
        &self * other
    }
}

impl<J: Jet> Add for Work<J> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.map(|row, column, float| float + other.at(row, column))
    }
}

impl<J: Jet> Sub for Work<J> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.map(|row, column, float| float - other.at(row, column))
    }
}
