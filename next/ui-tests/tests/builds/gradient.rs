//! With a case that must pass, trybuild builds all cases rather than checking them. A missing mode needs that.
use cotangent::prelude::*;

#[autodiff]
fn square(x: f64) -> f64 {
    x * x
}

fn main() {
    assert_eq!(square::grad(3.0), 6.0);
}
