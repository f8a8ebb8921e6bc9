//! An operator that gets an active value needs a derivative.
use cotangent::prelude::*;

#[derive(Clone, Copy, Differentiable)]
struct Point(f64, f64);

impl std::ops::Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        Point(self.0 + other.0, self.1 + other.1)
    }
}

#[autodiff]
fn caller(point: Point) -> f64 {
    (point + point).0
}

fn main() {}
