//! A reference is Duplicated or Const.
use cotangent::prelude::*;

#[autodiff(x = Active)]
fn first(x: &[f64]) -> f64 {
    x[0]
}

fn main() {}
