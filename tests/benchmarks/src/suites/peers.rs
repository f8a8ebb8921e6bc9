//! echidna's reverse mode and num-dual's forward mode, on the same functions written over a number type.

use crate::measure::{assert_agree, best, header};
use crate::workloads::{gmm, llsq, lse};
use cotangent::{Const, Duplicated};
use num_dual::{Dual64, DualNum};
use num_traits::{Float, NumOps};
use std::hint::black_box;

/// Mixed arithmetic with `f64` keeps constants off a tape and out of a tangent.
trait Number: Copy + NumOps + NumOps<f64> {
    fn of(value: f64) -> Self;
    fn exp(self) -> Self;
    fn ln(self) -> Self;
    fn max(self, other: Self) -> Self;
}

macro_rules! tape_numbers {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            fn of(value: f64) -> Self {
                Self::constant(value)
            }

            fn exp(self) -> Self {
                Float::exp(self)
            }

            fn ln(self) -> Self {
                Float::ln(self)
            }

            fn max(self, other: Self) -> Self {
                Float::max(self, other)
            }
        }
    )*};
}

tape_numbers!(echidna::Reverse<f64>, echidna::BReverse<f64>);

impl Number for Dual64 {
    fn of(value: f64) -> Self {
        Self::from(value)
    }

    fn exp(self) -> Self {
        DualNum::exp(&self)
    }

    fn ln(self) -> Self {
        DualNum::ln(&self)
    }

    fn max(self, other: Self) -> Self {
        if other.re > self.re { other } else { self }
    }
}

fn sum<T: Number>(terms: impl Iterator<Item = T>) -> T {
    terms.fold(T::of(0.0), |sum, term| sum + term)
}

fn dot<T: Number>(a: &[T], b: &[T]) -> T {
    sum(a.iter().zip(b).map(|(&a, &b)| a * b))
}

fn log_sum_exp<T: Number>(v: &[T]) -> T {
    let max = v[1..].iter().fold(v[0], |max, &a| max.max(a));
    max + sum(v.iter().map(|&a| (a - max).exp())).ln()
}

fn lse<T: Number>(x: &[T], data: &lse::Data) -> T {
    log_sum_exp(&x[..data.n])
}

fn llsq<T: Number>(x: &[T], data: &llsq::Data) -> T {
    let spacing = 2.0 / (data.samples - 1) as f64;
    let squares = (0..data.samples).map(|i| {
        let t = i as f64 * spacing - 1.0;
        let (mut residual, mut power) = (T::of(if t == 0.0 { 0.0 } else { t.signum() }), 1.0);
        for &coefficient in x {
            residual = residual - coefficient * power;
            power *= t;
        }
        residual * residual
    });
    sum(squares) * 0.5
}

fn gmm<T: Number>(x: &[T], data: &gmm::Data) -> T {
    let (d, k) = (data.d, data.k);
    let (tri, n) = (d * (d - 1) / 2, data.points.len() / d);
    let (alpha, rest) = x.split_at(k);
    let (means, rest) = rest.split_at(k * d);
    let (log_diag, lower) = rest.split_at(k * d);
    let diag: Vec<T> = log_diag.iter().map(|q| q.exp()).collect();
    let offset: Vec<T> = alpha.iter().zip(log_diag.chunks_exact(d)).map(|(&a, q)| a + sum(q.iter().copied())).collect();
    let (mut centred, mut beta) = (vec![T::of(0.0); d], vec![T::of(0.0); k]);
    let likelihood = sum(data.points.chunks_exact(d).map(|point| {
        for c in 0..k {
            for ((v, &p), &mu) in centred.iter_mut().zip(point).zip(&means[c * d..(c + 1) * d]) {
                // Its sign does not matter to the norm.
                *v = mu - p;
            }
            let (lower, mut start) = (&lower[c * tri..(c + 1) * tri], 0);
            let distance = sum(diag[c * d..(c + 1) * d].iter().zip(&centred).enumerate().map(|(i, (&q, &v))| {
                let z = q * v + dot(&lower[start..start + i], &centred[..i]);
                start += i;
                z * z
            }));
            beta[c] = offset[c] - distance * 0.5;
        }
        log_sum_exp(&beta)
    }));
    let frobenius = dot(&diag, &diag) + dot(lower, lower);
    let prior = sum(log_diag.iter().copied()) * data.m - frobenius * (0.5 * data.gamma * data.gamma);
    likelihood + data.constant - log_sum_exp(alpha) * n as f64 + prior
}

macro_rules! measure {
    ($($name:ident),*) => {$(for (size, label) in $name::SIZES.iter().enumerate() {
        let (x, data) = $name::setup(size);
        let (x, data, direction) = (&x[..], &data, vec![1.0; x.len()]);
        let duals: Vec<_> = x.iter().map(|&value| Dual64::new(value, 1.0)).collect();
        let (mut tape, _) = echidna::record(|x| $name(x, data), x);
        let (expected, mut adjoints) = ($name::f::grad(x, data), Vec::new());
        assert_agree(&echidna::grad(|x| $name(x, data), x), &expected);
        assert_agree(&tape.gradient(x), &expected);
        let forward = || $name::f::forward(Duplicated(black_box(x), black_box(&direction[..])), Const(data));
        assert_agree(&[$name(&duals, data).eps], &[forward().1]);
        let [plain, times @ ..] = best([
            &mut || _ = black_box($name::f(black_box(x), data)),
            &mut || _ = black_box($name::f::grad(black_box(x), data)),
            &mut || _ = black_box(echidna::grad(|x| $name(x, data), black_box(x))),
            &mut || _ = black_box(tape.gradient_with_buf(black_box(x), &mut adjoints)),
            &mut || _ = black_box(forward()),
            &mut || _ = black_box($name(black_box(&duals), data)),
        ]);
        println!("| {} | {label} | {} |", stringify!($name), times.map(|time| format!("{:.2}", time / plain)).join(" | "));
    })*};
}

pub fn run() {
    header(
        &["Workload", "Size"],
        &["cotangent, gradient", "echidna, `grad`", "echidna, recorded tape", "cotangent, forward", "num-dual"],
    );
    measure!(gmm, lse, llsq);
}
