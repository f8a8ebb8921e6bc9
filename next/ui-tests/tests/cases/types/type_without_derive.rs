//! An argument is either differentiable or declared Const.
use cotangent::prelude::*;

struct Settings {
    gain: f64,
}

#[autodiff]
fn amplify(x: f64, settings: &Settings) -> f64 {
    x * settings.gain
}

fn main() {
    amplify(1.0, &Settings { gain: 2.0 });
}
