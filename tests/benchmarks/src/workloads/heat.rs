//! Half the squared misfit to a target of the field `x` after explicit steps of the heat equation,
//! on an `n` by `n` grid surrounded by zeros.
//!
//! The two buffers are overwritten and swapped at every step, but the step is linear with constant
//! coefficients, so nothing has to be recorded. Reversed statement by statement, the stencil
//! scatters into five overlapping places; written as a gather it vectorises like the original.
use cotangent::prelude::*;

pub struct Data {
    pub n: usize,
    pub steps: usize,
    /// Diffusivity times the time step over the squared grid spacing.
    pub rate: f64,
    pub target: Vec<f64>,
}

pub const SIZES: [&str; 2] = ["n=32 steps=50", "n=256 steps=200"];

pub fn setup(size: usize) -> (Vec<f64>, Data) {
    let (n, steps) = [(32, 50), (256, 200)][size];
    let mut rng = Rng(0x1d8e_4e27_c47d_124f);
    let x = rng.vec(n * n, 0.0, 2.0);
    (x, Data { n, steps, rate: 0.2, target: rng.vec(n * n, 0.0, 1.0) })
}

/// One step on the interior of a grid of `n + 2` by `n + 2` cells.
#[autodiff(order = 2)]
fn step(u: &[f64], next: &mut [f64], n: usize, rate: f64) {
    let width = n + 2;
    for i in 1..=n {
        let start = i * width + 1;
        let centre = &u[start..][..n];
        let (west, east) = (&u[start - 1..][..n], &u[start + 1..][..n]);
        let (north, south) = (&u[start - width..][..n], &u[start + width..][..n]);
        let out = &mut next[start..][..n];
        for j in 0..n {
            out[j] = centre[j] + rate * (west[j] + east[j] + north[j] + south[j] - 4.0 * centre[j]);
        }
    }
}

#[autodiff(order = 2, data = Const)]
pub fn f(x: &[f64], data: &Data) -> f64 {
    let n = data.n;
    let width = n + 2;
    let mut u = vec![0.0; width * width];
    let mut next = vec![0.0; width * width];
    for (i, row) in x.chunks_exact(n).enumerate() {
        u[(i + 1) * width + 1..][..n].copy_from_slice(row);
    }
    for _ in 0..data.steps {
        step(&u, &mut next, n, data.rate);
        std::mem::swap(&mut u, &mut next);
    }
    let mut misfit = 0.0;
    for (i, target) in data.target.chunks_exact(n).enumerate() {
        for (value, wanted) in u[(i + 1) * width + 1..][..n].iter().zip(target) {
            misfit += (value - wanted).powi(2);
        }
    }
    0.5 * misfit
}

/// Adds the gradient of `f` to `dx` and returns the value.
pub fn by_hand(x: &[f64], data: &Data, dx: &mut [f64]) -> f64 {
    let n = data.n;
    let width = n + 2;
    let mut u = vec![0.0; width * width];
    let mut next = vec![0.0; width * width];
    for (i, row) in x.chunks_exact(n).enumerate() {
        u[(i + 1) * width + 1..][..n].copy_from_slice(row);
    }
    for _ in 0..data.steps {
        step(&u, &mut next, n, data.rate);
        std::mem::swap(&mut u, &mut next);
    }
    // From here on the buffers hold adjoints.
    let mut misfit = 0.0;
    for (i, target) in data.target.chunks_exact(n).enumerate() {
        for (value, wanted) in u[(i + 1) * width + 1..][..n].iter_mut().zip(target) {
            *value -= wanted;
            misfit += value.powi(2);
        }
    }
    // The stencil is symmetric, so the gather form of its transpose is the step itself.
    for _ in 0..data.steps {
        step(&u, &mut next, n, data.rate);
        std::mem::swap(&mut u, &mut next);
    }
    for (i, row) in dx.chunks_exact_mut(n).enumerate() {
        for (dx, adjoint) in row.iter_mut().zip(&u[(i + 1) * width + 1..][..n]) {
            *dx += adjoint;
        }
    }
    0.5 * misfit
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
