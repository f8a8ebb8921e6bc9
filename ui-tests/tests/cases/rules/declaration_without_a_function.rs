use cotangent::prelude::*;

unsafe extern "C" {
    #[autodiff(partials(x = 1.0 / (1.0 + x)))]
    fn log1p(x: f64) -> f64;
}

#[autodiff(foreign = std::hint::black_box, partials(x = 1.0))]
fn hidden(x: f64) -> f64 {
    x
}

fn main() {}
