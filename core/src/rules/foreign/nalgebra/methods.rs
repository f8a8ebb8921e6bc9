//! The methods of matrices that compute.

use super::blas::{Accumulated, Kronecker};
use super::prelude::*;
use nalgebra::allocator::SameShapeAllocator;
use nalgebra::constraint::AreMultipliable;
use nalgebra::{DimMul, DimProd, MatrixSum, OVector, RowOVector, Vector2, Vector3};

/// Methods that combine a matrix with another of the same shape.
macro_rules! pairwise {
    ($($name:ident $formula:block)*) => {
        library! {
            impl<T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> {
                $(fn $name<P: Dim, Q: Dim, B: Storage<T, P, Q>>(&self, other: &Matrix<T, P, Q, B>) -> MatrixSum<T, R, C, P, Q>
                where
                    DefaultAllocator: SameShapeAllocator<R, C, P, Q>,
                    ShapeConstraint: SameNumberOfRows<R, P> + SameNumberOfColumns<C, Q>,
                $formula)*
            }
        }
    };
}

pairwise! {
    component_mul { bilinear(rules::Mul) }
    component_div { curved(rules::Div) }
    cross { Cross }
}

const VARIANCE: Variance = Variance { is_root: false };

fn down<G>((rows, _): (usize, usize), reduction: G) -> Along<G> {
    Along { reduction, len: rows, stride: 1 }
}

fn across<G>((rows, columns): (usize, usize), reduction: G) -> Along<G> {
    Along { reduction, len: columns, stride: rows }
}

library! {
    impl<T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> {
        fn sum(&self) -> T { sum(|_| Some(0)) }
        fn mean(&self) -> T { sum(|_| Some(0)).mean() }
        fn min(&self) -> T { Extreme(f64::min) }
        fn max(&self) -> T { Extreme(f64::max) }
        fn amin(&self) -> T { OfMagnitudes(Extreme(f64::min)) }
        fn amax(&self) -> T { OfMagnitudes(Extreme(f64::max)) }
        fn product(&self) -> T { Multiple }
        fn variance(&self) -> T { VARIANCE }
        fn lp_norm(&self, power: i32) -> T { OfMagnitudes(PowerNorm(power)) }
        fn norm(&self) -> T { Length }
        fn magnitude(&self) -> T { Length }
        fn norm_squared(&self) -> T { SquaredLength }
        fn magnitude_squared(&self) -> T { SquaredLength }

        fn row_sum(&self) -> RowOVector<T, C> where DefaultAllocator: Allocator<U1, C> { sum(|at| Some(at.column)) }
        fn row_mean(&self) -> RowOVector<T, C> where DefaultAllocator: Allocator<U1, C> { sum(|at| Some(at.column)).mean() }
        fn column_sum(&self) -> OVector<T, R> where DefaultAllocator: Allocator<R> { sum(|at| Some(at.row)) }
        fn column_mean(&self) -> OVector<T, R> where DefaultAllocator: Allocator<R> { sum(|at| Some(at.row)).mean() }
        fn row_sum_tr(&self) -> OVector<T, C> where DefaultAllocator: Allocator<C> { sum(|at| Some(at.column)) }
        fn row_mean_tr(&self) -> OVector<T, C> where DefaultAllocator: Allocator<C> { sum(|at| Some(at.column)).mean() }
        fn row_variance(&self) -> RowOVector<T, C> where DefaultAllocator: Allocator<U1, C> { down(this.shape(), VARIANCE) }
        fn row_product(&self) -> RowOVector<T, C> where DefaultAllocator: Allocator<U1, C> { down(this.shape(), Multiple) }
        fn column_variance(&self) -> OVector<T, R> where DefaultAllocator: Allocator<R> { across(this.shape(), VARIANCE) }
        fn column_product(&self) -> OVector<T, R> where DefaultAllocator: Allocator<R> { across(this.shape(), Multiple) }
        fn adjoint(&self) -> OMatrix<T, C, R> where DefaultAllocator: Allocator<C, R> { transposed() }
        fn transpose(&self) -> OMatrix<T, C, R> where DefaultAllocator: Allocator<C, R> { transposed() }

        fn dot<P: Dim, Q: Dim, B: RawStorage<T, P, Q>>(&self, other: &Matrix<T, P, Q, B>) -> T
        where ShapeConstraint: DimEq<R, P> + DimEq<C, Q> { Dot }

        fn angle<P: Dim, Q: Dim, B: Storage<T, P, Q>>(&self, other: &Matrix<T, P, Q, B>) -> T
        where ShapeConstraint: DimEq<R, P> + DimEq<C, Q> { Angle }

        fn metric_distance<P: Dim, Q: Dim, B: Storage<T, P, Q>>(&self, other: &Matrix<T, P, Q, B>) -> T
        where ShapeConstraint: SameNumberOfRows<R, P> + SameNumberOfColumns<C, Q> { Length }

        fn perp<P: Dim, Q: Dim, B: RawStorage<T, P, Q>>(&self, other: &Matrix<T, P, Q, B>) -> T
        where
            ShapeConstraint: SameNumberOfRows<R, U2> + SameNumberOfColumns<C, U1>,
            ShapeConstraint: SameNumberOfRows<P, U2> + SameNumberOfColumns<Q, U1>,
        { Wedge }

        fn kronecker<P: Dim, Q: Dim, B: Storage<T, P, Q>>(&self, other: &Matrix<T, P, Q, B>)
            -> OMatrix<T, DimProd<R, P>, DimProd<C, Q>>
        where R: DimMul<P>, C: DimMul<Q>, DefaultAllocator: Allocator<DimProd<R, P>, DimProd<C, Q>> { Kronecker }

        fn tr_mul<P: Dim, Q: Dim, B: Storage<T, P, Q>>(&self, other: &Matrix<T, P, Q, B>) -> OMatrix<T, C, Q>
        where
            DefaultAllocator: Allocator<C, Q>, ShapeConstraint: SameNumberOfRows<R, P>,
        { Product::<0, true>(KERNEL) }
    }

    impl<T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> where DefaultAllocator: Allocator<R, C> {
        fn clone_owned(&self) -> OMatrix<T, R, C> { joined() }
        fn into_owned(self) -> OMatrix<T, R, C> { joined() }
        fn abs(&self) -> OMatrix<T, R, C> { curved(rules::Abs) }
        fn scale(&self, factor: T) -> OMatrix<T, R, C> { bilinear(rules::Mul) }
        fn unscale(&self, divisor: T) -> OMatrix<T, R, C> { curved(rules::Div) }
        fn add_scalar(&self, term: T) -> OMatrix<T, R, C> { linear(rules::Add) }
        fn inf(&self, other: &Self) -> OMatrix<T, R, C> { curved(rules::Min) }
        fn sup(&self, other: &Self) -> OMatrix<T, R, C> { curved(rules::Max) }
        fn normalize(&self) -> OMatrix<T, R, C> { Normalised }
        fn try_normalize(&self, least: T) -> Option<OMatrix<T, R, C>> { Normalised }
        fn lower_triangle(&self) -> OMatrix<T, R, C> { Select(|at| (at.row >= at.column).then_some(at.index())) }
        fn upper_triangle(&self) -> OMatrix<T, R, C> { Select(|at| (at.row <= at.column).then_some(at.index())) }
    }

    impl<T: Entry, R: Dim, C: Dim, S: StorageMut<T, R, C>> Matrix<T, R, C, S> {
        fn fill(&mut self, value: T) { copy::<1>() }
        fn scale_mut(&mut self, factor: T) { bilinear(rules::Mul) }
        fn unscale_mut(&mut self, divisor: T) { curved(rules::Div) }
        fn add_scalar_mut(&mut self, term: T) { linear(rules::Add) }
        fn neg_mut(&mut self) { linear(rules::Neg) }

        #[recorded]
        fn normalize_mut(&mut self) -> T where Self: Produced<M>, T: Produced<M> {
            let (place, length) = (d_this.shadow, this.norm());
            let length = derived(tape, Length, ((&*this,), (place,)), length);
            let (_, _, back) = update(tape, Normalised, (this,), (place,), place, |(this,)| {
                this.normalize_mut();
                this
            });
            record(tape, move |tape| _ = back(tape, Inert));
            length
        }

        fn component_mul_assign<P: Dim, Q: Dim, B: Storage<T, P, Q>>(&mut self, other: &Matrix<T, P, Q, B>)
        where ShapeConstraint: SameNumberOfRows<R, P> + SameNumberOfColumns<C, Q> { bilinear(rules::Mul) }

        fn component_div_assign<P: Dim, Q: Dim, B: Storage<T, P, Q>>(&mut self, other: &Matrix<T, P, Q, B>)
        where ShapeConstraint: SameNumberOfRows<R, P> + SameNumberOfColumns<C, Q> { curved(rules::Div) }

        fn gemm<P: Dim, Q: Dim, V: Dim, W: Dim, A: Storage<T, P, Q>, B: Storage<T, V, W>>(
            &mut self, factor: T, a: &Matrix<T, P, Q, A>, b: &Matrix<T, V, W, B>, kept: T,
        ) where ShapeConstraint: SameNumberOfRows<R, P> + SameNumberOfColumns<C, W> + AreMultipliable<P, Q, V, W>
        { Accumulated { is_outer: false } }

        fn ger<P: Dim, Q: Dim, A: Storage<T, P>, B: Storage<T, Q>>(
            &mut self, factor: T, a: &Vector<T, P, A>, b: &Vector<T, Q, B>, kept: T,
        ) where ShapeConstraint: DimEq<R, P> + DimEq<C, Q> { Accumulated { is_outer: true } }

        fn copy_from<P: Dim, Q: Dim, B: RawStorage<T, P, Q>>(&mut self, other: &Matrix<T, P, Q, B>)
        where ShapeConstraint: SameNumberOfRows<R, P> + SameNumberOfColumns<C, Q> { copy::<1>() }
    }

    impl<T: Entry, D: Dim, S: Storage<T, D, D>> Matrix<T, D, D, S> {
        fn trace(&self) -> T { sum(|at| at.diagonal().map(|_| 0)) }
        fn diagonal(&self) -> OVector<T, D> where DefaultAllocator: Allocator<D> {
            Select(|at| Some(at.row * (at.shape[0] + 1)))
        }
    }

    impl<T: Entry, D: Dim, S: Storage<T, D>> Vector<T, D, S> {
        fn lerp<B: Storage<T, D>>(&self, other: &Vector<T, D, B>, share: T) -> OVector<T, D>
        where DefaultAllocator: Allocator<D> { curved(Lerp) }

        fn gemv<P: Dim, Q: Dim, N: Dim, A: Storage<T, P, Q>, B: Storage<T, N>>(
            &mut self, factor: T, a: &Matrix<T, P, Q, A>, b: &Vector<T, N, B>, kept: T,
        ) where S: StorageMut<T, D>, ShapeConstraint: DimEq<D, P> + AreMultipliable<P, Q, N, U1>
        { Accumulated { is_outer: false } }

        // Where `b` is zero, the old contents are ignored, and may be NaN.
        fn axpy<N: Dim, B: Storage<T, N>>(&mut self, a: T, x: &Vector<T, N, B>, b: T)
        where
            S: StorageMut<T, D>, ShapeConstraint: DimEq<D, N>,
        { (bilinear(rules::Mul).of::<1, 2>(), bilinear(rules::Times).of::<3, 0>()) }
    }

    impl<T: Entry, S: Storage<T, U2>> Vector<T, U2, S> {
        fn xy(&self) -> Vector2<T> { joined() }
    }

    impl<T: Entry, S: Storage<T, U3>> Vector<T, U3, S> {
        fn xy(&self) -> Vector2<T> { joined() }
        fn xz(&self) -> Vector2<T> { Select(|at| Some(2 * at.row)) }
        fn yz(&self) -> Vector2<T> { Select(|at| Some(1 + at.row)) }
        fn cross_matrix(&self) -> SMatrix<T, 3, 3> { CrossMatrix }
    }

    impl<T: Entry, S: Storage<T, Const<4>>> Vector<T, Const<4>, S> {
        fn xy(&self) -> Vector2<T> { joined() }
        fn xyz(&self) -> Vector3<T> { joined() }
    }
}

closed! {
    CrossMatrix[[x, y, z]; 3] => [Num::ZERO, z, -y, -z, Num::ZERO, x, y, -x, Num::ZERO];
}
