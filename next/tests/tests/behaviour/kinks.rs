//! Scalar rules at smooth points, kinks and extremes.

use cotangent::prelude::*;

/// Asserts the exact slope of a `fn(f64) -> f64` in both modes.
macro_rules! assert_slope {
    ($f:ident($x:expr), $slope:expr) => {
        assert_eq!($f::grad($x), $slope, "reverse mode");
        assert_eq!($f::forward(Duplicated($x, 1.0)).1, $slope, "forward mode");
    };
}

#[test]
fn smooth_points() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x[0].powf(x[1]) + x[0].atan2(x[1]) + x[0].asin() * x[1].cbrt() + x[1].tanh() / x[0].ln_1p()
    }
    assert_derivatives!(f, [0.3, 1.7], [0.8, -0.6]);
}

#[test]
fn abs_hypot_and_rounding_are_flat_at_zero() {
    #[autodiff]
    fn f(x: f64) -> f64 {
        x.abs() + x.hypot(x) + x.floor() + x.powi(0)
    }
    assert_slope!(f(0.0), 0.0);
}

#[test]
fn a_tie_gives_half_to_each_side() {
    #[autodiff]
    fn larger(a: f64, b: f64) -> f64 {
        a.max(b)
    }
    #[autodiff]
    fn unit(x: f64) -> f64 {
        x.clamp(0.0, 1.0)
    }
    assert_eq!(larger::grad(2.0, 2.0), (0.5, 0.5));
    assert_slope!(unit(1.0), 0.5);
    assert_slope!(unit(2.0), 0.0);
}

#[test]
fn a_discarded_infinity_contributes_nothing() {
    #[autodiff]
    fn f(x: f64) -> f64 {
        let singular = x * x.ln();
        if x > 0.0 { singular } else { 2.0 * x }
    }
    assert_slope!(f(0.0), 2.0);
}

#[test]
fn a_nan_that_loses_a_choice_contributes_nothing() {
    #[autodiff(order = 2)]
    fn f(x: f64) -> f64 {
        (x.sqrt().max(0.1) + x.min(x.ln())).powi(2)
    }
    #[autodiff]
    fn largest_root(x: &[f64]) -> f64 {
        x.iter().map(|v| v.sqrt()).fold(f64::NAN, f64::max)
    }
    assert_slope!(f(-1.0), -1.8);
    assert_eq!(f::hessian(-1.0).as_slice(), [2.0]);
    assert_eq!(largest_root::grad(&[-1.0, 4.0, -2.0]), [0.0, 0.25, 0.0]);
    assert_eq!(largest_root::jacobian(&[-1.0, 4.0, -2.0]).as_slice(), [0.0, 0.25, 0.0]);
    // The loser is a number, so a search for sparsity must still see it.
    assert!(largest_root::forward(Duplicated(&[1.0, 4.0], &[f64::NAN, 0.0])).1.is_nan());
}

#[test]
fn an_infinite_partial_passes_zero_and_nan() {
    #[autodiff]
    fn root(x: f64) -> f64 {
        x.sqrt()
    }
    assert_slope!(root(0.0), f64::INFINITY);
    assert_eq!(root::reverse(Active(0.0), 0.0), (0.0, 0.0));
    assert_eq!(root::forward(Duplicated(0.0, 0.0)), (0.0, 0.0));
    assert!(root::forward(Duplicated(0.0, f64::NAN)).1.is_nan());
}

#[test]
fn division_does_not_square_its_divisor() {
    #[autodiff]
    fn ratio(a: f64, b: f64) -> f64 {
        a / b
    }
    assert_eq!(ratio::grad(1e200, 1e200), (1.0 / 1e200, -1.0 / 1e200));
}
