//! A method that gets an active value needs a derivative.
use cotangent::prelude::*;

#[derive(Differentiable)]
struct Point(f64, f64);

impl Point {
    fn area(&self) -> f64 {
        self.0 * self.1
    }
}

#[autodiff]
fn caller(x: f64) -> f64 {
    Point(x, 2.0).area()
}

fn main() {
    caller::grad(1.0);
}
