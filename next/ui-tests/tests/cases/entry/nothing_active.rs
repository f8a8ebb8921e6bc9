//! A gradient needs something to be taken by.
use cotangent::prelude::*;

#[autodiff(x = Const)]
fn power(x: f64, n: i32) -> f64 {
    x.powi(n)
}

fn main() {
    power::grad(2.0, 3);
}
