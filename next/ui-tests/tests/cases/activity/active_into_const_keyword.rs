//! An active value cannot slip into a Const field of a keyword struct.
use cotangent::prelude::*;

#[derive(Clone, Copy, Keywords)]
struct Options {
    #[activity(Active)]
    gain: f64,
    rtol: f64,
}

#[autodiff]
fn amplify(x: f64, options: Options) -> f64 {
    x * options.gain + options.rtol
}

#[autodiff]
fn caller(x: f64) -> f64 {
    amplify(x, Options { gain: x, rtol: x * 1e-8 })
}

fn main() {
    caller::grad(1.0);
}
