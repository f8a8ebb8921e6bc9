//! Only a float has a gradient.
use cotangent::prelude::*;

#[autodiff]
fn polar(radius: f64, angle: f64) -> [f64; 2] {
    [radius * angle.cos(), radius * angle.sin()]
}

fn main() {
    polar::grad(1.0, 0.5);
}
