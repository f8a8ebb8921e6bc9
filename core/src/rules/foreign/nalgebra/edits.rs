//! The methods of matrices that only move floats. Each runs once more on a matrix of indices, to show where they go.

use super::prelude::*;
use nalgebra::allocator::Reallocator;
use nalgebra::storage::ReshapableStorage;
use nalgebra::{DMatrix, DVector, DimAdd, DimDiff, DimMin, DimMinimum, DimSub, DimSum, OVector};

/// `edit` is given the indices of the matrix's floats, and that of the first float after them.
fn moved(shape: (usize, usize), edit: impl FnOnce(DMatrix<usize>, usize) -> DMatrix<usize>) -> Picked {
    let (rows, columns) = shape;
    Picked(edit(DMatrix::from_iterator(rows, columns, 0..rows * columns), rows * columns).data.into())
}

fn changed(shape: (usize, usize), edit: impl FnOnce(&mut DMatrix<usize>, usize)) -> Picked {
    moved(shape, |mut indices, next| {
        edit(&mut indices, next);
        indices
    })
}

/// A storage whose reshaping is no view.
pub trait IsOwned {}

impl<T, R: Dim, C: Dim> IsOwned for nalgebra::VecStorage<T, R, C> {}
impl<T, const R: usize, const C: usize> IsOwned for nalgebra::ArrayStorage<T, R, C> {}

library! {
    impl<T: Entry, R: Dim, C: Dim, S: StorageMut<T, R, C>> Matrix<T, R, C, S> {
        fn fill_diagonal(&mut self, value: T) { changed(this.shape(), |all, next| all.fill_diagonal(next)) }
        fn fill_row(&mut self, row: usize, value: T) { changed(this.shape(), |all, next| all.fill_row(row, next)) }
        fn fill_column(&mut self, column: usize, value: T) { changed(this.shape(), |all, next| all.fill_column(column, next)) }
        fn swap_rows(&mut self, a: usize, b: usize) { changed(this.shape(), |all, _| all.swap_rows(a, b)) }
        fn swap_columns(&mut self, a: usize, b: usize) { changed(this.shape(), |all, _| all.swap_columns(a, b)) }
        fn swap(&mut self, a: (usize, usize), b: (usize, usize)) { changed(this.shape(), |all, _| all.swap(a, b)) }
        fn copy_from_slice(&mut self, floats: &[T]) { Select(|at| Some(at.index() + at.shape[0] * at.shape[1])) }

        fn set_diagonal<N: Dim, B: RawStorage<T, N>>(&mut self, diagonal: &Vector<T, N, B>)
        where
            R: DimMin<C>, ShapeConstraint: DimEq<DimMinimum<R, C>, N>,
        { changed(this.shape(), |all, next| all.set_diagonal(&DVector::from_fn(diagonal.len(), |at, _| next + at))) }
    }

    impl<T: Entry, D: Dim, S: StorageMut<T, D, D>> Matrix<T, D, D, S> {
        fn transpose_mut(&mut self) { transposed() }
        fn fill_lower_triangle_with_upper_triangle(&mut self) {
            changed(this.shape(), |all, _| all.fill_lower_triangle_with_upper_triangle())
        }
        fn fill_upper_triangle_with_lower_triangle(&mut self) {
            changed(this.shape(), |all, _| all.fill_upper_triangle_with_lower_triangle())
        }
    }

    impl<T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> {
        fn select_rows<I>(&self, #[constant] rows: I) -> OMatrix<T, Dyn, C>
        where
            I: IntoIterator<Item = &'a usize, IntoIter: ExactSizeIterator + Clone> + Clone, DefaultAllocator: Allocator<Dyn, C>,
        { moved(this.shape(), |all, _| all.select_rows(rows.clone())) }

        fn select_columns<I>(&self, #[constant] columns: I) -> OMatrix<T, R, Dyn>
        where
            I: IntoIterator<Item = &'a usize, IntoIter: ExactSizeIterator> + Clone, DefaultAllocator: Allocator<R, Dyn>,
        { moved(this.shape(), |all, _| all.select_columns(columns.clone())) }

        fn remove_row(self, row: usize) -> OMatrix<T, DimDiff<R, U1>, C>
        where R: DimSub<U1>, DefaultAllocator: Reallocator<T, R, C, DimDiff<R, U1>, C>
        { moved(this.shape(), |all, _| all.remove_row(row)) }

        fn remove_column(self, column: usize) -> OMatrix<T, R, DimDiff<C, U1>>
        where C: DimSub<U1>, DefaultAllocator: Reallocator<T, R, C, R, DimDiff<C, U1>>
        { moved(this.shape(), |all, _| all.remove_column(column)) }

        fn insert_row(self, row: usize, value: T) -> OMatrix<T, DimSum<R, U1>, C>
        where R: DimAdd<U1>, DefaultAllocator: Reallocator<T, R, C, DimSum<R, U1>, C>
        { moved(this.shape(), |all, next| all.insert_row(row, next)) }

        fn insert_column(self, column: usize, value: T) -> OMatrix<T, R, DimSum<C, U1>>
        where C: DimAdd<U1>, DefaultAllocator: Reallocator<T, R, C, R, DimSum<C, U1>>
        { moved(this.shape(), |all, next| all.insert_column(column, next)) }
    }

    impl<T: Entry> DMatrix<T> {
        fn resize(self, rows: usize, columns: usize, value: T) -> Self {
            moved(this.shape(), |all, next| all.resize(rows, columns, next))
        }
    }

    impl<T: Entry, D: DimAdd<U1>, S: Storage<T, D>> Vector<T, D, S> where DefaultAllocator: Allocator<DimSum<D, U1>> {
        fn push(&self, value: T) -> OVector<T, DimSum<D, U1>> { joined() }
        fn to_homogeneous(&self) -> OVector<T, DimSum<D, U1>> { joined() }
    }

    impl<T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> {
        fn reshape_generic<P: Dim, Q: Dim>(self, #[constant] rows: P, #[constant] columns: Q) -> Matrix<T, P, Q, S::Output>
        where
            S: ReshapableStorage<T, R, C, P, Q> + IsOwned,
        { joined() }
    }
}
