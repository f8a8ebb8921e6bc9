//! A field is either differentiable or declared Const.
use cotangent::prelude::*;

struct Solver;

#[derive(Differentiable)]
struct Model {
    weight: f64,
    solver: Solver,
}

fn main() {}
