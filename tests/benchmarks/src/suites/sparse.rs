//! Tridiagonal Jacobians, once their pattern is coloured.

use crate::measure::{assert_agree, best, header};
use cotangent::prelude::*;
use cotangent::sparse::SparseMatrix;
use std::hint::black_box;

const ROWS: usize = 100_000;

/// Bratu's equation, in central differences.
#[autodiff(forward)]
fn bratu(x: &[f64], out: &mut [f64]) {
    let last = x.len() - 1;
    out[0] = x[1] - 2.0 * x[0] + 0.1 * x[0].exp();
    for i in 1..last {
        out[i] = x[i - 1] + x[i + 1] - 2.0 * x[i] + 0.1 * x[i].exp();
    }
    out[last] = x[last - 1] - 2.0 * x[last] + 0.1 * x[last].exp();
}

/// Broyden's tridiagonal function, which costs little more than reading its input.
#[autodiff(forward)]
fn broyden(x: &[f64], out: &mut [f64]) {
    let last = x.len() - 1;
    out[0] = (3.0 - 2.0 * x[0]) * x[0] - 2.0 * x[1] + 1.0;
    for i in 1..last {
        out[i] = (3.0 - 2.0 * x[i]) * x[i] - x[i - 1] - 2.0 * x[i + 1] + 1.0;
    }
    out[last] = (3.0 - 2.0 * x[last]) * x[last] - x[last - 1] + 1.0;
}

macro_rules! measure {
    ($name:ident, $diagonal:expr) => {
        let x: Vec<f64> = (0..ROWS).map(|i| (i as f64).sin()).collect();
        let (mut out, mut spare) = (vec![0.0; ROWS], vec![0.0; ROWS]);
        let mut jacobian = SparseMatrix::zeros(&$name::jacobian_pattern(&x, &mut out));
        let [plain, sparse] = best([&mut || $name(black_box(&x), black_box(&mut out)), &mut || {
            $name::sparse_jacobian_into(black_box(&x), &mut spare, black_box(&mut jacobian))
        }]);
        let diagonal: Vec<f64> = (0..ROWS).map(|i| jacobian[(i, i)]).collect();
        assert_agree(&diagonal, &x.iter().copied().map($diagonal).collect::<Vec<_>>());
        println!("| {} | {:.0} | {:.1} |", stringify!($name), plain * 1e6, sparse / plain);
    };
}

pub fn run() {
    header(&["Function of 100,000 rows"], &["Function, µs", "Jacobian"]);
    measure!(bratu, |x: f64| 0.1 * x.exp() - 2.0);
    measure!(broyden, |x: f64| 3.0 - 4.0 * x);
}
