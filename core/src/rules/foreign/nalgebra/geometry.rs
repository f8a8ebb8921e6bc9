//! Points, unit vectors, quaternions and rotations. Each has the shadow and the tangent of what it wraps.

use super::prelude::*;
use crate::rules::foreign::dense::literal::Tagged;
use crate::rules::foreign::formulas::k;
use crate::runtime::scalar::rules::{abs, cos, hypot, sin};
use crate::runtime::scalar::{Jet, Num};
use crate::tangent::walk::part;
use core::convert::identity;
use nalgebra::{DVector, Matrix4, Point, Point3, Quaternion, Rotation, Rotation2, Rotation3, Scalar as Any};
use nalgebra::{Normed, Unit, UnitQuaternion, Vector3, Vector4};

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
}

/// Each row is a wrapper, its tangent, and how that comes from the inner value's and goes back to it.
macro_rules! tangents {
    ($([$($generics:tt)*] $X:ty => $Tangent:ty, $wrap:expr, $unwrap:expr;)*) => {$(
        impl<$($generics)*> Differentiable for $X {
            type Tangent = $Tangent;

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
}

impl<const D: usize> Tagged for Point<(usize,), D> {
    const BY_ROWS: bool = false;

    fn tags(&self) -> impl Iterator<Item = usize> {
        self.coords.tags()
    }
}

/// The kinds of a rotation matrix, of a quaternion, and of one that stands for a rotation.
pub struct Orthogonal;
pub struct Hamiltonian;
pub struct Versor;

terms! {
    [T: Any, const D: usize] Point<T, D> => Linear;
    [T, R, C, S] Unit<Matrix<T, R, C, S>> => Linear;
    [T, const D: usize] Rotation<T, D> => Orthogonal;
    [T] Quaternion<T> => Hamiltonian;
    [T] UnitQuaternion<T> => Versor;
}

algebra!(linear Hamiltonian);
algebra! {
    Orthogonal, Mul Orthogonal => PRODUCT;
    Orthogonal, Mul Linear => PRODUCT;
    Linear, Mul Orthogonal => PRODUCT;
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
    impl<T: Entry> Point<T, 2> {
        fn to_homogeneous(&self) -> Vector3<T> { joined() }
    }

    impl<T: Entry> Point3<T> {
        fn to_homogeneous(&self) -> Vector4<T> { joined() }
    }

    impl<T: Entry, X: Dense<Float = T> + Normed<Norm = T>> Unit<X> {
        fn new_normalize(value: X) -> Self { Normalised }
        fn try_new(value: X, least: T) -> Option<Self> { Normalised }
        fn new_unchecked(value: X) -> Self { joined() }
        #[keeps] fn into_inner(#[shadow(Of<X, M>)] self) -> X where X: Shadowed;
    }

    impl<T: Entry> Quaternion<T> {
        fn new(w: T, i: T, j: T, k: T) -> Self { Select(|at| Some((at.row + 1) % 4)) }
        fn from_parts<B: Storage<T, U3>>(w: T, imaginary: Vector<T, U3, B>) -> Self { Select(|at| Some((at.row + 1) % 4)) }
        fn imag(&self) -> Vector3<T> { joined() }
        fn conjugate(&self) -> Self { Conjugate }
        fn dot(&self, other: &Self) -> T { Dot }
        fn norm(&self) -> T { Length }
        fn norm_squared(&self) -> T { SquaredLength }
        fn normalize(&self) -> Self { Normalised }
    }

    impl<T: Entry> UnitQuaternion<T> {
        fn new<B: Storage<T, U3>>(turn: Vector<T, U3, B>) -> Self { QuaternionOfTurn }
        fn from_scaled_axis<B: Storage<T, U3>>(turn: Vector<T, U3, B>) -> Self { QuaternionOfTurn }
        fn from_axis_angle<B: Storage<T, U3>>(axis: &Unit<Vector<T, U3, B>>, angle: T) -> Self { QuaternionAboutAxis }
        fn from_euler_angles(roll: T, pitch: T, yaw: T) -> Self { QuaternionOfAngles }
        fn from_quaternion(quaternion: Quaternion<T>) -> Self { Normalised }
        #[keeps] fn quaternion(&self) -> &Quaternion<T>;
        fn conjugate(&self) -> Self { Conjugate }
        fn inverse(&self) -> Self { Conjugate }
        fn transform_vector(&self, vector: &Vector3<T>) -> Vector3<T> { Rotated }
        fn transform_point(&self, point: &Point3<T>) -> Point3<T> { Rotated }
        fn inverse_transform_vector(&self, vector: &Vector3<T>) -> Vector3<T> { RotatedBack }
        fn scaled_axis(&self) -> Vector3<T> { ShortestTurn }
        fn angle(&self) -> T { ShortestAngle }
        fn to_rotation_matrix(self) -> Rotation3<T> { MatrixOfQuaternion }
    }

    impl<T: Entry, const D: usize> Rotation<T, D> {
        fn from_matrix_unchecked(matrix: SMatrix<T, D, D>) -> Self { joined() }
        #[keeps] fn matrix(&self) -> &SMatrix<T, D, D>;
        #[keeps] fn into_inner(self) -> SMatrix<T, D, D>;
        fn transpose(&self) -> Self { transposed() }
        fn inverse(&self) -> Self { transposed() }
        fn transform_vector(&self, vector: &SVector<T, D>) -> SVector<T, D> { PRODUCT }
        fn transform_point(&self, point: &Point<T, D>) -> Point<T, D> { PRODUCT }
    }

    impl<T: Entry> Rotation2<T> {
        fn new(angle: T) -> Self { PlanarRotation }
    }

    impl<T: Entry> Rotation3<T> {
        fn new<B: Storage<T, U3>>(turn: Vector<T, U3, B>) -> Self { MatrixOfTurn }
        fn from_scaled_axis<B: Storage<T, U3>>(turn: Vector<T, U3, B>) -> Self { MatrixOfTurn }
        fn from_axis_angle<B: Storage<T, U3>>(axis: &Unit<Vector<T, U3, B>>, angle: T) -> Self { MatrixAboutAxis }
        fn from_euler_angles(roll: T, pitch: T, yaw: T) -> Self { MatrixOfAngles }
        fn to_homogeneous(&self) -> Matrix4<T> { Select(|at| (at.row < 3).then_some(at.row + 3 * at.column)) }
    }
}

closed! {
    Rotated[[a, b, c, w, x, y, z]; 7] => rotated([a, b, c, w], [x, y, z], NonUnit::Assumed),
        back [p, q, r] => rotated_back([a, b, c, w], [x, y, z], [p, q, r], NonUnit::Assumed);
    RotatedBack[[a, b, c, w, x, y, z]; 7] => rotated([-a, -b, -c, w], [x, y, z], NonUnit::Assumed);
    ShortestTurn[rotation; 4] => logarithm(if rotation[3].value < 0.0 { rotation.map(|float| -float) } else { rotation });
    ShortestAngle[[x, y, z, w]; 4] => [k(2.0) * atan2(hypot(hypot(x, y), z), abs(w))];
    QuaternionOfAngles[angles; 3] => from_angles(angles);
    MatrixOfQuaternion[rotation; 4] => rotation_matrix(rotation, NonUnit::Scales);
    MatrixOfTurn[turn; 3] => rotation_matrix(exponential(turn), NonUnit::Assumed);
    MatrixOfAngles[angles; 3] => rotation_matrix(from_angles(angles), NonUnit::Assumed);
}

/// A roll about x, then a pitch about y, then a yaw about z.
fn from_angles<J: Jet>(angles: [Num<J>; 3]) -> [Num<J>; 4] {
    let [(sr, cr), (sp, cp), (sy, cy)] = angles.map(|angle| (sin(angle * k(0.5)), cos(angle * k(0.5))));
    [sr * cp * cy - cr * sp * sy, cr * sp * cy + sr * cp * sy, cr * cp * sy - sr * sp * cy, cr * cp * cy + sr * sp * sy]
}
