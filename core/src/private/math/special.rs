//! The partials of the functions that libm has and std lacks. They are computed in `f64`.

use super::{Scalar, of, times};
use core::f64::consts::{FRAC_2_SQRT_PI, PI};

/// `seed · 2^exponent`, even where the power alone would overflow.
#[inline]
pub fn scaled<S: Scalar>(seed: S, exponent: i32) -> S {
    of(libm::scalbn(seed.widen(), exponent))
}

/// The slope of `max(a - b, 0)` by `a`. A tie gives half.
#[inline]
pub fn fdim_slope<S: Scalar>(a: S, b: S) -> S {
    of(a.partial_cmp(&b).map_or(f64::NAN, |order| 0.5 + 0.5 * f64::from(order as i8)))
}

#[inline]
pub fn erf_slope<S: Scalar>(x: S) -> S {
    let x = x.widen();
    of(FRAC_2_SQRT_PI * libm::exp(-x * x))
}

#[inline]
pub fn erf_curvature<S: Scalar>(x: S) -> S {
    of(-2.0 * times(erf_slope(x.widen()), x.widen()))
}

#[inline]
pub fn digamma<S: Scalar>(x: S) -> S {
    of(wide_digamma(x.widen()))
}

#[inline]
pub fn trigamma<S: Scalar>(x: S) -> S {
    of(wide_trigamma(x.widen()))
}

#[inline]
pub fn gamma_curvature<S: Scalar>(x: S, gamma: S) -> S {
    let slope = wide_digamma(x.widen());
    of(gamma.widen() * (slope * slope + wide_trigamma(x.widen())))
}

/// B₂, B₄, …: enough for the asymptotic series to be exact from [`LARGE`] on.
const BERNOULLI: [f64; 8] =
    [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0, -3617.0 / 510.0];
const LARGE: u8 = 10;

/// The positive zero of the digamma function, as a sum.
const ZERO: (f64, f64) = (1.461_632_144_968_362_2, 9.549_995_429_965_697e-17);

fn wide_digamma(x: f64) -> f64 {
    if x == 0.0 {
        return -1.0 / x;
    }
    if x < 0.0 {
        return wide_digamma(1.0 - x) - PI * cot_pi(x);
    }
    // ψ(z) = ln z - 1/2z - P(1/z²). These are P's coefficients, from the highest.
    let coefficients = (1..=8_u8).zip(BERNOULLI).rev().map(|(k, number)| number / f64::from(2 * k)).chain([0.0]);
    if x >= f64::from(LARGE) {
        let u = 1.0 / (x * x);
        return libm::log(x) - 0.5 / x - coefficients.fold(0.0, |sum, coefficient| sum * u + coefficient);
    }
    // ψ(x) - ψ(ZERO), with the distance factored out of every term, so that nothing cancels near the zero.
    let distance = (x - ZERO.0) - ZERO.1;
    let steps: f64 = (0..LARGE).rev().map(|k| 1.0 / ((x + f64::from(k)) * (ZERO.0 + f64::from(k)))).sum();
    let (a, b) = (x + f64::from(LARGE), ZERO.0 + f64::from(LARGE));
    let (u, v) = (1.0 / (a * a), 1.0 / (b * b));
    let (secant, _) = coefficients.fold((0.0, 0.0), |(secant, sum), term| (secant * u + sum, sum * v + term));
    libm::log1p(distance / b) + distance * (steps + 0.5 / (a * b) + (a + b) * u * v * secant)
}

/// `cot(πx)`, reduced exactly. It is NaN at an integer, where its sign is unknown.
fn cot_pi(x: f64) -> f64 {
    let offset = x - libm::round(x);
    if offset == 0.0 {
        f64::NAN
    } else if offset.abs() < 0.25 {
        1.0 / libm::tan(PI * offset)
    } else {
        libm::tan(PI * (0.5_f64.copysign(offset) - offset))
    }
}

fn wide_trigamma(x: f64) -> f64 {
    if x < 0.0 {
        let root = PI / libm::sin(PI * (x - libm::round(x)));
        return root * root - wide_trigamma(1.0 - x);
    }
    let shift = if x < f64::from(LARGE) { LARGE } else { 0 };
    let inverse = 1.0 / (x + f64::from(shift));
    let series = BERNOULLI.iter().rev().fold(0.0, |sum, number| sum * inverse * inverse + number);
    let tail = inverse * (1.0 + inverse * (0.5 + inverse * series));
    (0..shift).rev().map(|k| 1.0 / (x + f64::from(k))).fold(tail, |sum, inverse| sum + inverse * inverse)
}

const SLOPE: &[(i32, f64)] = &[(-1, 0.5), (1, -0.5)];
const CURVATURE: &[(i32, f64)] = &[(-2, 0.25), (0, -0.5), (2, 0.25)];

/// A derivative of a Bessel function, as a weighted sum over the neighbouring orders.
fn bessel(function: fn(i32, f64) -> f64, x: f64, order: i32, stencil: &[(i32, f64)]) -> f64 {
    if order.unsigned_abs() > i32::MAX as u32 - 2 {
        return f64::NAN;
    }
    let term = |&(step, weight): &(i32, f64)| weight * function(order + step, x);
    let sum: f64 = stencil.iter().map(term).sum();
    // Towards the pole of Y, the terms overflow with opposite signs, and the outermost order wins.
    if sum.is_nan() { term(&stencil[if order < 0 { 0 } else { stencil.len() - 1 }]) } else { sum }
}

#[inline]
pub fn jn_slope<S: Scalar>(x: S, order: i32) -> S {
    of(if order == 0 { -libm::j1(x.widen()) } else { bessel(libm::jn, x.widen(), order, SLOPE) })
}

#[inline]
pub fn yn_slope<S: Scalar>(x: S, order: i32) -> S {
    of(if order == 0 { -libm::y1(x.widen()) } else { bessel(libm::yn, x.widen(), order, SLOPE) })
}

#[inline]
pub fn jn_curvature<S: Scalar>(x: S, order: i32) -> S {
    of(bessel(libm::jn, x.widen(), order, CURVATURE))
}

#[inline]
pub fn yn_curvature<S: Scalar>(x: S, order: i32) -> S {
    of(bessel(libm::yn, x.widen(), order, CURVATURE))
}
