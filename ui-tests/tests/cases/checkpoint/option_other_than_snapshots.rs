//! The attribute takes a number of snapshots, and nothing else.
use cotangent::prelude::*;

#[autodiff]
fn power(x: f64) -> f64 {
    let mut y = x;
    #[checkpoint(every = 3)]
    for _ in 0..9 {
        y *= x;
    }
    y
}

fn main() {}
