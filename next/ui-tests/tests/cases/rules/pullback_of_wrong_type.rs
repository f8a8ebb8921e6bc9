use cotangent::prelude::*;

#[autodiff(opaque)]
fn total(x: &[f64], scale: f64) -> f64 {
    scale * x.iter().sum::<f64>()
}

#[rrule(total, x = Duplicated, scale = Active)]
fn rule(x: &[f64], scale: f64) -> (f64, impl FnOnce(f64, Option<&mut [f64]>) -> f32) {
    (total(x, scale), |_, _| 0.0)
}

fn main() {}
