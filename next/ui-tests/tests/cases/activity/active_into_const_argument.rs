//! An active value cannot slip into a Const parameter.
use cotangent::prelude::*;

#[autodiff(step = Const)]
fn advance(x: f64, step: f64) -> f64 {
    x + step
}

#[autodiff]
fn adaptive(x: f64) -> f64 {
    let step = 0.1 * x;
    advance(x, step)
}

fn main() {
    adaptive::grad(1.0);
}
