//! A plain method may not change an active value, even from inside a condition.
use cotangent::prelude::*;

#[derive(Differentiable)]
struct State(f64);

impl State {
    fn double_and_test(&mut self) -> bool {
        self.0 *= 2.0;
        self.0 > 0.0
    }
}

#[autodiff]
fn caller(x: f64) -> f64 {
    let mut state = State(x);
    if state.double_and_test() { state.0 } else { 0.0 }
}

fn main() {
    caller::grad(1.0);
}
