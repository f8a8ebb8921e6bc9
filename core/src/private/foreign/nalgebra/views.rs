//! Views of matrices. A view's shadow is a matrix of its own.

use super::Real;
use crate::__private::foreign::rules::{Block, Overwritten, Window};
use cotangent_macros::primitives;
use nalgebra::{Const, Dim, Dyn, Matrix, MatrixView, RawStorage, Storage, StorageMut, U1};

pub mod variants {
    pub use super::{MatrixParts as _, MatrixViews as _, PartVariants as _};
}

/// A row and a column.
type Corner = (usize, usize);

/// The part of a matrix from a corner on.
#[inline(always)]
pub fn window<T, R: Dim, C: Dim, S: RawStorage<T, R, C>>(matrix: &Matrix<T, R, C, S>, (row, column): Corner) -> Window {
    // If this overflows, the view panics.
    Window::new(row.wrapping_add(column.wrapping_mul(matrix.nrows())), [1, matrix.nrows()])
}

/// What the macro writes for `m.row_mut(i).copy_from(..)` and its kin: it edits a copy of the part, and puts that back.
pub trait MatrixParts<T> {
    fn ad_place_of_row(&self, index: usize) -> Corner {
        (index, 0)
    }

    fn ad_place_of_column(&self, index: usize) -> Corner {
        (0, index)
    }

    fn ad_put<R: Dim, C: Dim, S: Storage<T, R, C>>(&mut self, corner: Corner, part: &Matrix<T, R, C, S>)
    where
        T: nalgebra::Scalar;
}

impl<T, R: Dim, C: Dim, S: nalgebra::RawStorageMut<T, R, C>> MatrixParts<T> for Matrix<T, R, C, S> {
    #[inline]
    fn ad_put<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&mut self, corner: Corner, part: &Matrix<T, R2, C2, S2>)
    where
        T: nalgebra::Scalar,
    {
        let mut view = self.generic_view_mut(corner, part.shape_generic());
        view.iter_mut().zip(part).for_each(|(element, new)| element.clone_from(new));
    }
}

#[primitives(PartVariants, T)]
impl<T: Real, R: Dim, C: Dim, S: StorageMut<T, R, C>> Matrix<T, R, C, S> {
    fn ad_put<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(
        &mut self,
        corner: (usize, usize),
        part: &Matrix<T, R2, C2, S2>,
    ) {
        Overwritten::at(window(self, corner))
    }
}

macro_rules! views {
    ($(
        $name:ident $(<$($size:ident),+>)? ($($param:ident: $ty:ty),+) -> ($rows:ty, $columns:ty) at ($row:expr, $column:expr);
    )*) => {
        #[primitives(MatrixViews, T)]
        impl<T: Real, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> {
            $(fn $name<'a $($(, const $size: usize)+)?>(&'a self, $($param: $ty),+)
                -> MatrixView<'a, T, $rows, $columns, S::RStride, S::CStride>
            {
                Block::of(window(self, ($row, $column)))
            })*
        }
    };
}

views! {
    row(index: usize) -> (U1, C) at (index, 0);
    column(index: usize) -> (R, U1) at (0, index);
    rows(first: usize, count: usize) -> (Dyn, C) at (first, 0);
    columns(first: usize, count: usize) -> (R, Dyn) at (0, first);
    view(first: (usize, usize), shape: (usize, usize)) -> (Dyn, Dyn) at (first.0, first.1);
    fixed_rows<ROWS>(first: usize) -> (Const<ROWS>, C) at (first, 0);
    fixed_columns<COLUMNS>(first: usize) -> (R, Const<COLUMNS>) at (0, first);
    fixed_view<ROWS, COLUMNS>(row: usize, column: usize) -> (Const<ROWS>, Const<COLUMNS>) at (row, column);
}
