use cotangent::prelude::*;
use std::cell::Cell;

struct Gain {
    factor: f64,
}

struct Buffers(Cell<usize>, [Gain; 2]);

impl std::ops::Deref for Buffers {
    type Target = Gain;

    fn deref(&self) -> &Gain {
        &self.1[self.0.get()]
    }
}

#[autodiff(buffers = Const)]
fn amplified(mut x: f64, buffers: &Buffers) -> f64 {
    for front in 0..2 {
        buffers.0.set(front);
        x *= buffers.factor;
    }
    x
}

fn main() {}
