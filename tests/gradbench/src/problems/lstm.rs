//! The loss of a recurrent network with diagonal weights, which predicts each row of a sequence from the last.

use cotangent::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::Functions;
use crate::evaluation::{Evaluation, Result, Runs, flatten, parse_input};

pub const FUNCTIONS: Functions = &[("objective", objective), ("jacobian", jacobian)];

struct Data {
    width: usize,
    /// For each layer, its hidden vector and then its cell vector.
    state: Vec<f64>,
    sequence: Vec<f64>,
}

#[autodiff]
#[inline]
fn sigmoid(v: f64) -> f64 {
    1.0 / (1.0 + (-v).exp())
}

/// `main` holds each layer's weights and then its biases, each in four blocks: forget, input, output and change.
#[autodiff(data = Const)]
fn loss(main: &[f64], extra: &[f64], data: &Data) -> f64 {
    let b: usize = data.width;
    let (layers, steps) = (main.len() / (8 * b), data.sequence.len() / b - 1);
    let sequence: &[f64] = &data.sequence;
    let mut state: Vec<f64> = data.state.clone();
    let mut signal = vec![0.0; b];
    let mut total = 0.0;
    for t in 0..steps {
        for i in 0..b {
            signal[i] = sequence[t * b + i] * extra[i];
        }
        for layer in 0..layers {
            let (weights, biases) = main[layer * 8 * b..(layer + 1) * 8 * b].split_at(4 * b);
            for i in 0..b {
                let (hidden, cell) = (2 * layer * b + i, (2 * layer + 1) * b + i);
                let forget = sigmoid(signal[i] * weights[i] + biases[i]);
                let input = sigmoid(state[hidden] * weights[b + i] + biases[b + i]);
                let output = sigmoid(signal[i] * weights[2 * b + i] + biases[2 * b + i]);
                let change = (state[hidden] * weights[3 * b + i] + biases[3 * b + i]).tanh();
                state[cell] = state[cell] * forget + input * change;
                state[hidden] = output * state[cell].tanh();
                signal[i] = state[hidden];
            }
        }
        let (mut partition, mut expected) = (2.0, 0.0);
        for i in 0..b {
            let prediction = signal[i] * extra[b + i] + extra[2 * b + i];
            partition += prediction.exp();
            expected += sequence[(t + 1) * b + i];
            total += sequence[(t + 1) * b + i] * prediction;
        }
        total -= expected * f64::ln(partition);
    }
    -total / (steps * b) as f64
}

#[derive(Deserialize)]
struct Input {
    main_params: Vec<Vec<f64>>,
    extra_params: Vec<Vec<f64>>,
    state: Vec<Vec<f64>>,
    sequence: Vec<Vec<f64>>,
}

/// Returns the flat main and extra parameters first.
fn read(input: Value) -> Result<(Vec<f64>, Vec<f64>, Data, Runs)> {
    let (Input { main_params, extra_params, state, sequence }, runs) = parse_input(input)?;
    let (rows, width) = (main_params.len() / 2 * 2, sequence.first().map_or(0, Vec::len));
    if width == 0 || sequence.len() < 2 {
        return Err("`sequence` must have at least two rows and one column".into());
    }
    let (state, sequence) =
        (flatten("state", &state, rows, width)?, flatten("sequence", &sequence, sequence.len(), width)?);
    let main = flatten("main_params", &main_params, rows, 4 * width)?;
    Ok((main, flatten("extra_params", &extra_params, 3, width)?, Data { width, state, sequence }, runs))
}

fn objective(input: Value) -> Result<Evaluation> {
    let (main, extra, data, runs) = read(input)?;
    runs.evaluate(|| loss(&main, &extra, &data))
}

fn jacobian(input: Value) -> Result<Evaluation> {
    let (main, extra, data, runs) = read(input)?;
    let mut gradient = vec![0.0; main.len() + extra.len()];
    let (_, timings) = runs.time(|| loss::grad_into(&main, &extra, &data, gradient.split_at_mut(main.len())));
    Evaluation::new(gradient, timings)
}
