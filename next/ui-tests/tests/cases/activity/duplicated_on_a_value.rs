//! A value is Active or Const.
use cotangent::prelude::*;

#[autodiff(x = Duplicated)]
fn square(x: f64) -> f64 {
    x * x
}

fn main() {}
