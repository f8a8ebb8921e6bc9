use cotangent::prelude::*;

#[autodiff(partials(a = b))]
fn product(a: f64, b: f64) -> f64 {
    a * b
}

fn main() {}
