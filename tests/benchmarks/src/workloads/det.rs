//! Determinant of the row-major matrix `x` by recursive expansion in minors.
//!
//! There are about `0.7·ell!` calls of a few flops each, so any cost per call shows. Recording
//! every minor takes as much memory as time, and recomputing the minors at each level multiplies
//! the work by the depth. Neither is needed: a minor's adjoint is known before its value, so one
//! descent yields both the value and the gradient.
use cotangent::prelude::*;

pub struct Data {
    pub ell: usize,
}

pub const SIZES: [&str; 2] = ["ell=7", "ell=10"];

pub fn setup(size: usize) -> (Vec<f64>, Data) {
    let ell = [7, 10][size];
    let x = Rng(0xd6e8_feb8_6659_fd93).vec(ell * ell, -1.0, 1.0);
    (x, Data { ell })
}

/// Determinant of two or more `rows`, each `ell` long, in the columns whose bits are set.
#[autodiff(order = 2)]
fn minor(rows: &[f64], ell: usize, columns: u32) -> f64 {
    let (top, below) = rows.split_at(ell);
    if below.len() == ell {
        let (i, j) = (columns.trailing_zeros() as usize, columns.ilog2() as usize);
        return top[i] * below[j] - top[j] * below[i];
    }
    let mut sum = 0.0;
    let mut sign = 1.0;
    let mut left = columns;
    while left != 0 {
        let j = left.trailing_zeros() as usize;
        sum += sign * top[j] * minor(below, ell, columns & !(1 << j));
        sign = -sign;
        left &= left - 1;
    }
    sum
}

#[autodiff(order = 2, data = Const)]
pub fn f(x: &[f64], data: &Data) -> f64 {
    minor(x, data.ell, (1 << data.ell) - 1)
}

/// Returns `minor`, and adds `seed` times its gradient to `d_rows`.
fn minor_with_adjoint(rows: &[f64], d_rows: &mut [f64], ell: usize, columns: u32, seed: f64) -> f64 {
    let (top, below) = rows.split_at(ell);
    let (d_top, d_below) = d_rows[..rows.len()].split_at_mut(ell);
    if below.len() == ell {
        let (i, j) = (columns.trailing_zeros() as usize, columns.ilog2() as usize);
        d_top[i] += seed * below[j];
        d_top[j] -= seed * below[i];
        d_below[i] -= seed * top[j];
        d_below[j] += seed * top[i];
        return top[i] * below[j] - top[j] * below[i];
    }
    let mut sum = 0.0;
    let mut sign = 1.0;
    let mut left = columns;
    while left != 0 {
        let j = left.trailing_zeros() as usize;
        let entry = sign * top[j];
        let value = minor_with_adjoint(below, d_below, ell, columns & !(1 << j), seed * entry);
        d_top[j] += seed * sign * value;
        sum += entry * value;
        sign = -sign;
        left &= left - 1;
    }
    sum
}

/// Adds the gradient of `f` to `dx` and returns the value.
pub fn by_hand(x: &[f64], data: &Data, dx: &mut [f64]) -> f64 {
    minor_with_adjoint(x, dx, data.ell, (1 << data.ell) - 1, 1.0)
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
