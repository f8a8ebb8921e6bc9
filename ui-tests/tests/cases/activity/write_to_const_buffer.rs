use cotangent::prelude::*;

#[autodiff(scratch = Const)]
fn f(x: f64, scratch: &mut [f64]) -> f64 {
    scratch[0] = x * x;
    scratch[0]
}

fn main() {
    f(1.0, &mut [0.0]);
}
