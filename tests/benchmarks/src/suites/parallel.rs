//! The mixture's gradient, with its sum over the points on rayon's threads.

use crate::measure::{assert_agree, best, header};
use crate::workloads::gmm::{self, Data, dot, log_sum_exp, mahalanobis};
use cotangent::prelude::*;
use rayon::prelude::*;
use std::hint::black_box;

#[autodiff(data = Const)]
fn f(x: &[f64], data: &Data) -> f64 {
    let (d, k) = (data.d, data.k);
    let (tri, n) = (d * (d - 1) / 2, data.points.len() / d);
    let (alpha, rest) = x.split_at(k);
    let (means, rest) = rest.split_at(k * d);
    let (log_diag, lower) = rest.split_at(k * d);
    let diag: Vec<f64> = log_diag.iter().map(|q| q.exp()).collect();
    let offset: Vec<f64> = alpha.iter().zip(log_diag.chunks_exact(d)).map(|(a, q)| a + q.iter().sum::<f64>()).collect();
    let likelihood: f64 = data
        .points
        .par_chunks_exact(d)
        .map(|point| {
            let (mut centred, mut beta) = (vec![0.0; d], vec![0.0; k]);
            for c in 0..k {
                for ((v, p), mu) in centred.iter_mut().zip(point).zip(&means[c * d..(c + 1) * d]) {
                    *v = p - mu;
                }
                let distance = mahalanobis(&diag[c * d..(c + 1) * d], &lower[c * tri..(c + 1) * tri], &centred);
                beta[c] = offset[c] - 0.5 * distance;
            }
            log_sum_exp(&beta)
        })
        .sum();
    let frobenius = dot(&diag, &diag) + dot(lower, lower);
    let prior = data.m * log_diag.iter().sum::<f64>() - 0.5 * data.gamma * data.gamma * frobenius;
    data.constant + likelihood - n as f64 * log_sum_exp(alpha) + prior
}

pub fn run() {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started");
    let (one, two) = (pool(1), pool(2));
    header(&["Size"], &["Sequential, ms", "One thread, ms", "Two threads, ms", "Sequential ÷ two threads"]);
    for (size, label) in gmm::SIZES.iter().enumerate() {
        let (x, data) = gmm::setup(size);
        assert_agree(&f::grad(&x, &data), &gmm::f::grad(&x, &data));
        let in_parallel = || _ = black_box(f::grad(black_box(&x), &data));
        let [sequential, one, two] = best([
            &mut || _ = black_box(gmm::f::grad(black_box(&x), &data)),
            &mut || one.install(in_parallel),
            &mut || two.install(in_parallel),
        ])
        .map(|seconds| seconds * 1e3);
        println!("| {label} | {sequential:.2} | {one:.2} | {two:.2} | {:.2} |", sequential / two);
    }
}
