//! A plain method of a generic type hides the trait's.
use cotangent::prelude::*;

#[autodiff]
trait Kernel {
    fn eval(&self, x: f64) -> f64;
}

#[derive(Differentiable)]
struct Wrap<K>(K);

#[autodiff]
impl<K: Kernel> Kernel for Wrap<K> {
    fn eval(&self, x: f64) -> f64 {
        self.0.eval(x)
    }
}

impl<K> Wrap<K> {
    fn eval(&self, x: f64) -> f64 {
        x
    }
}

fn main() {}
