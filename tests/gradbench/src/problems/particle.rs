//! Moves a charge so that a particle, which it repels, hits the origin.

use cotangent::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::Functions;
use super::descent::{Mode, Objective, argmin, in_all_modes};
use crate::evaluation::{Evaluation, Result, parse_input};

pub const FUNCTIONS: Functions = in_all_modes!(solve);

const STEP: f64 = 0.1;

#[autodiff(order = 2)]
#[inline]
fn potential(x: f64, y: f64, offset: f64) -> f64 {
    let repulsion = |dx: f64, dy: f64| 1.0 / (dx * dx + dy * dy).sqrt();
    repulsion(x - 10.0, y - (10.0 - offset)) + repulsion(x - 10.0, y)
}

#[autodiff(mode = Const)]
#[inline]
fn field(x: f64, y: f64, offset: f64, mode: Mode) -> (f64, f64) {
    match mode {
        Mode::Forward => (
            potential::forward(Duplicated(x, 1.0), Const(y), Const(offset)).1,
            potential::forward(Const(x), Duplicated(y, 1.0), Const(offset)).1,
        ),
        Mode::Reverse => {
            let (along_x, along_y, _) = potential::grad(x, y, offset);
            (along_x, along_y)
        }
    }
}

/// The squared distance from the origin at which the particle crosses the x axis.
#[autodiff(mode = Const)]
fn miss(offset: f64, mode: Mode) -> f64 {
    let (mut x, mut y, mut vx, mut vy) = (0.0, 8.0, 0.75, 0.0);
    loop {
        let (along_x, along_y): (f64, f64) = field(x, y, offset, mode);
        x += STEP * vx;
        y += STEP * vy;
        if y <= 0.0 || f64::is_nan(y) {
            let crossing: f64 = x - vx * y / vy;
            return crossing * crossing;
        }
        vx -= STEP * along_x;
        vy -= STEP * along_y;
    }
}

struct Miss {
    outer: Mode,
    inner: Mode,
}

impl Objective<1> for Miss {
    fn value(&self, [offset]: [f64; 1]) -> f64 {
        miss(offset, self.inner)
    }

    fn gradient(&self, [offset]: [f64; 1]) -> [f64; 1] {
        [match self.outer {
            Mode::Forward => miss::forward(Duplicated(offset, 1.0), Const(self.inner)).1,
            Mode::Reverse => miss::grad(offset, self.inner),
        }]
    }
}

#[derive(Deserialize)]
struct Input {
    w: f64,
}

fn solve(input: Value, outer: Mode, inner: Mode) -> Result<Evaluation> {
    let (Input { w }, runs) = parse_input(input)?;
    runs.evaluate(|| argmin(&Miss { outer, inner }, [w])[0])
}
