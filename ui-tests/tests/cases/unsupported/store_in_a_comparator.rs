//! A comparator runs as plain Rust, so what it stores has no derivative.
use cotangent::prelude::*;

#[autodiff]
fn last_compared(x: &[f64]) -> f64 {
    let (mut sorted, mut last) = (x.to_vec(), 0.0);
    sorted.sort_by(|a, b| {
        last = *a;
        a.total_cmp(b)
    });
    last
}

fn main() {}
