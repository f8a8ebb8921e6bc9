use cotangent::prelude::*;

#[autodiff]
fn f(x: f64) -> f64 {
    let bits = x.to_bits();
    f64::from_bits(bits)
}

fn main() {
    f(1.0);
}
