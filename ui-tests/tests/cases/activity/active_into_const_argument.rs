use cotangent::prelude::*;

#[autodiff(factor = Const)]
fn scale(x: f64, factor: f64) -> f64 {
    x * factor
}

#[autodiff]
fn f(x: f64) -> f64 {
    scale(x, x)
}

fn main() {
    f(1.0);
}
