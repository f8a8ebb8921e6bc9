//! A method is annotated through its block.
use cotangent::prelude::*;

#[derive(Differentiable)]
struct Line {
    slope: f64,
}

impl Line {
    #[autodiff]
    fn at(&self, x: f64) -> f64 {
        self.slope * x
    }
}

fn main() {}
