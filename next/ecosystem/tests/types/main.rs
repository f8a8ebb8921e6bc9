//! The derivatives of other crates' types. `check!` compares each output of a function, in every mode that it has,
//! with differences, and its value with the plain function's to the bit.

// One function returns many results, which is quicker to compile than many functions.
#![allow(clippy::type_complexity)]

mod complex;
mod glam_types;
mod nalgebra_geometry;
mod nalgebra_matrices;
mod nalgebra_systems;
mod namesakes;
mod ndarray_arrays;

/// Distinct numbers of both signs, none near zero.
fn sample(i: usize) -> f64 {
    let wave = (1.7 * i as f64 + 0.3 * (i * i) as f64 + 0.4).sin();
    wave + 0.3 * wave.signum()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.iter().zip(expected) {
        assert!((a - b).abs() <= 1e-11 * (1.0 + b.abs()), "{found:?} is not {expected:?}");
    }
}
