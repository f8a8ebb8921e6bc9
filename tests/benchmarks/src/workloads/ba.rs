//! Bundle adjustment: the sum of squared weighted reprojection errors and weight penalties.
//!
//! `x` holds `n` cameras (angle-axis rotation, centre, focal length, principal point, two radial
//! distortion coefficients), `m` points and one weight for each of `p` observations.
//!
//! An observation is straight-line scalar code behind several calls and one branch, reading `x`
//! through data-dependent indices. Its intermediates should stay in registers between the two
//! sweeps: neither written to a tape nor recomputed with a second sine and cosine.
use cotangent::prelude::*;

const CAMERA: usize = 11;

/// Below this squared angle a rotation is taken to first order.
const TINY_ANGLE: f64 = 1e-24;

pub struct Observation {
    pub camera: usize,
    pub point: usize,
    pub pixel: [f64; 2],
}

pub struct Data {
    pub cameras: usize,
    pub points: usize,
    pub observations: Vec<Observation>,
}

pub const SIZES: [&str; 2] = ["n=12 m=500 p=2000", "n=161 m=48126 p=182072"];

pub fn setup(size: usize) -> (Vec<f64>, Data) {
    let (cameras, points, p) = [(12, 500, 2000), (161, 48_126, 182_072)][size];
    let mut rng = Rng(0xbf58_476d_1ce4_e5b9);
    let mut x = Vec::new();
    for _ in 0..cameras {
        x.extend(rng.vec(3, -0.4, 0.4));
        x.extend(rng.vec(2, -1.0, 1.0));
        x.push(rng.uniform(-7.0, -5.0));
        x.push(rng.uniform(2.0, 3.0));
        x.extend(rng.vec(4, -0.1, 0.1));
    }
    // The first camera fixes the frame, and so takes the small-angle branch.
    x[..3].fill(0.0);
    x.extend(rng.vec(3 * points, -1.0, 1.0));
    x.extend(rng.vec(p, 0.5, 1.5));
    let observations = (0..p)
        .map(|i| Observation {
            camera: i % cameras,
            point: i % points,
            pixel: [rng.uniform(-1.0, 1.0), rng.uniform(-1.0, 1.0)],
        })
        .collect();
    (x, Data { cameras, points, observations })
}

#[autodiff(order = 2)]
#[inline]
fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[autodiff(order = 2)]
#[inline]
fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Rotates `v` about `r` by the angle `‖r‖`.
#[autodiff(order = 2)]
#[inline]
fn rotate(r: [f64; 3], v: [f64; 3]) -> [f64; 3] {
    let angle2 = dot(r, r);
    if angle2 < TINY_ANGLE {
        let side = cross(r, v);
        return [v[0] + side[0], v[1] + side[1], v[2] + side[2]];
    }
    let angle = angle2.sqrt();
    let (sin, cos) = angle.sin_cos();
    let inverse = 1.0 / angle;
    let axis = [r[0] * inverse, r[1] * inverse, r[2] * inverse];
    let side = cross(axis, v);
    let along = dot(axis, v) * (1.0 - cos);
    [
        v[0] * cos + side[0] * sin + axis[0] * along,
        v[1] * cos + side[1] * sin + axis[1] * along,
        v[2] * cos + side[2] * sin + axis[2] * along,
    ]
}

#[autodiff(order = 2)]
#[inline]
fn project(camera: &[f64], point: &[f64]) -> [f64; 2] {
    let relative = [point[0] - camera[3], point[1] - camera[4], point[2] - camera[5]];
    let seen = rotate([camera[0], camera[1], camera[2]], relative);
    let inverse_depth = 1.0 / seen[2];
    let (u, v) = (seen[0] * inverse_depth, seen[1] * inverse_depth);
    let radius2 = u * u + v * v;
    let zoom = camera[6] * (1.0 + radius2 * (camera[9] + radius2 * camera[10]));
    [u * zoom + camera[7], v * zoom + camera[8]]
}

#[autodiff(order = 2, data = Const)]
pub fn f(x: &[f64], data: &Data) -> f64 {
    let (cameras, rest) = x.split_at(CAMERA * data.cameras);
    let (points, weights) = rest.split_at(3 * data.points);
    let mut total = 0.0;
    for (obs, &w) in data.observations.iter().zip(weights) {
        let camera = &cameras[CAMERA * obs.camera..][..CAMERA];
        let point = &points[3 * obs.point..][..3];
        let [u, v] = project(camera, point);
        let (ru, rv) = (w * (u - obs.pixel[0]), w * (v - obs.pixel[1]));
        let penalty = 1.0 - w * w;
        total += ru * ru + rv * rv + penalty * penalty;
    }
    total
}

/// One observation's term as a function of the rotated point. Returns the term and the adjoint of
/// `seen`, and adds to the adjoints of the weight and of the camera's last five parameters.
#[inline(always)]
fn image_term(
    seen: [f64; 3],
    camera: &[f64],
    w: f64,
    pixel: [f64; 2],
    d_camera: &mut [f64],
    d_w: &mut f64,
) -> (f64, [f64; 3]) {
    let inverse_depth = 1.0 / seen[2];
    let (u, v) = (seen[0] * inverse_depth, seen[1] * inverse_depth);
    let radius2 = u * u + v * v;
    let distortion = 1.0 + radius2 * (camera[9] + radius2 * camera[10]);
    let zoom = camera[6] * distortion;
    let (eu, ev) = (u * zoom + camera[7] - pixel[0], v * zoom + camera[8] - pixel[1]);
    let (ru, rv) = (w * eu, w * ev);
    let penalty = 1.0 - w * w;

    *d_w += 2.0 * (ru * eu + rv * ev) - 4.0 * w * penalty;
    let (d_eu, d_ev) = (2.0 * w * ru, 2.0 * w * rv);
    let d_zoom = d_eu * u + d_ev * v;
    let d_distortion = d_zoom * camera[6];
    d_camera[6] += d_zoom * distortion;
    d_camera[7] += d_eu;
    d_camera[8] += d_ev;
    d_camera[9] += d_distortion * radius2;
    d_camera[10] += d_distortion * radius2 * radius2;
    let radial = 2.0 * d_distortion * (camera[9] + 2.0 * radius2 * camera[10]);
    let d_0 = (d_eu * zoom + radial * u) * inverse_depth;
    let d_1 = (d_ev * zoom + radial * v) * inverse_depth;
    (ru * ru + rv * rv + penalty * penalty, [d_0, d_1, -(d_0 * u + d_1 * v)])
}

/// Adds the gradient of `f` to `dx` and returns the value.
pub fn by_hand(x: &[f64], data: &Data, dx: &mut [f64]) -> f64 {
    use std::array::from_fn;

    let (cameras, rest) = x.split_at(CAMERA * data.cameras);
    let (points, weights) = rest.split_at(3 * data.points);
    let (d_cameras, rest) = dx.split_at_mut(CAMERA * data.cameras);
    let (d_points, d_weights) = rest.split_at_mut(3 * data.points);
    let mut total = 0.0;
    for ((obs, &w), d_w) in data.observations.iter().zip(weights).zip(d_weights) {
        let camera = &cameras[CAMERA * obs.camera..][..CAMERA];
        let point = &points[3 * obs.point..][..3];
        let d_camera = &mut d_cameras[CAMERA * obs.camera..][..CAMERA];
        let d_point = &mut d_points[3 * obs.point..][..3];

        let r = [camera[0], camera[1], camera[2]];
        let v: [f64; 3] = from_fn(|i| point[i] - camera[3 + i]);
        let angle2 = dot(r, r);
        let (d_r, d_v): ([f64; 3], [f64; 3]) = if angle2 < TINY_ANGLE {
            let side = cross(r, v);
            let seen = from_fn(|i| v[i] + side[i]);
            let (term, g) = image_term(seen, camera, w, obs.pixel, d_camera, d_w);
            total += term;
            let back = cross(g, r);
            (cross(v, g), from_fn(|i| g[i] + back[i]))
        } else {
            let angle = angle2.sqrt();
            let (sin, cos) = angle.sin_cos();
            let inverse = 1.0 / angle;
            let axis = from_fn(|i| r[i] * inverse);
            let side = cross(axis, v);
            let height = dot(axis, v);
            let along = height * (1.0 - cos);
            let seen = from_fn(|i| v[i] * cos + side[i] * sin + axis[i] * along);
            let (term, g) = image_term(seen, camera, w, obs.pixel, d_camera, d_w);
            total += term;

            let d_along = dot(g, axis);
            let d_height = d_along * (1.0 - cos);
            let d_angle = dot(g, side) * cos - (dot(g, v) - d_along * height) * sin;
            let (to_axis, to_v) = (cross(v, g), cross(g, axis));
            let d_axis = from_fn(|i| g[i] * along + to_axis[i] * sin + v[i] * d_height);
            let radial = d_angle - dot(d_axis, axis) * inverse;
            (
                from_fn(|i| d_axis[i] * inverse + axis[i] * radial),
                from_fn(|i| g[i] * cos + to_v[i] * sin + axis[i] * d_height),
            )
        };
        for i in 0..3 {
            d_camera[i] += d_r[i];
            d_camera[3 + i] -= d_v[i];
            d_point[i] += d_v[i];
        }
    }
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
