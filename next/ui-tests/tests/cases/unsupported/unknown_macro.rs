//! The inside of an unknown macro is not visible.
use cotangent::prelude::*;

macro_rules! square {
    ($value:expr) => {
        $value * $value
    };
}

#[autodiff]
fn caller(x: f64) -> f64 {
    square!(x) + x
}

fn main() {
    caller::grad(1.0);
}
