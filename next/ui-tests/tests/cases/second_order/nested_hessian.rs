use cotangent::prelude::*;

#[autodiff(order = 2)]
fn cube(x: f64) -> f64 {
    x * x * x
}

#[autodiff]
fn curvature(x: f64) -> f64 {
    cube::hvp(x, 1.0)
}

fn main() {}
