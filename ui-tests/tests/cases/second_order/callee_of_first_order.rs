use cotangent::prelude::*;

#[autodiff]
fn square(x: f64) -> f64 {
    x * x
}

#[autodiff(order = 2)]
fn quartic(x: f64) -> f64 {
    square(x) * x * x
}

fn main() {}
