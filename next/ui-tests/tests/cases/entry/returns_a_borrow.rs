//! A borrow has no tangent of its own to return.
use cotangent::prelude::*;

#[autodiff]
fn first(x: &[f64]) -> &f64 {
    &x[0]
}

fn main() {
    first::grad(&[1.0]);
}
