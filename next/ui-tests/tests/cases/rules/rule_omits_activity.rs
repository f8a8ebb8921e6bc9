//! A rule names the activity of every argument.
use cotangent::prelude::*;

#[autodiff(opaque, rtol = Const)]
fn solve(x: f64, rtol: f64) -> f64 {
    x + rtol
}

#[rrule(solve, x = Active)]
fn solve_rrule(x: f64, rtol: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (solve(x, rtol), |seed| seed)
}

fn main() {}
