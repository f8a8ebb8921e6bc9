//! A rule is a function.
use cotangent::prelude::*;

#[autodiff(opaque)]
fn square(x: f64) -> f64 {
    x * x
}

#[rrule(square, x = Active)]
struct SquareRule;

fn main() {}
