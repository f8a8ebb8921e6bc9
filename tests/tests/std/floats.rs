//! The methods of floats, where the macro cannot see that the receiver is one.

use cotangent::prelude::*;

#[derive(Clone, Copy, Differentiable)]
struct Unseen<T>(T);

#[autodiff]
fn hidden(value: f64) -> Unseen<f64> {
    Unseen(value)
}

#[autodiff]
fn unary_methods(x: &[f64]) -> f64 {
    let v = hidden(0.5 * x[0]);
    v.0.sin()
        + v.0.cos() * v.0.tan()
        + v.0.asin() * v.0.acos()
        + v.0.atan() * v.0.sinh()
        + v.0.cosh() * v.0.tanh()
        + v.0.asinh() * v.0.atanh()
        + v.0.exp() * v.0.exp2()
        + v.0.exp_m1() * v.0.ln()
        + v.0.ln_1p() * v.0.log2()
        + v.0.log10() * v.0.sqrt()
        + v.0.cbrt() * v.0.recip()
        + v.0.abs() * v.0.fract()
        + v.0.to_degrees() * v.0.to_radians()
        + v.0.ceil() * v.0.powi(3)
        + hidden(x[1]).0.acosh()
}

#[autodiff]
fn methods_of_several_floats(x: &[f64]) -> f64 {
    let (a, b) = (hidden(x[0]), hidden(x[1]));
    let (sin, cos) = a.0.sin_cos();
    a.0.powf(b.0)
        + a.0.hypot(b.0) * a.0.atan2(b.0)
        + a.0.log(b.0)
        + a.0.max(b.0) * a.0.min(1.0)
        + b.0.rem_euclid(a.0)
        + a.0.mul_add(b.0, x[3])
        + x[3].clamp(a.0, b.0)
        + a.0.copysign(x[2]) * a.0.midpoint(b.0)
        + sin * cos.exp()
}

#[autodiff]
fn methods_through_references(x: &[f64]) -> f64 {
    let first = x.first().unwrap();
    if first.is_finite() { first.sin() * f64::exp(x[1]) + f64::from(x[2] as f32 * 0.0) } else { 0.0 }
}

#[autodiff]
fn operators_as_methods(x: &[f64]) -> f64 {
    use std::ops::{Add, Mul, MulAssign, Neg};
    let mut total = hidden(x[0]).0.add(x[1]).mul(x[2]).neg();
    total.mul_assign(x[3]);
    total
}

checked! {
    unary_methods methods_of_several_floats methods_through_references operators_as_methods
}
