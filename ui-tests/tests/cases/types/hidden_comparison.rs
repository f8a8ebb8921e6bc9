//! A comparison has no derivative, but a plain method of its name may return a float.
use cotangent::prelude::*;

#[derive(PartialEq, PartialOrd, Differentiable)]
struct Level(f64);

impl Level {
    fn gt(&self, other: &Level) -> f64 {
        self.0 - other.0
    }
}

#[autodiff]
fn excess(x: f64) -> f64 {
    Level(x).gt(&Level(1.0))
}

fn main() {}
