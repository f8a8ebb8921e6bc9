//! An entry point may be called in differentiated code.
use cotangent::prelude::*;

#[autodiff]
fn square(x: f64) -> f64 {
    x * x
}

#[autodiff]
fn slope(x: f64) -> f64 {
    square::grad(x)
}

#[autodiff]
fn tangent(x: f64) -> f64 {
    square::forward(Duplicated(x, 1.0)).1
}

fn main() {
    assert_eq!((slope::grad(3.0), tangent::grad(3.0)), (2.0, 2.0));
}
