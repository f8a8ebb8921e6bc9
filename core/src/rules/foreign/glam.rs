//! `glam`: its vectors, square matrices and quaternions.

use super::dense::prelude::*;
use super::formulas::k;
use crate::runtime::scalar::Jet;
use glam::{DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, Mat2, Mat3, Mat4, Quat, Vec2, Vec3, Vec3A, Vec4};
use glam::{Vec3Swizzles, Vec4Swizzles};

/// The kinds of its types.
pub struct Vector;
pub struct Square;
pub struct Quaternion;

algebra!(elementwise Vector);
algebra!(linear Square);
algebra!(linear Quaternion);
algebra! {
    Scalar, Div Square => curved(rules::Div);
    Square, Mul Square => Product::SMALL;
    Square, Mul Vector => Product::SMALL;
    Quaternion, Mul Quaternion => Hamilton;
    Quaternion, Mul Vector => Rotated;
}

/// What every type has. `$from_slice` reads as many floats as it needs, however many there are.
macro_rules! dense {
    ($X:ident: $Kind:ident [$T:ident; $R:literal, $C:literal], $to_array:ident, $from_slice:ident) => {
        impl Dense for $X {
            type Float = $T;

            #[inline]
            fn shape(&self) -> Shape {
                [$R, $C]
            }

            #[inline]
            fn floats(&self) -> impl Iterator<Item = $T> {
                self.$to_array().into_iter()
            }
        }

        impl Exposed for $X {
            #[inline]
            fn assign(&mut self, floats: &[$T]) {
                *self = $X::$from_slice(floats);
            }
        }

        impl Shadowed for $X {
            type Shadow<M: Mode> = Fixed<M, $R, $C>;
        }

        differentiable! {
            [] $X => Self, |self| $X::$from_slice(&[0.0; $R * $C]), packed $T: size_of::<$X>() == size_of::<[$T; $R * $C]>();
        }

        impl AddScaled for $X {}
        summed!([] $X);
        terms!([] $X => $Kind;);
        conversions!([] $X => $X;);
        observers!([] $X: __std_is_finite __std_is_nan __std_abs_diff_eq;);

        library! {
            impl $X {
                fn $to_array(&self) -> [$T; $R * $C] { joined() }
                #[recorded]
                fn $from_slice(floats: &[$T]) -> Self {
                    ($X::$from_slice(floats), Held::read(tape, d_floats.shadow.start().field(0)))
                }
            }
        }
    };
}

/// What vectors and quaternions have.
macro_rules! lengths {
    ($X:ident [$T:ident; $len:literal]) => {
        conversions!([] $X => [$T; $len];);
        observers!([] $X: __std_is_normalized;);

        library! {
            impl $X {
                fn from_array(floats: [$T; $len]) -> Self { joined() }
                fn dot(self, other: Self) -> $T { Dot }
                fn length(self) -> $T { Length }
                fn length_squared(self) -> $T { SquaredLength }
                fn normalize(self) -> Self { Normalised }
            }
        }
    };
}

macro_rules! vector {
    ($X:ident [$T:ident; $len:literal] $($field:ident)*) => {
        dense!($X: Vector [$T; $len, 1], to_array, from_slice);
        lengths!($X [$T; $len]);
        conversions!([] [$T; $len] => $X;);

        library! {
            impl $X {
                fn new($($field: $T),*) -> Self { joined() }
                fn splat(value: $T) -> Self { copy::<0>() }
                fn distance(self, other: Self) -> $T { Length }
                fn distance_squared(self, other: Self) -> $T { SquaredLength }
                fn normalize_or_zero(self) -> Self { Normalised }
                fn try_normalize(self) -> Option<Self> { Normalised }
                fn lerp(self, other: Self, share: $T) -> Self { curved(Lerp) }
                fn midpoint(self, other: Self) -> Self { linear(rules::Midpoint) }
                fn abs(self) -> Self { curved(rules::Abs) }
                fn recip(self) -> Self { curved(rules::Recip) }
                fn min(self, other: Self) -> Self { curved(rules::Min) }
                fn max(self, other: Self) -> Self { curved(rules::Max) }
                fn clamp(self, least: Self, most: Self) -> Self { curved(rules::Clamp) }
                fn min_element(self) -> $T { Extreme(f64::min) }
                fn max_element(self) -> $T { Extreme(f64::max) }
                fn element_sum(self) -> $T { sum(|_| Some(0)) }
            }
        }
    };
}

macro_rules! spatial {
    ($X:ident $T:ident $V2:ident $V4:ident) => {
        vector!($X [$T; 3] x y z);

        library! {
            impl $X {
                fn cross(self, other: Self) -> Self { Cross }
                fn reflect(self, normal: Self) -> Self { Reflected }
                fn project_onto(self, other: Self) -> Self { Projected }
                fn truncate(self) -> $V2 { joined() }
                fn extend(self, w: $T) -> $V4 { joined() }
                fn xy(self) -> $V2 { joined() }
                fn xz(self) -> $V2 { Select(|at| Some(2 * at.row)) }
                fn yz(self) -> $V2 { Select(|at| Some(1 + at.row)) }
            }
        }
    };
}

macro_rules! matrix {
    ($X:ident [$T:ident; $size:literal] $V:ident $times:ident $($axis:ident)*) => {
        dense!($X: Square [$T; $size, $size], to_cols_array, from_cols_slice);

        library! {
            impl $X {
                fn from_cols($($axis: $V),*) -> Self { joined() }
                fn from_cols_array(floats: &[$T; $size * $size]) -> Self { joined() }
                fn from_diagonal(diagonal: $V) -> Self { Select(|at| at.diagonal()) }
                fn col(&self, index: usize) -> $V { Select(move |at| Some(at.row + index * $size)) }
                fn row(&self, index: usize) -> $V { Select(move |at| Some(index + at.row * $size)) }
                fn transpose(&self) -> Self { transposed() }
                fn determinant(&self) -> $T { SmallDeterminant }
                fn inverse(&self) -> Self { Inverse(Part::Whole, None) }
                fn $times(&self, vector: $V) -> $V { Product::SMALL }
            }
        }
    };
}

/// All the types of one precision.
macro_rules! family {
    ($T:ident $V2:ident $V3:ident $V4:ident $M2:ident $M3:ident $M4:ident $Q:ident) => {
        vector!($V2 [$T; 2] x y);
        spatial!($V3 $T $V2 $V4);
        vector!($V4 [$T; 4] x y z w);
        matrix!($M2 [$T; 2] $V2 mul_vec2 x_axis y_axis);
        matrix!($M3 [$T; 3] $V3 mul_vec3 x_axis y_axis z_axis);
        matrix!($M4 [$T; 4] $V4 mul_vec4 x_axis y_axis z_axis w_axis);
        dense!($Q: Quaternion [$T; 4, 1], to_array, from_slice);
        lengths!($Q [$T; 4]);

        library! {
            impl $V2 {
                fn perp(self) -> Self { QuarterTurn }
                fn perp_dot(self, other: Self) -> $T { Wedge }
                fn rotate(self, other: Self) -> Self { Turned }
                fn from_angle(angle: $T) -> Self { PlanarRotation }
                fn extend(self, z: $T) -> $V3 { joined() }
            }

            impl $V4 {
                fn truncate(self) -> $V3 { joined() }
                fn xyz(self) -> $V3 { joined() }
            }

            impl $M2 {
                fn from_angle(angle: $T) -> Self { PlanarRotation }
            }

            impl $M3 {
                fn from_quat(rotation: $Q) -> Self { Matrix3OfQuaternion }
                fn from_axis_angle(axis: $V3, angle: $T) -> Self { MatrixAboutAxis }
                fn from_rotation_x(angle: $T) -> Self { Matrix3AboutX }
                fn from_rotation_y(angle: $T) -> Self { Matrix3AboutY }
                fn from_rotation_z(angle: $T) -> Self { Matrix3AboutZ }
            }

            impl $M4 {
                fn from_translation(shift: $V3) -> Self { Select(|at| (at.column == 3).then_some(at.row)) }
                fn from_scale(scale: $V3) -> Self { Select(|at| at.diagonal()) }
                fn from_mat3(linear: $M3) -> Self { Select(|at| (at.row < 3).then_some(at.row + 3 * at.column)) }
                fn from_quat(rotation: $Q) -> Self { Matrix4OfQuaternion }
                fn from_rotation_x(angle: $T) -> Self { Matrix4AboutX }
                fn from_rotation_y(angle: $T) -> Self { Matrix4AboutY }
                fn from_rotation_z(angle: $T) -> Self { Matrix4AboutZ }
                fn from_rotation_translation(rotation: $Q, shift: $V3) -> Self { Pose }
                fn from_scale_rotation_translation(scale: $V3, rotation: $Q, shift: $V3) -> Self { ScaledPose }
                fn transform_point3(&self, point: $V3) -> $V3 { MovedPoint }
                fn transform_vector3(&self, vector: $V3) -> $V3 { MovedVector }
                fn project_point3(&self, point: $V3) -> $V3 { ProjectedPoint }
            }

            impl $Q {
                fn from_xyzw(x: $T, y: $T, z: $T, w: $T) -> Self { joined() }
                fn from_vec4(parts: $V4) -> Self { joined() }
                fn from_axis_angle(axis: $V3, angle: $T) -> Self { QuaternionAboutAxis }
                fn from_scaled_axis(turn: $V3) -> Self { QuaternionOfTurn }
                fn from_rotation_x(angle: $T) -> Self { QuaternionAboutX }
                fn from_rotation_y(angle: $T) -> Self { QuaternionAboutY }
                fn from_rotation_z(angle: $T) -> Self { QuaternionAboutZ }
                fn to_scaled_axis(self) -> $V3 { Turn }
                fn xyz(self) -> $V3 { joined() }
                fn conjugate(self) -> Self { Conjugate }
                fn inverse(self) -> Self { Conjugate }
                fn mul_quat(self, other: Self) -> Self { Hamilton }
                fn mul_vec3(self, vector: $V3) -> $V3 { Rotated }
            }
        }
    };
}

family!(f32 Vec2 Vec3 Vec4 Mat2 Mat3 Mat4 Quat);
family!(f64 DVec2 DVec3 DVec4 DMat2 DMat3 DMat4 DQuat);
spatial!(Vec3A f32 Vec2 Vec4);
conversions!([] Vec3 => Vec3A; [] Vec3A => Vec3;);

closed! {
    QuarterTurn[[x, y]; 2] => [-y, x];
    Turned[[a, b, x, y]; 4] => [a * x - b * y, b * x + a * y];
    Reflected[[a, b, c, x, y, z]; 6] => {
        let twice = k(2.0) * inner([a, b, c], [x, y, z]);
        [a - twice * x, b - twice * y, c - twice * z]
    };
    Projected[[a, b, c, x, y, z]; 6] => {
        let share = inner([a, b, c], [x, y, z]) / inner([x, y, z], [x, y, z]);
        [x * share, y * share, z * share]
    };
    Rotated[[a, b, c, w, x, y, z]; 7] => rotated([a, b, c, w], [x, y, z], NonUnit::Scales),
        back [p, q, r] => rotated_back([a, b, c, w], [x, y, z], [p, q, r], NonUnit::Scales);
    Turn[[x, y, z, w]; 4] => {
        // glam takes a full turn for none.
        let is_full = w.value < 0.0 && inner([x, y, z], [x, y, z]).value < 1e-16;
        logarithm(if is_full { [-x, -y, -z, -w] } else { [x, y, z, w] })
    };
    QuaternionAboutX[[angle]; 1] => quaternion_about_axis(axis(0), angle);
    QuaternionAboutY[[angle]; 1] => quaternion_about_axis(axis(1), angle);
    QuaternionAboutZ[[angle]; 1] => quaternion_about_axis(axis(2), angle);
    Matrix3AboutX[[angle]; 1] => about_axis(axis(0), angle);
    Matrix3AboutY[[angle]; 1] => about_axis(axis(1), angle);
    Matrix3AboutZ[[angle]; 1] => about_axis(axis(2), angle);
    Matrix4AboutX[[angle]; 1] => affine(about_axis(axis(0), angle), [Num::ZERO; 3]);
    Matrix4AboutY[[angle]; 1] => affine(about_axis(axis(1), angle), [Num::ZERO; 3]);
    Matrix4AboutZ[[angle]; 1] => affine(about_axis(axis(2), angle), [Num::ZERO; 3]);
    Matrix3OfQuaternion[rotation; 4] => rotation_matrix(rotation, NonUnit::Assumed);
    Matrix4OfQuaternion[rotation; 4] => affine(rotation_matrix(rotation, NonUnit::Assumed), [Num::ZERO; 3]);
    Pose[[a, b, c, w, x, y, z]; 7] => affine(rotation_matrix([a, b, c, w], NonUnit::Assumed), [x, y, z]);
    ScaledPose[[scale @ .., a, b, c, w, x, y, z]; 10] => {
        let turn = rotation_matrix([a, b, c, w], NonUnit::Assumed);
        affine(core::array::from_fn(|index| turn[index] * scale[index / 3]), [x, y, z])
    };
    MovedPoint[[matrix @ .., x, y, z]; 19] => moved::<_, 3>(matrix, [x, y, z], true);
    MovedVector[[matrix @ .., x, y, z]; 19] => moved::<_, 3>(matrix, [x, y, z], false);
    ProjectedPoint[[matrix @ .., x, y, z]; 19] => {
        let [x, y, z, w] = moved(matrix, [x, y, z], true);
        [x / w, y / w, z / w]
    };
}

fn axis<J: Jet>(index: usize) -> [Num<J>; 3] {
    [0, 1, 2].map(|row| k(f64::from(row == index)))
}

fn affine<J: Jet>([a, b, c, d, e, f, g, h, i]: [Num<J>; 9], [x, y, z]: [Num<J>; 3]) -> [Num<J>; 16] {
    [a, b, c, k(0.0), d, e, f, k(0.0), g, h, i, k(0.0), x, y, z, k(1.0)]
}

/// The first rows of a homogeneous matrix times a point or a vector.
fn moved<J: Jet, const ROWS: usize>(matrix: [Num<J>; 16], vector: [Num<J>; 3], is_point: bool) -> [Num<J>; ROWS] {
    core::array::from_fn(|row| {
        inner([0, 4, 8].map(|start| matrix[start + row]), vector) + if is_point { matrix[12 + row] } else { Num::ZERO }
    })
}
