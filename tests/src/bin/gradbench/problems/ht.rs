//! Hand tracking: the distances from measured points to a skinned model of a hand, and their Jacobian.

use cotangent::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::Functions;
use super::geometry::{dot, rotate};
use crate::evaluation::{Evaluation, Result, Runs, parse_input};

pub const FUNCTIONS: Functions = &[("objective", objective), ("jacobian", jacobian)];

const BONES: usize = 22;
const ANGLES: usize = 20;

#[derive(Deserialize)]
struct Model {
    parents: [isize; BONES],
    base_relatives: [[[f64; 4]; 4]; BONES],
    inverse_base_absolutes: [[[f64; 4]; 4]; BONES],
    base_positions: Vec<[f64; 4]>,
    weights: Vec<[f64; BONES]>,
    triangles: Vec<[usize; 3]>,
    is_mirrored: bool,
}

#[derive(Deserialize)]
struct Data {
    model: Model,
    correspondences: Vec<usize>,
    points: Vec<[f64; 3]>,
}

#[autodiff]
fn product(a: &[[f64; 4]; 4], b: &[[f64; 4]; 4]) -> [[f64; 4]; 4] {
    let mut out = [[0.0; 4]; 4];
    for i in 0..4 {
        for j in 0..4 {
            out[i][j] = a[i][0] * b[0][j] + a[i][1] * b[1][j] + a[i][2] * b[2][j] + a[i][3] * b[3][j];
        }
    }
    out
}

/// Turns by `bend` about the x axis, and then by `spread` about the z axis.
#[autodiff]
fn joint(bend: f64, spread: f64) -> [[f64; 4]; 4] {
    let ((sin_a, cos_a), (sin_b, cos_b)) = (bend.sin_cos(), spread.sin_cos());
    [
        [cos_b, -sin_b * cos_a, sin_b * sin_a, 0.0],
        [sin_b, cos_b * cos_a, -cos_b * sin_a, 0.0],
        [0.0, sin_a, cos_a, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ]
}

/// Where each bone takes the points of the hand at rest. Each finger has four angles.
#[autodiff(model = Const)]
fn transforms(angles: &[f64; ANGLES], model: &Model) -> [[[f64; 4]; 4]; BONES] {
    let (mut bends, mut spreads) = ([0.0; BONES], [0.0; BONES]);
    for first in (0..ANGLES).step_by(4) {
        (bends[first + 2], spreads[first + 2]) = (angles[first], angles[first + 1]);
        (bends[first + 3], bends[first + 4]) = (angles[first + 2], angles[first + 3]);
    }
    let (mut absolutes, mut transforms) = ([[[0.0; 4]; 4]; BONES], [[[0.0; 4]; 4]; BONES]);
    for bone in 0..BONES {
        let relative = product(&model.base_relatives[bone], &joint(bends[bone], spreads[bone]));
        absolutes[bone] = match usize::try_from(model.parents[bone]) {
            Ok(parent) => product(&absolutes[parent], &relative),
            Err(_) => relative,
        };
        transforms[bone] = product(&absolutes[bone], &model.inverse_base_absolutes[bone]);
    }
    transforms
}

/// The vertices of the hand, before it is moved as a whole.
#[autodiff(model = Const)]
fn skin(angles: &[f64; ANGLES], model: &Model) -> Vec<[f64; 3]> {
    let transforms: [[[f64; 4]; 4]; BONES] = transforms(angles, model);
    let side = if model.is_mirrored { -1.0 } else { 1.0 };
    let mut vertices: Vec<[f64; 3]> = Vec::with_capacity(model.weights.len());
    for v in 0..model.weights.len() {
        let (base, weights): ([f64; 4], [f64; BONES]) = (model.base_positions[v], model.weights[v]);
        let (mut x, mut y, mut z) = (0.0, 0.0, 0.0);
        for (transform, weight) in transforms.iter().zip(weights) {
            let moved = |row: &[f64; 4]| row[0] * base[0] + row[1] * base[1] + row[2] * base[2] + row[3] * base[3];
            x += weight * moved(&transform[0]);
            y += weight * moved(&transform[1]);
            z += weight * moved(&transform[2]);
        }
        vertices.push([side * x, y, z]);
    }
    vertices
}

/// `pose` is a rotation and then a translation. `us` is empty, or places each point in its triangle.
#[autodiff(data = Const)]
fn residuals(angles: &[f64; ANGLES], pose: &[f64; 6], us: &[[f64; 2]], data: &Data) -> Vec<[f64; 3]> {
    let r = [pose[0], pose[1], pose[2]];
    let angle = f64::sqrt(dot(r, r));
    let mut axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    if angle >= 1e-4 {
        axes = [rotate(axes[0], r, angle), rotate(axes[1], r, angle), rotate(axes[2], r, angle)];
    }
    let mut vertices: Vec<[f64; 3]> = skin(angles, &data.model);
    for vertex in &mut vertices {
        let [x, y, z] = *vertex;
        for k in 0..3 {
            vertex[k] = x * axes[0][k] + y * axes[1][k] + z * axes[2][k] + pose[3 + k];
        }
    }
    let mut residuals: Vec<[f64; 3]> = data.points.clone();
    for (j, residual) in residuals.iter_mut().enumerate() {
        let target: usize = data.correspondences[j];
        for k in 0..3 {
            if us.is_empty() {
                residual[k] -= vertices[target][k];
            } else {
                let ([a, b, c], [u, v]): ([usize; 3], [f64; 2]) = (data.model.triangles[target], us[j]);
                residual[k] -= u * vertices[a][k] + v * vertices[b][k] + (1.0 - u - v) * vertices[c][k];
            }
        }
    }
    residuals
}

#[derive(Deserialize)]
struct Input {
    theta: [f64; 6 + ANGLES],
    us: Vec<[f64; 2]>,
    data: Data,
}

impl Input {
    fn split(&self) -> ([f64; ANGLES], [f64; 6]) {
        (std::array::from_fn(|i| self.theta[6 + i]), std::array::from_fn(|i| self.theta[i]))
    }

    /// Writes the Jacobian's rows to `out`: the two columns of a row's own `us` if there are any, then `theta`.
    fn jacobian(&self, out: &mut [f64]) {
        const LANES: usize = 10;
        let ((angles, pose), Input { us, data, .. }) = (self.split(), self);
        let first = if us.is_empty() { 0 } else { 2 };
        let mut store = |column: usize, tangents: &[Vec<[f64; 3]>]| {
            for (i, row) in out.chunks_exact_mut(first + self.theta.len()).enumerate() {
                row[column..].iter_mut().zip(tangents).for_each(|(entry, tangent)| *entry = tangent.as_flattened()[i]);
            }
        };
        // No two rows share a `u`, so one tangent serves them all.
        let d_us = [[1.0, 0.0], [0.0, 1.0]].map(|unit| vec![unit; us.len()]);
        if first > 0 {
            store(0, &residuals::forward_batch(Const(&angles), Const(&pose), Duplicated(us, &d_us), Const(data)).1);
        }
        let d_pose = units::<6, 6>(0);
        store(first, &residuals::forward_batch(Const(&angles), Duplicated(&pose, &d_pose), Const(us), Const(data)).1);
        for start in (0..ANGLES).step_by(LANES) {
            let d_angles = units::<LANES, ANGLES>(start);
            let (_, tangents) =
                residuals::forward_batch(Duplicated(&angles, &d_angles), Const(&pose), Const(us), Const(data));
            store(first + 6 + start, &tangents);
        }
    }
}

/// The unit vectors from the one at `start` on.
fn units<const COUNT: usize, const LEN: usize>(start: usize) -> [[f64; LEN]; COUNT] {
    std::array::from_fn(|lane| std::array::from_fn(|i| f64::from(i == start + lane)))
}

fn read(input: Value) -> Result<(Input, Runs)> {
    let (input, runs): (Input, Runs) = parse_input(input)?;
    let Input { us, data: Data { model, correspondences, points }, .. } = &input;
    let vertices = model.base_positions.len();
    if model.weights.len() != vertices
        || correspondences.len() != points.len()
        || ![0, points.len()].contains(&us.len())
    {
        return Err(
            "each vertex needs its weights, and each point its correspondence and, if any has them, its `us`".into()
        );
    }
    let targets = if us.is_empty() { vertices } else { model.triangles.len() };
    if correspondences.iter().any(|&target| target >= targets)
        || (!us.is_empty() && model.triangles.as_flattened().iter().any(|&vertex| vertex >= vertices))
        || model.parents.iter().zip(0..).any(|(&parent, bone)| parent >= bone)
    {
        return Err("a correspondence, a triangle or a parent is out of range".into());
    }
    Ok((input, runs))
}

fn objective(input: Value) -> Result<Evaluation> {
    let (input, runs) = read(input)?;
    let (angles, pose) = input.split();
    runs.evaluate(|| residuals(&angles, &pose, &input.us, &input.data).into_flattened())
}

fn jacobian(input: Value) -> Result<Evaluation> {
    let (input, runs) = read(input)?;
    let columns = input.theta.len() + if input.us.is_empty() { 0 } else { 2 };
    let mut entries = vec![0.0; 3 * input.data.points.len() * columns];
    let (_, timings) = runs.time(|| input.jacobian(&mut entries));
    Evaluation::new(entries.chunks(columns).collect::<Vec<_>>(), timings)
}
