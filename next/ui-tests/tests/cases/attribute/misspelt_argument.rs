//! A misspelt name is reported with those that exist, and callers add no second error.
use cotangent::prelude::*;

#[autodiff(tolerence = Const)]
fn damped(x: f64, tolerance: f64) -> f64 {
    x * tolerance
}

fn main() {
    damped(1.0, 0.1);
}
