use cotangent::prelude::*;

#[derive(Differentiable)]
struct Halves<T>(f64, T);

#[autodiff]
impl<T> Iterator for Halves<T> {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        self.0 *= 0.5;
        Some(self.0)
    }
}

impl<T> Halves<T> {
    fn sum(self) -> f64 {
        self.0
    }
}

fn main() {}
