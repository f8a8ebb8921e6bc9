//! Softened gravitational energy of `n` bodies at the positions `x`, summed over all pairs.
//!
//! The arithmetic is hidden behind the operators of a small struct, and a square root and a
//! division bound the inner loop. The reverse sweep must reuse both, in the same loop, and keep
//! the outer body's adjoint in registers.
use cotangent::prelude::*;
use std::ops::{AddAssign, Mul, Sub};

pub struct Data {
    pub masses: Vec<f64>,
    /// Added to every squared distance.
    pub softening: f64,
}

pub const SIZES: [&str; 2] = ["n=128", "n=2048"];

pub fn setup(size: usize) -> (Vec<f64>, Data) {
    let n = [128, 2048][size];
    let mut rng = Rng(0x5899_65cc_7537_4cc3);
    let x = rng.vec(3 * n, -1.0, 1.0);
    (x, Data { masses: rng.vec(n, 0.5, 1.5), softening: 0.01 })
}

#[derive(Clone, Copy, Differentiable)]
struct Vec3 {
    x: f64,
    y: f64,
    z: f64,
}

#[autodiff(order = 2)]
impl Vec3 {
    #[inline]
    fn new(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }

    #[inline]
    fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }
}

#[autodiff(order = 2)]
impl Sub for Vec3 {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

#[autodiff(order = 2)]
impl Mul<f64> for Vec3 {
    type Output = Self;

    #[inline]
    fn mul(self, scale: f64) -> Self {
        Self::new(self.x * scale, self.y * scale, self.z * scale)
    }
}

#[autodiff(order = 2)]
impl AddAssign for Vec3 {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.x += other.x;
        self.y += other.y;
        self.z += other.z;
    }
}

#[autodiff(order = 2, data = Const)]
pub fn f(x: &[f64], data: &Data) -> f64 {
    let bodies: Vec<Vec3> = x.chunks_exact(3).map(|p| Vec3::new(p[0], p[1], p[2])).collect();
    let mut energy = 0.0;
    for (i, (&here, &mass)) in bodies.iter().zip(&data.masses).enumerate() {
        let mut potential = 0.0;
        for (&there, &other) in bodies[..i].iter().zip(&data.masses) {
            let gap = here - there;
            potential += other / (gap.dot(gap) + data.softening).sqrt();
        }
        energy -= mass * potential;
    }
    energy
}

/// Adds the gradient of `f` to `dx` and returns the value.
pub fn by_hand(x: &[f64], data: &Data, dx: &mut [f64]) -> f64 {
    let (bodies, _) = x.as_chunks::<3>();
    let (d_bodies, _) = dx.as_chunks_mut::<3>();
    let mut energy = 0.0;
    for (i, (p, &mass)) in bodies.iter().zip(&data.masses).enumerate() {
        let here = Vec3::new(p[0], p[1], p[2]);
        let mut potential = 0.0;
        let mut d_here = Vec3::new(0.0, 0.0, 0.0);
        for ((q, dq), &other) in bodies[..i].iter().zip(&mut *d_bodies).zip(&data.masses) {
            let gap = here - Vec3::new(q[0], q[1], q[2]);
            let inverse = 1.0 / (gap.dot(gap) + data.softening).sqrt();
            let term = other * inverse;
            potential += term;
            let d_gap = gap * (mass * term * (inverse * inverse));
            d_here += d_gap;
            *dq = [dq[0] - d_gap.x, dq[1] - d_gap.y, dq[2] - d_gap.z];
        }
        energy -= mass * potential;
        let dp = &mut d_bodies[i];
        *dp = [dp[0] + d_here.x, dp[1] + d_here.y, dp[2] + d_here.z];
    }
    energy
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
