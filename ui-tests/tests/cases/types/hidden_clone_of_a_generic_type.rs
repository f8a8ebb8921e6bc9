use cotangent::prelude::*;

#[derive(Clone, Differentiable)]
struct Scaled<T>(T);

impl Scaled<f64> {
    fn clone(&self) -> Self {
        Scaled(2.0 * self.0)
    }
}

fn main() {}
