use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable)]
struct Pipeline { gain: f64 }

#[autodiff]
fn compose(first: impl Fn(f64) -> f64, second: impl Fn(f64) -> f64) -> impl Fn(f64) -> f64 { move |v| second(first(v)) }

#[autodiff]
fn smoother(alpha: f64) -> impl FnMut(f64) -> f64 { let mut level = 0.0; move |v| { level += alpha * (v - level); level } }

#[autodiff]
impl Pipeline { fn amplifier(&self) -> impl Fn(f64) -> f64 + '_ { |v| self.gain * v } }

#[autodiff]
pub fn f(x: &[f64]) -> f64 { let pipeline = Pipeline { gain: x[0] }; let shape = compose(pipeline.amplifier(), f64::tanh); let mut smooth = smoother(0.3 * x[1]); x[2..].iter().map(|&v| smooth(shape(v))).sum() }
