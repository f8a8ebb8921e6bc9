use cotangent::prelude::*;

#[autodiff]
fn square(x: f64) -> f64 {
    x * x
}

fn main() {
    square::hessian(1.0);
}
