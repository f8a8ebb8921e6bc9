//! Products and lengths of vectors, and the product of quaternions.

use super::{At, Curved, Partials, RESULT, Reads, Rule, Term, inner, is_zero, of_terms, partials, sign};
use crate::__private::{Guard, Scalar, math};
use math::{fraction, of};

const CROSS: [Term; 6] =
    [(0, 1, 2, 1.0), (0, 2, 1, -1.0), (1, 2, 0, 1.0), (1, 0, 2, -1.0), (2, 0, 1, 1.0), (2, 1, 0, -1.0)];

/// What the product of two quaternions has beside the cross product. The real part is the last.
#[rustfmt::skip]
const HAMILTON: [Term; 10] = [
    (0, 3, 0, 1.0), (1, 3, 1, 1.0), (2, 3, 2, 1.0),
    (0, 0, 3, 1.0), (1, 1, 3, 1.0), (2, 2, 3, 1.0),
    (3, 0, 0, -1.0), (3, 1, 1, -1.0), (3, 2, 2, -1.0), (3, 3, 3, 1.0),
];

/// Visits the floats of the first operand less those of any second, with the sign that `operand` has in that.
#[cfg_attr(not(debug_assertions), inline(always))]
fn differences<S: Scalar>(at: &impl At<S>, operand: usize, mut visit: impl FnMut(usize, S)) {
    let (a, b, sign) = (at.floats(0), at.floats(1), sign::<S>(operand == 1));
    if b.is_empty() {
        a.iter().enumerate().for_each(|(i, &a)| visit(i, a));
    } else {
        a.iter().zip(b).enumerate().for_each(|(i, (&a, &b))| visit(i, sign * (a - b)));
    }
}

partials! {
    Dot: Bilinear, |at, operand, visit| at.floats(1 - operand).iter().enumerate().for_each(|(i, &other)| visit(0, i, other));
    Cross: Bilinear, |at, operand, visit| of_terms(&CROSS, at, operand, &mut visit);
    /// The cross product in the plane.
    Wedge: Bilinear, |at, operand, visit| of_terms(&[(0, 0, 1, 1.0), (0, 1, 0, -1.0)], at, operand, &mut visit);
    Hamilton: Bilinear, |at, operand, visit| {
        of_terms(&CROSS, at, operand, &mut visit);
        of_terms(&HAMILTON, at, operand, &mut visit);
    };
    /// The squared length of one operand, or of the difference of two.
    SquaredLength: Curved, |at, operand, visit| differences(at, operand, |i, x| visit(0, i, x + x)),
        |_, dots| differences(dots, operand, |i, dx| visit(0, i, dx + dx));
    /// The length of one operand, or of the difference of two. Like `hypot`, it has slope zero at the origin.
    Length: Curved, |at, operand, visit| {
        let length = at.floats(RESULT)[0];
        differences(at, operand, |i, x| visit(0, i, fraction(x, length)));
    }, |at, dots| {
        let length = at.floats(RESULT)[0];
        let growth = fraction(dots.floats(RESULT)[0], length);
        differences(dots, operand, |i, dx| visit(0, i, fraction(dx, length)));
        differences(at, operand, |i, x| visit(0, i, -fraction(x, length) * growth));
    };
}

/// The first operand over its length. A result of zero, which stands for a failure, has slope zero.
pub struct Normalised;

impl Reads for Normalised {
    type Form = Curved;
}

impl<S: Scalar> Rule<S> for Normalised {
    #[inline]
    fn push(&self, at: &impl At<S>, operand: usize, tangent: &[S], out: &mut [S]) {
        // The Jacobian is symmetric.
        self.pull(at, operand, tangent, out);
    }

    #[inline]
    fn pull(&self, at: &impl At<S>, operand: usize, seed: &[S], shadow: &mut [S]) {
        if operand > 0 || is_zero(seed) {
            return;
        }
        let unit = at.floats(RESULT);
        let (scale, along) = (fraction(of(1.0), inner(unit, at.floats(0))), inner(unit, seed));
        (0..unit.len()).for_each(|i| shadow[i] += (seed[i] - unit[i] * along) * scale);
    }

    fn bend(&self, [at, dots]: [&impl At<S>; 2], operand: usize, seed: &[S], shadow: &mut [S], _: Guard) {
        if operand > 0 {
            return;
        }
        let (unit, turn) = (at.floats(RESULT), dots.floats(RESULT));
        let scale = fraction(of(1.0), inner(unit, at.floats(0)));
        let (along, across, growth) = (inner(unit, seed), inner(turn, seed), inner(unit, dots.floats(0)) * scale);
        for i in 0..unit.len() {
            shadow[i] -= (turn[i] * along + unit[i] * across + (seed[i] - unit[i] * along) * growth) * scale;
        }
    }
}

/// The matrix of a turn about a coordinate axis, or its first column, from the angle.
pub struct AxisTurn<const AXIS: usize>;

impl<const AXIS: usize> Reads for AxisTurn<AXIS> {
    type Form = Curved;
}

impl<const AXIS: usize> Partials for AxisTurn<AXIS> {
    #[inline(always)]
    fn partials<S: Scalar>(&self, at: &impl At<S>, _: usize, mut visit: impl FnMut(usize, usize, S)) {
        let ([rows, columns], turn) = (at.dims(RESULT), at.floats(RESULT));
        let (from, to) = ((AXIS + 1) % 3, (AXIS + 2) % 3);
        for column in [from, to].into_iter().filter(|&column| column < columns) {
            visit(from + column * rows, 0, -turn[to + column * rows]);
            visit(to + column * rows, 0, turn[from + column * rows]);
        }
    }

    #[inline]
    fn changes<S: Scalar>(&self, [_, dots]: [&impl At<S>; 2], operand: usize, visit: impl FnMut(usize, usize, S)) {
        self.partials(dots, operand, visit);
    }
}
