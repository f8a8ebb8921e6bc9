//! There are three activities.
use cotangent::prelude::*;

#[autodiff(scale = Constant)]
fn scaled(x: f64, scale: f64) -> f64 {
    x * scale
}

fn main() {}
