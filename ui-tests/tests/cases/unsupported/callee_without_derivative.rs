use cotangent::prelude::*;

fn cube(x: f64) -> f64 {
    x * x * x
}

#[autodiff]
fn f(x: f64) -> f64 {
    cube(x) + x
}

fn main() {
    f(1.0);
}
