//! `Vec`, `Box`, `Rc` and `mem`.

use crate::weigh;
use cotangent::prelude::*;

#[derive(Clone, Differentiable)]
struct Layer {
    weights: Vec<f64>,
    bias: f64,
}

#[derive(Differentiable)]
struct Resting {
    speed: f64,
}

impl Clone for Resting {
    fn clone(&self) -> Self {
        Resting { speed: 0.0 }
    }
}

#[autodiff]
fn clone_at_rest(speed: f64) -> f64 {
    Resting { speed }.clone().speed
}

#[test]
#[should_panic = "did not copy its floats"]
fn a_plain_clone_that_does_not_copy_panics() {
    clone_at_rest::grad(1.0);
}

#[autodiff]
fn push_and_pop(x: &[f64]) -> f64 {
    let mut v = Vec::new();
    for i in 0..40 {
        v.push(x[i % 5] * x[i % 3]);
        if i % 3 == 2 {
            let top = v.pop().unwrap();
            v[0] += top.sin();
        }
    }
    v.push(2.0);
    weigh(&v)
}

#[autodiff]
fn insert_and_remove(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    v.insert(1, x[0] * x[1]);
    let (a, b) = (v.remove(3), v.swap_remove(0));
    v.truncate(3);
    v.push(a * b);
    weigh(&v)
}

#[autodiff]
fn resize_and_extend(x: &[f64]) -> f64 {
    let mut v = vec![x[0], 2.0];
    v.resize(4, x[1] * x[2]);
    v.extend_from_slice(&x[3..]);
    v.extend_from_within(1..3);
    v.resize_with(10, || x[4].sin());
    v.extend(x.iter().map(|v| v * v));
    v.extend(&x[..2]);
    v.extend([1.0, 2.0]);
    v.resize(18, 0.0);
    weigh(&v)
}

#[autodiff]
fn move_runs(x: &[f64]) -> f64 {
    let (mut v, mut w) = (x.to_vec(), vec![x[0] * x[1]; 2]);
    v.append(&mut w);
    let tail = v.split_off(5);
    let drained: Vec<f64> = v.drain(1..3).collect();
    let removed: Vec<f64> = v.splice(..1, tail).collect();
    w.push(x[2]);
    weigh(&v) * weigh(&drained) + removed[0] * weigh(&w)
}

#[autodiff]
fn sift(x: &[f64]) -> f64 {
    let (mut v, mut w) = (x.to_vec(), x.to_vec());
    v.retain(|e| *e > 0.0);
    v.retain_mut(|e| {
        *e *= x[1];
        *e > 1.0
    });
    w.dedup_by_key(|e| *e > 0.0);
    w.dedup_by(|e, kept| {
        *kept += *e * *e;
        *e < 0.0
    });
    weigh(&v) * weigh(&w)
}

#[autodiff]
fn nested(x: &[f64]) -> f64 {
    let mut rows = vec![x[..2].to_vec(); 3];
    rows[1][0] *= x[2];
    rows.push(vec![1.0, 2.0]);
    let copy = rows.clone();
    rows.swap(0, 1);
    rows[0][1] *= x[3];
    let last = rows.remove(1);
    rows.clear();
    weigh(&copy[1]) * weigh(&last) + weigh(&copy[3])
}

#[autodiff]
fn clones(x: &[f64]) -> f64 {
    let mut layer = Layer { weights: x.to_vec(), bias: x[0] * x[1] };
    let (copy, mut owned) = (layer.clone(), x[1..].to_owned());
    layer.weights[0] *= layer.bias;
    owned[0] *= copy.bias;
    weigh(&layer.weights) * weigh(&copy.weights) + weigh(&owned)
}

#[autodiff]
fn pointers(x: &[f64]) -> f64 {
    let mut boxed = Box::new(x[0] * x[1]);
    *boxed.as_mut() *= x[2];
    let shared = std::rc::Rc::new(x.to_vec());
    let (again, slice) = (std::rc::Rc::clone(&shared), x.to_vec().into_boxed_slice());
    *boxed * again[1] * shared.clone()[2] * slice[3]
}

#[autodiff]
fn mem_functions(x: &[f64]) -> f64 {
    let (mut a, mut b, mut c) = (x[..2].to_vec(), x[2..].to_vec(), x[0] * x[1]);
    std::mem::swap(&mut a, &mut b);
    let (old, taken) = (std::mem::replace(&mut c, x[4]), std::mem::take(&mut a));
    a.push(std::hint::black_box(old) * c);
    let result = weigh(&a) * weigh(&b) * weigh(&taken);
    drop(taken);
    result
}

checked! {
    push_and_pop insert_and_remove resize_and_extend move_runs sift nested clones pointers mem_functions
}
