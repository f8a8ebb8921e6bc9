//! A write through the field would have no shadow.
use cotangent::prelude::*;

#[derive(Differentiable)]
struct State<'a> {
    values: &'a mut [f64],
}

fn main() {}
