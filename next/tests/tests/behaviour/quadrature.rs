//! The integrator behind `quadgk`, which takes several integrands at once.

use cotangent::__private::integrate;
use cotangent::quad::QuadOptions;
use std::f64::consts::{PI, TAU};

const INF: f64 = f64::INFINITY;

/// The integrals, the error estimate and the number of evaluations.
fn run(f: impl Fn(f64) -> Vec<f64>, a: f64, b: f64, options: QuadOptions) -> (Vec<f64>, f64, usize) {
    let mut evals = 0;
    let mut integrand = |x, values: &mut Vec<f64>| {
        evals += 1;
        *values = f(x);
    };
    let (integrals, error) = integrate(&mut integrand, a, b, &options);
    (integrals, error, evals)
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
