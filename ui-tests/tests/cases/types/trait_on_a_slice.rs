//! A trait must say that it is implemented for slices.
use cotangent::prelude::*;

#[autodiff]
trait Total {
    fn total(&self) -> f64;
}

#[autodiff]
impl Total for [f64] {
    fn total(&self) -> f64 {
        self.iter().sum()
    }
}

#[autodiff]
fn total(x: &[f64]) -> f64 {
    x.total()
}

fn main() {}
