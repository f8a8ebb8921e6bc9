use cotangent::prelude::*;

#[autodiff]
async fn f(x: f64) -> f64 {
    x * x
}

fn main() {
    drop(f(1.0));
}
