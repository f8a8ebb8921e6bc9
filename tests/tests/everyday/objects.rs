//! Calls on trait objects, active and constant.

use cotangent::prelude::*;
use std::rc::Rc;

#[autodiff]
trait Stage {
    fn apply(&self, input: &[f64]) -> Vec<f64>;

    fn absorb(&mut self, amount: f64);

    fn total(&self, input: &[f64]) -> f64 {
        self.apply(input).iter().sum()
    }
}

#[derive(Differentiable)]
struct Weights(Vec<f64>);

#[derive(Differentiable)]
struct Squash;

#[autodiff]
impl Stage for Weights {
    fn apply(&self, input: &[f64]) -> Vec<f64> {
        input.iter().zip(&self.0).map(|(x, w)| x * w).collect()
    }

    fn absorb(&mut self, amount: f64) {
        self.0[0] *= amount;
    }
}

#[autodiff]
impl Stage for Squash {
    fn apply(&self, input: &[f64]) -> Vec<f64> {
        input.iter().map(|x| x.tanh()).collect()
    }

    fn absorb(&mut self, _: f64) {}

    fn total(&self, input: &[f64]) -> f64 {
        input[0].tanh()
    }
}

#[autodiff]
fn through(stage: &dyn Stage, input: &[f64]) -> f64 {
    stage.total(input)
}

fn fixed() -> Box<dyn Stage> {
    Box::new(Weights(vec![2.0, -1.0]))
}

#[autodiff]
fn active(x: &[f64]) -> f64 {
    let mut stages: Vec<Box<dyn Stage>> = vec![Box::new(Weights(x[..2].to_vec())), Box::new(Squash), fixed()];
    stages[0].absorb(x[2]);
    stages.push(Box::new(Weights(vec![x[2], x[0]])));
    let (mut state, mut sum) = (vec![x[1], x[2]], 0.0);
    for stage in &stages {
        state = stage.apply(&state);
        sum += through(&**stage, &state);
    }
    let shared: Rc<dyn Stage> = Rc::new(Weights(state));
    sum + shared.total(x) + through(&Weights(vec![x[0], 1.0]), x) + fixed().total(x)
}

#[test]
fn active_objects() {
    assert_derivatives!(active, [0.7, -0.4, 1.3]);
}

#[autodiff(self = Const)]
trait Kernel {
    fn at(&self, distance: f64) -> f64;

    fn twice(&self, distance: f64) -> f64 {
        self.at(self.at(distance))
    }
}

struct Gaussian(f64);

#[autodiff(self = Const)]
impl Kernel for Gaussian {
    fn at(&self, distance: f64) -> f64 {
        (-distance * distance / self.0).exp()
    }
}

#[autodiff(kernel = Const)]
fn smoothed(kernel: &dyn Kernel, x: f64) -> f64 {
    kernel.at(x) * kernel.twice(x)
}

#[autodiff]
fn constant_kernel(x: &[f64]) -> f64 {
    smoothed(&Gaussian(2.0), x[0]) + Gaussian(3.0).twice(x[1])
}

#[test]
fn constant_objects() {
    assert_derivatives!(constant_kernel, [0.7, -0.4]);
}

#[test]
#[should_panic = "no second derivative on a `dyn`"]
fn second_order_is_loud() {
    active::hessian(&[0.7, -0.4, 1.3]);
}
