//! Without the attribute there is no companion.
use cotangent::prelude::*;

fn square(x: f64) -> f64 {
    x * x
}

fn main() {
    let _: Tangent<f64> = square::grad(1.0);
}
