//! `Quat` and `DQuat`.

use super::modules;
use crate::__private::foreign::Modelled;
use crate::__private::foreign::operators::Quaternions;
use crate::__private::foreign::packed::{fields, packed};
use crate::__private::foreign::rotations::Rotated;
use crate::__private::foreign::rotations::formulas::{about_axis, exponential, logarithm};
use crate::__private::foreign::rules::{Conjugate, Dot, Hamilton, Joined, Length, Normalised, SquaredLength};
use crate::{autodiff, constant};
use cotangent_macros::primitives;
use glam::{DQuat, DVec3, DVec4, Quat, Vec3, Vec4};

macro_rules! quaternion {
    ($ty:ident, $vector:ident, $parts:ident, $float:ident) => {
        packed!([] $ty = [$float; 4, 1], Quaternions<true>, |q: &$ty| q.to_array(), $ty::from_array);
        fields!([] $ty, |q| x: $float = q.x, y: $float = q.y, z: $float = q.z, w: $float = q.w);

        #[primitives(Methods, $float)]
        impl $ty {
            fn from_xyzw(x: $float, y: $float, z: $float, w: $float) -> Self { Joined }
            fn from_array(floats: [$float; 4]) -> Self { Joined }
            fn from_slice(floats: &[$float]) -> Self { Joined }
            fn from_vec4(parts: $parts) -> Self { Joined }
            fn to_array(self) -> [$float; 4] { Joined }
            fn xyz(self) -> $vector { Joined }
            fn conjugate(self) -> Self { Conjugate::<false> }
            fn inverse(self) -> Self { Conjugate::<false> }
            fn dot(self, other: Self) -> $float { Dot }
            fn length(self) -> $float { Length }
            fn length_squared(self) -> $float { SquaredLength }
            fn normalize(self) -> Self { Normalised }
            fn mul_vec3(self, vector: $vector) -> $vector { Rotated::<true> }
            fn mul_quat(self, other: Self) -> Self { Hamilton }
        }

        #[autodiff(crate = crate, order = 2, __extension = Formulas)]
        impl $ty {
            #[inline]
            fn from_axis_angle(axis: $vector, angle: $float) -> Self {
                Modelled::of(constant(Self::from_axis_angle(axis, angle)), about_axis(axis.to_array(), angle))
            }

            #[inline]
            fn from_scaled_axis(turn: $vector) -> Self {
                Modelled::of(constant(Self::from_scaled_axis(turn)), exponential::<$float>(turn.to_array()))
            }

            #[inline]
            fn to_scaled_axis(self) -> $vector {
                Modelled::of(constant(self.to_scaled_axis()), logarithm::<$float>(self.to_array(), false))
            }

            #[inline]
            fn from_rotation_x(angle: $float) -> Self {
                Modelled::of(constant(Self::from_rotation_x(angle)), about_axis([1.0, 0.0, 0.0], angle))
            }

            #[inline]
            fn from_rotation_y(angle: $float) -> Self {
                Modelled::of(constant(Self::from_rotation_y(angle)), about_axis([0.0, 1.0, 0.0], angle))
            }

            #[inline]
            fn from_rotation_z(angle: $float) -> Self {
                Modelled::of(constant(Self::from_rotation_z(angle)), about_axis([0.0, 0.0, 1.0], angle))
            }
        }
    };
}

modules! {
    quat [Methods Formulas] { quaternion!(Quat, Vec3, Vec4, f32); }
    dquat [Methods Formulas] { quaternion!(DQuat, DVec3, DVec4, f64); }
}
