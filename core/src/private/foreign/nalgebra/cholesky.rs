//! The rules that need Cholesky's factor itself.

use super::Real;
use crate::__private::foreign::rules::{At, Curved, RESULT, Reads, Rule, add_to, is_zero};
use crate::__private::{Guard, math};
use nalgebra::allocator::Allocator;
use nalgebra::{Cholesky, DMatrix, DMatrixView, DefaultAllocator, Dim};

/// The factor `L` of `A = L Lᵀ`, whose change is `L Φ(L⁻¹ dA L⁻ᵀ)`. `Φ` takes the lower triangle, and halves the diagonal.
pub struct LowerFactor;

impl Reads for LowerFactor {
    type Form = Curved;

    fn reads(_: usize, _: usize) -> bool {
        false
    }
}

fn square<T: Real>(floats: &[T]) -> DMatrixView<'_, T> {
    DMatrixView::from_slice(floats, floats.len().isqrt(), floats.len().isqrt())
}

fn half_lower<T: Real>(mut matrix: DMatrix<T>) -> DMatrix<T> {
    matrix.fill_upper_triangle(T::zero(), 1);
    (0..matrix.nrows()).for_each(|i| matrix[(i, i)] *= math::of(0.5));
    matrix
}

/// `L⁻ᵀ middle L⁻¹`.
fn between_inverses<T: Real>(factor: DMatrixView<'_, T>, middle: &DMatrix<T>) -> DMatrix<T> {
    factor.tr_solve_lower_triangular_unchecked(
        &factor.tr_solve_lower_triangular_unchecked(&middle.transpose()).transpose(),
    )
}

impl<T: Real> Rule<T> for LowerFactor {
    fn push(&self, at: &impl At<T>, _: usize, tangent: &[T], out: &mut [T]) {
        if !is_zero(tangent) {
            let factor = square(at.floats(RESULT));
            let half = factor.solve_lower_triangular_unchecked(&square(tangent).transpose()).transpose();
            add_to(out, (factor * half_lower(factor.solve_lower_triangular_unchecked(&half))).as_slice());
        }
    }

    fn pull(&self, at: &impl At<T>, _: usize, seed: &[T], shadow: &mut [T]) {
        if !is_zero(seed) {
            let factor = square(at.floats(RESULT));
            add_to(shadow, between_inverses(factor, &half_lower(factor.transpose() * square(seed))).as_slice());
        }
    }

    fn bend(&self, [at, dots]: [&impl At<T>; 2], _: usize, seed: &[T], shadow: &mut [T], _: Guard) {
        let (factor, change) = (square(at.floats(RESULT)), square(dots.floats(RESULT)));
        let (middle, growth) =
            (half_lower(factor.transpose() * square(seed)), factor.solve_lower_triangular_unchecked(&change));
        let moved = half_lower(change.transpose() * square(seed)) - growth.transpose() * &middle - &middle * growth;
        add_to(shadow, between_inverses(factor, &moved).as_slice());
    }
}

/// The determinant of a matrix whose inverse is at hand, or with `LOGARITHM` the logarithm of that.
pub struct InvertibleDeterminant<T, const LOGARITHM: bool>(DMatrix<T>);

impl<T: Real, const LOGARITHM: bool> InvertibleDeterminant<T, LOGARITHM> {
    pub fn of<D: Dim>(factors: &Cholesky<T, D>) -> Self
    where
        DefaultAllocator: Allocator<D, D>,
    {
        let inverse = factors.inverse();
        Self(DMatrix::from_column_slice(inverse.nrows(), inverse.ncols(), inverse.as_slice()))
    }

    fn scale(at: &impl At<T>) -> T {
        if LOGARITHM { T::one() } else { at.floats(RESULT)[0] }
    }
}

impl<T: 'static, const LOGARITHM: bool> Reads for InvertibleDeterminant<T, LOGARITHM> {
    type Form = Curved;

    fn reads(_: usize, _: usize) -> bool {
        false
    }
}

// The inverse is symmetric.
impl<T: Real, const LOGARITHM: bool> Rule<T> for InvertibleDeterminant<T, LOGARITHM> {
    fn push(&self, at: &impl At<T>, _: usize, tangent: &[T], out: &mut [T]) {
        out[0] += math::times(self.0.dot(&square(tangent)), Self::scale(at));
    }

    fn pull(&self, at: &impl At<T>, _: usize, seed: &[T], shadow: &mut [T]) {
        add_to(shadow, (&self.0 * math::times(seed[0], Self::scale(at))).as_slice());
    }

    fn bend(&self, [at, dots]: [&impl At<T>; 2], _: usize, seed: &[T], shadow: &mut [T], _: Guard) {
        let growth = if LOGARITHM { T::zero() } else { dots.floats(RESULT)[0] };
        let change = &self.0 * growth - &self.0 * square(dots.floats(0)) * &self.0 * Self::scale(at);
        add_to(shadow, (change * seed[0]).as_slice());
    }
}
