//! The methods of quaternions and of rotations.

use super::poses::homogeneous;
use super::prelude::*;
use crate::rules::foreign::formulas::k;
use crate::rules::foreign::formulas::motion::{ByComplex, ByQuaternion, INVERSE, TURN, VECTOR, moved};
use crate::runtime::scalar::Jet;
use crate::runtime::scalar::rules::{abs, cos, hypot, sin, sqrt};
use nalgebra::{
    Complex, Matrix2, Matrix3, Matrix4, MatrixView, Point, Point2, Point3, Quaternion, Rotation, Rotation2,
};
use nalgebra::{Rotation3, U4, Unit, UnitComplex, UnitQuaternion, Vector2, Vector3, Vector4};

const BACK: u8 = TURN | INVERSE;

conversions! {
    [T: Entry,] Rotation3<T> => UnitQuaternion<T>, QuaternionOfMatrix;
    [T: Entry,] UnitQuaternion<T> => Rotation3<T>, MatrixOfQuaternion;
    [T: Entry,] UnitQuaternion<T> => Matrix3<T>, MatrixOfQuaternion;
    [T: Entry,] Rotation3<T> => Matrix3<T>;
    [T: Entry,] Rotation2<T> => Matrix2<T>;
}

library! {
    impl<T: Entry> Quaternion<T> {
        fn new(w: T, i: T, j: T, k: T) -> Self { Select(|at| Some((at.row + 1) % 4)) }
        fn from_parts<B: Storage<T, U3>>(w: T, imaginary: Vector<T, U3, B>) -> Self { Select(|at| Some((at.row + 1) % 4)) }
        fn from_vector(floats: Vector4<T>) -> Self { joined() }
        fn from_imag(imaginary: Vector3<T>) -> Self { joined() }
        #[keeps] fn as_vector(&self) -> &Vector4<T>;
        #[borrows] fn vector(&self) -> MatrixView<'a, T, U3, U1, U1, U4>;
        fn scalar(&self) -> T { Select(|_| Some(3)) }
        fn lerp(&self, other: &Self, share: T) -> Self { curved(Lerp) }
        fn try_inverse(&self) -> Option<Self> { Reciprocal }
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
        fn inverse_transform_vector(&self, vector: &Vector3<T>) -> Vector3<T> { moved::<ByQuaternion, BACK, VECTOR>() }
        fn inverse_transform_point(&self, point: &Point3<T>) -> Point3<T> { moved::<ByQuaternion, BACK, VECTOR>() }
        fn from_rotation_matrix(rotation: &Rotation3<T>) -> Self { QuaternionOfMatrix }
        fn to_homogeneous(self) -> Matrix4<T> { HomogeneousOfQuaternion }
        fn euler_angles(&self) -> (T, T, T) { AnglesOfQuaternion }
        fn axis(&self) -> Option<Unit<Vector3<T>>> { ShortestAxis }
        fn rotation_to(&self, other: &Self) -> Self { TurnBetween }
        fn angle_to(&self, other: &Self) -> T { AngleBetween }
        fn powf(&self, exponent: T) -> Self { Power }
        fn slerp(&self, other: &Self, share: T) -> Self { Slerp }
        fn nlerp(&self, other: &Self, share: T) -> Self { Nlerp }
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
        fn inverse_transform_vector(&self, vector: &SVector<T, D>) -> SVector<T, D> { Product::<0, true>(None) }
        fn inverse_transform_point(&self, point: &Point<T, D>) -> Point<T, D> { Product::<0, true>(None) }
    }

    impl<T: Entry> Rotation2<T> {
        fn new(angle: T) -> Self { PlanarRotation }
        fn angle(&self) -> T { AngleOfPlanarMatrix }
        fn to_homogeneous(&self) -> Matrix3<T> { Select(|at| (at.row < 2).then_some(at.row + 2 * at.column)) }
    }

    impl<T: Entry> UnitComplex<T> {
        fn new(angle: T) -> Self { ComplexOfAngle }
        fn from_angle(angle: T) -> Self { ComplexOfAngle }
        fn from_cos_sin_unchecked(cosine: T, sine: T) -> Self { joined() }
        fn from_complex(number: Complex<T>) -> Self { Normalised }
        #[keeps] fn complex(&self) -> &Complex<T>;
        fn angle(&self) -> T { AngleOfComplex }
        fn angle_to(&self, other: &Self) -> T { PlanarAngleBetween }
        fn cos_angle(&self) -> T { joined() }
        fn sin_angle(&self) -> T { Select(|_| Some(1)) }
        fn conjugate(&self) -> Self { moved::<ByComplex, BACK, 0>() }
        fn inverse(&self) -> Self { moved::<ByComplex, BACK, 0>() }
        fn powf(&self, exponent: T) -> Self { PlanarPower }
        fn to_rotation_matrix(self) -> Rotation2<T> { MatrixOfComplex }
        fn transform_vector(&self, vector: &Vector2<T>) -> Vector2<T> { moved::<ByComplex, TURN, VECTOR>() }
        fn transform_point(&self, point: &Point2<T>) -> Point2<T> { moved::<ByComplex, TURN, VECTOR>() }
        fn inverse_transform_vector(&self, vector: &Vector2<T>) -> Vector2<T> { moved::<ByComplex, BACK, VECTOR>() }
        fn inverse_transform_point(&self, point: &Point2<T>) -> Point2<T> { moved::<ByComplex, BACK, VECTOR>() }
    }

    impl<T: Entry> Rotation3<T> {
        fn new<B: Storage<T, U3>>(turn: Vector<T, U3, B>) -> Self { MatrixOfTurn }
        fn from_scaled_axis<B: Storage<T, U3>>(turn: Vector<T, U3, B>) -> Self { MatrixOfTurn }
        fn from_axis_angle<B: Storage<T, U3>>(axis: &Unit<Vector<T, U3, B>>, angle: T) -> Self { MatrixAboutAxis }
        fn from_euler_angles(roll: T, pitch: T, yaw: T) -> Self { MatrixOfAngles }
        fn euler_angles(&self) -> (T, T, T) { AnglesOfMatrix }
        fn scaled_axis(&self) -> Vector3<T> { TurnOfMatrix }
        fn angle(&self) -> T { AngleOfMatrix }
        fn to_homogeneous(&self) -> Matrix4<T> { Select(|at| (at.row < 3).then_some(at.row + 3 * at.column)) }
    }
}

closed! {
    Rotated[[a, b, c, w, x, y, z]; 7] => rotated([a, b, c, w], [x, y, z], NonUnit::Assumed),
        back [p, q, r] => rotated_back([a, b, c, w], [x, y, z], [p, q, r], NonUnit::Assumed);
    ShortestTurn[rotation; 4] => logarithm(shortest(rotation));
    ShortestAngle[rotation; 4] => [angle(rotation)];
    ShortestAxis[rotation; 4] => {
        let [x, y, z, _] = shortest(rotation);
        [x, y, z].map(|float| float / length([x, y, z]))
    };
    Reciprocal[[x, y, z, w]; 4] => [-x, -y, -z, w].map(|float| float / (inner([x, y, z], [x, y, z]) + w * w));
    TurnBetween[[x, y, z, w, other @ ..]; 8] => hamilton(other, [-x, -y, -z, w]);
    AngleBetween[[x, y, z, w, other @ ..]; 8] => [angle(hamilton(other, [-x, -y, -z, w]))];
    Power[[rotation @ .., exponent]; 5] => exponential(logarithm(shortest(rotation)).map(|float| float * exponent));
    Slerp[[x, y, z, w, other @ .., share]; 9] => slerp([x, y, z, w], other, share);
    Nlerp[[a, b, c, d, x, y, z, w, t]; 9] => {
        let [x, y, z, w] = [(a, x), (b, y), (c, z), (d, w)].map(|(from, to)| from + (to - from) * t);
        [x, y, z, w].map(|float| float / hypot(length([x, y, z]), w))
    };
    QuaternionOfMatrix[matrix; 9] => from_matrix(matrix);
    HomogeneousOfQuaternion[rotation; 4] => homogeneous(rotation_matrix(rotation, NonUnit::Scales), [Num::ZERO; 3]);
    AnglesOfQuaternion[rotation; 4] => to_angles(rotation_matrix(rotation, NonUnit::Scales));
    AnglesOfMatrix[matrix; 9] => to_angles(matrix);
    TurnOfMatrix[matrix; 9] => to_turn(matrix);
    AngleOfMatrix[matrix; 9] => [length(to_turn(matrix))];
    AngleOfPlanarMatrix[[cosine, sine, ..]; 4] => [atan2(sine, cosine)];
    ComplexOfAngle[[angle]; 1] => [cos(angle), sin(angle)];
    AngleOfComplex[[cosine, sine]; 2] => [atan2(sine, cosine)];
    PlanarAngleBetween[[a, b, x, y]; 4] => [atan2(a * y - b * x, a * x + b * y)];
    PlanarPower[[x, y, exponent]; 3] => [cos(atan2(y, x) * exponent), sin(atan2(y, x) * exponent)];
    MatrixOfComplex[[cosine, sine]; 2] => [cosine, sine, -sine, cosine];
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

/// The inverse of [`from_angles`], from a matrix. Where the pitch is a right angle, it has no slope.
fn to_angles<J: Jet>(m: [Num<J>; 9]) -> [Num<J>; 3] {
    let loud = k(if m[2].value.abs() < 1.0 { 1.0 } else { f64::NAN });
    let pitch = -Num::apply::<rules::Asin>([m[2], Num::ZERO, Num::ZERO], 1);
    [atan2(m[5], m[8]), pitch, atan2(m[1], m[0])].map(|angle| angle * loud)
}

/// Of the two quaternions of a rotation, the one that turns by at most half a circle.
fn shortest<J: Jet>(rotation: [Num<J>; 4]) -> [Num<J>; 4] {
    if rotation[3].value < 0.0 { rotation.map(|float| -float) } else { rotation }
}

fn length<J: Jet>([x, y, z]: [Num<J>; 3]) -> Num<J> {
    hypot(hypot(x, y), z)
}

fn angle<J: Jet>([x, y, z, w]: [Num<J>; 4]) -> Num<J> {
    k(2.0) * atan2(length([x, y, z]), abs(w))
}

fn acos<J: Jet>(cosine: Num<J>) -> Num<J> {
    Num::apply::<rules::Acos>([cosine, Num::ZERO, Num::ZERO], 1)
}

/// The differences across the diagonal: twice the axis, times the sine of the angle.
fn skew<J: Jet>(m: [Num<J>; 9]) -> [Num<J>; 3] {
    [m[5] - m[7], m[6] - m[2], m[1] - m[3]]
}

/// The scaled axis of a matrix. Near the identity, where nalgebra's own formula is 0/0, the sine gives the angle.
fn to_turn<J: Jet>(m: [Num<J>; 9]) -> [Num<J>; 3] {
    let (axis, cosine) = (skew(m).map(|float| float * k(0.5)), (m[0] + m[4] + m[8] - k(1.0)) * k(0.5));
    let square = inner(axis, axis);
    let ratio = if cosine.value > 0.0 && square.value < SMALL {
        series(square, [1.0, 6.0, 40.0 / 3.0, 112.0 / 5.0, 1152.0 / 35.0, 2816.0 / 63.0])
    } else {
        acos(cosine) / sqrt(square)
    };
    axis.map(|float| float * ratio)
}

/// It divides by the component that nalgebra does.
fn from_matrix<J: Jet>(m: [Num<J>; 9]) -> [Num<J>; 4] {
    let ([a, b, c], [x, y, z], one) = ([m[0], m[4], m[8]], skew(m), k(1.0));
    let (xy, xz, yz) = (m[1] + m[3], m[2] + m[6], m[5] + m[7]);
    let (largest, products) = match () {
        () if (a + b + c).value > 0.0 => (3, [x, y, z, one + a + b + c]),
        () if a.value > b.value && a.value > c.value => (0, [one + a - b - c, xy, xz, x]),
        () if b.value > c.value => (1, [xy, one + b - a - c, yz, y]),
        () => (2, [xz, yz, one + c - a - b, z]),
    };
    products.map(|product| product / (k(2.0) * sqrt(products[largest])))
}

/// The rotation at the share `t` of the short way from `a` to `b`. It is smooth where they meet.
pub fn slerp<J: Jet>(a: [Num<J>; 4], b: [Num<J>; 4], t: Num<J>) -> [Num<J>; 4] {
    let cosine = a.iter().zip(b).fold(Num::ZERO, |sum, (&a, b)| sum + a * b);
    let sign = k(if cosine.value < 0.0 { -1.0 } else { 1.0 });
    let gap = k(1.0) - cosine * sign;
    // The squared angle.
    let square = if gap.value < SMALL {
        gap * series(gap, [0.5, 3.0, 45.0 / 4.0, 35.0, 1575.0 / 16.0, 2079.0 / 8.0])
    } else {
        acos(cosine * sign) * acos(cosine * sign)
    };
    let weight = |share: Num<J>| share * sinc(share * share * square) / sinc(square);
    let (from, to) = (weight(k(1.0) - t), weight(t) * sign);
    core::array::from_fn(|index| a[index] * from + b[index] * to)
}
