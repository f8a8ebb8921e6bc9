//! The methods that `core` lacks, which the program takes from `num_traits` and cotangent from `libm`.

use cotangent::prelude::*;
use cotangent::quad::{QuadOptions, quadgk};
use num_traits::Float;

#[derive(Clone, Differentiable)]
struct Point {
    x: f64,
    y: f64,
}

/// The macro does not see a field's type, so the variants compute these values themselves.
#[autodiff]
#[rustfmt::skip]
fn methods(p: &Point) -> [f64; 33] {
    [
        p.x.acos(), p.y.acosh(), p.x.asin(), p.x.asinh(), p.x.atan(), p.x.atan2(p.y), p.x.atanh(), p.x.cbrt(),
        p.x.ceil(), p.x.cos(), p.x.cosh(), p.x.exp(), p.x.exp2(), p.x.exp_m1(), p.y.floor(), p.y.fract(),
        p.x.hypot(p.y), p.x.ln(), p.x.ln_1p(), p.x.log(p.y), p.x.log10(), p.x.log2(), p.x.mul_add(p.y, p.x),
        p.x.powf(p.y), p.x.powi(11), p.y.powi(-6), p.y.round(), p.x.sin(), p.x.sinh(), p.x.sqrt(), p.x.tan(),
        p.x.tanh(), p.y.trunc(),
    ]
}

#[autodiff(order = 2)]
fn wave<T: Float>(x: T) -> T {
    x.sin()
}

#[autodiff(order = 2)]
fn log_gamma(x: f64) -> f64 {
    libm::lgamma(x)
}

#[autodiff]
fn area(rate: f64) -> f64 {
    quadgk(|t: f64| (rate * t).exp(), 0.0, 1.0, QuadOptions::default()).0
}

pub fn run() {
    let point = Point { x: 0.3, y: 1.7 };
    assert_eq!(methods::vjp(&point).0, methods(&point));
    cotangent::check!(methods(&point)).unwrap();

    assert_eq!(wave::grad(0.5), libm::cos(0.5));
    assert_eq!(wave::forward(Duplicated(0.5_f32, 1.0)), (libm::sinf(0.5), libm::cosf(0.5)));
    assert_eq!(wave::hessian(0.5)[(0, 0)], -libm::sin(0.5));
    cotangent::check!(log_gamma(-1.3)).unwrap();
    assert!((area::grad(1.0) - 1.0).abs() < 1e-12);
}
