//! `find_root`: its search, and the roots that are hard to differentiate.

use cotangent::prelude::*;
use cotangent::roots::{RootError, RootOptions, find_root};
use std::cell::Cell;

/// The result and the number of evaluations.
fn run(f: impl Fn(f64) -> f64, lo: f64, hi: f64, options: RootOptions) -> (Result<f64, RootError>, usize) {
    let evals = Cell::new(0);
    let counted = |x| {
        assert!((lo.min(hi)..=lo.max(hi)).contains(&x), "{x} is outside the bracket");
        evals.set(evals.get() + 1);
        f(x)
    };
    (find_root(counted, lo, hi, options), evals.get())
}

#[track_caller]
fn assert_root(f: impl Fn(f64) -> f64, lo: f64, hi: f64, expected: f64, most_evals: usize) {
    let (root, evals) = run(f, lo, hi, RootOptions::default());
    let root = root.unwrap();
    assert!((root - expected).abs() <= 1e-15 * expected.abs() + 1e-100, "{root} is not {expected}");
    assert!(evals <= most_evals, "{evals} evaluations");
}

#[test]
fn smooth_functions_converge_superlinearly() {
    assert_root(|x| x * x - 2.0, 0.0, 2.0, 2.0_f64.sqrt(), 12);
    assert_root(|x| x.cos() - x, 1.0, 0.0, 0.739_085_133_215_160_7, 10);
    assert_root(|x| x.powi(3) - 2.0 * x - 5.0, 2.0, 3.0, 2.094_551_481_542_326_5, 10);
}

#[test]
fn a_bound_may_be_the_root() {
    assert_root(|x| x - 1.0, 1.0, 2.0, 1.0, 2);
    assert_root(|x| x - 2.0, 1.0, 2.0, 2.0, 2);
}

#[test]
fn extreme_scales_keep_their_digits() {
    assert_root(|x| 1e-200 * (x - 0.3), 0.0, 1.0, 0.3, 10);
    assert_root(|x| x * x - 1e-60, 0.0, 1.0, 1e-30, 400);
    assert_root(|x| x - 1.0, -f64::MAX, f64::MAX, 1.0, 10);
    assert_root(f64::ln, 0.0, 3.0, 1.0, 15);
}

#[test]
fn flat_roots_and_jumps_fall_back_on_bisection() {
    assert_root(|x| x.powi(3), -1.0, 2.0, 0.0, 2000);
    assert_root(f64::signum, -1.0, 2.0, 0.0, 2000);
    let exact = RootOptions { xtol: 0.0, rtol: 0.0, ..Default::default() };
    assert!((run(|x| (x - 0.3).signum(), 0.0, 1.0, exact).0.unwrap() - 0.3).abs() < 2e-16);
}

#[test]
fn failures_are_named() {
    let options = RootOptions::default();
    assert_eq!(run(|_| 1e-200, 0.0, 1.0, options).0, Err(RootError::NoSignChange));
    assert_eq!(run(f64::ln, -1.0, 2.0, options).0, Err(RootError::NotANumber));
    assert_eq!(run(|x| x, -1.0, f64::INFINITY, options).0, Err(RootError::NonFiniteBound));
    let short = RootOptions { max_evals: 4, ..options };
    assert_eq!(run(f64::cos, 0.0, 3.0, short), (Err(RootError::BudgetExhausted), 4));
}

/// The slope by `p` of a root, in both modes.
macro_rules! slopes {
    (|$p:ident, $x:ident| $residual:expr, $lo:expr, $hi:expr $(, $xtol:expr)?) => {{
        #[autodiff]
        fn f($p: f64) -> f64 {
            find_root(|$x: f64| $residual, $lo, $hi, RootOptions { $(xtol: $xtol,)? ..Default::default() }).unwrap()
        }
        |p: f64| {
            assert_eq!([f::reverse(Active(p), 0.0).1, f::forward(Duplicated(p, 0.0)).1], [0.0; 2]);
            [f::grad(p), f::forward(Duplicated(p, 1.0)).1]
        }
    }};
}

#[test]
fn a_root_that_is_not_simple_has_a_nan_slope() {
    let all = [
        slopes!(|p, x| (x - p).powi(3), -1.0, 2.0)(0.5),
        slopes!(|p, x| x.powi(3) - p, -1.0, 2.0)(0.0),
        slopes!(|p, x| x.powi(3) - p, -1.0, 2.0, 1e-3)(0.0),
        slopes!(|p, x| x - x.sin() - p, -1.0, 2.0)(0.0),
        slopes!(|p, x| x.floor() + x - p, 0.0, 3.0)(1.5),
        slopes!(|p, x| 1.0 / (x - p), 0.0, 3.0)(0.7),
    ];
    assert!(all.as_flattened().iter().all(|slope| slope.is_nan()), "{all:?}");
}

#[test]
fn an_awkward_simple_root_keeps_its_slope() {
    for (slopes, expected, rtol) in [
        (slopes!(|p, x| x.exp() - p, -1.0, 2.0)(1.0), 1.0, 1e-12),
        (slopes!(|p, x| x - p, 0.0, 2.0)(0.0), 1.0, 0.0),
        (slopes!(|p, x| x * x - p, 0.0, 1.0)(1e-60), 5e29, 1e-12),
        (slopes!(|p, x| x.powi(3) - p, -1.0, 2.0)(1e-30), 1e20 / 3.0, 1e-12),
        (slopes!(|p, x| 1e-200 * (x - p), -f64::MAX, f64::MAX)(0.3), 1.0, 1e-12),
        (slopes!(|p, x| (x - p).tanh(), 0.0, 3e9)(1e9), 1.0, 1e-12),
        (slopes!(|p, x| x + 1e9 - 1e9 - p, 0.0, 1.0)(0.3), 1.0, 0.0),
        (slopes!(|p, x| x.max(2.0 * x) - p, -2.0, 1.0)(0.0), 1.0 / 1.5, 1e-12),
        (slopes!(|p, x| x.max(2.0 * x) - p, -1.0, 1.0)(1e-30), 0.5, 1e-12),
        (slopes!(|p, x| x.cos() - p, 0.0, 3.0, 1e-2)(0.0), -1.0, 1e-3),
    ] {
        assert!(slopes.iter().all(|slope| (slope / expected - 1.0).abs() <= rtol), "{slopes:?} are not {expected}");
    }
}

#[test]
fn a_nan_seed_reaches_what_is_read() {
    #[autodiff]
    fn f(y: &[f64]) -> f64 {
        find_root(|x| x - y[0] * y[1], -5.0, 5.0, RootOptions::default()).unwrap()
    }
    assert!(f::vjp(&[0.0, 1.0, 1.0]).1(f64::NAN).iter().map(|slope| slope.is_nan()).eq([true, true, false]));
}
