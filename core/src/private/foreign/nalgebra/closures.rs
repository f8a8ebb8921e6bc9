//! The methods that take closures and iterators, or give iterators, as loops over elements.

use super::shadow::{Buffer, Unlent};
use crate::{autodiff, constant};
use nalgebra::allocator::Allocator;
use nalgebra::{
    Const, DMatrix, DVector, DVectorView, DefaultAllocator, Dim, Dyn, Matrix, MatrixView, OMatrix, Owned, RealField,
    SMatrix, SVector, Storage, U1,
};

pub mod variants {
    pub use super::{DynamicLoops as _, FixedLoops as _, MatrixLoops as _, VectorLoops as _};
}

#[autodiff(crate = crate, order = 2, R = Const, C = Const, S = Const, __extension = MatrixLoops)]
impl<T: RealField + crate::__private::Scalar, R: Dim, C: Dim, S: Storage<T, R, C> + Unlent> Matrix<T, R, C, S>
where
    DefaultAllocator: Allocator<R, C>,
    Owned<T, R, C>: Buffer<T, R, C> + Unlent,
{
    fn map(&self, mut function: impl FnMut(T) -> T) -> OMatrix<T, R, C> {
        let mut out: OMatrix<T, R, C> = self.clone_owned();
        for i in 0..self.len() {
            let i: usize = i;
            out[i] = function(self[i]);
        }
        out
    }

    fn zip_map(&self, other: &OMatrix<T, R, C>, mut function: impl FnMut(T, T) -> T) -> OMatrix<T, R, C> {
        assert_eq!(self.shape(), other.shape(), "Matrix simultaneous traversal error: dimension mismatch.");
        let mut out: OMatrix<T, R, C> = self.clone_owned();
        for i in 0..self.len() {
            let i: usize = i;
            out[i] = function(self[i], other[i]);
        }
        out
    }
}

#[autodiff(crate = crate, order = 2, __extension = FixedLoops)]
impl<T: RealField + Copy, const R: usize, const C: usize> SMatrix<T, R, C> {
    fn from_fn(mut function: impl FnMut(usize, usize) -> T) -> Self {
        let mut out: Self = Self::zeros();
        for j in 0..C {
            for i in 0..R {
                out[(i, j)] = function(i, j);
            }
        }
        out
    }

    fn from_iterator(items: impl IntoIterator<Item = T>) -> Self {
        let floats: Vec<T> = items.into_iter().take(R * C).collect();
        SMatrix::<T, R, C>::from_column_slice(&floats)
    }

    #[inline]
    fn from_columns(columns: &[SVector<T, R>]) -> Self {
        let mut out: Self = constant(Self::from_columns(columns));
        for j in 0..C {
            out.set_column(j, &columns[j]);
        }
        out
    }

    fn column_iter(&self) -> impl Iterator<Item = MatrixView<'_, T, Const<R>, U1>> {
        (0..C).map(|j| self.column(j))
    }

    fn row_iter(&self) -> impl Iterator<Item = MatrixView<'_, T, U1, Const<C>, U1, Const<R>>> {
        (0..R).map(|i| self.row(i))
    }
}

#[autodiff(crate = crate, order = 2, __extension = VectorLoops)]
impl<T: RealField + Copy> DVector<T> {
    fn from_fn(len: usize, mut function: impl FnMut(usize, usize) -> T) -> Self {
        let floats: Vec<T> = (0..len).map(|i| function(i, 0)).collect();
        DVector::from_vec(floats)
    }

    fn from_iterator(len: usize, items: impl IntoIterator<Item = T>) -> Self {
        let floats: Vec<T> = items.into_iter().take(len).collect();
        assert_eq!(floats.len(), len, "the iterator did not yield the correct number of elements");
        DVector::from_vec(floats)
    }
}

#[autodiff(crate = crate, order = 2, __extension = DynamicLoops)]
impl<T: RealField + Copy> DMatrix<T> {
    fn from_fn(rows: usize, columns: usize, mut function: impl FnMut(usize, usize) -> T) -> Self {
        let mut floats: Vec<T> = Vec::with_capacity(rows * columns);
        for j in 0..columns {
            for i in 0..rows {
                floats.push(function(i, j));
            }
        }
        DMatrix::from_vec(rows, columns, floats)
    }

    fn from_iterator(rows: usize, columns: usize, items: impl IntoIterator<Item = T>) -> Self {
        let floats: Vec<T> = items.into_iter().take(rows * columns).collect();
        DMatrix::from_vec(rows, columns, floats)
    }

    fn from_columns(columns: &[DVector<T>]) -> Self {
        let mut out: Self = constant(Self::from_columns(columns));
        for j in 0..columns.len() {
            out.set_column(j, &columns[j]);
        }
        out
    }

    fn column_iter(&self) -> impl Iterator<Item = DVectorView<'_, T>> {
        (0..self.ncols()).map(|j| self.column(j))
    }

    fn row_iter(&self) -> impl Iterator<Item = MatrixView<'_, T, U1, Dyn, U1, Dyn>> {
        (0..self.nrows()).map(|i| self.row(i))
    }
}
