//! The names that the libraries give to parts of a small value. They agree on where each lies.

use super::shadow::Fixed;
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Field, Real, name};

/// Each field has its shadow, and the row and the column at which it starts.
macro_rules! fields {
    ($($Shadow:ty: $($field:ident $row:literal $column:literal),*;)*) => {$($(
        impl<M: Mode, const VARIANT: u64, const R: usize, const C: usize>
            Field<VARIANT, { name(stringify!($field)) }, $Shadow> for Fixed<M, R, C>
        {
            const OFFSET: usize = offset::<M>($row, $column, R);
        }
    )*)*};
}

const fn offset<M: Mode>(row: usize, column: usize, rows: usize) -> usize {
    (row + column * rows) * size_of::<Real<M>>()
}

fields! {
    Real<M>: x 0 0, y 1 0, z 2 0, w 3 0, a 4 0, b 5 0, i 0 0, j 1 0, k 2 0, re 0 0, im 1 0;
    Real<M>: m11 0 0, m12 0 1, m13 0 2, m14 0 3, m21 1 0, m22 1 1, m23 1 2, m24 1 3;
    Real<M>: m31 2 0, m32 2 1, m33 2 2, m34 2 3, m41 3 0, m42 3 1, m43 3 2, m44 3 3;
    Fixed<M, R, 1>: x_axis 0 0, y_axis 0 1, z_axis 0 2, w_axis 0 3;
    Fixed<M, R, C>: coords 0 0, vector 0 0;
}
