//! The arithmetic of matrices.

use super::Real;
use super::kernels::Nalgebra;
use super::views::window;
use crate::__private::foreign::Dense;
use crate::__private::foreign::rules::{
    Absolute, Assigned, Block, Cross, CrossMatrix, Dot, Extreme, Filled, Interpolated, Joined, Length, MatrixProduct,
    Normalised, Overwritten, Product, Quotient, ScaledSum, Scattered, SquaredLength, Sum, Total, Trace, Transposed,
    Triangle, Wedge,
};
use cotangent_macros::primitives;
use nalgebra::allocator::{Allocator, SameShapeAllocator};
use nalgebra::constraint::{DimEq, SameNumberOfColumns, SameNumberOfRows, ShapeConstraint};
use nalgebra::{
    DefaultAllocator, Dim, IsContiguous, Matrix, Matrix3, MatrixCross, MatrixSum, OMatrix, OVector, RowOVector,
    RowVector, Storage, StorageMut, U1, U2, U3, Vector,
};

pub mod variants {
    pub use super::{
        MatrixEdits as _, MatrixMethods as _, MatrixQueries as _, SpatialMethods as _, SquareMethods as _,
        VectorMethods as _,
    };
}

#[primitives(MatrixQueries, T)]
impl<T: Real, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> {
    fn len(&self) -> usize {}
    fn nrows(&self) -> usize {}
    fn ncols(&self) -> usize {}
    fn shape(&self) -> (usize, usize) {}
}

#[rustfmt::skip]
#[primitives(MatrixMethods, T)]
impl<T: Real, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S>
where
    DefaultAllocator: Allocator<R, C>,
    Matrix<T, R, C, S>: Dense<Float = T>,
{
    fn clone_owned(&self) -> OMatrix<T, R, C> { Joined }
    fn into_owned(self) -> OMatrix<T, R, C> { Joined }
    fn as_slice(&self) -> &[T] where S: IsContiguous { Joined }
    fn transpose(&self) -> OMatrix<T, C, R> where DefaultAllocator: Allocator<C, R> { Transposed }
    fn lower_triangle(&self) -> OMatrix<T, R, C> { Triangle::<true> }
    fn upper_triangle(&self) -> OMatrix<T, R, C> { Triangle::<false> }

    fn sum(&self) -> T { Total::<false> }
    fn mean(&self) -> T { Total::<true> }
    fn max(&self) -> T { Extreme }
    fn min(&self) -> T { Extreme }
    fn row_sum(&self) -> RowOVector<T, C> where DefaultAllocator: Allocator<U1, C> { Scattered::new([0, 1], 1) }
    fn row_mean(&self) -> RowOVector<T, C> where DefaultAllocator: Allocator<U1, C> { Scattered::new([0, 1], self.nrows()) }
    fn column_sum(&self) -> OVector<T, R> where DefaultAllocator: Allocator<R> { Scattered::new([1, 0], 1) }
    fn column_mean(&self) -> OVector<T, R> where DefaultAllocator: Allocator<R> { Scattered::new([1, 0], self.ncols()) }

    fn norm(&self) -> T { Length }
    fn magnitude(&self) -> T { Length }
    fn norm_squared(&self) -> T { SquaredLength }
    fn magnitude_squared(&self) -> T { SquaredLength }
    fn normalize(&self) -> OMatrix<T, R, C> { Normalised }
    fn try_normalize(&self, least: T) -> Option<OMatrix<T, R, C>> { Normalised }

    fn abs(&self) -> OMatrix<T, R, C> { Absolute }
    fn scale(&self, factor: T) -> OMatrix<T, R, C> { Product }
    fn unscale(&self, divisor: T) -> OMatrix<T, R, C> { Quotient }
    fn add_scalar(&self, term: T) -> OMatrix<T, R, C> { Sum::<false> }

    fn dot<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&self, other: &Matrix<T, R2, C2, S2>) -> T
    where ShapeConstraint: DimEq<R, R2> + DimEq<C, C2> { Dot }

    fn metric_distance<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&self, other: &Matrix<T, R2, C2, S2>) -> T
    where ShapeConstraint: SameNumberOfRows<R, R2> + SameNumberOfColumns<C, C2> { Length }

    fn tr_mul<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&self, other: &Matrix<T, R2, C2, S2>) -> OMatrix<T, C, C2>
    where DefaultAllocator: Allocator<C, C2>, ShapeConstraint: SameNumberOfRows<R, R2>
    { MatrixProduct::<Nalgebra, false, true>::default() }

    fn perp<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&self, other: &Matrix<T, R2, C2, S2>) -> T
    where ShapeConstraint: SameNumberOfRows<R, U2> + SameNumberOfColumns<C, U1> + SameNumberOfRows<R2, U2> + SameNumberOfColumns<C2, U1>
    { Wedge }

    fn cross<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&self, other: &Matrix<T, R2, C2, S2>) -> MatrixCross<T, R, C, R2, C2>
    where DefaultAllocator: SameShapeAllocator<R, C, R2, C2>, ShapeConstraint: SameNumberOfRows<R, R2> + SameNumberOfColumns<C, C2>
    { Cross }

    fn component_mul<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&self, other: &Matrix<T, R2, C2, S2>) -> MatrixSum<T, R, C, R2, C2>
    where DefaultAllocator: SameShapeAllocator<R, C, R2, C2>, ShapeConstraint: SameNumberOfRows<R, R2> + SameNumberOfColumns<C, C2>
    { Product }

    fn component_div<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&self, other: &Matrix<T, R2, C2, S2>) -> MatrixSum<T, R, C, R2, C2>
    where DefaultAllocator: SameShapeAllocator<R, C, R2, C2>, ShapeConstraint: SameNumberOfRows<R, R2> + SameNumberOfColumns<C, C2>
    { Quotient }
}

#[rustfmt::skip]
#[primitives(MatrixEdits, T)]
impl<T: Real, R: Dim, C: Dim, S: StorageMut<T, R, C>> Matrix<T, R, C, S>
where
    Matrix<T, R, C, S>: Dense<Float = T>,
{
    fn fill(&mut self, value: T) { Filled::<true> }
    fn scale_mut(&mut self, factor: T) { Product }

    fn copy_from<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&mut self, other: &Matrix<T, R2, C2, S2>)
    where ShapeConstraint: SameNumberOfRows<R, R2> + SameNumberOfColumns<C, C2> { Assigned }

    fn set_row<C2: Dim, S2: Storage<T, U1, C2>>(&mut self, index: usize, row: &RowVector<T, C2, S2>)
    where ShapeConstraint: SameNumberOfColumns<C, C2> { Overwritten::at(window(self, (index, 0))) }

    fn set_column<R2: Dim, S2: Storage<T, R2, U1>>(&mut self, index: usize, column: &Vector<T, R2, S2>)
    where ShapeConstraint: SameNumberOfRows<R, R2> { Overwritten::at(window(self, (0, index))) }
}

#[rustfmt::skip]
#[primitives(VectorMethods, T)]
impl<T: Real, D: Dim, S: Storage<T, D>> Vector<T, D, S> {
    fn lerp<S2: Storage<T, D>>(&self, other: &Vector<T, D, S2>, share: T) -> OVector<T, D>
    where DefaultAllocator: Allocator<D> { Interpolated }

    fn axpy<D2: Dim, S2: Storage<T, D2>>(&mut self, a: T, x: &Vector<T, D2, S2>, b: T)
    where S: StorageMut<T, D>, ShapeConstraint: DimEq<D, D2> { ScaledSum }
}

#[primitives(SpatialMethods, T)]
impl<T: Real, S: Storage<T, U3>> Vector<T, U3, S> {
    fn cross_matrix(&self) -> Matrix3<T> {
        CrossMatrix
    }
}

#[rustfmt::skip]
#[primitives(SquareMethods, T)]
impl<T: Real, D: Dim, S: Storage<T, D, D>> Matrix<T, D, D, S> {
    fn trace(&self) -> T { Trace }
    fn diagonal(&self) -> OVector<T, D> where DefaultAllocator: Allocator<D> { Block::new(0, [self.nrows() + 1, 0]) }
}
