//! An associated function that gets an active value needs a derivative.
use cotangent::prelude::*;

#[derive(Clone, Copy, Differentiable)]
struct Point(f64, f64);

impl Point {
    fn new(x: f64) -> Self {
        Point(x, x)
    }
}

#[autodiff]
fn caller(x: f64) -> f64 {
    Point::new(x).0
}

fn main() {}
