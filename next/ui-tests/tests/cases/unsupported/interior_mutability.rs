//! A Cell would carry the value and lose the derivative.
use cotangent::prelude::*;

#[autodiff]
fn through(x: f64) -> f64 {
    let cell = std::cell::Cell::new(0.0);
    cell.set(x * x);
    cell.get() + x
}

fn main() {
    through::grad(1.0);
}
