//! Each of these lacks something that the macro must see.
use cotangent::prelude::*;

struct Model;

impl Model {
    fn slope(&self) {
        differentiable!(|model: &Self| 1.0);
    }
}

fn main() {
    differentiable!(|x| x * x);
    differentiable!(f64::sin);
    differentiable!(|n: usize| n as f64);
}
