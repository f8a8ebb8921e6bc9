//! The gradient descent that the problems with nested derivatives share.

use cotangent::prelude::*;

#[autodiff]
pub trait Objective<const N: usize> {
    fn value(&self, x: [f64; N]) -> f64;
    fn gradient(&self, x: [f64; N]) -> [f64; N];
}

fn norm<const N: usize>(v: [f64; N]) -> f64 {
    v.iter().map(|v| v * v).sum::<f64>().sqrt()
}

/// The rate doubles after ten steps that succeed, and halves after one that fails.
#[autodiff]
pub fn argmin<F: Objective<N>, const N: usize>(f: &F, start: [f64; N]) -> [f64; N] {
    const TOLERANCE: f64 = 1e-5;
    let (mut x, mut rate, mut successes) = (start, 1e-5, 0);
    let mut value = constant(f.value(x));
    let mut gradient: [f64; N] = f.gradient(x);
    while norm(gradient) > TOLERANCE {
        if successes == 10 {
            (rate, successes) = (2.0 * rate, 0);
        }
        let next: [f64; N] = std::array::from_fn(|i| x[i] - rate * gradient[i]);
        if constant(norm::<N>(std::array::from_fn(|i| x[i] - next[i]))) <= TOLERANCE {
            break;
        }
        let next_value = constant(f.value(next));
        if next_value < value {
            (x, value, successes) = (next, next_value, successes + 1);
            gradient = f.gradient(x);
        } else {
            (rate, successes) = (rate / 2.0, 0);
        }
    }
    x
}

/// How a derivative is taken.
#[derive(Clone, Copy)]
pub enum Mode {
    Forward,
    Reverse,
}

/// The four functions of a problem, from its `solve(input, outer mode, inner mode)`.
macro_rules! in_all_modes {
    ($solve:ident) => {
        &[
            ("ff", |input| $solve(input, Mode::Forward, Mode::Forward)),
            ("fr", |input| $solve(input, Mode::Forward, Mode::Reverse)),
            ("rf", |input| $solve(input, Mode::Reverse, Mode::Forward)),
            ("rr", |input| $solve(input, Mode::Reverse, Mode::Reverse)),
        ]
    };
}

pub(super) use in_all_modes;
