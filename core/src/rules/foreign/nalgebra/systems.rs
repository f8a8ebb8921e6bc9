//! Factorisations, and the methods that solve. A factorisation has the shadow of the matrix that it factors.

use super::prelude::*;
use super::solves::{Determinant, LogDeterminant, LowerFactor, Solve, System};
use super::types::{Gradient, zeros};
use nalgebra::{Cholesky, DimMin, LU};

impl<T: Entry, D: Dim> Dense for Cholesky<T, D>
where
    DefaultAllocator: Allocator<D, D>,
{
    type Float = T;

    fn shape(&self) -> Shape {
        self.l_dirty().shape().into()
    }

    fn floats(&self) -> impl Iterator<Item = T> {
        let lower = self.l();
        (&lower * lower.transpose()).iter().copied().collect::<Vec<_>>().into_iter()
    }
}

impl<T: Entry, D: DimMin<D, Output = D>> Dense for LU<T, D, D>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
{
    type Float = T;

    fn shape(&self) -> Shape {
        self.lu_internal().shape().into()
    }

    fn floats(&self) -> impl Iterator<Item = T> {
        let mut matrix = self.l() * self.u();
        self.p().inv_permute_rows(&mut matrix);
        matrix.iter().copied().collect::<Vec<_>>().into_iter()
    }
}

macro_rules! factorisations {
    ($([$($generics:tt)*] $X:ty where [$($bounds:tt)*], $factors:ident;)*) => {$(
        impl<T: Entry, $($generics)*> Shadowed for $X
        where
            $($bounds)*, OMatrix<T, D, D>: Stored<Self>,
        {
            type Shadow<M: Mode> = <OMatrix<T, D, D> as Stored<Self>>::Shadow<M>;
        }

        impl<T: Entry, $($generics)*> Exposed for $X where $($bounds)* {
            const IS_WRITABLE: bool = false;
        }

        differentiable! {
            [T: Entry + Element, $($generics)*] $X where [$($bounds)*, OMatrix<T, D, D>: Stored<Self> + Gradient<T>]
                => OMatrix<T, D, D>, |self| zeros(self.$factors().shape_generic());
        }
    )*};
}

/// A square matrix, whose kind of shadow also fits its factorisation `X`.
pub trait Stored<X> {
    type Shadow<M: Mode>: ZeroOf<X> + Memory<M>;
}

impl<T, X, const N: usize> Stored<X> for SMatrix<T, N, N> {
    type Shadow<M: Mode> = Fixed<M, N, N>;
}

impl<T, X: Dense> Stored<X> for nalgebra::DMatrix<T> {
    type Shadow<M: Mode> = Heap<M>;
}

factorisations! {
    [D: Dim] Cholesky<T, D> where [DefaultAllocator: Allocator<D, D>], l_dirty;
    [D: DimMin<D, Output = D>] LU<T, D, D> where [DefaultAllocator: Allocator<D, D> + Allocator<D>], lu_internal;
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
                    Solve($system)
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
        fn determinant(&self) -> T { Determinant }
    }

    impl<T: Entry, D: Dim> Cholesky<T, D> where DefaultAllocator: Allocator<D, D> {
        fn l(&self) -> OMatrix<T, D, D> { LowerFactor }
        fn unpack(self) -> OMatrix<T, D, D> { LowerFactor }
        fn inverse(&self) -> OMatrix<T, D, D> { Inverse(Part::Symmetric, KERNEL) }
        fn determinant(&self) -> T { LogDeterminant { system: System::of(Part::Symmetric, this.l_dirty()), is_raised: true } }
        fn ln_determinant(&self) -> T {
            LogDeterminant { system: System::of(Part::Symmetric, this.l_dirty()), is_raised: false }
        }
    }

    impl<T: Entry, D: DimMin<D, Output = D>> LU<T, D, D> where DefaultAllocator: Allocator<D, D> + Allocator<D> {
        fn try_inverse(&self) -> Option<OMatrix<T, D, D>> { Inverse(Part::Whole, KERNEL) }
        fn determinant(&self) -> T { Determinant }
    }
}
