//! `Option` and `Result`.

use crate::weigh;
use cotangent::prelude::*;

#[autodiff]
fn positive(value: f64) -> Option<f64> {
    (value > 0.0).then_some(value)
}

#[autodiff]
fn root(value: f64) -> Result<f64, String> {
    positive(value).map(f64::sqrt).ok_or_else(|| "negative".to_string())
}

#[autodiff]
fn best_effort(value: f64) -> f64 {
    let result = if value > 1.0 { Ok(value) } else { Err(value * value) };
    result.unwrap_or_else(|best| best)
}

#[test]
#[should_panic = "has lost its derivative"]
fn a_closure_that_reads_a_float_from_an_error_panics() {
    best_effort::grad(0.5);
}

#[autodiff]
fn unwraps(x: &[f64]) -> f64 {
    let (some, none) = (positive(x[0]), positive(x[2]));
    some.expect("it is positive") * none.unwrap_or(x[1])
        + some.unwrap_or(x[3]) * none.unwrap_or_else(|| x[4].sin())
        + none.unwrap_or_default()
        + some.unwrap_or_default()
}

#[autodiff]
fn maps(x: &[f64]) -> f64 {
    let (some, none) = (positive(x[0]), positive(x[2]));
    some.map(|v| v * x[1]).unwrap() * none.map_or(x[3], |v| v * v)
        + some.map_or_else(|| x[4], |v| v.exp())
        + some.and_then(|v| positive(v * x[3])).filter(|v| *v > 0.1).unwrap()
}

#[autodiff]
fn combinations(x: &[f64]) -> f64 {
    let (some, none) = (positive(x[0]), positive(x[2]));
    let (a, b) = some.zip(positive(x[1])).unwrap();
    a * b.sin()
        + none.or(some).unwrap() * some.xor(none).unwrap()
        + some.and(Some(x[3])).unwrap() * none.or_else(|| Some(x[4])).unwrap()
        + Some(some).flatten().unwrap()
}

#[autodiff]
fn in_place(x: &[f64]) -> f64 {
    let (mut slot, mut cache) = (positive(x[0]), positive(x[2]));
    let old = slot.replace(x[1]).unwrap();
    *slot.as_mut().unwrap() *= old;
    *cache.get_or_insert_with(|| x[3]) *= slot.take().unwrap();
    *slot.get_or_insert(x[4]) *= x[0];
    slot.as_ref().unwrap() * cache.iter().sum::<f64>()
}

#[autodiff]
fn taken_if(x: &[f64]) -> f64 {
    let (mut slot, mut v) = (positive(x[0]), x.to_vec());
    let taken = slot.take_if(|v| (0.0..=1.0).contains(v)).unwrap();
    taken
        * v.pop_if(|last| {
            *last *= x[1];
            *last > 0.0
        })
        .unwrap()
        * weigh(&v)
}

#[autodiff]
fn borrowed_contents(x: &[f64]) -> f64 {
    let list = (x[0] > 0.0).then(|| x.to_vec());
    weigh(list.as_deref().unwrap()) * list.as_ref().cloned().unwrap()[1]
}

#[autodiff]
fn results(x: &[f64]) -> f64 {
    let (good, bad) = (root(x[0]), root(x[2]));
    good.clone().map(|v| v * x[1]).map_err(|text| text.len()).unwrap() * bad.clone().unwrap_or_else(|_| x[3])
        + good.and_then(|v| root(v + x[4])).ok().unwrap() * bad.unwrap_or(x[4])
}

checked! {
    unwraps maps combinations in_place taken_if borrowed_contents results
}
