//! Each of these lacks something that the macro must see.
use cotangent::prelude::*;

fn main() {
    differentiable!(|x| x * x);
    differentiable!(f64::sin);
    differentiable!(|n: usize| n as f64);
}
