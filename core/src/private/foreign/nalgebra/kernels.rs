//! nalgebra's own kernels, on lists of floats.

use super::Real;
use crate::__private::foreign::rules::{Factor, Kernels};
use nalgebra::{DMatrixView, DMatrixViewMut, Dyn};

pub enum Nalgebra {}

fn view<T: Real>(factor: Factor<'_, T>) -> DMatrixView<'_, T, Dyn, Dyn> {
    let [down, across] = factor.strides();
    DMatrixView::from_slice_with_strides(factor.floats, factor.rows, factor.columns, down, across)
}

impl<T: Real> Kernels<T> for Nalgebra {
    fn add_product(out: &mut [T], a: Factor<'_, T>, b: Factor<'_, T>) {
        DMatrixViewMut::from_slice(out, a.rows, b.columns).gemm(T::one(), &view(a), &view(b), T::one());
    }

    fn cofactors(matrix: &[T], size: usize, out: &mut [T]) -> bool {
        // Both factors come from one elimination, so their errors cancel even near a singular matrix.
        let factors = DMatrixView::from_slice(matrix, size, size).transpose().lu();
        let (inverse, determinant) = (factors.try_inverse(), factors.determinant());
        let Some(inverse) = inverse else { return false };
        out.iter_mut().zip(&inverse).for_each(|(cofactor, &entry)| *cofactor = determinant * entry);
        true
    }

    fn determinant(matrix: &[T], size: usize) -> T {
        DMatrixView::from_slice(matrix, size, size).determinant()
    }
}
