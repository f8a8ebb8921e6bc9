use cotangent::prelude::*;

#[autodiff]
fn f(x: &[f64]) -> f64 {
    assert!(!x.is_empty());
    unsafe { *x.get_unchecked(0) }
}

fn main() {
    f(&[1.0]);
}
