//! The derivatives of the logarithm of the gamma function.

#[cfg(not(feature = "std"))]
use crate::runtime::scalar::Elementary;
use core::f64::consts::PI;

/// B₂, B₄, …: enough for the asymptotic series to be exact from [`LARGE`] on.
const BERNOULLI: [f64; 8] =
    [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0, -3617.0 / 510.0];
const LARGE: u8 = 10;

/// The positive zero of the digamma function, as a sum.
const ZERO: (f64, f64) = (1.461_632_144_968_362_2, 9.549_995_429_965_697e-17);

fn digamma(x: f64) -> f64 {
    if x == 0.0 {
        return -1.0 / x;
    }
    if x < 0.0 {
        return digamma(1.0 - x) - PI * cot_pi(x);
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

/// The derivative of the digamma function of this `order`.
pub fn polygamma(order: u8, x: f64) -> f64 {
    if order == 0 {
        return digamma(x);
    }
    let (n, sign) = (f64::from(order), if order % 2 == 1 { 1.0 } else { -1.0 });
    if x < 0.0 {
        return -sign * polygamma(order, 1.0 - x) - PI.powi(i32::from(order) + 1) * cot_derivative(order, x);
    }
    // The series of a higher order needs a larger argument.
    let large = u32::from(LARGE) + 2 * u32::from(order - 1);
    let shift = if x < f64::from(large) { large } else { 0 };
    let inverse = 1.0 / (x + f64::from(shift));
    let series = (1..=8_u8).zip(BERNOULLI).rev().fold(0.0, |sum, (k, number)| {
        let rising: f64 = (1..order).map(|j| (f64::from(2 * k) + f64::from(j)) / f64::from(j)).product();
        sum * inverse * inverse + number * rising
    });
    let tail = inverse.powi(order.into()) * (1.0 + inverse * (0.5 * n + inverse * series));
    let steps = (0..shift).rev().map(|k| n * (1.0 / (x + f64::from(k))).powi(i32::from(order) + 1));
    sign * (1..order).map(f64::from).product::<f64>() * steps.fold(tail, |sum, step| sum + step)
}

/// A derivative of the cotangent at `πx`. Each is a polynomial in the cotangent, whose own slope is `-(1 + cot²)`.
fn cot_derivative(order: u8, x: f64) -> f64 {
    let mut polynomial = vec![0.0, 1.0];
    for _ in 0..order {
        let slope = |power: usize| polynomial.get(power).map_or(0.0, |coefficient| coefficient * power as f64);
        polynomial = (0..=polynomial.len()).map(|power| -slope(power + 1) - slope(power.saturating_sub(1))).collect();
    }
    // At a pole, only a derivative of odd order has a sign.
    if order % 2 == 1 && x == libm::round(x) {
        return f64::NEG_INFINITY;
    }
    let cot = cot_pi(x);
    polynomial.iter().rev().fold(0.0, |sum, coefficient| sum * cot + coefficient)
}
