//! Derivatives past the second, pullbacks that are called again, and matrices inside a derivative.

use cotangent::prelude::*;
use std::cell::Cell;

#[autodiff]
fn every_rule(x: f64) -> f64 {
    let roots = x.sqrt() + x.cbrt() + x.hypot(2.0 * x * x) + x.powf(1.7) + x.powf(x) + x.powi(-3) + x.recip();
    let growth = x.exp() * x.exp2() + x.exp_m1() + x.ln() * x.ln_1p() + x.log2() + x.log10() + x.log(x + 2.0);
    let angles = x.sin() * x.cos() + x.tan() + x.asin() * x.acos() + x.atan() + x.atan2(1.0 - x);
    let hyperbolic = x.sinh() / x.cosh() + x.tanh() + x.asinh() + (1.0 + x).acosh() + x.atanh();
    roots + growth + angles + hyperbolic + (-x).abs().max(x * x) * x.mul_add(x, 3.0 % x)
}

#[test]
fn each_derivative_is_the_slope_of_the_one_before() {
    let (x, step) = (0.4, 1e-6);
    let [below, at, above] = [x - step, x, x + step].map(|x| -> [f64; 7] { every_rule::derivatives(x, 1.0) });
    assert_eq!(at[0].to_bits(), every_rule(x).to_bits());
    for k in 1..7 {
        let difference = (above[k - 1] - below[k - 1]) / (2.0 * step);
        assert!((at[k] - difference).abs() < 1e-7 * difference.abs(), "order {k}: {} for {difference}", at[k]);
    }
}

#[autodiff]
fn smooth_through_kinks(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p() + x.hypot(x).powi(2) + x.powi(3) + x.powf(4.0)
}

#[test]
fn a_series_follows_one_side_of_a_kink() {
    let found: [f64; 5] = smooth_through_kinks::derivatives(0.0, 1.0);
    for (found, expected) in found.into_iter().zip([2.0_f64.ln(), 0.5, 4.25, 6.0, 23.875]) {
        assert!((found - expected).abs() < 1e-12, "{found} for {expected}");
    }
}

#[autodiff(calls = Const)]
fn smoothed(x: &[f64], calls: &Cell<usize>) -> Vec<f64> {
    calls.set(calls.get() + 1);
    let mut state = x.to_vec();
    for _ in 0..200 {
        state = (0..x.len()).map(|i| (state[i] + 0.01 * state[(i + 1) % x.len()]).sin() + 0.1 * x[i]).collect();
    }
    state
}

#[test]
fn a_pullback_gives_every_row_from_one_call() {
    let (x, calls) = ([0.3, -0.2, 0.8], Cell::new(0));
    let (value, pullback) = smoothed::pullback(&x, &calls);
    let rows = [0, 1, 2, 0].map(|row| pullback((0..3).map(|i| f64::from(i == row)).collect()));
    assert_eq!((calls.get(), value), (1, smoothed(&x, &calls)));
    let jacobian = smoothed::jacobian_reverse(&x, &calls);
    assert_eq!(rows.concat(), [jacobian.as_slice(), jacobian.row(0)].concat());
}

#[autodiff(opaque)]
fn scaled(x: Vec<f64>) -> f64 {
    x[0] * x[1]
}

#[rrule(scaled, x = Active)]
fn scaled_rrule(x: Vec<f64>) -> (f64, impl FnOnce(f64) -> Vec<f64>) {
    (x[0] * x[1], move |seed| x.into_iter().rev().map(|x| seed * x).collect())
}

#[test]
fn a_pullback_that_is_consumed_is_made_again() {
    let (_, pullback) = scaled::pullback(vec![2.0, 3.0]);
    assert_eq!([pullback(1.0), pullback(2.0)], [[3.0, 2.0], [6.0, 4.0]]);
}

#[autodiff]
fn polar(z: &[f64], stretch: f64) -> [f64; 2] {
    [stretch * z[0] * z[1].cos(), z[0] * z[1].sin()]
}

#[autodiff]
fn nested(x: &[f64]) -> f64 {
    let jacobian = polar::jacobian(&x[..2], x[2]);
    let (image, pullback) = polar::vjp(&x[..2], 1.5);
    let (by_point, by_stretch) = pullback([image[1], x[2]]);
    let curvature = differentiable!(|a: f64, b: f64| (a * x[0]).sin() * b * b).hessian(x[1], x[2]);
    let matrices =
        jacobian[(0, 0)] * jacobian.row(1)[1] + jacobian.as_slice()[2] + curvature[(0, 0)] * curvature[(0, 1)];
    matrices + by_point[0] * by_point[1] + by_stretch
}

#[test]
fn matrices_and_pullbacks_inside_a_derivative() {
    crate::support::compare(
        &[0.7, 0.4, 1.3],
        nested,
        |x| nested::value_and_grad(x),
        |x, tangent| nested::forward(Duplicated(x, tangent)),
        |x| (nested(x), nested::pullback(x).1(1.0)),
    );
}

#[autodiff(calls = Const)]
fn arrow(x: &[f64], calls: &Cell<usize>) -> f64 {
    calls.set(calls.get() + 1);
    x.windows(2).map(|pair| (pair[0] * pair[1]).powi(2) * x[0] + (pair[1] * x[7]).sin()).sum()
}

#[test]
fn dense_rows_of_a_hessian_cost_few_evaluations() {
    let (x, calls) = (vec![0.5; 300], Cell::new(0));
    let pattern = arrow::hessian_pattern(&x, &calls);
    assert!(calls.get() < 80, "{} evaluations", calls.get());
    let dense = arrow::hessian(&x, &calls);
    let entries = (0..300).flat_map(|row| (0..300).map(move |col| (row, col))).filter(|at| dense[*at] != 0.0);
    assert!(pattern.entries().eq(entries));
}
