//! Minimises Rosenbrock's function with argmin, by L-BFGS and by Newton's method in a trust region.
//! The minimum is at all ones.
//!
//! Run it with `cargo run --example minimise --features argmin`.

use argmin::core::{Error, Executor, State};
use argmin::solver::trustregion::{Steihaug, TrustRegion};
use argmin::solver::{linesearch::MoreThuenteLineSearch, quasinewton::LBFGS};
use cotangent::{prelude::*, solvers::Objective};

const START: [f64; 3] = [-1.2, 1.0, 0.5];

// ANCHOR: function
#[autodiff(order = 2)]
fn rosenbrock(x: &[f64], steepness: f64) -> f64 {
    x.windows(2).map(|w| steepness * (w[1] - w[0] * w[0]).powi(2) + (1.0 - w[0]).powi(2)).sum()
}
// ANCHOR_END: function

/// The name of a method, its number of iterations, and its minimiser.
type Run = (&'static str, u64, Vec<f64>);

fn minimise() -> Result<[Run; 2], Error> {
    // ANCHOR: solve
    let problem = Objective::new(differentiable!(|x: &[f64]| rosenbrock(x, 100.0)));

    let lbfgs = Executor::new(problem.clone(), LBFGS::new(MoreThuenteLineSearch::new(), 7))
        .configure(|state| state.param(START.to_vec()).max_iters(200))
        .run()?;
    let newton = Executor::new(problem, TrustRegion::new(Steihaug::new()))
        .configure(|state| state.param(START.to_vec()).max_iters(200).target_cost(1e-20))
        .run()?;
    // ANCHOR_END: solve

    Ok([
        ("L-BFGS", lbfgs.state.get_iter(), lbfgs.state.best_param.unwrap_or_default()),
        ("Newton", newton.state.get_iter(), newton.state.best_param.unwrap_or_default()),
    ])
}

fn main() -> Result<(), Error> {
    println!("Minimising Rosenbrock's function from {START:?}\n");
    for (method, iterations, x) in minimise()? {
        println!("{method:6}  {iterations:3} iterations  x = {x:.6?}");
    }
    Ok(())
}

#[test]
fn both_methods_find_the_minimum() {
    for (method, _, x) in minimise().unwrap() {
        assert!(x.len() == START.len() && x.iter().all(|x| (x - 1.0).abs() < 1e-6), "{method} ended at {x:?}");
    }
}
