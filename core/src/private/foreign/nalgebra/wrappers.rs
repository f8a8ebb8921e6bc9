//! Points, rotations, unit vectors and quaternions. Each of the first three has the tangent of what it wraps.

use super::kernels::Nalgebra;
use crate::__private::check::Float;
use crate::__private::foreign::dense::wrapper;
use crate::__private::foreign::operators::{Elements, Quaternions, Rotations, conversions, operators};
use crate::__private::foreign::packed::{fields, packed};
use crate::__private::foreign::{Literal, Ordinal};
use crate::__private::{AddScaled, Differentiable, Index, Leaf, Locate, Mismatch, Scalar};
use nalgebra::{Matrix, Point, Quaternion, Rotation, SMatrix, SVector, Unit, Vector4};

packed!(
    [T: Scalar,] Quaternion<T> = [T; 4, 1],
    Quaternions<false>,
    |q: &Quaternion<T>| <[T; 4]>::from(q.coords),
    |floats: [T; 4]| Quaternion::from_vector(floats.into())
);
fields!([T: Scalar,] Quaternion<T>, |q| i: T = q.coords[0], j: T = q.coords[1], k: T = q.coords[2], w: T = q.coords[3]);
fields!([T: Scalar,] Quaternion<T>, |q| coords: Vector4<T> = q.coords);

/// What a `Unit` may wrap. A `UnitComplex` gives its own meanings to the operators and methods of `Complex`.
#[diagnostic::on_unimplemented(message = "a `Unit` of `{Self}` has no derivative", note = "use a `Rotation2`")]
pub trait Direction {}

impl<T, R, C, S> Direction for Matrix<T, R, C, S> {}
impl<T> Direction for Quaternion<T> {}

macro_rules! wrappers {
    ($([$($generics:tt)*] $ty:ty => $inner:ty, |$this:ident| $shared:expr, $exclusive:expr $(, $algebra:ty)?;)*) => {$(
        impl<$($generics)*> Differentiable for $ty {
            type Tangent = <$inner as Differentiable>::Tangent;

            fn ad_fit(&self, tangent: &mut Self::Tangent) {
                let $this = self;
                <$inner>::ad_fit($shared, tangent);
            }

            fn ad_mismatch(&self, tangent: &Self::Tangent) -> Option<Mismatch> {
                let $this = self;
                <$inner>::ad_mismatch($shared, tangent)
            }

            fn ad_floats(&self, out: &mut Vec<Float>) {
                let $this = self;
                <$inner>::ad_floats($shared, out);
            }
        }

        impl<$($generics)*> AddScaled for $ty
        where
            $inner: AddScaled,
        {
            fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64) {
                let $this = self;
                <$inner>::add_scaled($exclusive, tangent, factor);
            }
        }

        wrapper!([$($generics)*] $ty => $inner, |$this| $shared $(, $algebra)?);
    )*};
}

wrappers! {
    [T: Scalar, const N: usize] Point<T, N> => SVector<T, N>, |this| &this.coords, &mut this.coords, Elements;
    [T: Scalar, const N: usize] Rotation<T, N> => SMatrix<T, N, N>, |this| this.matrix(), this.matrix_mut_unchecked(), Rotations<Nalgebra>;
    [X: Differentiable + Direction] Unit<X> => X, |this| this.as_ref(), this.as_mut_unchecked();
}

operators!([T: Scalar, const N: usize,] Point<T, N>, T);
operators!([T: Scalar, const N: usize,] Rotation<T, N>, T);
operators!([T: Scalar, X: crate::__private::foreign::Dense<Float = T> + Direction,] Unit<X>, T);
conversions! {
    T:
    [T: Scalar, const N: usize,] SVector<T, N> => Point<T, N>;
    [T: Scalar, const N: usize,] [T; N] => Point<T, N>;
    [T: Scalar,] Vector4<T> => Quaternion<T>;
}

impl<const N: usize> Literal for Point<Ordinal, N> {
    #[inline(always)]
    fn ordinals(&self) -> impl Iterator<Item = &Ordinal> {
        self.coords.ordinals()
    }
}

impl<T: Scalar, const N: usize> Leaf for Point<T, N> {}
impl<T, const N: usize> Leaf for Rotation<T, N> {}

impl<T: Scalar, const N: usize> Locate<usize> for Point<T, N> {
    type Outer = SVector<T, N>;
    type Inner = T;

    #[inline(always)]
    #[allow(refining_impl_trait)]
    fn ad_locate(&self, index: &usize) -> Index {
        Index(*index)
    }
}

impl<T: Scalar, const N: usize> Locate<(usize, usize)> for Rotation<T, N> {
    type Outer = SMatrix<T, N, N>;
    type Inner = T;

    #[inline(always)]
    #[allow(refining_impl_trait)]
    fn ad_locate(&self, &(row, column): &(usize, usize)) -> Index {
        Index(row + column * N)
    }
}
