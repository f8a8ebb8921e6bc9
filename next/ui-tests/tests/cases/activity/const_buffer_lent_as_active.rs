//! A Const buffer cannot be lent to a callee that writes active values into it.
use cotangent::prelude::*;

#[autodiff]
fn square_into(x: f64, out: &mut [f64]) {
    out[0] = x * x;
}

#[autodiff(scratch = Const)]
fn through(x: f64, scratch: &mut [f64]) -> f64 {
    square_into(x, scratch);
    scratch[0] + x
}

fn main() {
    through::grad(1.0, &mut [0.0]);
}
