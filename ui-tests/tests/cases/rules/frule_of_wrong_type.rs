use cotangent::prelude::*;

#[autodiff(opaque)]
fn twice(x: f64) -> f64 {
    2.0 * x
}

#[frule(twice, x = Active)]
fn rule(x: f64, dx: f64) -> (f64, f32) {
    (twice(x), 2.0 * dx as f32)
}

fn main() {}
