//! Last component at `t = 2` of `y₀' = x₀`, `yᵢ' = xᵢ·yᵢ₋₁`, by `s` classical Runge-Kutta steps.
//!
//! The initial state is not zero: a step carries information only four components along, so from a
//! zero state the result and its gradient would vanish whenever `n > 4s`. The rates are large
//! enough that no adjoint becomes subnormal.
//!
//! Every step overwrites its buffers eight times, at a flop or two for each entry, so a tape of the
//! overwritten values costs far more than the arithmetic. It is enough to keep the state at the
//! start of each step and recompute the stages.
use cotangent::prelude::*;

pub struct Data {
    pub steps: usize,
    pub end_time: f64,
    pub initial: Vec<f64>,
}

pub const SIZES: [&str; 2] = ["n=1000 s=100", "n=20000 s=100"];

pub fn setup(size: usize) -> (Vec<f64>, Data) {
    let (n, steps) = [(1000, 100), (20_000, 100)][size];
    let mut rng = Rng(0xa076_1d64_78bd_642f);
    let x = rng.vec(n, 20.0, 30.0);
    let initial = rng.vec(n, 0.5, 1.5);
    (x, Data { steps, end_time: 2.0, initial })
}

#[autodiff(order = 2)]
fn slope(x: &[f64], y: &[f64], k: &mut [f64]) {
    k[0] = x[0];
    for ((k, x), y) in k[1..].iter_mut().zip(&x[1..]).zip(y) {
        *k = x * y;
    }
}

/// `out = y + h·k`.
#[autodiff(order = 2)]
fn advance(y: &[f64], h: f64, k: &[f64], out: &mut [f64]) {
    for ((out, y), k) in out.iter_mut().zip(y).zip(k) {
        *out = y + h * k;
    }
}

#[autodiff(order = 2, data = Const)]
pub fn f(x: &[f64], data: &Data) -> f64 {
    let n = x.len();
    let h = data.end_time / data.steps as f64;
    let mut y = data.initial[..n].to_vec();
    let mut stage = vec![0.0; n];
    let mut k1 = vec![0.0; n];
    let mut k2 = vec![0.0; n];
    let mut k3 = vec![0.0; n];
    let mut k4 = vec![0.0; n];
    for _ in 0..data.steps {
        slope(x, &y, &mut k1);
        advance(&y, h / 2.0, &k1, &mut stage);
        slope(x, &stage, &mut k2);
        advance(&y, h / 2.0, &k2, &mut stage);
        slope(x, &stage, &mut k3);
        advance(&y, h, &k3, &mut stage);
        slope(x, &stage, &mut k4);
        for i in 0..n {
            y[i] += h / 6.0 * (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]);
        }
    }
    y[n - 1]
}

/// Recomputes the three inner stages of the step that starts at `y`, in one pass.
fn recompute(x: &[f64], y: &[f64], h: f64, u2: &mut [f64], u3: &mut [f64], u4: &mut [f64]) {
    let n = x.len();
    let (y, u2, u3, u4) = (&y[..n], &mut u2[..n], &mut u3[..n], &mut u4[..n]);
    let mut before = [1.0; 3];
    for i in 0..n {
        let s2 = y[i] + h / 2.0 * (x[i] * before[0]);
        let s3 = y[i] + h / 2.0 * (x[i] * before[1]);
        let s4 = y[i] + h * (x[i] * before[2]);
        before = [y[i], s2, s3];
        (u2[i], u3[i], u4[i]) = (s2, s3, s4);
    }
}

/// Takes the state's adjoint from the end of a step (`dy`) to its start (`out`). `u` holds the four
/// stages, each after a one; `x` and `dy` end in four zeros. Each component recomputes the few
/// slope adjoints it needs from its neighbours, so that the loop carries nothing.
fn step_reverse(x: &[f64], u: [&[f64]; 4], h: f64, dy: &[f64], out: &mut [f64], dx: &mut [f64]) {
    use std::array::from_fn;

    let n = dx.len();
    let [u1, u2, u3, u4] = u.map(|u| &u[..n]);
    let x: [&[f64]; 5] = from_fn(|j| &x[j..][..n]);
    let dy: [&[f64]; 5] = from_fn(|j| &dy[j..][..n]);
    let out = &mut out[..n];
    for i in 0..n {
        let dk4: [f64; 5] = from_fn(|j| h / 6.0 * dy[j][i]);
        let dk3: [f64; 4] = from_fn(|j| 2.0 * dk4[j] + h * x[j + 1][i] * dk4[j + 1]);
        let dk2: [f64; 3] = from_fn(|j| 2.0 * dk4[j] + h / 2.0 * x[j + 1][i] * dk3[j + 1]);
        let dk1: [f64; 2] = from_fn(|j| dk4[j] + h / 2.0 * x[j + 1][i] * dk2[j + 1]);
        dx[i] += (dk1[0] * u1[i] + dk2[0] * u2[i]) + (dk3[0] * u3[i] + dk4[0] * u4[i]);
        out[i] = dy[0][i] + x[1][i] * ((dk1[1] + dk2[1]) + (dk3[1] + dk4[1]));
    }
}

/// Adds the gradient of `f` to `dx` and returns the value.
pub fn by_hand(x: &[f64], data: &Data, dx: &mut [f64]) -> f64 {
    let n = x.len();
    let h = data.end_time / data.steps as f64;
    let mut y = data.initial[..n].to_vec();
    let mut stage = vec![0.0; n];
    let mut k1 = vec![0.0; n];
    let mut k2 = vec![0.0; n];
    let mut k3 = vec![0.0; n];
    let mut k4 = vec![0.0; n];
    // Each checkpoint is a one and then the state.
    let mut checkpoints = Vec::with_capacity(data.steps * (n + 1));
    for _ in 0..data.steps {
        checkpoints.push(1.0);
        checkpoints.extend_from_slice(&y);
        slope(x, &y, &mut k1);
        advance(&y, h / 2.0, &k1, &mut stage);
        slope(x, &stage, &mut k2);
        advance(&y, h / 2.0, &k2, &mut stage);
        slope(x, &stage, &mut k3);
        advance(&y, h, &k3, &mut stage);
        slope(x, &stage, &mut k4);
        for i in 0..n {
            y[i] += h / 6.0 * (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]);
        }
    }
    let value = y[n - 1];

    // The last component of a stage feeds no slope, so a leading one can take its place.
    let (mut u2, mut u3, mut u4) = (k2, k3, k4);
    (u2[0], u3[0], u4[0]) = (1.0, 1.0, 1.0);
    let padded = [x, &[0.0; 4]].concat();
    let mut dy = vec![0.0; n + 4];
    let mut earlier = vec![0.0; n + 4];
    dy[n - 1] = 1.0;
    for checkpoint in checkpoints.chunks_exact(n + 1).rev() {
        recompute(&x[..n - 1], &checkpoint[1..], h, &mut u2[1..], &mut u3[1..], &mut u4[1..]);
        step_reverse(&padded, [checkpoint, &u2, &u3, &u4], h, &dy, &mut earlier, dx);
        std::mem::swap(&mut dy, &mut earlier);
    }
    value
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
