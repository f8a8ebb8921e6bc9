//! A returned iterator is run ahead, so it must end.
use cotangent::prelude::*;

#[autodiff]
fn powers(x: f64) -> impl Iterator<Item = f64> {
    (0..).map(move |n| x.powi(n))
}

fn main() {}
