use cotangent::prelude::*;

#[autodiff(opaque)]
fn total(x: &[f64], scale: f64) -> f64 {
    scale * x.iter().sum::<f64>()
}

#[frule(total, x = Duplicated, scale = Active)]
fn rule(x: &[f64], scale: f64, d_scale: f64) -> (f64, f64) {
    (total(x, scale), total(x, d_scale))
}

fn main() {}
