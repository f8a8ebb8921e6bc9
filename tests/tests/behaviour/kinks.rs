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

#[test]
fn equal_bounds_pin_a_clamp() {
    #[autodiff]
    fn f(x: f64, low: f64, high: f64) -> f64 {
        x.clamp(low, high)
    }
    assert_eq!([3.0, 4.0, 5.0].map(|x| f::grad(x, 4.0, 4.0)), [(0.0, 1.0, 0.0), (0.0, 0.5, 0.5), (0.0, 0.0, 1.0)]);
    let slopes = [-1.0, 0.0, 0.5, 1.0, 2.0].map(|x| f::grad(x, 0.0, 1.0));
    assert_eq!(slopes, [(0.0, 1.0, 0.0), (0.5, 0.5, 0.0), (1.0, 0.0, 0.0), (0.5, 0.0, 0.5), (0.0, 0.0, 1.0)]);
}

#[test]
fn what_has_decayed_to_nothing_is_flat() {
    #[autodiff]
    fn series(x: f64) -> f64 {
        (1.0 - x.powf(f64::INFINITY)) / (1.0 - x) + (x + 1.0).powf(f64::NEG_INFINITY)
    }
    #[autodiff]
    fn saturated(x: f64) -> f64 {
        let huge = x.exp();
        (-huge).exp() + (-huge).exp_m1() + huge.tanh() + huge.atan() + (1.0 + huge).powi(-1) + huge.powf(-0.5)
    }
    assert_slope!(series(0.5), 4.0);
    assert_eq!(series::hessian(0.5).as_slice(), [16.0]);
    assert_slope!(saturated(1e3), 0.0);
}

#[test]
fn a_negative_zero_does_not_turn_a_slope_around() {
    #[autodiff]
    fn root(x: f64) -> f64 {
        (-x).sqrt()
    }
    #[autodiff]
    fn logarithm(x: f64) -> f64 {
        (-x).ln() + (-x).log2() + (-x).log10()
    }
    assert_slope!(root(0.0), f64::NEG_INFINITY);
    assert_slope!(logarithm(0.0), f64::NEG_INFINITY);
}

#[test]
fn a_smooth_function_made_of_kinks_has_its_curvature() {
    macro_rules! assert_hessian {
        (|$x:ident| $body:expr, $at:expr, $expected:expr) => {{
            #[autodiff]
            fn f($x: &[f64]) -> f64 {
                $body
            }
            assert_eq!(f::hessian(&$at).as_slice(), $expected);
            assert_eq!(f::sparse_hessian(&$at, &f::hessian_pattern(&$at)).to_dense().as_slice(), $expected);
            let backwards = f::hvp(&$at, &$at.map(|_| -1.0));
            assert_eq!(backwards.iter().sum::<f64>(), -$expected.iter().sum::<f64>());
        }};
    }
    assert_hessian!(|x| x[0].max(0.0) + (-x[0].abs()).exp().ln_1p(), [0.0], [0.25]);
    assert_hessian!(|x| (-x[0].abs()).exp().ln_1p() - x[0].min(0.0), [0.0], [0.25]);
    assert_hessian!(|x| x[0].max(x[1]) + (-(x[0] - x[1]).abs()).exp().ln_1p(), [1.0, 1.0], [0.25, -0.25, -0.25, 0.25]);
    assert_hessian!(|x| x[0].max(x[1]) * x[0].min(x[1]), [2.0, 2.0], [0.0, 1.0, 1.0, 0.0]);
    assert_hessian!(|x| x[0].exp().max(1.0).ln() - (-x[0]).exp().max(1.0).ln(), [0.0], [0.0]);
    assert_hessian!(|x| x[0].clamp(0.0, 1.0).powi(2) + x[0].clamp(-1.0, 0.0).powi(2), [0.0], [2.0]);
    assert_hessian!(|x| x[0].abs().sin().copysign(x[0]) * x[0], [0.0], [2.0]);
    assert_hessian!(|x| x.iter().fold(0.0, |most: f64, v| most.max(v.abs())).powi(2), [0.0], [2.0]);
    assert_hessian!(|x| x[0].hypot(0.0).cos(), [0.0], [-1.0]);

    #[autodiff]
    fn energy(x: &[f64]) -> f64 {
        x[0].hypot(x[1]).powi(2)
    }
    assert_eq!(energy::hessian(&[0.0, 0.0]).as_slice(), [2.0, 0.0, 0.0, 2.0]);
    assert_eq!(energy::hvp(&[0.0, 0.0], &[3.0, -4.0]), [6.0, -8.0]);
}

#[test]
fn curvature_at_a_true_kink_is_that_of_the_side_ahead() {
    #[autodiff]
    fn penalty(x: f64) -> f64 {
        x.max(0.0).powi(2)
    }
    assert_eq!([penalty::hvp(0.0, 1.0), penalty::hvp(0.0, -1.0)], [2.0, 0.0]);
}
