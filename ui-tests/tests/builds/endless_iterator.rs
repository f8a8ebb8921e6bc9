//! A returned iterator is lazy.
use cotangent::prelude::*;

#[autodiff]
fn powers(x: f64) -> impl Iterator<Item = f64> {
    (0..).map(move |n| x.powi(n))
}

#[autodiff]
fn series(x: f64) -> f64 {
    powers(x).take(3).sum()
}

fn main() {
    assert_eq!(series::value_and_grad(2.0), (7.0, 5.0));
}
