//! An array has no room for the derivatives of captures.
use cotangent::prelude::*;

#[autodiff]
fn scaler(k: f64) -> impl Fn(f64) -> f64 {
    move |v| v * k
}

#[autodiff]
fn first(x: f64) -> f64 {
    let all = [scaler(x)];
    all[0](x)
}

fn main() {}
