//! A static has no shadow.
use cotangent::prelude::*;

static mut LAST: f64 = 0.0;

#[autodiff]
fn remember(x: f64) -> f64 {
    unsafe {
        LAST = x;
        LAST * 2.0
    }
}

fn main() {}
