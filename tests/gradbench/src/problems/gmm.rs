//! Log-posterior of a Gaussian mixture with a Wishart prior on the precision matrices.
//!
//! A component's precision is `QᵀQ`. The lower triangular `Q` has `exp(q)` on its diagonal and `l`
//! below it, packed by columns.

use std::f64::consts::{PI, SQRT_2};

use cotangent::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Functions;
use super::lse::log_sum_exp;
use crate::evaluation::{Evaluation, Result, Runs, at_most, flatten, parse_input, unflatten};

pub const FUNCTIONS: Functions = &[("objective", objective), ("jacobian", jacobian)];

struct Data {
    d: usize,
    k: usize,
    n: usize,
    /// `n` points of `d` coordinates.
    points: Vec<f64>,
    /// Degrees of freedom of the prior beyond `d + 1`.
    m: usize,
    /// Precision of the prior.
    gamma: f64,
}

#[autodiff]
#[inline]
fn squared_norm(v: &[f64]) -> f64 {
    v.iter().map(|a| a * a).sum()
}

/// Writes `Q v` to `out`.
#[autodiff]
#[inline]
fn triangular_product(diagonal: &[f64], lower: &[f64], v: &[f64], out: &mut [f64]) {
    for ((z, q), vi) in out.iter_mut().zip(diagonal).zip(v) {
        *z = q * vi;
    }
    let mut start = 0;
    for (j, vj) in v.iter().enumerate() {
        let end = start + v.len() - j - 1;
        for (z, l) in out[j + 1..].iter_mut().zip(&lower[start..end]) {
            *z += l * vj;
        }
        start = end;
    }
}

#[autodiff(data = Const)]
fn log_posterior(alpha: &[f64], mu: &[f64], q: &[f64], l: &[f64], data: &Data) -> f64 {
    let (d, k) = (data.d, data.k);
    let triangle = d * (d - 1) / 2;
    let diagonals: Vec<f64> = q.iter().map(|q| q.exp()).collect();
    let offsets: Vec<f64> = alpha.iter().zip(q.chunks_exact(d)).map(|(a, q)| a + q.iter().sum::<f64>()).collect();

    let mut centred = vec![0.0; d];
    let mut whitened = vec![0.0; d];
    let mut beta = vec![0.0; k];
    let mut likelihood = 0.0;
    for point in data.points.chunks_exact(d) {
        for c in 0..k {
            for ((v, p), mean) in centred.iter_mut().zip(point).zip(&mu[c * d..(c + 1) * d]) {
                *v = p - mean;
            }
            let lower = &l[c * triangle..(c + 1) * triangle];
            triangular_product(&diagonals[c * d..(c + 1) * d], lower, &centred, &mut whitened);
            beta[c] = offsets[c] - 0.5 * squared_norm(&whitened);
        }
        likelihood += log_sum_exp(&beta);
    }

    let frobenius = squared_norm(&diagonals) + squared_norm(l);
    let prior = data.m as f64 * q.iter().sum::<f64>() - 0.5 * data.gamma * data.gamma * frobenius;
    likelihood - data.n as f64 * log_sum_exp(alpha) + prior + normalisation(data)
}

/// The terms that do not depend on the parameters.
fn normalisation(&Data { d, k, n, m, gamma, .. }: &Data) -> f64 {
    let freedom = d + m + 1;
    let ln_multigamma =
        (d * (d - 1)) as f64 / 4.0 * PI.ln() + (0..d).map(|j| ln_gamma_of_half(freedom - j)).sum::<f64>();
    k as f64 * ((freedom * d) as f64 * (gamma / SQRT_2).ln() - ln_multigamma) - (n * d) as f64 / 2.0 * (2.0 * PI).ln()
}

/// `ln Γ(n / 2)` for a positive `n`, from `Γ(½) = √π`, `Γ(1) = 1` and `Γ(z + 1) = z Γ(z)`.
fn ln_gamma_of_half(n: usize) -> f64 {
    let (first, base) = if n % 2 == 1 { (1, 0.5 * PI.ln()) } else { (2, 0.0) };
    base + (first..n).step_by(2).map(|twice| (twice as f64 / 2.0).ln()).sum::<f64>()
}

#[derive(Deserialize)]
struct Input {
    d: usize,
    k: usize,
    n: usize,
    m: usize,
    gamma: f64,
    x: Vec<Vec<f64>>,
    alpha: Vec<f64>,
    mu: Vec<Vec<f64>>,
    q: Vec<Vec<f64>>,
    l: Vec<Vec<f64>>,
}

/// Returns the flat `alpha`, `mu`, `q` and `l` first.
fn read(input: Value) -> Result<([Vec<f64>; 4], Data, Runs)> {
    let (Input { d, k, n, m, gamma, x, alpha, mu, q, l }, runs) = parse_input(input)?;
    if d == 0 || k == 0 || gamma <= 0.0 {
        return Err("`d`, `k` and `gamma` must be positive".into());
    }
    at_most("`m`", m, 1_000_000)?;
    if alpha.len() != k {
        return Err(format!("`alpha` has length {}, expected {k}", alpha.len()));
    }
    let parameters = [alpha, flatten("mu", &mu, k, d)?, flatten("q", &q, k, d)?, flatten("l", &l, k, d * (d - 1) / 2)?];
    Ok((parameters, Data { d, k, n, points: flatten("x", &x, n, d)?, m, gamma }, runs))
}

fn objective(input: Value) -> Result<Evaluation> {
    let ([alpha, mu, q, l], data, runs) = read(input)?;
    runs.evaluate(|| log_posterior(&alpha, &mu, &q, &l, &data))
}

fn jacobian(input: Value) -> Result<Evaluation> {
    let (parameters, data, runs) = read(input)?;
    let [mut d_alpha, mut d_mu, mut d_q, mut d_l] = parameters.each_ref().map(|values| vec![0.0; values.len()]);
    let [alpha, mu, q, l] = parameters;
    let (_, timings) = runs.time(|| {
        let out = (&mut d_alpha[..], &mut d_mu[..], &mut d_q[..], &mut d_l[..]);
        log_posterior::grad_into(&alpha, &mu, &q, &l, &data, out)
    });
    let rows = |flat| unflatten(flat, data.k);
    Evaluation::new(json!({ "alpha": d_alpha, "mu": rows(&d_mu), "q": rows(&d_q), "l": rows(&d_l) }), timings)
}
