//! The closure cannot be made again in the loop, where `rate` is another variable.
use cotangent::prelude::*;

#[autodiff]
fn decay(mut y: f64, rate: f64) -> f64 {
    let step = |y: f64| y * rate;
    let rate = 2.0 * rate;
    #[checkpoint]
    for _ in 0..9 {
        y = step(y) + rate;
    }
    y
}

fn main() {}
