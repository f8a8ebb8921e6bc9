//! A plain closure has no derivative.
use cotangent::prelude::*;

#[autodiff]
fn twice(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    f(f(x))
}

fn main() {
    twice::grad(|t: f64| t * t, 1.0);
}
