//! Only std's own iterators keep `zip` from drawing a spare item.
use cotangent::prelude::*;

#[autodiff]
fn weighted(x: &[f64]) -> f64 {
    let mut count = 0.0;
    let pairs = x.iter().inspect(|_| count += 1.0).zip(vec![x[0], 2.0]);
    pairs.map(|(a, b)| a * b).sum::<f64>() / count
}

fn main() {}
