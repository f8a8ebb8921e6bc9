//! Derivatives nest to any depth.
use cotangent::prelude::*;

#[autodiff(order = 2)]
fn square(x: f64) -> f64 {
    x * x
}

#[autodiff(order = 2)]
fn slope(x: f64) -> f64 {
    square::grad(x)
}

#[autodiff(order = 3)]
fn cube(x: f64) -> f64 {
    x * x * x
}

#[autodiff]
fn cubes_slope(x: f64) -> f64 {
    cube::grad(x)
}

fn main() {
    assert_eq!((slope::hvp(3.0, 1.0), cubes_slope::hvp(3.0, 1.0)), (0.0, 6.0));
}
