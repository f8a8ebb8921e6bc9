//! A method has no companion to hold a report, or to rename.
use cotangent::prelude::*;

#[derive(Clone, Copy, Differentiable)]
struct Point(f64, f64);

#[autodiff]
impl Point {
    #[autodiff(explain)]
    fn area(&self) -> f64 {
        self.0 * self.1
    }
}

#[autodiff(name = shapes)]
mod geometry {}

fn main() {}
