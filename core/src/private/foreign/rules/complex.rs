//! Complex numbers, as pairs of reals.

use super::{At, RESULT, of_terms, partials};
use crate::__private::{Scalar, math};

/// The partials of a product with the complex number `[re, im]`. The input has `count` parts.
#[inline(always)]
pub fn of_factor<S: Scalar>([re, im]: [S; 2], count: usize, mut visit: impl FnMut(usize, usize, S)) {
    visit(0, 0, re);
    visit(1, 0, im);
    if count == 2 {
        visit(0, 1, -im);
        visit(1, 1, re);
    }
}

#[inline(always)]
fn pair<S: Scalar>(at: &impl At<S>, operand: usize) -> [S; 2] {
    let floats = at.floats(operand);
    [floats[0], floats[1]]
}

#[inline(always)]
fn product<S: Scalar>([a, b]: [S; 2], [c, d]: [S; 2]) -> [S; 2] {
    [a * c - b * d, a * d + b * c]
}

/// `-1 / z`, without squaring.
#[inline(always)]
fn negated_reciprocal<S: Scalar>([re, im]: [S; 2]) -> [S; 2] {
    let length = math::hypot(re, im);
    [-re / length / length, im / length / length]
}

partials! {
    ComplexProduct: Bilinear, |at, operand, visit| {
        of_terms(&[(0, 0, 0, 1.0), (0, 1, 1, -1.0), (1, 0, 1, 1.0), (1, 1, 0, 1.0)], at, operand, &mut visit);
    };
    /// A real or complex number over a complex one.
    ComplexQuotient: Curved, |at, operand, visit| {
        let factor = negated_reciprocal(pair(at, 1));
        let slope = if operand == 0 { factor.map(|part| -part) } else { product(pair(at, RESULT), factor) };
        of_factor(slope, at.count(operand), &mut visit);
    }, |at, dots| {
        let factor = negated_reciprocal(pair(at, 1));
        let turn = product(product(pair(dots, 1), factor), factor);
        if operand == 0 {
            return of_factor(turn.map(|part| -part), at.count(0), &mut visit);
        }
        of_factor(product(pair(at, RESULT), turn), 2, &mut visit);
        of_factor(product(pair(dots, RESULT), factor), 2, &mut visit);
    };
}
