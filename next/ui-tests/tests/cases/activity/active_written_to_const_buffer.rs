//! A Const buffer cannot carry a derivative from a write to a later read.
use cotangent::prelude::*;

#[autodiff(scratch = Const)]
fn through(x: f64, scratch: &mut [f64]) -> f64 {
    scratch[0] = x * x;
    scratch[0] + x
}

fn main() {
    through::grad(1.0, &mut [0.0]);
}
