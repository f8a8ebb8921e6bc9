//! Transposing would call `solve_adjoint` once for each float of the result.
use cotangent::prelude::*;

#[autodiff(opaque)]
fn solve(load: f64) -> f64 {
    load / 4.0
}

fn solve_adjoint(seed: f64) -> f64 {
    seed / 4.0
}

#[rrule(solve, load = Active)]
fn solve_rrule(load: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (solve(load), |seed| solve_adjoint(seed))
}

fn main() {
    solve::forward(Duplicated(1.0, 1.0));
}
