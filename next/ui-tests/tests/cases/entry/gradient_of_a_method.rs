//! A method has no companion.
use cotangent::prelude::*;

#[derive(Clone, Copy, Differentiable)]
struct Point(f64, f64);

#[autodiff]
impl Point {
    fn area(&self) -> f64 {
        self.0 * self.1
    }
}

fn main() {
    Point::area::grad(&Point(1.0, 2.0));
}
