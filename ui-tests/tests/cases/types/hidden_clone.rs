//! A plain `clone` would be taken for the trait's.
use cotangent::prelude::*;

#[derive(Clone, Differentiable)]
struct Gain(f64);

impl Gain {
    fn clone(&self) -> Gain {
        Gain(2.0 * self.0)
    }
}

fn main() {}
