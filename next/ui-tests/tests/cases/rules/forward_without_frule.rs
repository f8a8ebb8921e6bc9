//! Forward mode through an opaque function needs its frule.
use cotangent::prelude::*;

#[autodiff(opaque)]
fn twice(x: f64) -> f64 {
    2.0 * x
}

#[rrule(twice, x = Active)]
fn twice_rrule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (twice(x), |seed| 2.0 * seed)
}

#[autodiff]
fn caller(x: f64) -> f64 {
    twice(x) * x
}

fn main() {
    println!("{:?}", caller::forward(Duplicated(1.0, 1.0)));
}
