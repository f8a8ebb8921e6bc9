//! An `unsafe fn` is refused as a whole.
use cotangent::prelude::*;

#[autodiff]
unsafe fn square(x: f64) -> f64 {
    x * x
}

fn main() {}
