//! A parameter declared Const cannot be given a shadow.
use cotangent::prelude::*;

#[autodiff(weights = Const)]
fn weighted(x: f64, weights: &[f64]) -> f64 {
    x * weights[0]
}

fn main() {
    let mut shadow = [0.0];
    weighted::reverse(Active(1.0), Duplicated(&[2.0][..], &mut shadow[..]), 1.0);
}
