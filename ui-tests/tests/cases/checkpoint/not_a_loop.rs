//! Only a loop has iterations to run again.
use cotangent::prelude::*;

#[autodiff]
fn square(x: f64) -> f64 {
    #[checkpoint]
    let y = x * x;
    y
}

fn main() {}
