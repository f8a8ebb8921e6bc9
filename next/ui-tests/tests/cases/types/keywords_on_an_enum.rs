//! Each derive takes only some kinds of type.
use cotangent::prelude::*;

#[derive(Keywords)]
enum Method {
    Fixed(f64),
}

#[derive(Differentiable)]
union Bits {
    float: f64,
}

fn main() {}
