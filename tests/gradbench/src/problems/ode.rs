//! The classical Runge–Kutta method on a triangular linear system, from time 0 to 2.

use cotangent::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::Functions;
use crate::evaluation::{Evaluation, Result, Runs, at_most, parse_input};

pub const FUNCTIONS: Functions = &[("primal", primal), ("gradient", gradient)];

/// Writes the right-hand side at `y` to `out`.
#[autodiff]
fn slope(rates: &[f64], y: &[f64], out: &mut [f64]) {
    out[0] = rates[0];
    for i in 1..rates.len() {
        out[i] = rates[i] * y[i - 1];
    }
}

/// Writes `y + step * direction` to `out`.
#[autodiff(step = Const)]
fn advance(y: &[f64], step: f64, direction: &[f64], out: &mut [f64]) {
    for i in 0..y.len() {
        out[i] = y[i] + step * direction[i];
    }
}

#[autodiff]
fn integrate(rates: &[f64], steps: usize) -> Vec<f64> {
    let (n, h) = (rates.len(), 2.0 / steps as f64);
    let (mut y, mut trial) = (vec![0.0; n], vec![0.0; n]);
    let (mut k1, mut k2, mut k3, mut k4) = (vec![0.0; n], vec![0.0; n], vec![0.0; n], vec![0.0; n]);
    for _ in 0..steps {
        slope(rates, &y, &mut k1);
        advance(&y, h / 2.0, &k1, &mut trial);
        slope(rates, &trial, &mut k2);
        advance(&y, h / 2.0, &k2, &mut trial);
        slope(rates, &trial, &mut k3);
        advance(&y, h, &k3, &mut trial);
        slope(rates, &trial, &mut k4);
        for i in 0..n {
            y[i] += h * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]) / 6.0;
        }
    }
    y
}

#[autodiff]
fn last_component(rates: &[f64], steps: usize) -> f64 {
    integrate(rates, steps)[rates.len() - 1]
}

#[derive(Deserialize)]
struct Input {
    x: Vec<f64>,
    s: usize,
}

fn read(input: Value) -> Result<(Input, Runs)> {
    let (input, runs): (Input, Runs) = parse_input(input)?;
    if input.x.is_empty() || input.s == 0 {
        return Err("`x` must not be empty, and `s` must be positive".into());
    }
    at_most("`s`", input.s, 100_000)?;
    at_most("`s` times the length of `x`", input.s.saturating_mul(input.x.len()), 100_000_000)?;
    Ok((input, runs))
}

fn primal(input: Value) -> Result<Evaluation> {
    let (Input { x, s }, runs) = read(input)?;
    runs.evaluate(|| integrate(&x, s))
}

fn gradient(input: Value) -> Result<Evaluation> {
    let (Input { x, s }, runs) = read(input)?;
    let mut dx = vec![0.0; x.len()];
    let (_, timings) = runs.time(|| last_component::grad_into(&x, s, &mut dx[..]));
    Evaluation::new(dx, timings)
}
