//! The formulas of rotations. A quaternion is `[i, j, k, w]`, and a matrix is stored column by column.

use super::rules::{At, Curved, Reads, Rule, add_to};
use crate::__private::extensions::float::Real;
use crate::__private::math::of;
use crate::__private::{Guard, Scalar};
use crate::{Const, Duplicated, autodiff};

/// The squared angle below which a series takes the place of a quotient.
const SMALL: f64 = 1e-3;

#[autodiff(crate = crate, order = 2)]
pub mod formulas {
    use super::{Real, SMALL, of};

    /// Libraries differ in what a quaternion does that is not of unit length, and so in this derivative.
    #[inline]
    pub fn rotated<S: Real>([i, j, k, w]: [S; 4], [x, y, z]: [S; 3], scales: bool) -> [S; 3] {
        let (imaginary, along) = (i * i + j * j + k * k, i * x + j * y + k * z);
        let kept: S = if scales { w * w - imaginary } else { of::<S>(1.0) - imaginary - imaginary };
        let (a, b, c) =
            (i * along + w * (j * z - k * y), j * along + w * (k * x - i * z), k * along + w * (i * y - j * x));
        [kept * x + a + a, kept * y + b + b, kept * z + c + c]
    }

    #[inline]
    #[autodiff(seed = Const)]
    pub fn seeded_rotation<S: Real>(rotation: [S; 4], vector: [S; 3], seed: [S; 3], scales: bool) -> S {
        let moved: [S; 3] = rotated(rotation, vector, scales);
        moved[0] * seed[0] + moved[1] * seed[1] + moved[2] * seed[2]
    }

    #[inline]
    pub fn matrix<S: Real>(rotation: [S; 4], scales: bool) -> [S; 9] {
        let (o, l): (S, S) = (of(0.0), of(1.0));
        let x: [S; 3] = rotated(rotation, [l, o, o], scales);
        let y: [S; 3] = rotated(rotation, [o, l, o], scales);
        let z: [S; 3] = rotated(rotation, [o, o, l], scales);
        [x[0], x[1], x[2], y[0], y[1], y[2], z[0], z[1], z[2]]
    }

    #[inline]
    pub fn about_axis<S: Real>([x, y, z]: [S; 3], angle: S) -> [S; 4] {
        let half: S = angle * of::<S>(0.5);
        let sine: S = half.sin();
        [x * sine, y * sine, z * sine, half.cos()]
    }

    /// Rodrigues' formula.
    #[inline]
    pub fn matrix_about_axis<S: Real>([x, y, z]: [S; 3], angle: S) -> [S; 9] {
        let (s, c): (S, S) = (angle.sin(), angle.cos());
        let rest: S = of::<S>(1.0) - c;
        let (xy, xz, yz) = (x * y * rest, x * z * rest, y * z * rest);
        [
            x * x * rest + c,
            xy + z * s,
            xz - y * s,
            xy - z * s,
            y * y * rest + c,
            yz + x * s,
            xz + y * s,
            yz - x * s,
            z * z * rest + c,
        ]
    }

    /// The rotation about a vector by its length. It is smooth at zero, where fits like to start.
    #[inline]
    pub fn exponential<S: Real>([x, y, z]: [S; 3]) -> [S; 4] {
        let t: S = (x * x + y * y + z * z) * of::<S>(0.25);
        let (sinc, cosine): (S, S) = if t < of(SMALL) {
            (
                series(t, [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0]),
                series(t, [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0]),
            )
        } else {
            let half: S = t.sqrt();
            (half.sin() / half, half.cos())
        };
        let scale: S = sinc * of::<S>(0.5);
        [x * scale, y * scale, z * scale, cosine]
    }

    /// The inverse of [`exponential`]. With `is_shortest`, the angle is at most a half turn.
    #[inline]
    pub fn logarithm<S: Real>([i, j, k, w]: [S; 4], is_shortest: bool) -> [S; 3] {
        let twice: S = of(if is_shortest && w < of(0.0) { -2.0 } else { 2.0 });
        let (squared, real): (S, S) = (i * i + j * j + k * k, w * twice * of::<S>(0.5));
        let ratio: S = if real > of(0.0) && squared < of::<S>(SMALL) * real * real {
            let slope: S = series(squared / (real * real), [1.0, -1.0 / 3.0, 0.2, -1.0 / 7.0, 1.0 / 9.0, -1.0 / 11.0]);
            slope / real
        } else {
            let sine: S = squared.sqrt();
            sine.atan2(real) / sine
        };
        [i * ratio * twice, j * ratio * twice, k * ratio * twice]
    }

    #[inline]
    #[autodiff(coefficients = Const)]
    fn series<S: Real>(t: S, coefficients: [f64; 6]) -> S {
        let [a, b, c, d, e, f]: [S; 6] = coefficients.map(of);
        a + t * (b + t * (c + t * (d + t * (e + t * f))))
    }

    /// A roll about x, then a pitch about y, then a yaw about z.
    #[inline]
    pub fn from_angles<S: Real>(roll: S, pitch: S, yaw: S) -> [S; 4] {
        let half: S = of(0.5);
        let (r, p, y): (S, S, S) = (roll * half, pitch * half, yaw * half);
        let (sr, cr, sp, cp, sy, cy) = (r.sin(), r.cos(), p.sin(), p.cos(), y.sin(), y.cos());
        [
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        ]
    }
}

/// A quaternion's rotation of a vector.
#[derive(Default)]
pub struct Rotated<const SCALES: bool>;

impl<const SCALES: bool> Reads for Rotated<SCALES> {
    type Form = Curved;
}

#[inline(always)]
fn array<S: Scalar, const N: usize>(floats: &[S]) -> [S; N] {
    core::array::from_fn(|i| floats[i])
}

impl<S: Scalar, const SCALES: bool> Rule<S> for Rotated<SCALES> {
    #[inline]
    fn push(&self, at: &impl At<S>, operand: usize, tangent: &[S], out: &mut [S]) {
        let (rotation, vector) = (array(at.floats(0)), array(at.floats(1)));
        let (_, moved) = if operand == 0 {
            formulas::rotated::forward(Duplicated(rotation, array(tangent)), Const(vector), Const(SCALES))
        } else {
            formulas::rotated::forward(Const(rotation), Duplicated(vector, array(tangent)), Const(SCALES))
        };
        add_to(out, &moved);
    }

    #[inline(always)]
    fn pull(&self, at: &impl At<S>, operand: usize, seed: &[S], shadow: &mut [S]) {
        let (rotation, vector) =
            formulas::seeded_rotation::grad(array(at.floats(0)), array(at.floats(1)), array(seed), SCALES);
        add_to(shadow, if operand == 0 { &rotation } else { &vector });
    }

    fn bend(&self, [at, dots]: [&impl At<S>; 2], operand: usize, seed: &[S], shadow: &mut [S], _: Guard) {
        let direction = (array(dots.floats(0)), array(dots.floats(1)));
        let (rotation, vector) =
            formulas::seeded_rotation::hvp(array(at.floats(0)), array(at.floats(1)), array(seed), SCALES, direction);
        add_to(shadow, if operand == 0 { &rotation } else { &vector });
    }
}
