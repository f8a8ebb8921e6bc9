//! A function that gets an active value needs a derivative.
use cotangent::prelude::*;

fn helper(x: f64) -> f64 {
    x * x
}

#[autodiff]
fn caller(x: f64) -> f64 {
    helper(x) + x
}

fn main() {
    caller::grad(1.0);
}
