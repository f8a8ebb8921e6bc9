//! Plain methods hide a generic `impl`'s: one for particular arguments, and one under narrower bounds.
use cotangent::prelude::*;
use std::ops::Neg;

#[autodiff]
trait Kernel {
    fn eval(&self, x: f64) -> f64;
}

#[derive(Differentiable)]
struct Wrap<K>(K, f64);

#[autodiff]
impl<K> Kernel for Wrap<K> {
    fn eval(&self, x: f64) -> f64 {
        self.1 * x
    }
}

#[autodiff]
impl<K> Neg for &Wrap<K> {
    type Output = f64;

    fn neg(self) -> f64 {
        -self.1
    }
}

impl Wrap<f64> {
    fn eval(&self, x: f64) -> f64 {
        x
    }
}

impl<K: Copy> Wrap<K> {
    fn neg(&self) -> f64 {
        self.1
    }
}

fn main() {}
