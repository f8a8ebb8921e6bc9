//! The sums of rayon's iterators, in both modes.

use cotangent::{check, prelude::*};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Barrier, Mutex};

fn point(len: usize) -> Vec<f64> {
    (0..len).map(|i| 0.3 + (1.7 * i as f64 + 0.4).sin()).collect()
}

#[autodiff]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[autodiff]
fn elements(x: &[f64], scale: f64) -> f64 {
    x.par_iter().map(|v| (v * scale).sin() * x[0]).sum()
}

#[autodiff]
fn indexed(x: &[f64], y: &[f64]) -> f64 {
    let pairs: f64 = (0..x.len()).into_par_iter().map(|i| dot(&x[..i], y).powi(2)).sum();
    let zipped = x.par_iter().zip(y.par_iter()).enumerate().map(|(i, (a, b))| i as f64 * a * b).sum::<f64>();
    let chosen = x.par_iter().zip(y).with_min_len(2).filter(|(a, _)| **a > 0.0).map(|(a, b)| a * b * b).sum::<f64>();
    (1.0 + pairs).ln() * zipped + chosen
}

struct Data {
    points: Vec<f64>,
    width: usize,
}

#[derive(Clone, Differentiable)]
struct Model {
    weights: Vec<f64>,
    bias: f64,
}

#[autodiff]
impl Model {
    #[autodiff(data = Const)]
    fn loss(&self, data: &Data) -> f64 {
        let scaled: Vec<f64> = self.weights.iter().map(|w| w.exp()).collect();
        data.points
            .par_chunks_exact(data.width)
            .map(|point| {
                let mut hidden = vec![0.0; point.len()];
                for (i, p) in point.iter().enumerate() {
                    hidden[i] = (p * self.weights[i] + self.bias).tanh();
                }
                dot(&hidden, &scaled).powi(2)
            })
            .sum()
    }
}

#[autodiff(data = Const)]
fn chunked(model: &Model, data: &Data) -> f64 {
    let rows = model.weights.par_chunks(2).map(|row| dot(row, row).sqrt()).sum::<f64>();
    model.loss(data).sqrt() + rows + data.points.par_iter().map(|p| p * model.bias * model.bias).sum::<f64>().sin()
}

#[test]
fn every_form_agrees_with_differences() {
    for len in [1, 2, 7] {
        check!(elements(&point(len), 0.7)).unwrap();
        check!(indexed(&point(len), &point(len + 1))).unwrap();
    }
    assert_eq!(elements::grad(&[], 1.0), (vec![], 0.0));
    let data = Data { points: point(300), width: 3 };
    check!(chunked(&Model { weights: point(3), bias: 0.2 }, &data)).unwrap();
}

#[test]
fn a_constant_argument_gets_no_shadow() {
    let x = point(9);
    assert!((elements::reverse(Const(&x), Active(0.7), 2.0).1 - 2.0 * elements::grad(&x, 0.7).1).abs() < 1e-12);
}

#[autodiff]
fn generic<T: num_traits::Float + std::iter::Sum + Send + Sync>(x: &[T]) -> T {
    x.par_iter().map(|&v| v * v).sum()
}

#[autodiff]
fn discarded(x: &[f64]) -> f64 {
    let roots: f64 = x.par_iter().map(|v| v.sqrt()).sum();
    if roots > 10.0 { roots } else { x[1] }
}

#[test]
fn generic_and_discarded_sums() {
    assert_eq!(generic::grad(&[1.0_f32, 2.0]), [2.0, 4.0]);
    assert_eq!(discarded::grad(&[0.0, 4.0]), [0.0, 1.0]);
}

struct Meeting {
    barrier: Barrier,
    visits: AtomicUsize,
    threads: Mutex<Vec<std::thread::ThreadId>>,
}

impl Meeting {
    /// Returns only once two iterations are running at the same time.
    fn attend(&self) {
        self.barrier.wait();
        self.visits.fetch_add(1, Ordering::Relaxed);
        self.threads.lock().unwrap().push(std::thread::current().id());
    }
}

#[autodiff(meeting = Const)]
fn together(x: &[f64], meeting: &Meeting) -> f64 {
    let sum: f64 = x
        .par_iter()
        .map(|v| {
            meeting.attend();
            v * v
        })
        .sum();
    sum * sum
}

#[test]
fn iterations_run_side_by_side_and_once() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let meeting = Meeting { barrier: Barrier::new(2), visits: AtomicUsize::new(0), threads: Mutex::default() };
    assert_eq!(pool.install(|| together::grad(&[1.0, 2.0], &meeting)), [20.0, 40.0]);
    assert_eq!(pool.install(|| together::forward(Duplicated(&[1.0, 2.0], &[1.0, 0.0]), Const(&meeting))), (25.0, 20.0));
    assert_eq!(meeting.visits.into_inner(), 4);
    let threads = meeting.threads.into_inner().unwrap();
    assert_ne!(threads[0], threads[1]);
}
