//! A snapshot is a copy of what the loop changes.
use cotangent::prelude::*;

#[derive(Differentiable)]
struct State {
    y: f64,
}

#[autodiff]
fn orbit(mut state: State) -> f64 {
    #[checkpoint]
    for _ in 0..9 {
        state.y = state.y.sin();
    }
    state.y
}

fn main() {}
