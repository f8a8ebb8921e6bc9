//! An rrule that takes a closure cannot be transposed.
use cotangent::closures::{CapturesGradient, ReverseFn};
use cotangent::prelude::*;

#[autodiff]
fn at_one(f: impl Fn(f64) -> f64) -> f64 {
    f(1.0)
}

#[rrule(at_one, f = Active)]
fn at_one_rrule(f: ReverseFn<f64, f64>) -> (f64, impl FnOnce(f64) -> CapturesGradient) {
    let (value, pullback) = f.vjp(1.0);
    (value, |seed| pullback(seed).0)
}

#[autodiff]
fn caller(x: f64) -> f64 {
    at_one(|t| t * x)
}

fn main() {
    println!("{:?}", caller::forward(Duplicated(1.0, 1.0)));
}
