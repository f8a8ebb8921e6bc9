//! `ln Σ exp(xᵢ)`, shifted by the maximum so that it cannot overflow.

use cotangent::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::Functions;
use crate::evaluation::{Evaluation, Result, Runs, parse_input};

pub const FUNCTIONS: Functions = &[("primal", primal), ("gradient", gradient)];

#[autodiff]
#[inline]
pub fn log_sum_exp(x: &[f64]) -> f64 {
    let max = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    max + x.iter().map(|v| (v - max).exp()).sum::<f64>().ln()
}

#[derive(Deserialize)]
struct Input {
    x: Vec<f64>,
}

fn read(input: Value) -> Result<(Vec<f64>, Runs)> {
    let (Input { x }, runs) = parse_input(input)?;
    if x.is_empty() {
        return Err("`x` must not be empty".into());
    }
    Ok((x, runs))
}

fn primal(input: Value) -> Result<Evaluation> {
    let (x, runs) = read(input)?;
    runs.evaluate(|| log_sum_exp(&x))
}

fn gradient(input: Value) -> Result<Evaluation> {
    let (x, runs) = read(input)?;
    let mut dx = vec![0.0; x.len()];
    let (_, timings) = runs.time(|| log_sum_exp::grad_into(&x, &mut dx[..]));
    Evaluation::new(dx, timings)
}
