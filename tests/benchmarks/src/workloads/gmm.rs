//! Log-posterior of a Gaussian mixture with a Wishart prior on the precision matrices.
//!
//! `x` holds `k` weight logits, `k` means, the logarithms of `k` diagonals and `k` strictly lower
//! triangles (packed by rows). A diagonal and a triangle form `Q`, and the precision is `QᵀQ`.
//!
//! The scratch buffers are overwritten for every point and component, so a plain reverse sweep
//! records `n·k·d` values. The points only meet in a sum, so they can be reversed as soon as they
//! have been evaluated, from `k·d` values each. Reversing a few together shares the pass over the
//! triangles and their adjoints.
use cotangent::prelude::*;
use std::f64::consts::{PI, SQRT_2};

pub struct Data {
    pub d: usize,
    pub k: usize,
    /// `n` points of `d` coordinates.
    pub points: Vec<f64>,
    /// Precision of the prior.
    pub gamma: f64,
    /// Degrees of freedom of the prior beyond `d + 1`.
    pub m: f64,
    /// Every term that does not depend on `x`.
    pub constant: f64,
}

pub const SIZES: [&str; 2] = ["d=2 k=5 n=1000", "d=32 k=25 n=1000"];

pub fn setup(size: usize) -> (Vec<f64>, Data) {
    let (d, k, n) = [(2, 5, 1000), (32, 25, 1000)][size];
    let (gamma, m) = (1.0, 1);
    let mut rng = Rng(0x9e37_79b9_7f4a_7c15);
    let spread = 1.0 / (d as f64).sqrt();
    let mut x = rng.vec(k, -1.0, 1.0);
    x.extend(rng.vec(k * d, -0.5, 0.5));
    x.extend(rng.vec(k * d, -0.3, 0.3));
    x.extend(rng.vec(k * d * (d - 1) / 2, -spread, spread));
    let points = rng.vec(n * d, -1.5, 1.5);

    let freedom = d + m + 1;
    let ln_multigamma =
        (d * (d - 1)) as f64 / 4.0 * PI.ln() + (0..d).map(|j| ln_gamma_of_half(freedom - j)).sum::<f64>();
    let constant = k as f64 * ((freedom * d) as f64 * (gamma / SQRT_2).ln() - ln_multigamma)
        - (n * d) as f64 / 2.0 * (2.0 * PI).ln();
    (x, Data { d, k, points, gamma, m: m as f64, constant })
}

/// `ln Γ(n / 2)` for a positive `n`.
fn ln_gamma_of_half(n: usize) -> f64 {
    match n {
        1 => 0.5 * PI.ln(),
        2 => 0.0,
        _ => ((n - 2) as f64 / 2.0).ln() + ln_gamma_of_half(n - 2),
    }
}

#[autodiff(order = 2)]
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[autodiff(order = 2)]
#[inline]
pub fn log_sum_exp(v: &[f64]) -> f64 {
    let max = v.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    max + v.iter().map(|a| (a - max).exp()).sum::<f64>().ln()
}

/// `‖Q v‖²`.
#[autodiff(order = 2)]
#[inline]
pub fn mahalanobis(diag: &[f64], lower: &[f64], v: &[f64]) -> f64 {
    let mut sum = 0.0;
    let mut start = 0;
    for (i, (q, vi)) in diag.iter().zip(v).enumerate() {
        let z = q * vi + dot(&lower[start..start + i], &v[..i]);
        sum += z * z;
        start += i;
    }
    sum
}

#[autodiff(order = 2, data = Const)]
pub fn f(x: &[f64], data: &Data) -> f64 {
    let (d, k) = (data.d, data.k);
    let tri = d * (d - 1) / 2;
    let n = data.points.len() / d;
    let (alpha, rest) = x.split_at(k);
    let (means, rest) = rest.split_at(k * d);
    let (log_diag, lower) = rest.split_at(k * d);

    let diag: Vec<f64> = log_diag.iter().map(|q| q.exp()).collect();
    let offset: Vec<f64> = alpha.iter().zip(log_diag.chunks_exact(d)).map(|(a, q)| a + q.iter().sum::<f64>()).collect();

    let mut centred = vec![0.0; d];
    let mut beta = vec![0.0; k];
    let mut likelihood = 0.0;
    for point in data.points.chunks_exact(d) {
        for c in 0..k {
            let mean = &means[c * d..(c + 1) * d];
            for ((v, p), mu) in centred.iter_mut().zip(point).zip(mean) {
                *v = p - mu;
            }
            let distance = mahalanobis(&diag[c * d..(c + 1) * d], &lower[c * tri..(c + 1) * tri], &centred);
            beta[c] = offset[c] - 0.5 * distance;
        }
        likelihood += log_sum_exp(&beta);
    }

    let frobenius = dot(&diag, &diag) + dot(lower, lower);
    let prior = data.m * log_diag.iter().sum::<f64>() - 0.5 * data.gamma * data.gamma * frobenius;
    data.constant + likelihood - n as f64 * log_sum_exp(alpha) + prior
}

/// Replaces `v` by `exp(v - max)`; returns the log-sum-exp and the sum of the new entries.
#[inline]
fn exponentiate(v: &mut [f64]) -> (f64, f64) {
    let max = v.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut sum = 0.0;
    for a in v {
        *a = (*a - max).exp();
        sum += *a;
    }
    (max + sum.ln(), sum)
}

/// `mahalanobis`, keeping `Q v` in `z`.
#[inline]
fn mahalanobis_keep(diag: &[f64], lower: &[f64], v: &[f64], z: &mut [f64]) -> f64 {
    let mut sum = 0.0;
    let mut start = 0;
    for (i, ((q, vi), z)) in diag.iter().zip(v).zip(z).enumerate() {
        *z = q * vi + dot(&lower[start..start + i], &v[..i]);
        sum += *z * *z;
        start += i;
    }
    sum
}

/// Points that are reversed together, in one pass over the triangles.
const BLOCK: usize = 4;

/// Reverses `z = Q (point - mean)` for a block of points whose adjoints are `-weight · z`.
#[inline]
fn component_reverse(
    weight: [f64; BLOCK],
    (diag, lower, v, z): (&[f64], &[f64], &[f64], &[f64]),
    d_mean: &mut [f64],
    d_diag: &mut [f64],
    d_lower: &mut [f64],
) {
    use std::array::from_fn;

    let d = diag.len();
    let v: [&[f64]; BLOCK] = from_fn(|p| &v[p * d..][..d]);
    let z: [&[f64]; BLOCK] = from_fn(|p| &z[p * d..][..d]);
    let (d_mean, d_diag) = (&mut d_mean[..d], &mut d_diag[..d]);
    let mut start = 0;
    for i in 0..d {
        let g: [f64; BLOCK] = from_fn(|p| weight[p] * z[p][i]);
        let g_sum = (g[0] + g[1]) + (g[2] + g[3]);
        let outer = |j: usize| (g[0] * v[0][j] + g[1] * v[1][j]) + (g[2] * v[2][j] + g[3] * v[3][j]);
        let (row, d_row) = (&lower[start..start + i], &mut d_lower[start..start + i]);
        for j in 0..i {
            d_row[j] -= outer(j);
            d_mean[j] += g_sum * row[j];
        }
        d_diag[i] -= outer(i);
        d_mean[i] += g_sum * diag[i];
        start += i;
    }
}

/// Adds the gradient of `f` to `dx` and returns the value.
pub fn by_hand(x: &[f64], data: &Data, dx: &mut [f64]) -> f64 {
    let (d, k) = (data.d, data.k);
    let tri = d * (d - 1) / 2;
    let n = data.points.len() / d;
    let (alpha, rest) = x.split_at(k);
    let (means, rest) = rest.split_at(k * d);
    let (log_diag, lower) = rest.split_at(k * d);
    let (d_alpha, rest) = dx.split_at_mut(k);
    let (d_means, rest) = rest.split_at_mut(k * d);
    let (d_log_diag, d_lower) = rest.split_at_mut(k * d);

    let diag: Vec<f64> = log_diag.iter().map(|q| q.exp()).collect();
    let offset: Vec<f64> = alpha.iter().zip(log_diag.chunks_exact(d)).map(|(a, q)| a + q.iter().sum::<f64>()).collect();

    let mut centred = vec![0.0; k * BLOCK * d];
    let mut z = vec![0.0; k * BLOCK * d];
    let mut weights = vec![[0.0; BLOCK]; k];
    let mut beta = vec![0.0; k];
    let mut d_diag = vec![0.0; k * d];
    let mut d_offset = vec![0.0; k];
    let mut likelihood = 0.0;
    for block in data.points.chunks(BLOCK * d) {
        // The places that a short last block leaves empty keep a weight of zero.
        weights.fill([0.0; BLOCK]);
        for (p, point) in block.chunks_exact(d).enumerate() {
            for c in 0..k {
                let (lo, hi, slot) = (c * d, (c + 1) * d, (c * BLOCK + p) * d);
                let (centred, z) = (&mut centred[slot..slot + d], &mut z[slot..slot + d]);
                for ((v, p), mu) in centred.iter_mut().zip(point).zip(&means[lo..hi]) {
                    *v = p - mu;
                }
                let lower = &lower[c * tri..(c + 1) * tri];
                beta[c] = offset[c] - 0.5 * mahalanobis_keep(&diag[lo..hi], lower, centred, z);
            }
            let (value, sum) = exponentiate(&mut beta);
            likelihood += value;
            let scale = 1.0 / sum;
            for (weight, term) in weights.iter_mut().zip(&beta) {
                weight[p] = term * scale;
            }
        }
        for (c, &weight) in weights.iter().enumerate() {
            let (lo, hi) = (c * d, (c + 1) * d);
            let (from, to) = (c * tri, (c + 1) * tri);
            d_offset[c] += weight.iter().sum::<f64>();
            component_reverse(
                weight,
                (&diag[lo..hi], &lower[from..to], &centred[BLOCK * lo..], &z[BLOCK * lo..]),
                &mut d_means[lo..hi],
                &mut d_diag[lo..hi],
                &mut d_lower[from..to],
            );
        }
    }

    let gamma2 = data.gamma * data.gamma;
    beta.copy_from_slice(alpha);
    let (normaliser, sum) = exponentiate(&mut beta);
    for c in 0..k {
        d_alpha[c] += d_offset[c] - n as f64 * beta[c] / sum;
        for i in c * d..(c + 1) * d {
            d_log_diag[i] += (d_diag[i] - gamma2 * diag[i]) * diag[i] + d_offset[c] + data.m;
        }
    }
    for (dl, l) in d_lower.iter_mut().zip(lower) {
        *dl -= gamma2 * l;
    }

    let frobenius = dot(&diag, &diag) + dot(lower, lower);
    let prior = data.m * log_diag.iter().sum::<f64>() - 0.5 * gamma2 * frobenius;
    data.constant + likelihood - n as f64 * normaliser + prior
}

/// A linear congruential generator for `setup`.
struct Rng(u64);

impl Rng {
    fn uniform(&mut self, lo: f64, hi: f64) -> f64 {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        lo + (hi - lo) * ((self.0 >> 11) as f64 / (1u64 << 53) as f64)
    }

    fn vec(&mut self, len: usize, lo: f64, hi: f64) -> Vec<f64> {
        (0..len).map(|_| self.uniform(lo, hi)).collect()
    }
}
