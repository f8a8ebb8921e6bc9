//! Half the squared error of the polynomial with coefficients `x` against `sign(t)`, at `n` evenly
//! spaced points of `[-1, 1]`.
//!
//! The running power is overwritten `n·m` times and the reverse sweep needs every value of it.
//! Taping them all costs memory, and recomputing them repeats the chain of multiplications that
//! bounds `f`. Reversing each sample at once keeps `m` powers and leaves one vectorised update.
use cotangent::prelude::*;

pub struct Data {
    pub samples: usize,
}

pub const SIZES: [&str; 2] = ["n=256 m=128", "n=16392 m=128"];

pub fn setup(size: usize) -> (Vec<f64>, Data) {
    let samples = [256, 16_392][size];
    (Rng(0x8ebc_6af0_9c88_c6e3).vec(128, -1.0, 1.0), Data { samples })
}

fn sign(t: f64) -> f64 {
    if t == 0.0 { 0.0 } else { t.signum() }
}

#[autodiff(order = 2, data = Const)]
pub fn f(x: &[f64], data: &Data) -> f64 {
    let spacing = 2.0 / (data.samples - 1) as f64;
    let mut total = 0.0;
    for i in 0..data.samples {
        let t = i as f64 * spacing - 1.0;
        let mut residual = sign(t);
        let mut power = 1.0;
        for coefficient in x {
            residual -= coefficient * power;
            power *= t;
        }
        total += residual * residual;
    }
    0.5 * total
}

/// Adds the gradient of `f` to `dx` and returns the value.
pub fn by_hand(x: &[f64], data: &Data, dx: &mut [f64]) -> f64 {
    let spacing = 2.0 / (data.samples - 1) as f64;
    let mut powers = vec![0.0; x.len()];
    let mut total = 0.0;
    for i in 0..data.samples {
        let t = i as f64 * spacing - 1.0;
        let mut residual = sign(t);
        let mut power = 1.0;
        for (coefficient, kept) in x.iter().zip(&mut powers) {
            *kept = power;
            residual -= coefficient * power;
            power *= t;
        }
        total += residual * residual;
        for (dx, power) in dx.iter_mut().zip(&powers) {
            *dx -= residual * power;
        }
    }
    0.5 * total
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
