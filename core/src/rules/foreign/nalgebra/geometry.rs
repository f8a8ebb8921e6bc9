//! The types that wrap a vector or a matrix, and have its shadow and its tangent. The methods of points are here too.

use super::prelude::*;
use super::rotations::Rotated;
use crate::rules::foreign::dense::literal::Tagged;
use crate::rules::foreign::formulas::motion::{ByComplex, TURN, VECTOR, moved};
use crate::tangent::walk::part;
use core::convert::identity;
use nalgebra::iter::MatrixIter;
use nalgebra::{ArrayStorage, Complex, DVector, Point, Point3, Quaternion, Rotation, Scalar as Any};
use nalgebra::{Normed, Translation, Unit, UnitComplex, UnitQuaternion, Vector3, Vector4};

/// Each row is a wrapper, what it wraps, and the ways to that.
macro_rules! wrappers {
    ($([$($generics:tt)*] $X:ty => $Inner:ty, |$this:ident| $shared:expr, $mutable:expr;)*) => {$(
        impl<$($generics)*> Dense for $X {
            type Float = <$Inner as Dense>::Float;
            const BORROWS: bool = <$Inner as Dense>::BORROWS;

            #[inline]
            fn shape(&$this) -> Shape {
                Dense::shape($shared)
            }

            #[inline]
            fn floats(&$this) -> impl Iterator<Item = Self::Float> {
                Dense::floats($shared)
            }

            #[inline]
            fn strides(&$this) -> [isize; 2] {
                Dense::strides($shared)
            }

            #[inline]
            fn address(&$this) -> usize {
                Dense::address($shared)
            }
        }

        impl<$($generics)*> Wrapper for $X {
            type Inner = $Inner;

            #[inline]
            fn inner(&$this) -> &$Inner {
                $shared
            }

            #[inline]
            fn inner_mut(&mut $this) -> &mut $Inner {
                $mutable
            }
        }

        impl<$($generics)*> Shadowed for $X {
            type Shadow<M: Mode> = Of<$Inner, M>;
        }

        conversions!([$($generics)*,] $X => $X;);
    )*};
}

trait Wrapper {
    type Inner;

    fn inner(&self) -> &Self::Inner;
    fn inner_mut(&mut self) -> &mut Self::Inner;
}

#[inline]
fn unwrapped<X: Wrapper>(side: Side<X>) -> Side<X::Inner> {
    side.map(|wrapper| Some(wrapper.inner()), |wrapper| Some(wrapper.inner_mut()))
}

wrappers! {
    [T: Float + Any, const D: usize] Point<T, D> => SVector<T, D>, |self| &self.coords, &mut self.coords;
    [T: Float + Any, const D: usize] Rotation<T, D> => SMatrix<T, D, D>, |self| self.matrix(), self.matrix_mut_unchecked();
    [T: Float + Any] Quaternion<T> => Vector4<T>, |self| &self.coords, &mut self.coords;
    [T: Float + Any, const R: usize, const C: usize] Unit<SMatrix<T, R, C>> => SMatrix<T, R, C>,
        |self| self.as_ref(), self.as_mut_unchecked();
    [T: Float + Any] Unit<DVector<T>> => DVector<T>, |self| self.as_ref(), self.as_mut_unchecked();
    [T: Float + Any] UnitQuaternion<T> => Quaternion<T>, |self| self.as_ref(), self.as_mut_unchecked();
    [T: Float + Any] UnitComplex<T> => Complex<T>, |self| self.as_ref(), self.as_mut_unchecked();
    [T: Float + Any, const D: usize] Translation<T, D> => SVector<T, D>, |self| &self.vector, &mut self.vector;
}

/// Each row is a wrapper, its tangent, and how that comes from the inner value's and goes back to it.
macro_rules! tangents {
    ($([$($generics:tt)*] $X:ty => $Tangent:ty, $wrap:expr, $unwrap:expr;)*) => {$(
        impl<$($generics)*> Differentiable for $X {
            type Tangent = $Tangent;
            const AD_PACKING: Packing = <<Self as Wrapper>::Inner>::AD_PACKING;

            #[inline]
            fn zero_tangent(&self) -> $Tangent {
                $wrap(self.inner().zero_tangent())
            }

            #[inline]
            fn ad_walk<W: Walker>(value: Side<Self>, tangent: Side<$Tangent>, shadow: At<Self, W::Mode>, walker: &mut W) {
                part(unwrapped(value), $unwrap(tangent), shadow, walker);
            }
        }

        impl<$($generics)*> AddScaled for $X {}
    )*};
}

tangents! {
    [T: Element + Any, const D: usize] Point<T, D> => SVector<T, D>, identity, identity;
    [T: Element + Any, const D: usize] Rotation<T, D> => SMatrix<T, D, D>, identity, identity;
    [T: Element + Any] Quaternion<T> => Self, Quaternion::from, unwrapped;
    [T: Element + Any, const R: usize, const C: usize] Unit<SMatrix<T, R, C>> => SMatrix<T, R, C>, identity, identity;
    [T: Element + Any] Unit<DVector<T>> => DVector<T>, identity, identity;
    [T: Element + Any] UnitQuaternion<T> => Quaternion<T>, identity, identity;
    [T: Element + Any] UnitComplex<T> => Complex<T>, identity, identity;
    [T: Element + Any, const D: usize] Translation<T, D> => SVector<T, D>, identity, identity;
}

impl<const D: usize> Tagged for Point<(usize,), D> {
    const BY_ROWS: bool = false;

    fn tags(&self) -> impl Iterator<Item = usize> {
        self.coords.tags()
    }
}

/// The kinds of a point, a rotation matrix, a quaternion, and a quaternion or a complex number that is a rotation.
pub struct Position;
pub struct Orthogonal<const D: usize>;
pub struct Hamiltonian;
pub struct Versor;
pub struct Planar;

terms! {
    [T: Any, const D: usize] Point<T, D> => Position;
    [T, R, C, S] Unit<Matrix<T, R, C, S>> => Linear;
    [T, const D: usize] Rotation<T, D> => Orthogonal<D>;
    [T] Quaternion<T> => Hamiltonian;
    [T] UnitQuaternion<T> => Versor;
    [T] UnitComplex<T> => Planar;
}

algebra!(linear Hamiltonian);
algebra!(linear Position);
algebra! {
    Position, Add Linear => linear(rules::Add);
    Position, Sub Linear => linear(rules::Sub);
    Linear, Mul Position => PRODUCT;
    Orthogonal<D>, Mul Orthogonal<D> => PRODUCT, for [const D: usize];
    Orthogonal<D>, Mul Linear => PRODUCT, for [const D: usize];
    Orthogonal<D>, Mul Position => PRODUCT, for [const D: usize];
    Linear, Mul Orthogonal<D> => PRODUCT, for [const D: usize];
    Planar, Mul Planar => moved::<ByComplex, TURN, TURN>();
    Planar, Mul Linear => moved::<ByComplex, TURN, VECTOR>();
    Planar, Mul Position => moved::<ByComplex, TURN, VECTOR>();
    Versor, Mul Position => Rotated;
    Hamiltonian, Mul Hamiltonian => Hamilton;
    Versor, Mul Versor => Hamilton;
    Versor, Mul Linear => Rotated;
}

conversions! {
    [T: Float + Any, const D: usize,] SVector<T, D> => Point<T, D>;
    [T: Float + Any, const D: usize,] [T; D] => Point<T, D>;
    [T: Float + Any, const D: usize,] Point<T, D> => [T; D];
    [T: Float + Any,] Vector4<T> => Quaternion<T>;
}

macro_rules! points {
    ($($D:literal: $($float:ident)*;)*) => {
        library! {
            $(impl<T: Float + Any> Point<T, $D> {
                fn new($($float: T),*) -> Self { joined() }
            })*
        }
    };
}

points!(1: x; 2: x y; 3: x y z; 4: x y z w; 5: x y z w a; 6: x y z w a b;);

library! {
    impl<T: Entry, const D: usize> Point<T, D> {
        fn from_slice(floats: &[T]) -> Self { joined() }
        fn lerp(&self, other: &Self, share: T) -> Self { curved(Lerp) }
        #[borrows] fn iter(&self) -> MatrixIter<'a, T, Const<D>, U1, ArrayStorage<T, D, 1>>;
    }

    impl<T: Entry> Point<T, 2> {
        fn from_homogeneous(floats: Vector3<T>) -> Option<Self> { PlanarProjection }
        fn to_homogeneous(&self) -> Vector3<T> { joined() }
    }

    impl<T: Entry> Point3<T> {
        fn from_homogeneous(floats: Vector4<T>) -> Option<Self> { SpatialProjection }
        fn xy(&self) -> Point<T, 2> { joined() }
        fn xz(&self) -> Point<T, 2> { Select(|at| Some(2 * at.row)) }
        fn yz(&self) -> Point<T, 2> { Select(|at| Some(1 + at.row)) }
        fn to_homogeneous(&self) -> Vector4<T> { joined() }
    }

    impl<T: Entry, X: Dense<Float = T> + Normed<Norm = T>> Unit<X> {
        fn new_normalize(value: X) -> Self { Normalised }
        fn try_new(value: X, least: T) -> Option<Self> { Normalised }
        fn new_unchecked(value: X) -> Self { joined() }
        #[keeps] fn into_inner(#[shadow(Of<X, M>)] self) -> X where X: Shadowed;
    }
}

closed! {
    PlanarProjection[[x, y, w]; 3] => [x / w, y / w];
    SpatialProjection[[x, y, z, w]; 4] => [x / w, y / w, z / w];
}
