//! A trait with an associated type, implemented for `f64`, for a slice and for a wrapper of either.
use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, -1.2, 2.0], &[1.1, 0.4, -0.7]];

#[autodiff(slices)]
trait Shrink {
    type Output;

    fn shrink(&self, by: f64) -> Self::Output;
}

#[autodiff]
impl Shrink for f64 {
    type Output = f64;

    fn shrink(&self, by: f64) -> f64 {
        self.signum() * (self.abs() - by).max(0.0)
    }
}

#[autodiff]
impl Shrink for [f64] {
    type Output = Vec<f64>;

    fn shrink(&self, by: f64) -> Self::Output {
        self.iter().map(|v| v.shrink(by)).collect()
    }
}

#[derive(Differentiable)]
struct Weighted<'a, T: ?Sized> {
    inner: &'a T,
    weight: f64,
}

#[autodiff]
impl<T: Shrink + ?Sized> Shrink for Weighted<'_, T> {
    type Output = T::Output;

    fn shrink(&self, by: f64) -> T::Output {
        self.inner.shrink(by * self.weight)
    }
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let threshold = x[0].shrink(0.1);
    let kept = Weighted {
        inner: &x[1..],
        weight: 0.5,
    }
    .shrink(threshold);
    kept[0] + kept[1] * threshold
}
