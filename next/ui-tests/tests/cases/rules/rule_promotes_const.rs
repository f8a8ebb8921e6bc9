//! A rule cannot disagree with its function about what is Const.
use cotangent::prelude::*;

#[autodiff(opaque, options = Const)]
fn solve(x: f64, options: &[f64]) -> f64 {
    x + options[0]
}

#[rrule(solve, x = Active, options = Duplicated)]
fn solve_rrule(x: f64, options: &[f64]) -> (f64, impl FnOnce(f64, Option<&mut [f64]>) -> f64) {
    (solve(x, options), |seed, _| seed)
}

fn main() {}
