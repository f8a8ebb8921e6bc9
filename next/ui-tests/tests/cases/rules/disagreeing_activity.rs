use cotangent::prelude::*;

#[autodiff(opaque)]
fn total(x: &[f64], scale: f64) -> f64 {
    scale * x.iter().sum::<f64>()
}

#[rrule(total, x = Const, scale = Active)]
fn rule(x: &[f64], scale: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (total(x, scale), |seed| seed)
}

fn main() {}
