use cotangent::prelude::*;

macro_rules! twice {
    ($value:expr) => {
        2.0 * $value
    };
}

#[autodiff]
fn f(x: f64) -> f64 {
    twice!(x)
}

fn main() {
    f(1.0);
}
