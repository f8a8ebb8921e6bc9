//! The Rosenbrock function in `n` dimensions.
//!
//! A term costs a handful of flops, so a tape or a second pass over memory is a large part of the
//! total. Neighbouring windows overlap: adding to both entries of each makes every iteration wait
//! for the last one's store, unless the overlap is carried in a register. The ordered sum keeps the
//! loop from vectorising unless it is unrolled.
use cotangent::prelude::*;

pub struct Data {
    pub a: f64,
    pub b: f64,
}

pub const SIZES: [&str; 2] = ["n=10000", "n=3000000"];

pub fn setup(size: usize) -> (Vec<f64>, Data) {
    let n = [10_000, 3_000_000][size];
    (Rng(0xeb44_acca_b455_d165).vec(n, -1.5, 1.5), Data { a: 1.0, b: 100.0 })
}

#[autodiff(order = 2, data = Const)]
pub fn f(x: &[f64], data: &Data) -> f64 {
    x.windows(2).map(|w| data.b * (w[1] - w[0] * w[0]).powi(2) + (data.a - w[0]).powi(2)).sum()
}

/// Handles the `B` windows of `x`, which has `B + 1` entries. `carry` is the adjoint that the
/// window before them gives to `x[0]`; the one for `x[B]` is returned.
#[inline(always)]
fn block<const B: usize>(x: &[f64], data: &Data, carry: f64, total: &mut f64, dx: &mut [f64; B]) -> f64 {
    use std::array::from_fn;

    let x = &x[..=B];
    let valley: [f64; B] = from_fn(|i| x[i + 1] - x[i] * x[i]);
    let offset: [f64; B] = from_fn(|i| data.a - x[i]);
    let terms: [f64; B] = from_fn(|i| data.b * valley[i].powi(2) + offset[i].powi(2));
    let d_valley = valley.map(|v| 2.0 * data.b * v);
    let from_left: [f64; B] = from_fn(|i| if i == 0 { carry } else { d_valley[i - 1] });
    for i in 0..B {
        dx[i] += from_left[i] - 2.0 * (d_valley[i] * x[i] + offset[i]);
    }
    for term in terms {
        *total += term;
    }
    d_valley[B - 1]
}

/// Adds the gradient of `f` to `dx` and returns the value.
pub fn by_hand(x: &[f64], data: &Data, dx: &mut [f64]) -> f64 {
    let (dx, last) = dx.split_at_mut(x.len() - 1);
    let (blocks, tail) = dx.as_chunks_mut::<4>();
    let mut total = 0.0;
    let mut carry = 0.0;
    let mut rest = x;
    for dx in blocks {
        carry = block(rest, data, carry, &mut total, dx);
        rest = &rest[4..];
    }
    for (x, dx) in rest.windows(2).zip(tail) {
        carry = block(x, data, carry, &mut total, std::array::from_mut(dx));
    }
    last[0] += carry;
    total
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
