//! std may or may not run the closure for one spare item, and runs it backwards under `rev`.
use cotangent::prelude::*;

#[autodiff(data = Const)]
fn weighted(x: &[f64], data: impl Iterator<Item = f64>) -> f64 {
    let mut count = 0.0;
    let counted = x.iter().map(|v| {
        count += 1.0;
        v * count
    });
    counted.zip(data).map(|(v, d)| v * d).sum::<f64>() / count
}

#[autodiff]
fn backwards(x: &[f64]) -> f64 {
    let mut count = 0.0;
    let counts = (0..x.len()).map(|_| {
        count += 1.0;
        count
    });
    counts.zip(x).rev().map(|(count, v)| count * v).sum()
}

fn main() {}
