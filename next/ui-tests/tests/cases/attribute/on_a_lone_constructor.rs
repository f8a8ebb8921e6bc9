//! A function that names `Self` is in an `impl` block.
use cotangent::prelude::*;

#[derive(Clone, Copy, Differentiable)]
struct Point(f64, f64);

impl Point {
    #[autodiff]
    fn diagonal(x: f64) -> Self {
        Point(x, x)
    }
}

fn main() {}
