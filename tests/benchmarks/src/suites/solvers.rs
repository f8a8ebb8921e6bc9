//! Gradients through the two example solvers, which have rules.

use crate::measure::{assert_agree, best, header};
use cotangent::prelude::*;
use solver_callers::{populations, sag};
use std::hint::black_box;

pub fn run() {
    header(&["Unknowns"], &["ODE solve, µs", "Gradient", "CG solve, µs", "Gradient"]);
    for n in [10, 100, 1000] {
        let wave = |phase: f64| (0..n).map(|i| 1.0 + 0.5 * (f64::from(i) + phase).sin()).collect::<Vec<_>>();
        let (a, b) = (wave(0.0), wave(1.0));
        let ties: Vec<f64> = a.iter().map(|a| 0.1 * a).collect();
        let along = sag::forward(Duplicated(&ties, &b), Const(&b)).1;
        assert_agree(&[sag::grad(&ties, &b).0.iter().zip(&b).map(|(slope, b)| slope * b).sum()], &[along]);
        let [ode, ode_gradient, cg, cg_gradient] = best([
            &mut || _ = black_box(populations(black_box(&a), &b, 10.0)),
            &mut || _ = black_box(populations::grad(black_box(&a), &b, 10.0)),
            &mut || _ = black_box(sag(black_box(&ties), &b)),
            &mut || _ = black_box(sag::grad(black_box(&ties), &b)),
        ]);
        println!("| {n} | {:.1} | {:.1} | {:.1} | {:.1} |", ode * 1e6, ode_gradient / ode, cg * 1e6, cg_gradient / cg);
    }
}
