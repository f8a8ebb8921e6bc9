//! A `chain` is compiled to two loops.
use cotangent::prelude::*;

#[autodiff]
fn product(a: &[f64], b: &[f64]) -> f64 {
    let mut p = 1.0;
    #[checkpoint]
    for v in a.iter().chain(b) {
        p *= v;
    }
    p
}

fn main() {}
