//! Linear systems. The tangent of a factorisation is that of the matrix which it factors, so a solve needs
//! no derivative of the factors, and its gradient costs no second elimination.

use super::Real;
use super::cholesky::{InvertibleDeterminant, LowerFactor};
use super::kernels::Nalgebra;
use crate::__private::check::Float;
use crate::__private::foreign::Dense;
use crate::__private::foreign::rules::{Determinant, Inverse, Joined, Mirrored, Solution, System};
use crate::__private::{Differentiable, Leaf, Mismatch};
use cotangent_macros::primitives;
use nalgebra::allocator::Allocator;
use nalgebra::constraint::{SameNumberOfRows, ShapeConstraint};
use nalgebra::{Cholesky, DMatrix, DefaultAllocator, Dim, DimMin, Dyn, LU, Matrix, MatrixViewMut, OMatrix, Storage};

pub mod variants {
    pub use super::{CholeskyMethods as _, LuMethods as _, SystemMethods as _};
}

/// A list of floats as right-hand sides.
fn columns<T: Real, D: Dim>(floats: &mut [T], rows: D) -> MatrixViewMut<'_, T, D, Dyn> {
    let count = floats.len() / rows.value();
    MatrixViewMut::from_slice_generic(floats, rows, Dyn(count))
}

/// Implements the traits of a factorisation. `matrix` multiplies it out, and `stored` is any matrix of its shape.
macro_rules! factorisation {
    ($ty:ty, [$($dims:tt)*] [$($allocators:tt)*], |$this:ident| $stored:expr, $matrix:expr) => {
        impl<T: Real, $($dims)*> Leaf for $ty where DefaultAllocator: $($allocators)* {}

        impl<T: Real, $($dims)*> Differentiable for $ty
        where
            DefaultAllocator: $($allocators)*,
            OMatrix<T, D, D>: Differentiable,
        {
            type Tangent = crate::Tangent<OMatrix<T, D, D>>;

            fn ad_fit(&self, tangent: &mut Self::Tangent) {
                let $this = self;
                $stored.ad_fit(tangent);
            }

            fn ad_mismatch(&self, tangent: &Self::Tangent) -> Option<Mismatch> {
                let $this = self;
                $stored.ad_mismatch(tangent)
            }

            fn ad_floats(&self, out: &mut Vec<Float>) {
                let $this = self;
                $matrix.ad_floats(out);
            }
        }

        impl<T: Real, $($dims)*> Dense for $ty
        where
            DefaultAllocator: $($allocators)*,
            OMatrix<T, D, D>: Dense<Float = T>,
        {
            type Float = T;
            type Flat = <OMatrix<T, D, D> as Dense>::Flat;
            type Layout = <OMatrix<T, D, D> as Dense>::Layout;
            type List = <OMatrix<T, D, D> as Dense>::List;
            type Algebra = ();

            fn ad_layout(&self) -> Self::Layout {
                let $this = self;
                $stored.ad_layout()
            }

            fn ad_list(&self) -> Self::List {
                let $this = self;
                $matrix.ad_list()
            }
        }
    };
}

factorisation!(Cholesky<T, D>, [D: Dim] [Allocator<D, D>], |factors| factors.l_dirty(), factors.l() * factors.l().transpose());
factorisation!(LU<T, D, D>, [D: DimMin<D, Output = D>] [Allocator<D, D> + Allocator<D>], |factors| factors.lu_internal(), {
    let mut matrix: OMatrix<T, D, D> = factors.l() * factors.u();
    factors.p().inv_permute_rows(&mut matrix);
    matrix
});

impl<T: Real, D: Dim> System<T> for Cholesky<T, D>
where
    DefaultAllocator: Allocator<D, D>,
{
    type Kernels = Nalgebra;

    fn solve(&self, floats: &mut [T], _: bool) {
        self.solve_mut(&mut columns(floats, self.l_dirty().shape_generic().0));
    }
}

impl<T: Real, D: DimMin<D, Output = D>> System<T> for LU<T, D, D>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
{
    type Kernels = Nalgebra;

    fn solve(&self, floats: &mut [T], is_transposed: bool) {
        let mut sides = columns(floats, self.lu_internal().shape_generic().0);
        if !is_transposed {
            // It fails only where the value did, and then nothing is pushed.
            self.solve_mut(&mut sides);
            return;
        }
        self.lu_internal().tr_solve_upper_triangular_unchecked_mut(&mut sides);
        self.l().tr_solve_lower_triangular_unchecked_mut(&mut sides);
        self.p().inv_permute_rows(&mut sides);
    }
}

/// One triangle of a matrix.
pub struct Triangular<T> {
    matrix: DMatrix<T>,
    is_lower: bool,
}

impl<T: Real> Triangular<T> {
    fn new<D: Dim, S: Storage<T, D, D>>(matrix: &Matrix<T, D, D, S>, is_lower: bool) -> Self {
        Self { matrix: DMatrix::from_iterator(matrix.nrows(), matrix.ncols(), matrix.iter().copied()), is_lower }
    }
}

impl<T: Real> System<T> for Triangular<T> {
    type Kernels = Nalgebra;

    fn solve(&self, floats: &mut [T], is_transposed: bool) {
        let sides = &mut columns(floats, Dyn(self.matrix.nrows()));
        match (self.is_lower, is_transposed) {
            (true, false) => self.matrix.solve_lower_triangular_unchecked_mut(sides),
            (true, true) => self.matrix.tr_solve_lower_triangular_unchecked_mut(sides),
            (false, false) => self.matrix.solve_upper_triangular_unchecked_mut(sides),
            (false, true) => self.matrix.tr_solve_upper_triangular_unchecked_mut(sides),
        }
    }

    fn restrict(&self, change: &mut [T]) {
        let mut change = columns(change, Dyn(self.matrix.nrows()));
        if self.is_lower { change.fill_upper_triangle(T::zero(), 1) } else { change.fill_lower_triangle(T::zero(), 1) }
    }
}

#[rustfmt::skip]
#[primitives(SystemMethods, T)]
impl<T: Real, D: Dim, S: Storage<T, D, D>> Matrix<T, D, D, S>
where
    DefaultAllocator: Allocator<D, D>,
{
    fn cholesky(self) -> Option<Cholesky<T, D>> { Mirrored }
    fn lu(self) -> LU<T, D, D> where D: DimMin<D, Output = D>, DefaultAllocator: Allocator<D> { Joined }
    fn try_inverse(self) -> Option<OMatrix<T, D, D>> { Inverse::<Nalgebra>::new() }
    fn determinant(&self) -> T where D: DimMin<D, Output = D>, DefaultAllocator: Allocator<D> { Determinant::<Nalgebra>::new() }

    fn solve_lower_triangular<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&self, b: &Matrix<T, R2, C2, S2>) -> Option<OMatrix<T, R2, C2>>
    where DefaultAllocator: Allocator<R2, C2>, ShapeConstraint: SameNumberOfRows<R2, D>
    { Solution::<Triangular<T>>::of(Triangular::new(self, true)) }

    fn solve_upper_triangular<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&self, b: &Matrix<T, R2, C2, S2>) -> Option<OMatrix<T, R2, C2>>
    where DefaultAllocator: Allocator<R2, C2>, ShapeConstraint: SameNumberOfRows<R2, D>
    { Solution::<Triangular<T>>::of(Triangular::new(self, false)) }
}

#[rustfmt::skip]
#[primitives(CholeskyMethods, T)]
impl<T: Real, D: Dim> Cholesky<T, D>
where
    DefaultAllocator: Allocator<D, D>,
{
    fn new(matrix: OMatrix<T, D, D>) -> Option<Self> { Mirrored }
    fn l(&self) -> OMatrix<T, D, D> { LowerFactor }
    fn unpack(self) -> OMatrix<T, D, D> { LowerFactor }
    fn inverse(&self) -> OMatrix<T, D, D> { Inverse::<Nalgebra>::new() }
    fn determinant(&self) -> T { InvertibleDeterminant::<T, false>::of(self) }
    fn ln_determinant(&self) -> T { InvertibleDeterminant::<T, true>::of(self) }

    fn solve<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&self, b: &Matrix<T, R2, C2, S2>) -> OMatrix<T, R2, C2>
    where DefaultAllocator: Allocator<R2, C2>, ShapeConstraint: SameNumberOfRows<R2, D>
    { Solution::<Cholesky<T, D>>::of(self.clone()) }
}

#[rustfmt::skip]
#[primitives(LuMethods, T)]
impl<T: Real, D: DimMin<D, Output = D>> LU<T, D, D>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
{
    fn try_inverse(&self) -> Option<OMatrix<T, D, D>> { Inverse::<Nalgebra>::new() }
    fn determinant(&self) -> T { Determinant::<Nalgebra>::new() }

    fn solve<R2: Dim, C2: Dim, S2: Storage<T, R2, C2>>(&self, b: &Matrix<T, R2, C2, S2>) -> Option<OMatrix<T, R2, C2>>
    where DefaultAllocator: Allocator<R2, C2>, ShapeConstraint: SameNumberOfRows<R2, D>
    { Solution::<LU<T, D, D>>::of(self.clone()) }
}
