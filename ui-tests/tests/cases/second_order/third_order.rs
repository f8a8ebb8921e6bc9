use cotangent::prelude::*;

#[autodiff(order = 2)]
fn square(x: f64) -> f64 {
    x * x
}

#[autodiff(order = 2)]
fn slope(x: f64) -> f64 {
    square::grad(x)
}

#[autodiff(order = 3)]
fn cube(x: f64) -> f64 {
    x * x * x
}

fn main() {}
