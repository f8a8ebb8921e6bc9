//! A closure under `zip` runs as often, and in the order, that it does in std.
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

#[autodiff]
fn both(x: &[f64], length: usize) -> f64 {
    weighted(x, std::iter::repeat_n(1.0, length))
}

fn main() {
    for length in 1..5 {
        let (x, data) = ([2.0, 3.0, 5.0], || std::iter::repeat_n(1.0, length));
        assert_eq!(both::value_and_grad(&x, length).0, weighted(&x, data()));
    }
    assert_eq!(backwards::value_and_grad(&[2.0, 3.0, 5.0]), (backwards(&[2.0, 3.0, 5.0]), vec![3.0, 2.0, 1.0]));
}
