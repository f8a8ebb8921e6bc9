use cotangent::prelude::*;

#[derive(Differentiable)]
struct Gain<T>(f64, T);

#[autodiff]
trait Apply {
    fn apply(&self, step: impl Fn(f64) -> f64) -> f64;
}

#[autodiff]
impl<T> Apply for Gain<T> {
    fn apply(&self, step: impl Fn(f64) -> f64) -> f64 {
        step(self.0)
    }
}

impl<T> Gain<T> {
    fn apply(&self, step: impl Fn(f64) -> f64) -> f64 {
        2.0 * step(self.0)
    }
}

fn main() {}
