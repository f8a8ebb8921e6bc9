//! Matrices and points from their floats.

use super::Real;
use crate::__private::foreign::rules::{Filled, Joined, JoinedByRows, OnDiagonal, Scattered};
use cotangent_macros::primitives;
use nalgebra::allocator::Allocator;
use nalgebra::{DMatrix, DVector, DefaultAllocator, Dim, OMatrix, Point, SMatrix, Storage, Vector};

macro_rules! listed {
    ($($name:ident: $ty:ty = [$($float:ident)*];)*) => {
        $(#[primitives($name, T)]
        impl<T: Real> $ty {
            fn new($($float: T),*) -> Self { JoinedByRows }
        })*

        pub mod variants {
            pub use super::{
                DiagonalConstructors as _, DynamicConstructors as _, FixedConstructors as _, VectorConstructors as _,
                $($name as _),*
            };
        }
    };
}

listed! {
    NewVector1: SMatrix<T, 1, 1> = [x];
    NewVector2: SMatrix<T, 2, 1> = [x y];
    NewVector3: SMatrix<T, 3, 1> = [x y z];
    NewVector4: SMatrix<T, 4, 1> = [x y z w];
    NewVector5: SMatrix<T, 5, 1> = [x y z w a];
    NewVector6: SMatrix<T, 6, 1> = [x y z w a b];
    NewRow2: SMatrix<T, 1, 2> = [x y];
    NewRow3: SMatrix<T, 1, 3> = [x y z];
    NewRow4: SMatrix<T, 1, 4> = [x y z w];
    NewMatrix2: SMatrix<T, 2, 2> = [a b c d];
    NewMatrix2x3: SMatrix<T, 2, 3> = [a b c d e f];
    NewMatrix3x2: SMatrix<T, 3, 2> = [a b c d e f];
    NewMatrix3: SMatrix<T, 3, 3> = [a b c d e f g h i];
    NewMatrix4: SMatrix<T, 4, 4> = [a b c d e f g h i j k l m n o p];
    NewPoint2: Point<T, 2> = [x y];
    NewPoint3: Point<T, 3> = [x y z];
}

#[rustfmt::skip]
#[primitives(FixedConstructors, T)]
impl<T: Real, const R: usize, const C: usize> SMatrix<T, R, C> {
    fn from_element(value: T) -> Self { Filled::<false> }
    fn from_diagonal_element(value: T) -> Self { OnDiagonal }
    fn repeat(value: T) -> Self { Filled::<false> }
    fn from_vec(floats: Vec<T>) -> Self { Joined }
    fn from_column_slice(floats: &[T]) -> Self { Joined }
    fn from_row_slice(floats: &[T]) -> Self { JoinedByRows }
}

#[rustfmt::skip]
#[primitives(VectorConstructors, T)]
impl<T: Real> DVector<T> {
    fn from_element(len: usize, value: T) -> Self { Filled::<false> }
    fn repeat(len: usize, value: T) -> Self { Filled::<false> }
    fn from_vec(floats: Vec<T>) -> Self { Joined }
    fn from_column_slice(floats: &[T]) -> Self { Joined }
    fn from_row_slice(floats: &[T]) -> Self { Joined }
}

#[rustfmt::skip]
#[primitives(DynamicConstructors, T)]
impl<T: Real> DMatrix<T> {
    fn from_element(rows: usize, columns: usize, value: T) -> Self { Filled::<false> }
    fn from_diagonal_element(rows: usize, columns: usize, value: T) -> Self { OnDiagonal }
    fn repeat(rows: usize, columns: usize, value: T) -> Self { Filled::<false> }
    fn from_vec(rows: usize, columns: usize, floats: Vec<T>) -> Self { Joined }
    fn from_column_slice(rows: usize, columns: usize, floats: &[T]) -> Self { Joined }
    fn from_row_slice(rows: usize, columns: usize, floats: &[T]) -> Self { JoinedByRows }
}

#[primitives(DiagonalConstructors, T)]
impl<T: Real, D: Dim> OMatrix<T, D, D>
where
    DefaultAllocator: Allocator<D, D>,
{
    fn from_diagonal<S: Storage<T, D>>(diagonal: &Vector<T, D, S>) -> Self {
        Scattered::new([diagonal.len() + 1, 0], 1)
    }
}
