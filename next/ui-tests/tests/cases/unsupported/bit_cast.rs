//! Bits carry the value and lose the derivative.
use cotangent::prelude::*;

#[autodiff]
fn magnitude(x: f64) -> f64 {
    f64::from_bits(x.to_bits() & (u64::MAX >> 1))
}

fn main() {
    magnitude::grad(-1.0);
}
