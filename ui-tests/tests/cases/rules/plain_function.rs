use cotangent::prelude::*;

fn twice(x: f64) -> f64 {
    2.0 * x
}

#[frule(twice, x = Active)]
fn rule(x: f64, dx: f64) -> (f64, f64) {
    (twice(x), twice(dx))
}

fn main() {}
