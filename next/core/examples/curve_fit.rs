//! Fits a damped oscillation with levenberg-marquardt, and recovers the parameters that made the samples.
//!
//! Run it with `cargo run --example curve_fit --features levenberg-marquardt`.

use cotangent::{prelude::*, solvers::LeastSquares};
use levenberg_marquardt::{LevenbergMarquardt, MinimizationReport};

// ANCHOR: function
#[derive(Clone, Debug, Differentiable)]
struct Wave {
    amplitude: f64,
    decay: f64,
    frequency: f64,
    phase: f64,
    offset: f64,
}

#[autodiff(samples = Const)]
fn residuals(wave: &Wave, samples: &[(f64, f64)]) -> Vec<f64> {
    samples.iter().map(|&(t, y)| height(wave, t) - y).collect()
}
// ANCHOR_END: function

#[autodiff]
fn height(wave: &Wave, t: f64) -> f64 {
    wave.amplitude * (-wave.decay * t).exp() * (wave.frequency * t + wave.phase).cos() + wave.offset
}

const TRUTH: Wave = Wave { amplitude: 2.0, decay: 0.4, frequency: 3.0, phase: 0.5, offset: -1.0 };

fn fit() -> (Wave, MinimizationReport<f64>) {
    let samples: Vec<(f64, f64)> = (0..50).map(|i| 0.1 * f64::from(i)).map(|t| (t, height(&TRUTH, t))).collect();
    // ANCHOR: solve
    let guess = Wave { amplitude: 1.0, decay: 1.0, frequency: 2.5, phase: 0.0, offset: 0.0 };
    let problem = LeastSquares::new(differentiable!(|wave: &Wave| residuals(wave, &samples)), guess);
    let (problem, report) = LevenbergMarquardt::new().minimize(problem);
    let wave = problem.parameters().clone();
    // ANCHOR_END: solve
    (wave, report)
}

fn main() {
    let (wave, report) = fit();
    println!("{:?} after {} evaluations\n", report.termination, report.number_of_evaluations);
    println!("true    {TRUTH:.6?}");
    println!("fitted  {wave:.6?}");
}

#[test]
fn recovers_the_parameters() {
    let (wave, report) = fit();
    assert!(report.termination.was_successful(), "{report:?}");
    assert_eq!(format!("{wave:.9?}"), format!("{TRUTH:.9?}"));
}
