//! Each mistake in an attribute is reported, in one build.
use cotangent::prelude::*;

#[derive(Differentiable)]
#[activity(Const)]
struct Model {
    #[activity(Frozen)]
    rate: f64,
    #[activity(Const)]
    #[activity(Active)]
    scale: f64,
}

fn main() {}
