//! Factorisations, and the methods that solve. A factorisation has the shadow of the matrix that it factors.

use super::prelude::*;
use super::solves::{Determinant, LogDeterminant, LowerFactor, QrFactor, System};
use super::types::{Gradient, OnHeap, zeros};
use super::work::widened;
use crate::rules::held::{join, lend};
use nalgebra::{Cholesky, DimMin, DimMinimum, FullPivLU, LU, QR};

/// Each row is a factorisation, its sizes, a matrix of that shape in it, and the matrix that it factors.
macro_rules! factorisations {
    ($([$($generics:tt)*] $X:ty where [$($bounds:tt)*], $R:ident $C:ident $factors:ident, |$this:ident| $matrix:expr;)*) => {$(
        impl<T: Entry, $($generics)*> Dense for $X where $($bounds)* {
            type Float = T;

            fn shape(&self) -> Shape {
                self.$factors().shape().into()
            }

            fn floats(&$this) -> impl Iterator<Item = T> {
                $matrix.iter().copied().collect::<Vec<_>>().into_iter()
            }
        }

        impl<T: Entry, $($generics)*> Shadowed for $X
        where
            $($bounds)*, OMatrix<T, $R, $C>: Stored<Self>,
        {
            type Shadow<M: Mode> = <OMatrix<T, $R, $C> as Stored<Self>>::Shadow<M>;
        }

        impl<T: Entry, $($generics)*> Exposed for $X where $($bounds)* {
            const IS_WRITABLE: bool = false;
        }

        differentiable! {
            [T: Entry + Element, $($generics)*] $X where [$($bounds)*, OMatrix<T, $R, $C>: Stored<Self> + Gradient<T>]
                => OMatrix<T, $R, $C>, |self| zeros(self.$factors().shape_generic());
        }
    )*};
}

/// A matrix, whose kind of shadow also fits its factorisation `X`.
pub trait Stored<X> {
    type Shadow<M: Mode>: ZeroOf<X> + Memory<M>;
}

impl<T, X, const R: usize, const C: usize> Stored<X> for SMatrix<T, R, C> {
    type Shadow<M: Mode> = Fixed<M, R, C>;
}

impl<T, X: Dense, R: Dim, C: Dim> Stored<X> for OnHeap<T, R, C> {
    type Shadow<M: Mode> = Heap<M>;
}

fn edited<X>(mut matrix: X, edit: impl FnOnce(&mut X)) -> X {
    edit(&mut matrix);
    matrix
}

factorisations! {
    [D: Dim] Cholesky<T, D> where [DefaultAllocator: Allocator<D, D>], D D l_dirty, |self| self.l() * self.l().transpose();
    [D: DimMin<D, Output = D>] LU<T, D, D> where [DefaultAllocator: Allocator<D, D> + Allocator<D>], D D lu_internal,
        |self| edited(self.l() * self.u(), |matrix| self.p().inv_permute_rows(matrix));
    [D: DimMin<D, Output = D>] FullPivLU<T, D, D> where [DefaultAllocator: Allocator<D, D> + Allocator<D>], D D lu_internal,
        |self| edited(self.l() * self.u(), |matrix| {
            self.p().inv_permute_rows(matrix);
            self.q().inv_permute_columns(matrix);
        });
    [R: DimMin<C>, C: Dim] QR<T, R, C> where [DefaultAllocator: Thin<R, C> + Allocator<R>], R C qr_internal, |self| self.q() * self.r();
}

/// What the thin factors of an `R` by `C` matrix ask of the allocator.
pub trait Thin<R: DimMin<C>, C: Dim>:
    Allocator<R, C> + Allocator<DimMinimum<R, C>> + Allocator<R, DimMinimum<R, C>> + Allocator<DimMinimum<R, C>, C>
{
}

impl<R: DimMin<C>, C: Dim, A> Thin<R, C> for A where
    A: Allocator<R, C> + Allocator<DimMinimum<R, C>> + Allocator<R, DimMinimum<R, C>> + Allocator<DimMinimum<R, C>, C>
{
}

fn qr_factor<T: Entry, R: DimMin<C>, C: Dim>(factors: &QR<T, R, C>, is_q: bool) -> QrFactor
where
    DefaultAllocator: Thin<R, C> + Allocator<R>,
{
    QrFactor { q: widened(&factors.q()), r: widened(&factors.r()), is_q }
}

/// Methods that solve for a right-hand side. `$this` is the receiver.
macro_rules! solves {
    ($($generics:tt $X:ty where [$($bounds:tt)*] $name:ident -> $R:ty, |$this:ident| $system:expr;)*) => {
        $(solves!(@one $generics $X, [$($bounds)*] $name $R, $this $system);)*
    };
    (@one [$($generics:tt)*] $X:ty, [$($bounds:tt)*] $name:ident $R:ty, $this:ident $system:expr) => {
        library! {
            impl<T: Entry, $($generics)*> $X where $($bounds)* {
                fn $name<P: Dim, Q: Dim, B: Storage<T, P, Q>>(&self, side: &Matrix<T, P, Q, B>) -> $R
                where
                    DefaultAllocator: Allocator<P, Q>, ShapeConstraint: SameNumberOfRows<P, D>,
                {
                    let $this = this;
                    Solve { system: $system, is_transposed: stringify!($name).starts_with("tr_") }
                }
            }
        }
    };
}

solves! {
    [D: Dim, S: Storage<T, D, D>] Matrix<T, D, D, S> where [] solve_lower_triangular -> Option<OMatrix<T, P, Q>>,
        |matrix| System::of(Part::Lower, matrix);
    [D: Dim, S: Storage<T, D, D>] Matrix<T, D, D, S> where [] solve_upper_triangular -> Option<OMatrix<T, P, Q>>,
        |matrix| System::of(Part::Upper, matrix);
    [D: Dim, S: Storage<T, D, D>] Matrix<T, D, D, S> where [] tr_solve_lower_triangular -> Option<OMatrix<T, P, Q>>,
        |matrix| System::of(Part::Lower, matrix);
    [D: Dim, S: Storage<T, D, D>] Matrix<T, D, D, S> where [] tr_solve_upper_triangular -> Option<OMatrix<T, P, Q>>,
        |matrix| System::of(Part::Upper, matrix);
    [D: DimMin<D, Output = D>] FullPivLU<T, D, D> where [DefaultAllocator: Allocator<D, D> + Allocator<D>]
        solve -> Option<OMatrix<T, P, Q>>, |factors| System::refactored(factors);
    [D: DimMin<D, Output = D>] QR<T, D, D> where [DefaultAllocator: Allocator<D, D> + Allocator<D>]
        solve -> Option<OMatrix<T, P, Q>>, |factors| System::refactored(factors);
    [D: Dim] Cholesky<T, D> where [DefaultAllocator: Allocator<D, D>] solve -> OMatrix<T, P, Q>,
        |factors| System::of(Part::Symmetric, factors.l_dirty());
    [D: DimMin<D, Output = D>] LU<T, D, D> where [DefaultAllocator: Allocator<D, D> + Allocator<D>]
        solve -> Option<OMatrix<T, P, Q>>, |factors| System::pivoted(factors.lu_internal(), factors.p());
}

library! {
    impl<T: Entry, D: Dim, S: Storage<T, D, D>> Matrix<T, D, D, S> where DefaultAllocator: Allocator<D, D> {
        fn cholesky(self) -> Option<Cholesky<T, D>> { joined() }
        fn try_inverse(self) -> Option<OMatrix<T, D, D>> { Inverse(Part::Whole, KERNEL) }
    }

    impl<T: Entry, D: DimMin<D, Output = D>, S: Storage<T, D, D>> Matrix<T, D, D, S>
    where
        DefaultAllocator: Allocator<D, D> + Allocator<D>,
    {
        fn lu(self) -> LU<T, D, D> { joined() }
        fn full_piv_lu(self) -> FullPivLU<T, D, D> { joined() }
        fn determinant(&self) -> T { Determinant }
    }

    impl<T: Entry, R: DimMin<C>, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> where DefaultAllocator: Thin<R, C> + Allocator<R> {
        fn qr(self) -> QR<T, R, C> { joined() }
    }

    impl<T: Entry, R: DimMin<C>, C: Dim> QR<T, R, C> where DefaultAllocator: Thin<R, C> + Allocator<R> {
        fn new(matrix: OMatrix<T, R, C>) -> Self { joined() }
        fn q(&self) -> OMatrix<T, R, DimMinimum<R, C>> { qr_factor(this, true) }
        fn r(&self) -> OMatrix<T, DimMinimum<R, C>, C> { qr_factor(this, false) }

        #[recorded]
        fn unpack(self) -> (OMatrix<T, R, DimMinimum<R, C>>, OMatrix<T, DimMinimum<R, C>, C>)
        where
            Self: Produced<M>, OMatrix<T, R, DimMinimum<R, C>>: Produced<M>, OMatrix<T, DimMinimum<R, C>, C>: Produced<M>,
        {
            let mut held = d_this;
            let ((q, d_q), (r, d_r)) = lend(tape, &mut held, |tape, place| (
                derived(tape, qr_factor(&this, true), ((&this,), (place,)), this.q()),
                derived(tape, qr_factor(&this, false), ((&this,), (place,)), this.r()),
            ));
            release(tape, held.shadow);
            ((q, r), join(tape, d_q, d_r))
        }
    }

    impl<T: Entry, D: DimMin<D, Output = D>> QR<T, D, D> where DefaultAllocator: Allocator<D, D> + Allocator<D> {
        fn try_inverse(&self) -> Option<OMatrix<T, D, D>> { Inverse(Part::Whole, KERNEL) }
    }

    impl<T: Entry, D: DimMin<D, Output = D>> FullPivLU<T, D, D> where DefaultAllocator: Allocator<D, D> + Allocator<D> {
        fn try_inverse(&self) -> Option<OMatrix<T, D, D>> { Inverse(Part::Whole, KERNEL) }
        fn determinant(&self) -> T { Determinant }
    }

    impl<T: Entry, D: Dim> Cholesky<T, D> where DefaultAllocator: Allocator<D, D> {
        fn new(matrix: OMatrix<T, D, D>) -> Option<Self> { joined() }
        fn l(&self) -> OMatrix<T, D, D> { LowerFactor }
        fn unpack(self) -> OMatrix<T, D, D> { LowerFactor }
        fn inverse(&self) -> OMatrix<T, D, D> { Inverse(Part::Symmetric, KERNEL) }
        fn determinant(&self) -> T { LogDeterminant { system: System::of(Part::Symmetric, this.l_dirty()), is_raised: true } }
        fn ln_determinant(&self) -> T {
            LogDeterminant { system: System::of(Part::Symmetric, this.l_dirty()), is_raised: false }
        }
    }

    impl<T: Entry, D: DimMin<D, Output = D>> LU<T, D, D> where DefaultAllocator: Allocator<D, D> + Allocator<D> {
        fn new(matrix: OMatrix<T, D, D>) -> Self { joined() }
        fn try_inverse(&self) -> Option<OMatrix<T, D, D>> { Inverse(Part::Whole, KERNEL) }
        fn determinant(&self) -> T { Determinant }
    }
}
