//! Calls with closures that stand among active values, and are given none.

use cotangent::prelude::*;

fn rate() -> f64 {
    0.3
}

#[autodiff]
fn twice(step: impl Fn(f64) -> f64, start: f64) -> f64 {
    step(step(start).sin())
}

#[autodiff]
fn last_of(step: impl Fn(f64) -> f64, start: f64) -> f64 {
    [start, 2.0 * start].into_iter().map(step).last().unwrap()
}

#[autodiff]
fn through_dyn(step: &dyn Fn(f64) -> f64, start: f64) -> f64 {
    step(start)
}

#[autodiff]
fn to_functions(x: &[f64]) -> f64 {
    let mut total = x[0].sin();
    total *= twice(|v| v * rate(), 1.0);
    total *= last_of(|v| v * rate(), 1.0);
    total *= through_dyn(&|_| 0.15, 1.0);
    total
}

#[autodiff]
fn to_methods(x: &[f64]) -> f64 {
    let mut total = x[0].sin();
    total *= (1..4).map(|i| f64::from(i) * rate()).reduce(|a, b| a + b.sin()).unwrap();
    total *= Some(2.0_f64).map(|v| v * rate()).map(|v| v + rate()).unwrap();
    total
}

#[autodiff]
fn drawn_by_active_code(x: &[f64]) -> f64 {
    let mut total = x[0].sin();
    total *= (1..4)
        .map(|i| f64::from(i) * rate())
        .scan(rate(), |state, item| {
            *state += item;
            Some(*state)
        })
        .fold(x[1], |a, b| a.sin() * b);
    total *= std::iter::successors(Some(rate()), |v| Some(v + rate())).take(3).fold(x[2], |a, b| a.sin() * b);
    total
}

checked!(to_functions to_methods drawn_by_active_code);
