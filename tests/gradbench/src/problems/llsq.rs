//! Half the squared error of a polynomial against `sign(t)`, at evenly spaced points of `[-1, 1]`.

use cotangent::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::Functions;
use crate::evaluation::{Evaluation, Result, Runs, at_most, parse_input};

pub const FUNCTIONS: Functions = &[("primal", primal), ("gradient", gradient)];

fn sign(t: f64) -> f64 {
    if t == 0.0 { 0.0 } else { t.signum() }
}

#[autodiff]
fn squared_error(coefficients: &[f64], samples: usize) -> f64 {
    let mut total = 0.0;
    for i in 0..samples {
        // Dividing last makes the middle sample exactly zero, where the sign jumps.
        let t = 2.0 * i as f64 / (samples - 1) as f64 - 1.0;
        let mut residual = sign(t);
        let mut power = 1.0;
        for coefficient in coefficients {
            residual -= coefficient * power;
            power *= t;
        }
        total += residual * residual;
    }
    0.5 * total
}

#[derive(Deserialize)]
struct Input {
    x: Vec<f64>,
    n: usize,
}

fn read(input: Value) -> Result<(Input, Runs)> {
    let (input, runs): (Input, Runs) = parse_input(input)?;
    if input.n < 2 {
        return Err(format!("`n` must be at least 2, not {}", input.n));
    }
    at_most("`n` times the length of `x`", input.n.saturating_mul(input.x.len().max(1)), 1_000_000_000)?;
    Ok((input, runs))
}

fn primal(input: Value) -> Result<Evaluation> {
    let (Input { x, n }, runs) = read(input)?;
    runs.evaluate(|| squared_error(&x, n))
}

fn gradient(input: Value) -> Result<Evaluation> {
    let (Input { x, n }, runs) = read(input)?;
    let mut dx = vec![0.0; x.len()];
    let (_, timings) = runs.time(|| squared_error::grad_into(&x, n, &mut dx[..]));
    Evaluation::new(dx, timings)
}
