//! `Mat2`, `Mat3`, `Mat4` and their `f64` namesakes.

use super::modules;
use crate::__private::Scalar;
use crate::__private::foreign::Modelled;
use crate::__private::foreign::operators::Matrices;
use crate::__private::foreign::packed::{fields, packed};
use crate::__private::foreign::rotations::formulas::{matrix, matrix_about_axis};
use crate::__private::foreign::rules::{
    AxisTurn, Block, Determinant, Inverse, Joined, Kernels, MatrixProduct, Scattered, Transposed,
};
use crate::{autodiff, constant};
use cotangent_macros::primitives;
use glam::{DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, Mat2, Mat3, Mat4, Quat, Vec2, Vec3, Vec4};

pub enum Glam {}

impl<S: Scalar> Kernels<S> for Glam {}

macro_rules! square {
    ($ty:ident = [$column:ident; $size:literal], $float:ident, $times:ident, [$($axis:ident)*] $($own:tt)*) => {
        packed!([] $ty = [$float; $size, $size], Matrices<Glam>, $ty::to_cols_array, |floats| $ty::from_cols_array(&floats));
        fields!([] $ty, |matrix| $($axis: $column = matrix.$axis),*);

        #[primitives(Methods, $float)]
        impl $ty {
            fn from_cols($($axis: $column),*) -> Self { Joined }
            fn from_cols_array(floats: &[$float; $size * $size]) -> Self { Joined }
            fn from_cols_slice(floats: &[$float]) -> Self { Joined }
            fn from_diagonal(diagonal: $column) -> Self { Scattered::new([$size + 1, 0], 1) }
            fn to_cols_array(&self) -> [$float; $size * $size] { Joined }
            fn col(&self, index: usize) -> $column { Block::new(index.saturating_mul($size), [1, 0]) }
            fn row(&self, index: usize) -> $column { Block::new(index, [$size, 0]) }
            fn transpose(&self) -> Self { Transposed }
            fn determinant(&self) -> $float { Determinant::<Glam>::new() }
            fn inverse(&self) -> Self { Inverse::<Glam>::new() }
            fn $times(&self, vector: $column) -> $column { MatrixProduct::<Glam>::default() }
            $($own)*
        }
    };
}

macro_rules! planar {
    ($ty:ident, $column:ident, $float:ident) => {
        square! {
            $ty = [$column; 2], $float, mul_vec2, [x_axis y_axis]
            fn from_angle(angle: $float) -> Self { AxisTurn::<2> }
        }
    };
}

macro_rules! spatial {
    ($ty:ident, $column:ident, $quaternion:ident, $float:ident) => {
        square! {
            $ty = [$column; 3], $float, mul_vec3, [x_axis y_axis z_axis]
            fn from_rotation_x(angle: $float) -> Self { AxisTurn::<0> }
            fn from_rotation_y(angle: $float) -> Self { AxisTurn::<1> }
            fn from_rotation_z(angle: $float) -> Self { AxisTurn::<2> }
        }

        #[autodiff(crate = crate, order = 2, __extension = Formulas)]
        impl $ty {
            #[inline]
            fn from_quat(rotation: $quaternion) -> Self {
                Modelled::of(constant(Self::from_quat(rotation)), matrix::<$float>(rotation.to_array(), false))
            }

            #[inline]
            fn from_axis_angle(axis: $column, angle: $float) -> Self {
                Modelled::of(constant(Self::from_axis_angle(axis, angle)), matrix_about_axis(axis.to_array(), angle))
            }
        }
    };
}

macro_rules! homogeneous {
    ($ty:ident, $column:ident, $point:ident, $linear:ident, $quaternion:ident, $float:ident) => {
        square! {
            $ty = [$column; 4], $float, mul_vec4, [x_axis y_axis z_axis w_axis]
            fn from_rotation_x(angle: $float) -> Self { AxisTurn::<0> }
            fn from_rotation_y(angle: $float) -> Self { AxisTurn::<1> }
            fn from_rotation_z(angle: $float) -> Self { AxisTurn::<2> }
            fn from_translation(shift: $point) -> Self { Scattered::at(12, [1, 0]) }
            fn from_scale(scale: $point) -> Self { Scattered::at(0, [5, 0]) }
            fn from_mat3(linear: $linear) -> Self { Scattered::at(0, [1, 4]) }
        }

        #[autodiff(crate = crate, order = 2, __extension = Formulas)]
        impl $ty {
            #[inline]
            fn from_rotation_translation(rotation: $quaternion, shift: $point) -> Self {
                let m: [$float; 9] = matrix::<$float>(rotation.to_array(), false);
                Modelled::of(
                    constant(Self::from_rotation_translation(rotation, shift)),
                    [
                        m[0], m[1], m[2], 0.0, m[3], m[4], m[5], 0.0, m[6], m[7], m[8], 0.0, shift.x, shift.y, shift.z,
                        1.0,
                    ],
                )
            }

            #[inline]
            fn from_quat(rotation: $quaternion) -> Self {
                Modelled::of(
                    constant(Self::from_quat(rotation)),
                    $ty::from_rotation_translation(rotation, $point::ZERO),
                )
            }

            #[inline]
            fn from_scale_rotation_translation(scale: $point, rotation: $quaternion, shift: $point) -> Self {
                Modelled::of(
                    constant(Self::from_scale_rotation_translation(scale, rotation, shift)),
                    $ty::from_rotation_translation(rotation, shift) * $ty::from_scale(scale),
                )
            }

            #[inline]
            fn project_point3(&self, point: $point) -> $point {
                let moved: $column = self.mul_vec4(point.extend(1.0));
                Modelled::of(constant(self.project_point3(point)), moved / moved.w)
            }

            #[inline]
            fn transform_point3(&self, point: $point) -> $point {
                Modelled::of(constant(self.transform_point3(point)), self.mul_vec4(point.extend(1.0)))
            }

            #[inline]
            fn transform_vector3(&self, vector: $point) -> $point {
                Modelled::of(constant(self.transform_vector3(vector)), self.mul_vec4(vector.extend(0.0)))
            }
        }
    };
}

modules! {
    mat2 [Methods] { planar!(Mat2, Vec2, f32); }
    mat3 [Methods Formulas] { spatial!(Mat3, Vec3, Quat, f32); }
    mat4 [Methods Formulas] { homogeneous!(Mat4, Vec4, Vec3, Mat3, Quat, f32); }
    dmat2 [Methods] { planar!(DMat2, DVec2, f64); }
    dmat3 [Methods Formulas] { spatial!(DMat3, DVec3, DQuat, f64); }
    dmat4 [Methods Formulas] { homogeneous!(DMat4, DVec4, DVec3, DMat3, DQuat, f64); }
}
