//! The methods of nalgebra and ndarray that `types` leaves out, and those of faer and rand_distr. `check!` compares
//! every mode and the second order with differences. Most of them take minutes to compile, so they need
//! `--features exhaustive`.

// One function returns many results, which is quicker to compile than many functions.
#![allow(clippy::type_complexity)]

#[cfg(feature = "exhaustive")]
mod decompositions;
mod draws;
mod edges;
#[cfg(feature = "exhaustive")]
mod faer_matrices;
#[cfg(feature = "exhaustive")]
mod matrices;
#[cfg(feature = "exhaustive")]
mod poses;
#[cfg(feature = "exhaustive")]
mod tensors;

/// Distinct numbers of both signs, none near zero.
fn sample(i: usize) -> f64 {
    let wave = (1.7 * i as f64 + 0.3 * (i * i) as f64 + 0.4).sin();
    wave + 0.3 * wave.signum()
}

#[cfg(feature = "exhaustive")]
fn grid(rows: usize, columns: usize, seed: usize) -> nalgebra::DMatrix<f64> {
    nalgebra::DMatrix::from_fn(rows, columns, |i, j| sample(seed + i + rows * j))
}

/// One float that depends on all of these, each by a weight of its own. A check takes time for each float of a result.
#[cfg(feature = "exhaustive")]
#[cotangent::autodiff(order = 2)]
fn blend(matrices: &[nalgebra::DMatrix<f64>]) -> f64 {
    let mut total = 0.0;
    for (index, matrix) in matrices.iter().enumerate() {
        total += matrix.dot(&grid(matrix.nrows(), matrix.ncols(), 17 * index));
    }
    total
}
