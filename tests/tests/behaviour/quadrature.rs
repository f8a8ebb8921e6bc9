//! `quadgk`, and the integrator behind it, which takes several integrands at once.

use cotangent::__private::integrate;
use cotangent::prelude::*;
use cotangent::quad::{QuadOptions, quadgk};
use std::f64::consts::{PI, TAU};

const INF: f64 = f64::INFINITY;

/// The integrals, the error estimate and the number of evaluations.
fn run(f: impl Fn(f64) -> Vec<f64>, a: f64, b: f64, options: QuadOptions) -> (Vec<f64>, f64, usize) {
    let mut evals = 0;
    let mut integrand = |x, values: &mut Vec<f64>| {
        evals += 1;
        *values = f(x);
    };
    let estimates = integrate(&mut integrand, [a, b], &options, &[]);
    let error = estimates.iter().map(|it| it.error.abs()).max_by(f64::total_cmp);
    (estimates.iter().map(|it| it.integral).collect(), error.unwrap_or(0.0), evals)
}

fn scalar(f: impl Fn(f64) -> f64, a: f64, b: f64) -> (f64, f64, usize) {
    let (integrals, error, evals) = run(|x| vec![f(x)], a, b, QuadOptions::default());
    (integrals[0], error, evals)
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, rtol: f64) {
    assert!((actual - expected).abs() <= rtol * expected.abs(), "{actual} is not {expected}");
}

#[test]
fn one_rule_is_exact_to_its_degree() {
    for degree in (0..=22).step_by(2) {
        let options = QuadOptions { max_evals: 0, ..Default::default() };
        let (integrals, error, evals) = run(|x| vec![x.powi(degree)], -1.0, 1.0, options);
        assert_close(integrals[0], 2.0 / f64::from(degree + 1), 2e-15);
        assert_eq!((error < 1e-15, evals), (degree <= 13, 15));
    }
}

#[test]
fn bounds_may_be_infinite_reversed_or_equal() {
    assert_close(scalar(|x| (-x * x).exp(), -INF, INF).0, PI.sqrt(), 1e-10);
    assert_close(scalar(|x| (-x).exp(), 1.0, INF).0, (-1.0_f64).exp(), 1e-10);
    assert_close(scalar(f64::exp, -INF, 1.0).0, 1.0_f64.exp(), 1e-10);
    assert_close(scalar(|x| 1.0 / (1.0 + x * x), INF, -INF).0, -PI, 1e-10);
    assert_close(scalar(f64::sin, PI, 0.0).0, -2.0, 1e-14);
    assert_eq!(run(|_| vec![f64::NAN], INF, INF, QuadOptions::default()), (vec![], 0.0, 0));
}

#[test]
fn a_singular_end_is_never_evaluated() {
    assert_close(scalar(|x| 1.0 / x.sqrt(), 0.0, 1.0).0, 2.0, 1e-7);
    let (integral, error, evals) = scalar(|x| 1.0 / (1.0 - x).sqrt(), 0.0, 1.0);
    assert_close(integral, 2.0, 1e-6);
    assert!(error < 1e-6 && evals < 3000);
}

#[test]
fn a_small_component_meets_its_own_tolerance() {
    let (integrals, ..) = run(|x| vec![1e20, 1e-20 * x.ln()], 0.0, 1.0, QuadOptions::default());
    assert_close(integrals[1], -1e-20, 2e-8);
}

#[test]
fn missing_components_are_zero() {
    let (integrals, ..) = run(|x| vec![1.0; if x < 0.3 { 1 } else { 2 }], 0.0, 1.0, QuadOptions::default());
    assert_close(integrals[0], 1.0, 1e-14);
    assert_close(integrals[1], 0.7, 1e-7);
}

#[test]
fn zero_and_cancelling_components_end_promptly() {
    let (integrals, _, evals) = run(|x| vec![0.0, x.sin(), (3.0 * x).cos()], 0.0, TAU, QuadOptions::default());
    assert!(integrals.iter().all(|integral| integral.abs() < 1e-14) && evals < 1000, "{integrals:?} {evals}");
}

#[test]
fn nan_ends_promptly_and_spares_other_components() {
    for (integral, error, evals) in [scalar(f64::sqrt, -1.0, 1.0), scalar(|_| 1.0, -INF, f64::NAN)] {
        assert!(integral.is_nan() && error.is_nan() && evals == 15);
    }
    let (integrals, error, _) = run(|x| vec![f64::NAN, x.ln()], 0.0, 1.0, QuadOptions::default());
    assert!(integrals[0].is_nan() && error.is_nan());
    assert_close(integrals[1], -1.0, 2e-8);
}

#[test]
fn the_budget_is_kept() {
    for max_evals in [15, 44, 45, 1000] {
        let options = QuadOptions { max_evals, ..Default::default() };
        let (_, error, evals) = run(|x| vec![(1e6 * x).sin()], 0.0, 1.0, options);
        assert!(evals <= max_evals && evals + 30 > max_evals && error > 1e-6);
    }
}

#[test]
fn the_error_covers_a_slow_tail() {
    for exponent in [1.02, 1.125, 1.25, 1.5] {
        let (integral, error, _) = scalar(|x| x.powf(-exponent), 1.0, INF);
        assert!((integral - 1.0 / (exponent - 1.0)).abs() <= error, "{integral} ± {error} for {exponent}");
    }
}

/// The slope by `p` of an integral, in both modes, whose values must be the plain call's.
macro_rules! slopes {
    (|$p:ident, $t:ident| $integrand:expr, $a:expr, $b:expr) => {{
        #[autodiff]
        fn f($p: f64) -> f64 {
            quadgk(|$t: f64| $integrand, $a, $b, QuadOptions::default()).0
        }
        |p: f64| {
            let both = [f::value_and_grad(p), f::forward(Duplicated(p, 1.0))];
            assert!(both.iter().all(|(value, _)| value.to_bits() == f(p).to_bits()));
            both.map(|(_, slope)| slope)
        }
    }};
}

#[track_caller]
fn assert_slopes(slopes: [f64; 2], expected: f64, tolerance: f64) {
    assert!(slopes.iter().all(|slope| (slope - expected).abs() <= tolerance), "{slopes:?} are not {expected}");
}

#[test]
fn a_derivative_that_does_not_converge_is_nan() {
    let potential = slopes!(|k, t| (t - k).abs().ln(), 0.0, 1.0);
    let fourier = slopes!(|k, t| (k * t).cos() / (1.0 + t * t), 0.0, INF);
    let tail = slopes!(|p, t| t.powf(-p), 1.0, INF);
    assert!([potential(0.3), fourier(1.0), tail(1.125)].as_flattened().iter().all(|slope| slope.is_nan()));
    assert_slopes(tail(3.0), -0.25, 1e-8);
}

#[test]
fn a_hard_derivative_that_converges_is_kept() {
    assert_slopes(slopes!(|p, t| t * (p - t - (p - t).exp()).exp(), -INF, INF)(0.5), 1.0, 1e-8);
    assert_slopes(slopes!(|p, t| (-(t - p) * (t - p)).exp(), -INF, INF)(0.3), 0.0, 1e-12);
    assert_slopes(slopes!(|p, t| t.powf(p), 0.0, 1.0)(-0.5), -4.0, 1e-6);
    assert_slopes(slopes!(|p, t| p / (1.0 - t * t).sqrt(), -1.0, 1.0)(2.0), PI, 1e-6);
    assert_slopes(slopes!(|p, t| (t - p).abs(), 0.0, 1.0)(0.3), -0.4, 1e-7);
    assert_slopes(slopes!(|p, t| (t - p).abs().sqrt(), 0.0, 1.0)(0.3), 0.3_f64.sqrt() - 0.7_f64.sqrt(), 1e-6);
    assert_slopes(slopes!(|p, t| t.powf(p - 1.0) * (-t).exp(), 0.0, INF)(1.0), -0.577_215_664_901_533, 1e-7);
}

#[test]
fn a_singularity_may_move_with_a_bound() {
    assert_slopes(slopes!(|h, y| 1.0 / (h - y).sqrt(), 0.0, h)(4.0), 0.5, 1e-6);
    assert_slopes(slopes!(|h, y| 1.0 / (h - y).sqrt(), h, 0.0)(4.0), -0.5, 1e-6);
    assert_slopes(slopes!(|r, x| x * x / (r * r - x * x).sqrt(), -r, r)(1.5), 1.5 * PI, 1e-5);
    assert_slopes(slopes!(|r, x| (r * r - x * x).sqrt(), -r, r)(1.5), 1.5 * PI, 1e-7);
    for a in [0.0, 1.0, -0.7] {
        assert_slopes(slopes!(|a, t| (t - a).powf(0.125), a, 2.0)(a), -(2.0 - a).powf(0.125), 1e-7);
        assert_slopes(slopes!(|a, t| (t - a).ln(), a, 2.0)(a), -(2.0 - a).ln(), 1e-6);
        assert_slopes(slopes!(|a, t| (-t).exp() / (t - a).sqrt(), a, INF)(a), -PI.sqrt() * (-a).exp(), 1e-5);
    }
}

#[test]
fn a_steep_integrand_is_not_taken_for_a_singular_one() {
    for p in [1e-6, 1e-10, 1e-15, 1e-40] {
        assert_slopes(slopes!(|p, t| (t + p).ln(), 0.0, 1.0)(p), (1.0 / p).ln_1p(), 1e-6);
    }
    for gap in [1e-6, 1e-8, 1e-10, 1e-12, 1e-13, 1e-14] {
        let p = 1.0 + gap;
        let slopes = slopes!(|p, t| (p - t).ln(), 0.0, 1.0)(p);
        // Rounding `p` changes the slope by as much.
        let is_right = |slope: f64| (slope - (p / (p - 1.0)).ln()).abs() < 1e-4 + f64::EPSILON / gap;
        assert!(slopes.iter().all(|&slope| is_right(slope) || (gap < 1e-9 && !slope.is_finite())), "{slopes:?} {gap}");
    }
}

#[test]
fn a_pendulum_slows_with_its_amplitude() {
    #[autodiff]
    fn period(top: f64) -> f64 {
        let options = QuadOptions { rtol: 1e-6, ..Default::default() };
        quadgk(|angle| 0.5_f64.sqrt() / (angle.cos() - top.cos()).sqrt(), 0.0, top, options).0
    }
    let regular = slopes!(|top, t| 1.0 / (1.0 - ((0.5 * top).sin() * t.sin()).powi(2)).sqrt(), 0.0, 0.5 * PI);
    for top in [0.1, 0.3, 1.0, 2.5] {
        assert_slopes([period::grad(top), period::forward(Duplicated(top, 1.0)).1], regular(top)[0], 1e-4);
    }
}

#[test]
fn a_bound_has_the_limit_of_the_integrand_for_a_slope() {
    assert_slopes(slopes!(|b, t| t.sin() / t, -1.0, b)(0.0), 1.0, 1e-14);
    assert_slopes(slopes!(|b, t| (1.0 - t).powf(0.125), 0.0, b)(1.0), 0.0, 1e-12);
    assert_slopes(slopes!(|b, t| t.sin(), 0.0, b)(TAU), 0.0, 1e-14);
    assert_slopes(slopes!(|b, t| t.floor(), 0.0, b)(2.0), 1.0, 0.0);
    assert_slopes(slopes!(|b, t| t.exp(), 0.0, b)(0.0), 1.0, 0.0);
    assert_slopes(slopes!(|a, t| 1.0 / t, a, 1.0)(1e-20), -1e20, 1e8);
    assert_slopes(slopes!(|b, t| t.sin(), 1e9, b)(1e9 + 1.0), (1e9_f64 + 1.0).sin(), 1e-6);
    assert_eq!(slopes!(|b, t| 1.0 / (1.0 - t).sqrt(), 0.0, b)(1.0), [INF; 2]);
    assert_eq!(slopes!(|a, t| t.ln(), a, 1.0)(0.0), [INF; 2]);
}

#[test]
fn a_bound_is_never_evaluated() {
    #[autodiff]
    fn mass(bins: &[f64]) -> f64 {
        quadgk(|t| bins[((t + 10.0) / 10.1 * 2.0) as usize], -10.0, 0.1, QuadOptions::default()).0
    }
    assert_slopes(mass::grad(&[3.0, 4.0]).try_into().unwrap(), 5.05, 1e-7);
    assert_slopes(mass::jacobian(&[3.0, 4.0]).as_slice().try_into().unwrap(), 5.05, 1e-7);
}

#[test]
fn a_nan_seed_reaches_what_is_read() {
    #[autodiff]
    fn f(y: &[f64]) -> f64 {
        quadgk(|_| y[0] * y[1], 0.0, y[3], QuadOptions::default()).0
    }
    let y = [0.0, 1.0, 1.0, 1.0];
    assert!(f::vjp(&y).1(f64::NAN).iter().map(|slope| slope.is_nan()).eq([true, true, false, true]));
    assert_eq!(f::jacobian_pattern(&y), cotangent::sparse::Pattern::new(1, 4, [(0, 0), (0, 1), (0, 3)]));
}
