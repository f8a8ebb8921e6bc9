//! Finds a saddle point by minimising over the result of a maximisation, whose every step is differentiated.

use cotangent::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::Functions;
use super::descent::{Mode, Objective, argmin, in_all_modes};
use crate::evaluation::{Evaluation, Result, parse_input};

pub const FUNCTIONS: Functions = in_all_modes!(solve);

#[autodiff(order = 2)]
#[inline]
fn payoff(x: [f64; 2], y: [f64; 2]) -> f64 {
    (x[0] * x[0] + x[1] * x[1]) - (y[0] * y[0] + y[1] * y[1])
}

/// The negated payoff as a function of `y`.
#[derive(Differentiable)]
struct Reply {
    x: [f64; 2],
    #[activity(Const)]
    mode: Mode,
}

#[autodiff]
impl Objective<2> for Reply {
    fn value(&self, y: [f64; 2]) -> f64 {
        -payoff(self.x, y)
    }

    fn gradient(&self, y: [f64; 2]) -> [f64; 2] {
        let slopes: [f64; 2] = match self.mode {
            Mode::Forward => [
                payoff::forward(Const(self.x), Duplicated(y, [1.0, 0.0])).1,
                payoff::forward(Const(self.x), Duplicated(y, [0.0, 1.0])).1,
            ],
            Mode::Reverse => payoff::grad(self.x, y).1,
        };
        [-slopes[0], -slopes[1]]
    }
}

/// The payoff against the best reply.
#[autodiff(start = Const, mode = Const)]
fn worst_case(x: [f64; 2], start: [f64; 2], mode: Mode) -> f64 {
    payoff(x, argmin(&Reply { x, mode }, start))
}

struct WorstCase {
    start: [f64; 2],
    outer: Mode,
    inner: Mode,
}

impl Objective<2> for WorstCase {
    fn value(&self, x: [f64; 2]) -> f64 {
        worst_case(x, self.start, self.inner)
    }

    fn gradient(&self, x: [f64; 2]) -> [f64; 2] {
        let Self { start, inner, .. } = *self;
        match self.outer {
            Mode::Forward => {
                worst_case::forward_batch(Duplicated(x, [[1.0, 0.0], [0.0, 1.0]]), Const(start), Const(inner)).1
            }
            Mode::Reverse => worst_case::grad(x, start, inner),
        }
    }
}

#[derive(Deserialize)]
struct Input {
    start: [f64; 2],
}

fn solve(input: Value, outer: Mode, inner: Mode) -> Result<Evaluation> {
    let (Input { start }, runs) = parse_input(input)?;
    runs.evaluate(|| {
        let x = argmin(&WorstCase { start, outer, inner }, start);
        [x, argmin(&Reply { x, mode: outer }, start)].concat()
    })
}
