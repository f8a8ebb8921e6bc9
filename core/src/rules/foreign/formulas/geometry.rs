//! Cross products and rotations. A quaternion is `[i, j, k, w]`, and a matrix goes column by column.

use super::k;
use crate::runtime::scalar::rules::{self, cos, sin, sqrt};
use crate::runtime::scalar::{Jet, Num};

type Floats<J, const N: usize> = [Num<J>; N];

closed! {
    Cross[[a, b, c, x, y, z]; 6] => cross([a, b, c], [x, y, z]), back [p, q, r] => {
        let ([a, b, c], [x, y, z]) = (cross([x, y, z], [p, q, r]), cross([p, q, r], [a, b, c]));
        [a, b, c, x, y, z]
    };
    /// The cross product in the plane.
    Wedge[[a, b, x, y]; 4] => [a * y - b * x];
    PlanarRotation[[angle]; 1] => [cos(angle), sin(angle), -sin(angle), cos(angle)];
    Conjugate[[x, y, z, w]; 4] => [-x, -y, -z, w];
    Hamilton[[a, b, c, d, x, y, z, w]; 8] => hamilton([a, b, c, d], [x, y, z, w]), back [p, q, r, s] => {
        let ([a, b, c, d], [x, y, z, w]) = (hamilton([p, q, r, s], [-x, -y, -z, w]), hamilton([-a, -b, -c, d], [p, q, r, s]));
        [a, b, c, d, x, y, z, w]
    };
    QuaternionAboutAxis[[x, y, z, angle]; 4] => quaternion_about_axis([x, y, z], angle);
    MatrixAboutAxis[[x, y, z, angle]; 4] => about_axis([x, y, z], angle);
    QuaternionOfTurn[turn; 3] => exponential(turn);
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn inner<J: Jet>([a, b, c]: Floats<J, 3>, [x, y, z]: Floats<J, 3>) -> Num<J> {
    a * x + b * y + c * z
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn cross<J: Jet>([a, b, c]: Floats<J, 3>, [x, y, z]: Floats<J, 3>) -> Floats<J, 3> {
    [b * z - c * y, c * x - a * z, a * y - b * x]
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn hamilton<J: Jet>([a, b, c, d]: Floats<J, 4>, [x, y, z, w]: Floats<J, 4>) -> Floats<J, 4> {
    let [i, j, k] = cross([a, b, c], [x, y, z]);
    [d * x + w * a + i, d * y + w * b + j, d * z + w * c + k, d * w - inner([a, b, c], [x, y, z])]
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn atan2<J: Jet>(y: Num<J>, x: Num<J>) -> Num<J> {
    Num::apply::<rules::Atan2>([y, x, Num::ZERO], 0b11)
}

/// What a quaternion that is not of unit length does. Libraries differ in it, and so in their derivatives.
#[derive(Clone, Copy, PartialEq)]
pub enum NonUnit {
    /// It scales by its squared length.
    Scales,
    /// Its length is taken for one.
    Assumed,
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn rotated<J: Jet>([x, y, z, w]: Floats<J, 4>, vector: Floats<J, 3>, non_unit: NonUnit) -> Floats<J, 3> {
    let axis = [x, y, z];
    let (square, along, across) = (inner(axis, axis), inner(axis, vector), cross(axis, vector));
    let kept = if non_unit == NonUnit::Scales { w * w - square } else { k(1.0) - square - square };
    let float = |index: usize| kept * vector[index] + k(2.0) * (axis[index] * along + w * across[index]);
    [float(0), float(1), float(2)]
}

/// The pullback of [`rotated`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn rotated_back<J: Jet>(
    [x, y, z, w]: Floats<J, 4>,
    vector: Floats<J, 3>,
    seed: Floats<J, 3>,
    non_unit: NonUnit,
) -> Floats<J, 7> {
    let (axis, kept, across) = ([x, y, z], inner(seed, vector), cross(vector, seed));
    let (shrunk, grown) = if non_unit == NonUnit::Scales { (kept, w * kept) } else { (kept + kept, Num::ZERO) };
    let (along, towards) = (inner(axis, vector), inner(axis, seed));
    let slope = |index: usize| {
        k(2.0) * (along * seed[index] + towards * vector[index] + w * across[index] - shrunk * axis[index])
    };
    let [a, b, c] = rotated([-x, -y, -z, w], seed, non_unit);
    [slope(0), slope(1), slope(2), k(2.0) * (inner(axis, across) + grown), a, b, c]
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn rotation_matrix<J: Jet>(rotation: Floats<J, 4>, non_unit: NonUnit) -> Floats<J, 9> {
    let columns = [0, 1, 2].map(|axis| rotated(rotation, [0, 1, 2].map(|row| k(f64::from(row == axis))), non_unit));
    core::array::from_fn(|index| columns[index / 3][index % 3])
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn quaternion_about_axis<J: Jet>([x, y, z]: Floats<J, 3>, angle: Num<J>) -> Floats<J, 4> {
    let sine = sin(angle * k(0.5));
    [x * sine, y * sine, z * sine, cos(angle * k(0.5))]
}

/// Rodrigues' formula.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn about_axis<J: Jet>(axis: Floats<J, 3>, angle: Num<J>) -> Floats<J, 9> {
    let ([x, y, z], cosine) = (axis.map(|float| float * sin(angle)), cos(angle));
    let turn = [cosine, z, -y, -z, cosine, x, y, -x, cosine];
    core::array::from_fn(|index| axis[index % 3] * axis[index / 3] * (k(1.0) - cosine) + turn[index])
}

/// The squared angle below which a series takes the place of a quotient.
pub const SMALL: f64 = 1e-3;

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn series<J: Jet>(t: Num<J>, divisors: [f64; 6]) -> Num<J> {
    divisors.iter().rev().fold(k(0.0), |sum, divisor| sum * t + k(1.0 / divisor))
}

/// The sine of an angle over that angle, from its square `t`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn sinc<J: Jet>(t: Num<J>) -> Num<J> {
    if t.value < SMALL {
        series(t, [1.0, -6.0, 120.0, -5040.0, 362_880.0, -39_916_800.0])
    } else {
        sin(sqrt(t)) / sqrt(t)
    }
}

/// The rotation about a vector by its length. It is smooth at zero, where fits like to start.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn exponential<J: Jet>(turn: Floats<J, 3>) -> Floats<J, 4> {
    let t = inner(turn, turn) * k(0.25);
    let cosine =
        if t.value < SMALL { series(t, [1.0, -2.0, 24.0, -720.0, 40_320.0, -3_628_800.0]) } else { cos(sqrt(t)) };
    let half = sinc(t) * k(0.5);
    let [x, y, z] = turn.map(|float| float * half);
    [x, y, z, cosine]
}

/// The inverse of [`exponential`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn logarithm<J: Jet>([x, y, z, w]: Floats<J, 4>) -> Floats<J, 3> {
    let square = inner([x, y, z], [x, y, z]);
    let ratio = if w.value > 0.0 && square.value < SMALL * w.value * w.value {
        series(square / (w * w), [1.0, -3.0, 5.0, -7.0, 9.0, -11.0]) / w
    } else {
        atan2(sqrt(square), w) / sqrt(square)
    };
    [x, y, z].map(|float| float * ratio * k(2.0))
}
