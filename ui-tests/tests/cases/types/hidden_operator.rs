//! A plain method that hides an operator's would be given the operator's derivative.
use cotangent::prelude::*;

#[derive(Clone, Copy, Differentiable)]
struct Gain(f64);

#[autodiff]
impl std::ops::Mul for Gain {
    type Output = Gain;

    fn mul(self, other: Gain) -> Gain {
        Gain(self.0 * other.0)
    }
}

impl Gain {
    fn mul(self, other: Gain) -> Gain {
        Gain(self.0 + other.0)
    }
}

fn main() {}
