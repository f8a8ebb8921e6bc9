//! The elements of a Duplicated slice need a derivative.
use cotangent::prelude::*;

struct Point {
    x: f64,
}

#[autodiff]
fn first(points: &[Point]) -> f64 {
    points[0].x
}

fn main() {}
