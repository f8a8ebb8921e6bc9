//! A Hessian needs no option.
use cotangent::prelude::*;

#[autodiff]
fn square(x: f64) -> f64 {
    x * x
}

fn main() {
    assert_eq!(square::hessian(1.0)[(0, 0)], 2.0);
}
