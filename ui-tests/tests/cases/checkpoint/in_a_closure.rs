//! A closure that is passed on cannot be run again.
use cotangent::prelude::*;

#[autodiff]
fn apply(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    f(x)
}

#[autodiff]
fn iterate(x: f64) -> f64 {
    let orbit = |mut y: f64| {
        #[checkpoint]
        for _ in 0..10 {
            y = (x * y).sin();
        }
        y
    };
    apply(orbit, x)
}

fn main() {}
