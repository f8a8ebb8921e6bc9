//! The square of a number, and its derivative.

use cotangent::prelude::*;
use serde_json::Value;

use super::Functions;
use crate::evaluation::{Evaluation, Result, Runs, parse};

pub const FUNCTIONS: Functions = &[("square", primal), ("double", derivative)];

#[autodiff]
fn square(x: f64) -> f64 {
    x * x
}

fn primal(input: Value) -> Result<Evaluation> {
    let x: f64 = parse("input", input)?;
    Runs::ONCE.evaluate(|| square(x))
}

fn derivative(input: Value) -> Result<Evaluation> {
    let x: f64 = parse("input", input)?;
    Runs::ONCE.evaluate(|| square::grad(x))
}
