//! A determinant by cofactor expansion, at factorial cost.

use cotangent::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::Functions;
use crate::evaluation::{Evaluation, Result, Runs, at_most, parse_input};

pub const FUNCTIONS: Functions = &[("primal", primal), ("gradient", gradient)];

/// The determinant of the rows from `row` on, and the columns in a list that starts at `next[size]`.
#[autodiff]
fn minor(matrix: &[f64], size: usize, row: usize, next: &mut [usize]) -> f64 {
    if row + 1 == size {
        return matrix[row * size + next[size]];
    }
    let (mut total, mut sign, mut previous) = (0.0, 1.0, size);
    for _ in row..size {
        let column = next[previous];
        next[previous] = next[column];
        total += sign * matrix[row * size + column] * minor(matrix, size, row + 1, next);
        next[previous] = column;
        (sign, previous) = (-sign, column);
    }
    total
}

#[autodiff]
fn determinant(matrix: &[f64], size: usize) -> f64 {
    let mut next: Vec<usize> = (1..=size).chain([0]).collect();
    minor(matrix, size, 0, &mut next)
}

#[derive(Deserialize)]
struct Input {
    #[serde(rename = "A")]
    matrix: Vec<f64>,
    ell: usize,
}

fn read(input: Value) -> Result<(Input, Runs)> {
    let (input, runs): (Input, Runs) = parse_input(input)?;
    at_most("`ell`", input.ell, 13)?;
    if input.ell == 0 || input.ell.checked_pow(2) != Some(input.matrix.len()) {
        return Err(format!(
            "`ell` must be positive, and `A` must have its square as length, not {}",
            input.matrix.len()
        ));
    }
    Ok((input, runs))
}

fn primal(input: Value) -> Result<Evaluation> {
    let (Input { matrix, ell }, runs) = read(input)?;
    runs.evaluate(|| determinant(&matrix, ell))
}

fn gradient(input: Value) -> Result<Evaluation> {
    let (Input { matrix, ell }, runs) = read(input)?;
    let mut gradient = vec![0.0; matrix.len()];
    let (_, timings) = runs.time(|| determinant::grad_into(&matrix, ell, &mut gradient[..]));
    Evaluation::new(gradient, timings)
}
