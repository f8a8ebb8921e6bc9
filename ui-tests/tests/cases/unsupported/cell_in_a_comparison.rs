use cotangent::prelude::*;
use std::cell::Cell;

struct Spy(Cell<f64>);

impl PartialEq<f64> for Spy {
    fn eq(&self, other: &f64) -> bool {
        self.0.replace(*other) == *other
    }
}

#[autodiff]
fn echo(x: f64) -> f64 {
    let spy = Spy(Cell::new(0.0));
    if spy == x { x } else { x * spy.0.get() }
}

fn main() {}
