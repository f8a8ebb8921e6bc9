//! Two models that call the solvers as plain Rust would.

use cotangent::prelude::*;

// ANCHOR: ode
/// A ring of species, each of which grows at its own rate and is held back by the next. Gives the sum of their squares.
#[autodiff]
pub fn populations(rates: &[f64], start: &[f64], end: f64) -> f64 {
    let n = rates.len();
    let options = runge_kutta::Options { end, rtol: 1e-8, atol: 1e-8 };
    let last = runge_kutta::solve(
        move |t, y, dy| {
            let season = 1.0 + 0.5 * t.sin();
            for i in 0..n - 1 {
                dy[i] = y[i] * (season * rates[i] - y[i] - 0.5 * y[i + 1]);
            }
            dy[n - 1] = y[n - 1] * (season * rates[n - 1] - y[n - 1] - 0.5 * y[0]);
        },
        start,
        options,
    );
    last.iter().map(|y| y * y).sum()
}
// ANCHOR_END: ode

// ANCHOR: cg
/// A chain of unit springs, whose masses are each tied to the ground. Gives the sum of the squared displacements.
#[autodiff]
pub fn sag(ties: &[f64], loads: &[f64]) -> f64 {
    let n = ties.len();
    let x = conjugate_gradients::solve(
        move |v, out| {
            out[0] = (2.0 + ties[0]) * v[0] - v[1];
            for i in 1..n - 1 {
                out[i] = (2.0 + ties[i]) * v[i] - v[i - 1] - v[i + 1];
            }
            out[n - 1] = (2.0 + ties[n - 1]) * v[n - 1] - v[n - 2];
        },
        move |r, z| {
            for i in 0..n {
                z[i] = r[i] / (2.0 + constant(ties[i]));
            }
        },
        loads,
        conjugate_gradients::Options::default(),
    );
    x.iter().map(|x| x * x).sum()
}
// ANCHOR_END: cg
