//! A write through a `&mut` field reaches the shadow of what it borrows.
use cotangent::prelude::*;

#[derive(Differentiable)]
struct State<'a> {
    values: &'a mut [f64],
}

#[autodiff]
fn scaled(x: f64) -> f64 {
    let mut values = [x, 1.0];
    let state = State { values: &mut values };
    state.values[0] *= x;
    values[0]
}

fn main() {
    assert_eq!(scaled::value_and_grad(3.0), (9.0, 6.0));
    assert_eq!(scaled::forward(Duplicated(3.0, 1.0)), (9.0, 6.0));
}
