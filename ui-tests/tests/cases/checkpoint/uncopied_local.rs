//! A local is gone before the reverse sweep.
use cotangent::prelude::*;

struct Settings {
    step: f64,
}

#[autodiff]
fn decay(mut y: f64) -> f64 {
    let settings = Settings { step: 0.1 };
    #[checkpoint]
    for _ in 0..9 {
        y -= settings.step * y;
    }
    y
}

fn main() {}
