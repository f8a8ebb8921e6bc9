use cotangent::prelude::*;

fn solve<F>(_: F) -> f64 {
    1.0
}

#[autodiff]
fn outer(x: f64) -> f64 {
    let inner = differentiable!(|y: f64| x * y);
    solve(inner)
}

fn main() {}
