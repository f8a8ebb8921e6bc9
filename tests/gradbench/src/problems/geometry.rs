//! Vectors in three dimensions.

use cotangent::prelude::*;

#[autodiff]
#[inline]
pub fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[autodiff]
#[inline]
pub fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Turns `v` about `r`, by the length of `r`, which is `angle`.
#[autodiff]
#[inline]
pub fn rotate(v: [f64; 3], r: [f64; 3], angle: f64) -> [f64; 3] {
    let axis = [r[0] / angle, r[1] / angle, r[2] / angle];
    let (sin, cos) = angle.sin_cos();
    let (across, along) = (cross(axis, v), dot(axis, v) * (1.0 - cos));
    [
        v[0] * cos + across[0] * sin + axis[0] * along,
        v[1] * cos + across[1] * sin + axis[1] * along,
        v[2] * cos + across[2] * sin + axis[2] * along,
    ]
}
