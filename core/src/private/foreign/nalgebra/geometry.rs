//! The methods of quaternions, rotations and unit vectors.

use super::Real;
use super::kernels::Nalgebra;
use crate::__private::foreign::Modelled;
use crate::__private::foreign::rotations::Rotated;
use crate::__private::foreign::rotations::formulas::{
    about_axis, exponential, from_angles, logarithm, matrix, matrix_about_axis,
};
use crate::__private::foreign::rules::{
    Conjugate, Dot, Joined, JoinedRealLast, Length, MatrixProduct, Normalised, Scattered, SquaredLength, Transposed,
};
use crate::{autodiff, constant};
use cotangent_macros::primitives;
use nalgebra::{
    Matrix4, Normed, Point, Point3, Quaternion, RealField, Rotation, Rotation2, Rotation3, SMatrix, SVector, Unit,
    UnitQuaternion, Vector2, Vector3, Vector4,
};

pub mod variants {
    pub use super::resizings::*;
    pub use super::{
        PlanarFormulas as _, QuaternionMethods as _, RotationMethods as _, SpatialFormulas as _, UnitMethods as _,
        VectorFormulas as _, VersorFormulas as _, VersorMethods as _,
    };
}

#[rustfmt::skip]
#[primitives(UnitMethods, T)]
impl<T: Real, X: Normed<Norm = T>> Unit<X> {
    fn new_normalize(value: X) -> Self { Normalised }
    fn try_new(value: X, least: T) -> Option<Self> { Normalised }
    fn new_unchecked(value: X) -> Self { Joined }
    fn into_inner(self) -> X { Joined }
    fn as_ref(&self) -> &X { Joined }
}

#[rustfmt::skip]
#[primitives(QuaternionMethods, T)]
impl<T: Real> Quaternion<T> {
    fn new(w: T, i: T, j: T, k: T) -> Self { JoinedRealLast }
    fn from_parts(real: T, imaginary: Vector3<T>) -> Self { JoinedRealLast }
    fn imag(&self) -> Vector3<T> { Joined }
    fn conjugate(&self) -> Self { Conjugate::<false> }
    fn dot(&self, other: &Self) -> T { Dot }
    fn norm(&self) -> T { Length }
    fn norm_squared(&self) -> T { SquaredLength }
    fn normalize(&self) -> Self { Normalised }
}

#[rustfmt::skip]
#[primitives(VersorMethods, T)]
impl<T: Real> UnitQuaternion<T> {
    fn from_quaternion(quaternion: Quaternion<T>) -> Self { Normalised }
    fn quaternion(&self) -> &Quaternion<T> { Joined }
    fn conjugate(&self) -> Self { Conjugate::<false> }
    fn inverse(&self) -> Self { Conjugate::<false> }
    fn transform_vector(&self, vector: &Vector3<T>) -> Vector3<T> { Rotated::<false> }
    fn transform_point(&self, point: &Point3<T>) -> Point3<T> { Rotated::<false> }
}

#[autodiff(crate = crate, order = 2, __extension = VersorFormulas)]
impl<T: RealField + Copy> UnitQuaternion<T> {
    #[inline]
    fn new(turn: Vector3<T>) -> Self {
        Modelled::of(constant(Self::new(turn)), exponential::<T>([turn.x, turn.y, turn.z]))
    }

    #[inline]
    fn from_scaled_axis(turn: Vector3<T>) -> Self {
        Modelled::of(constant(Self::from_scaled_axis(turn)), exponential::<T>([turn.x, turn.y, turn.z]))
    }

    #[inline]
    fn from_axis_angle(axis: &Unit<Vector3<T>>, angle: T) -> Self {
        Modelled::of(constant(Self::from_axis_angle(axis, angle)), about_axis([axis.x, axis.y, axis.z], angle))
    }

    #[inline]
    fn from_euler_angles(roll: T, pitch: T, yaw: T) -> Self {
        Modelled::of(constant(Self::from_euler_angles(roll, pitch, yaw)), from_angles(roll, pitch, yaw))
    }

    #[inline]
    fn scaled_axis(&self) -> Vector3<T> {
        Modelled::of(constant(self.scaled_axis()), logarithm::<T>([self.i, self.j, self.k, self.w], true))
    }

    #[inline]
    fn angle(&self) -> T {
        Modelled::of(constant(self.angle()), self.scaled_axis().norm())
    }

    #[inline]
    fn to_rotation_matrix(self) -> Rotation3<T> {
        Modelled::of(constant(self.to_rotation_matrix()), matrix::<T>([self.i, self.j, self.k, self.w], true))
    }

    #[inline]
    fn inverse_transform_vector(&self, vector: &Vector3<T>) -> Vector3<T> {
        self.inverse().transform_vector(vector)
    }
}

#[rustfmt::skip]
#[primitives(RotationMethods, T)]
impl<T: Real, const N: usize> Rotation<T, N> {
    fn from_matrix_unchecked(matrix: SMatrix<T, N, N>) -> Self { Joined }
    fn matrix(&self) -> &SMatrix<T, N, N> { Joined }
    fn into_inner(self) -> SMatrix<T, N, N> { Joined }
    fn inverse(&self) -> Self { Transposed }
    fn transpose(&self) -> Self { Transposed }
    fn transform_vector(&self, vector: &SVector<T, N>) -> SVector<T, N> { MatrixProduct::<Nalgebra>::default() }
    fn transform_point(&self, point: &Point<T, N>) -> Point<T, N> { MatrixProduct::<Nalgebra>::default() }
}

#[autodiff(crate = crate, order = 2, __extension = PlanarFormulas)]
impl<T: RealField + Copy> Rotation2<T> {
    #[inline]
    fn new(angle: T) -> Self {
        Modelled::of(constant(Self::new(angle)), [angle.cos(), angle.sin(), -angle.sin(), angle.cos()])
    }
}

#[autodiff(crate = crate, order = 2, __extension = SpatialFormulas)]
impl<T: RealField + Copy> Rotation3<T> {
    #[inline]
    fn new(turn: Vector3<T>) -> Self {
        Modelled::of(constant(Self::new(turn)), matrix::<T>(exponential::<T>([turn.x, turn.y, turn.z]), true))
    }

    #[inline]
    fn from_scaled_axis(turn: Vector3<T>) -> Self {
        Rotation3::new(turn)
    }

    #[inline]
    fn from_axis_angle(axis: &Unit<Vector3<T>>, angle: T) -> Self {
        Modelled::of(constant(Self::from_axis_angle(axis, angle)), matrix_about_axis([axis.x, axis.y, axis.z], angle))
    }

    #[inline]
    fn from_euler_angles(roll: T, pitch: T, yaw: T) -> Self {
        Modelled::of(
            constant(Self::from_euler_angles(roll, pitch, yaw)),
            matrix::<T>(from_angles(roll, pitch, yaw), true),
        )
    }
}

macro_rules! resized {
    ($($name:ident: $ty:ty { $($methods:tt)* })*) => {
        $(#[primitives($name, T)]
        impl<T: Real> $ty { $($methods)* })*

        pub mod resizings {
            pub use super::{$($name as _),*};
        }
    };
}

resized! {
    ResizedVector3: Vector3<T> {
        fn xy(&self) -> Vector2<T> { Joined }
        fn to_homogeneous(&self) -> Vector4<T> { Joined }
    }
    ResizedVector4: Vector4<T> { fn xyz(&self) -> Vector3<T> { Joined } }
    ResizedPoint3: Point3<T> { fn to_homogeneous(&self) -> Vector4<T> { Joined } }
    ResizedRotation3: Rotation3<T> { fn to_homogeneous(&self) -> Matrix4<T> { Scattered::at(0, [1, 4]) } }
    ResizedShift: Matrix4<T> { fn new_translation(shift: &Vector3<T>) -> Self { Scattered::at(12, [1, 0]) } }
}

#[autodiff(crate = crate, order = 2, __extension = VectorFormulas)]
impl<T: RealField + Copy, const N: usize> SVector<T, N> {
    #[inline]
    fn angle(&self, other: &SVector<T, N>) -> T {
        // An arc cosine would lose the slope of a small angle.
        let (a, b): (SVector<T, N>, SVector<T, N>) = (self.scale(other.norm()), other.scale(self.norm()));
        let (across, along): (T, T) = ((a - b).norm(), (a + b).norm());
        let half: T = across.atan2(along);
        Modelled::of(constant(self.angle(other)), half + half)
    }
}
