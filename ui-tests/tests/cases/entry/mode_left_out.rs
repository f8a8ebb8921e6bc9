//! `forward` and `reverse` each leave out the other mode.
use cotangent::prelude::*;

#[autodiff(forward)]
fn square(x: f64) -> f64 {
    x * x
}

#[autodiff(reverse)]
fn cube(x: f64) -> f64 {
    x * x * x
}

fn main() {
    square::grad(1.0);
    cube::forward(Duplicated(1.0, 1.0));
}
