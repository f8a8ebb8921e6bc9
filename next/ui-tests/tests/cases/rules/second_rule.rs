//! One function has one rule for each mode.
use cotangent::prelude::*;

#[autodiff]
fn twice(x: f64) -> f64 {
    2.0 * x
}

#[rrule(twice, x = Active)]
fn first(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (twice(x), |seed| 2.0 * seed)
}

#[rrule(twice, x = Active)]
fn second(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (twice(x), |seed| 3.0 * seed)
}

fn main() {}
