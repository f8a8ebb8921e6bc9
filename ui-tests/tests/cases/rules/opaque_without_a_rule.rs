//! An opaque function needs a rule.
use cotangent::prelude::*;

#[autodiff(opaque)]
fn twice(x: f64) -> f64 {
    2.0 * x
}

fn main() {
    println!("{:?}", twice::grad(1.0));
}
