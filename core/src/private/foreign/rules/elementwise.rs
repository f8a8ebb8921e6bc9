//! Rules that go element by element. An axis of length one is repeated.

use super::{At, RESULT, partials, sign};
use crate::__private::{Scalar, math};
use math::of;

/// Visits each output, with the positions of the two operands' floats that meet in it.
#[cfg_attr(not(debug_assertions), inline(always))]
fn broadcast<S>(at: &impl At<S>, [left, right]: [usize; 2], mut visit: impl FnMut(usize, [usize; 2])) {
    let ([inner, outer], count) = (at.dims(RESULT), at.count(RESULT));
    match (at.count(left), at.count(right)) {
        (a, b) if a == count && b == count => (0..count).for_each(|i| visit(i, [i, i])),
        (a, 1) if a == count => (0..count).for_each(|i| visit(i, [i, 0])),
        (1, b) if b == count => (0..count).for_each(|i| visit(i, [0, i])),
        _ => {
            let strides = |[inner, outer]: [usize; 2]| [usize::from(inner > 1), if outer > 1 { inner } else { 0 }];
            let (a, b) = (strides(at.dims(left)), strides(at.dims(right)));
            for j in 0..outer {
                (0..inner).for_each(|i| visit(i + j * inner, [i * a[0] + j * a[1], i * b[0] + j * b[1]]));
            }
        }
    }
}

/// The partials of the product of two operands.
#[cfg_attr(not(debug_assertions), inline(always))]
fn of_product<S: Scalar>(at: &impl At<S>, [own, other]: [usize; 2], mut visit: impl FnMut(usize, usize, S)) {
    let factors = at.floats(other);
    broadcast(at, [own, other], |output, [input, factor]| visit(output, input, factors[factor]));
}

/// The partials of `a * x + b * y` for the operands `(y, a, x, b)`, but for that of a `y` without a `b`.
#[inline(always)]
fn of_scaled_sum<S: Scalar>(at: &impl At<S>, operand: usize, visit: impl FnMut(usize, usize, S)) {
    if at.count(3 - operand) > 0 {
        of_product(at, [operand, 3 - operand], visit);
    }
}

partials! {
    Sum<SUBTRACTS>: Linear[UPDATES], |at, operand, visit| {
        broadcast(at, [operand, 1 - operand], |output, [input, _]| visit(output, input, sign(SUBTRACTS && operand == 1)));
    };
    /// The first operand, overwritten by the second.
    Assigned: Linear, |at, operand, visit| if operand == 1 {
        broadcast(at, [0, 1], |output, [_, input]| visit(output, input, of(1.0)));
    };
    Product: Bilinear, |at, operand, visit| of_product(at, [operand, 1 - operand], &mut visit);
    Quotient: Curved, |at, operand, visit| {
        let (divisors, results) = (at.floats(1), at.floats(RESULT));
        broadcast(at, [0, 1], |output, [a, b]| match operand {
            0 => visit(output, a, of::<S>(1.0) / divisors[b]),
            _ => visit(output, b, -(results[output] / divisors[b])),
        });
    }, |at, dots| broadcast(at, [0, 1], |output, [a, b]| {
        let (divisor, growth) = (at.floats(1)[b], math::over(dots.floats(1)[b], at.floats(1)[b]));
        match operand {
            0 => visit(output, a, -growth / divisor),
            _ => visit(output, b, (at.floats(RESULT)[output] * growth - dots.floats(RESULT)[output]) / divisor),
        }
    });
    /// `y = a * x + b * y`, for the operands `(y, a, x, b)`. Without a `b`, that is one.
    ScaledSum: Curved, |at, operand, visit| match (operand, at.count(3)) {
        (0, 0) => (0..at.count(0)).for_each(|i| visit(i, i, of(1.0))),
        _ => of_scaled_sum(at, operand, &mut visit),
    }, |_, dots| of_scaled_sum(dots, operand, &mut visit);
    /// `a + (b - a) * t`, for the operands `(a, b, t)`.
    Interpolated: Curved, |at, operand, visit| for i in 0..at.count(0) {
        match operand {
            0 => visit(i, i, of::<S>(1.0) - at.floats(2)[0]),
            1 => visit(i, i, at.floats(2)[0]),
            _ => visit(i, 0, at.floats(1)[i] - at.floats(0)[i]),
        }
    }, |_, dots| for i in 0..dots.count(0) {
        match operand {
            0 | 1 => visit(i, i, sign::<S>(operand == 0) * dots.floats(2)[0]),
            _ => visit(i, 0, dots.floats(1)[i] - dots.floats(0)[i]),
        }
    };
    Absolute: Curved, |at, _, visit| at.floats(0).iter().enumerate().for_each(|(i, &x)| visit(i, i, math::sign(x))), |_, _| {};
    /// The larger or the smaller of each pair.
    Chosen: Curved[SELECTS], |at, operand, visit| for (i, &result) in at.floats(RESULT).iter().enumerate() {
        visit(i, i, math::share(at.floats(operand)[i], at.floats(1 - operand)[i], result));
    }, |_, _| {};
    /// The first operand, raised to the second and then lowered to the third.
    Clamped: Curved[SELECTS], |at, operand, visit| for (i, &result) in at.floats(RESULT).iter().enumerate() {
        let [x, least, most] = [0, 1, 2].map(|each| at.floats(each)[i]);
        visit(i, i, math::clamp_shares(x, least, most, result)[operand]);
    }, |_, _| {};
    Reciprocals: Curved, |at, _, visit| at.floats(RESULT).iter().enumerate().for_each(|(i, &r)| visit(i, i, -(r * r))),
        |at, dots| at.floats(RESULT).iter().enumerate().for_each(|(i, &r)| visit(i, i, -(r + r) * dots.floats(RESULT)[i]));
    /// The largest or the smallest float. Those that tie share equally.
    Extreme: Curved[SELECTS], |at, _, visit| {
        let wins = || at.floats(0).iter().map(|&x| x == at.floats(RESULT)[0]);
        let share = of(1.0 / wins().filter(|&has_won| has_won).count() as f64);
        wins().enumerate().for_each(|(i, has_won)| visit(0, i, if has_won { share } else { of(0.0) }));
    }, |_, _| {};
}
