//! The shadows, the tangents and the operators of matrices.

use super::prelude::*;
use crate::rules::foreign::dense::literal::Tagged;
use crate::rules::foreign::formulas::product::{Kernel, Plain};
use crate::runtime::shadow::{Field, name};
use faer::mat::AsMatRef;
use faer::reborrow::ReborrowMut;
use faer::traits::RealField;
use faer::{Accum, Scale};

/// An element for which all of faer's methods exist.
pub trait Entry: Element + RealField {}

impl<T: Element + RealField> Entry for T {}

/// The floats of a column. A slice is much the faster, where there is one.
#[inline]
fn entries<T: Float>(column: ColRef<'_, T>) -> impl Iterator<Item = T> {
    let slice = column.try_as_col_major().map_or(&[][..], ColRef::as_slice);
    slice.iter().chain(column.iter().take(column.nrows() - slice.len())).copied()
}

/// Each row is a type, and how to see it as a matrix.
macro_rules! matrices {
    (borrows: $borrows:literal; $($X:ty, |$this:ident| $matrix:expr;)*) => {$(
        impl<T: Float> Dense for $X {
            type Float = T;
            const BORROWS: bool = $borrows;

            #[inline]
            fn shape(&$this) -> Shape {
                $matrix.shape().into()
            }

            #[inline]
            fn floats(&$this) -> impl Iterator<Item = T> {
                $matrix.col_iter().flat_map(entries)
            }

            fn read<J>(&$this, room: &mut [Num<J>]) {
                for (column, room) in $matrix.col_iter().zip(room.chunks_mut($matrix.nrows().max(1))) {
                    match column.try_as_col_major() {
                        Some(column) => widen(column.as_slice().iter().copied(), room),
                        None => widen(column.iter().copied(), room),
                    }
                }
            }

            #[inline]
            fn strides(&$this) -> [isize; 2] {
                [$matrix.row_stride(), $matrix.col_stride()]
            }

            /// A clone drops the spare rows.
            #[inline]
            fn layout(&$this) -> usize {
                if $borrows || $matrix.ncols() < 2 { 0 } else { $matrix.col_stride().unsigned_abs() }
            }

            #[inline]
            fn address(&$this) -> usize {
                $matrix.as_ptr().addr()
            }
        }

        impl<T: Float> Shadowed for $X {
            type Shadow<M: Mode> = Heap<M>;
        }

        terms!([T: Float] $X => Linear;);
    )*};
}

matrices! {
    borrows: false;
    Mat<T>, |self| self.as_ref();
    Col<T>, |self| self.as_mat();
    Row<T>, |self| self.as_mat();
}

matrices! {
    borrows: true;
    MatRef<'_, T>, |self| *self;
    ColRef<'_, T>, |self| self.as_mat();
    RowRef<'_, T>, |self| self.as_mat();
    MatMut<'_, T>, |self| self.as_ref();
    ColMut<'_, T>, |self| self.as_ref().as_mat();
    RowMut<'_, T>, |self| self.as_ref().as_mat();
}

/// Each row is a type that owns its floats, its two views, and the zero of its shape.
macro_rules! families {
    ($($Owned:ident $Shared:ident $Mutable:ident, |$this:ident| $zero:expr;)*) => {$(
        impl<T: Entry> Exposed for $Owned<T> {
            fn assign(&mut self, floats: &[T]) {
                let matrix = faer::mat::AsMatMut::as_mat_mut(self).as_dyn_mut();
                for (floats, mut column) in floats.chunks(matrix.nrows().max(1)).zip(matrix.col_iter_mut()) {
                    match column.rb_mut().try_as_col_major_mut() {
                        Some(column) => column.as_slice_mut().copy_from_slice(floats),
                        None => column.iter_mut().zip(floats).for_each(|(element, float)| *element = *float),
                    }
                }
            }
        }

        impl<T: Entry> Exposed for $Shared<'_, T> {
            const IS_WRITABLE: bool = false;
        }

        differentiable! {
            [T: Entry] $Owned<T> => Self, |$this| $zero;
            [T: Entry] $Shared<'_, T> => $Owned<T>, |$this| $zero;
        }

        impl<T: Entry> AddScaled for $Owned<T> {}

        located! {
            [T: Float] $Shared<'_, T> => Heap<M>, |self, view| self.view(view);
            [T: Float] $Mutable<'_, T> => Heap<M>, |self, view| self.view(view);
        }

        observers! {
            [T] $Owned<T>: __std_nrows __std_ncols __std_shape __std_is_all_finite __std_has_nan;
            [T] $Shared<'_, T>: __std_nrows __std_ncols __std_shape __std_is_all_finite __std_has_nan;
            [T] $Mutable<'_, T>: __std_nrows __std_ncols __std_shape __std_is_all_finite __std_has_nan;
        }
    )*};
}

families! {
    Mat MatRef MatMut, |self| Mat::zeros(self.nrows(), self.ncols());
    Col ColRef ColMut, |self| Col::zeros(self.nrows());
    Row RowRef RowMut, |self| Row::zeros(self.ncols());
}

impl<T: Float> Dense for Scale<T> {
    type Float = T;

    #[inline]
    fn shape(&self) -> Shape {
        [1, 1]
    }

    #[inline]
    fn floats(&self) -> impl Iterator<Item = T> {
        core::iter::once(self.0)
    }
}

impl<T: Float> Shadowed for Scale<T> {
    type Shadow<M: Mode> = Fixed<M, 1, 1>;
}

impl<M: Mode, const VARIANT: u64> Field<VARIANT, { name("0") }, Real<M>> for Fixed<M, 1, 1> {
    const OFFSET: usize = 0;
}

impl Tagged for Mat<(usize,)> {
    const BY_ROWS: bool = false;

    fn tags(&self) -> impl Iterator<Item = usize> {
        self.as_mat_ref().row_iter().flat_map(|row| row.iter().map(|tag| tag.0))
    }
}

pub const KERNEL: Option<Kernel> = Some(|[rows, inner, columns], a, b, out| {
    fn view((floats, [down, _]): Plain<'_>, rows: usize, columns: usize) -> MatRef<'_, f64> {
        let view = if down == 1 { MatRef::from_column_major_slice } else { MatRef::from_row_major_slice };
        view(floats, rows, columns)
    }
    let (out, threads) = (MatMut::from_column_major_slice_mut(out, rows, columns), faer::get_global_parallelism());
    faer::linalg::matmul::matmul(out, Accum::Replace, view(a, rows, inner), view(b, inner, columns), 1.0, threads);
});

/// The kind of a matrix, a column or a row.
pub struct Linear;

terms!([T: Float] Scale<T> => Scalar;);
algebra!(linear Linear);
algebra!(Linear, Mul Linear => Product::<0, false>(KERNEL););
