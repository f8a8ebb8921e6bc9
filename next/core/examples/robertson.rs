//! Solves Robertson's stiff reactions with diffsol, and finds how the product depends on the three rates, by forward
//! and by adjoint sensitivities.
//!
//! Run it with `cargo run --example robertson --features diffsol`.

use cotangent::{prelude::*, solvers::OdeBuilderExt};
use diffsol::{AdjointOdeSolverMethod, OdeSolverMethod, OdeSolverState, SensitivitiesOdeSolverMethod};
use diffsol::{DenseMatrix, DiffsolError, NalgebraContext, NalgebraLU, NalgebraMat, OdeBuilder, Vector};

type Matrix = NalgebraMat<f64>;
type Lu = NalgebraLU<f64>;

const RATES: [f64; 3] = [0.04, 1e4, 3e7];
const END: f64 = 40.0;

// ANCHOR: function
#[autodiff]
fn reactions(y: &[f64], rates: &[f64], dy: &mut [f64]) {
    let flows = [rates[0] * y[0], rates[1] * y[1] * y[2], rates[2] * y[1] * y[1]];
    dy[0] = flows[1] - flows[0];
    dy[1] = flows[0] - flows[1] - flows[2];
    dy[2] = flows[2];
}
// ANCHOR_END: function

fn builder() -> OdeBuilder<Matrix> {
    // The second species is scarce, but its adjoint is not small.
    let tolerances = OdeBuilder::<Matrix>::new().rtol(1e-8).atol([1e-10, 1e-14, 1e-10]).adjoint_atol([1e-8]);
    // With colouring, diffsol finds the Jacobian's nonzero entries from NaN tangents.
    tolerances.p(RATES).use_coloring(true)
}

struct Results {
    state: [f64; 3],
    /// The derivatives of the third concentration by the rates.
    forward: [f64; 3],
    adjoint: [f64; 3],
}

fn solve() -> Result<Results, DiffsolError> {
    // ANCHOR: solve
    let rhs = differentiable!(|y: &[f64], p: &[f64], _t: f64, dy: &mut [f64]| reactions(y, p, dy));
    let init = differentiable!(|_p: &[f64], _t: f64, y: &mut [f64]| y[0] = 1.0);

    let problem = builder().rhs_forward(rhs).init_forward(init, 3).build()?;
    let (states, sensitivities, _) = problem.bdf_sens::<Lu>()?.solve_dense_sensitivities(&[END])?;

    let problem = builder().rhs_reverse(rhs).init_reverse(init, 3).build()?;
    let mut solver = problem.bdf::<Lu>()?;
    let (checkpoints, ..) = solver.solve_dense_with_checkpointing(&[END], None)?;
    let seed = Matrix::from_vec(3, 1, vec![0.0, 0.0, 1.0], NalgebraContext::default());
    let backwards = problem.bdf_solver_adjoint::<Lu, _>(checkpoints, Some(solver), Some(1))?;
    let (adjoint, _) = backwards.solve_adjoint_backwards_pass(&[END], &[&seed])?;
    // ANCHOR_END: solve

    Ok(Results {
        state: [0, 1, 2].map(|species| states.get_index(species, 0)),
        forward: [0, 1, 2].map(|rate| sensitivities[rate].get_index(2, 0)),
        adjoint: [0, 1, 2].map(|rate| adjoint.as_ref().sg.get_index(rate)),
    })
}

fn main() -> Result<(), DiffsolError> {
    let Results { state, forward, adjoint } = solve()?;
    println!("Robertson's reactions at t = {END}\n");
    for (label, [a, b, c]) in [("y", state), ("dy₃/dk, forward", forward), ("dy₃/dk, adjoint", adjoint)] {
        println!("{label:15}  {a:12.5e}  {b:12.5e}  {c:12.5e}");
    }
    Ok(())
}

#[test]
fn both_sensitivities_match_the_reference() {
    let Results { state, forward, adjoint } = solve().unwrap();
    let close = |found: [f64; 3], known: [f64; 3]| {
        assert!((0..3).all(|i| (found[i] / known[i] - 1.0).abs() < 1e-4), "{found:?} is not {known:?}");
    };
    // From Runge–Kutta steps of 1e-4, and their central differences.
    let slopes = [4.24751, -1.37306e-5, 2.28847e-9];
    close(state, [7.15827e-1, 9.18553e-6, 2.84164e-1]);
    close(forward, slopes);
    close(adjoint, slopes);
}
