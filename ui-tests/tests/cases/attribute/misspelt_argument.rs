use cotangent::prelude::*;

#[autodiff(dtaa = Const)]
fn f(x: f64, data: &[f64]) -> f64 {
    x * data[0]
}

fn main() {
    f(1.0, &[2.0]);
}
