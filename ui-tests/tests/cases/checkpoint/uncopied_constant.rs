//! The pullback of `vjp` may outlive the arguments.
use cotangent::prelude::*;

struct Settings {
    step: f64,
}

#[autodiff(settings = Const)]
fn decay(mut y: f64, settings: &Settings) -> f64 {
    #[checkpoint]
    for _ in 0..9 {
        y -= settings.step * y;
    }
    y
}

fn main() {
    decay::vjp(1.0, &Settings { step: 0.1 }).1(1.0);
}
