//! A rule that could never be used is an error.
use cotangent::prelude::*;

fn plain(x: f64) -> f64 {
    x * x
}

#[rrule(plain, x = Active)]
fn plain_rrule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (plain(x), move |seed| 2.0 * x * seed)
}

fn main() {}
