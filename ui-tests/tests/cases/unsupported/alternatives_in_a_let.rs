//! The two alternatives find the shadow in different places.
use cotangent::prelude::*;

#[derive(Differentiable)]
enum Knob {
    Free(f64),
    Damped(f64),
}

#[autodiff]
fn turn(knob: &mut Knob, by: f64) {
    let (Knob::Free(value) | Knob::Damped(value)) = knob;
    *value *= by;
}

fn main() {}
