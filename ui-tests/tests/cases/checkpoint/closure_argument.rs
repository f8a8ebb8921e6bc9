//! A closure that was passed in cannot be kept for the reverse sweep.
use cotangent::prelude::*;

#[autodiff]
fn iterate(step: impl Fn(f64) -> f64, x: f64) -> f64 {
    let mut y = x;
    #[checkpoint]
    for _ in 0..9 {
        y = step(y);
    }
    y
}

fn main() {}
