use cotangent::closures::{CapturesGradient, ReverseFn};
use cotangent::prelude::*;

#[autodiff(opaque)]
fn at_one(f: impl Fn(f64) -> f64) -> f64 {
    f(1.0)
}

#[rrule(at_one, f = Active)]
fn at_one_rrule(f: ReverseFn<f64, f64>) -> (f64, impl FnOnce(f64) -> CapturesGradient) {
    (f.call(1.0), move |seed| f.vjp(1.0).1(seed).0)
}

fn main() {}
