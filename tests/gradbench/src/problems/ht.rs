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
const THETA: usize = 6 + ANGLES;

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

/// The images of the three axes under the rotation in the first half of `pose`, and then the translation in the second.
#[autodiff]
fn frame(pose: &[f64; 6]) -> [[f64; 3]; 4] {
    let r = [pose[0], pose[1], pose[2]];
    let angle = f64::sqrt(dot(r, r));
    let (x, y, z, shift) = ([1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [pose[3], pose[4], pose[5]]);
    if angle < 1e-4 { [x, y, z, shift] } else { [rotate(x, r, angle), rotate(y, r, angle), rotate(z, r, angle), shift] }
}

/// Vertex `v` of the hand, before that is moved as a whole.
#[autodiff(model = Const)]
#[inline]
fn skin(transforms: &[[[f64; 4]; 4]; BONES], model: &Model, v: usize) -> [f64; 3] {
    let (base, weights): ([f64; 4], &[f64; BONES]) = (model.base_positions[v], &model.weights[v]);
    let mut blend = [[0.0; 4]; 3];
    for (transform, weight) in transforms.iter().zip(weights) {
        for i in 0..3 {
            for j in 0..4 {
                blend[i][j] += weight * transform[i][j];
            }
        }
    }
    let moved = |row: &[f64; 4]| row[0] * base[0] + row[1] * base[1] + row[2] * base[2] + row[3] * base[3];
    let side = if model.is_mirrored { -1.0 } else { 1.0 };
    [side * moved(&blend[0]), moved(&blend[1]), moved(&blend[2])]
}

#[autodiff]
#[inline]
fn place(frame: &[[f64; 3]; 4], vertex: [f64; 3]) -> [f64; 3] {
    let along = |k: usize| vertex[0] * frame[0][k] + vertex[1] * frame[1][k] + vertex[2] * frame[2][k] + frame[3][k];
    [along(0), along(1), along(2)]
}

/// The distance to `point` from the place `(u, v)` in a triangle.
#[autodiff(point = Const)]
#[inline]
fn residual(point: [f64; 3], a: [f64; 3], b: [f64; 3], c: [f64; 3], (u, v): (f64, f64)) -> [f64; 3] {
    let along = |k: usize| point[k] - (u * a[k] + v * b[k] + (1.0 - u - v) * c[k]);
    [along(0), along(1), along(2)]
}

#[derive(Deserialize)]
struct Input {
    theta: [f64; THETA],
    us: Vec<[f64; 2]>,
    data: Data,
}

impl Input {
    fn split(&self) -> ([f64; ANGLES], [f64; 6]) {
        (std::array::from_fn(|i| self.theta[6 + i]), std::array::from_fn(|i| self.theta[i]))
    }

    /// The corners that point `j` is matched with, and its place among them. A vertex is a triangle without area.
    fn target(&self, j: usize) -> ([usize; 3], (f64, f64)) {
        let target = self.data.correspondences[j];
        self.us.get(j).map_or(([target; 3], (1.0, 0.0)), |&u| (self.data.model.triangles[target], u.into()))
    }

    fn objective(&self, vertices: &mut [[f64; 3]], out: &mut [[f64; 3]]) {
        let ((angles, pose), Data { model, points, .. }) = (self.split(), &self.data);
        let (transforms, frame) = (transforms(&angles, model), frame(&pose));
        for (v, vertex) in vertices.iter_mut().enumerate() {
            *vertex = place(&frame, skin(&transforms, model, v));
        }
        for (j, out) in out.iter_mut().enumerate() {
            let ([a, b, c], u) = self.target(j);
            *out = residual(points[j], vertices[a], vertices[b], vertices[c], u);
        }
    }

    /// Writes the Jacobian's rows to `out`: the two columns of a row's own `u` if it has one, then those of `theta`.
    /// The stages are differentiated one by one, so that the tangents of a vertex can lie side by side.
    fn jacobian(&self, vertices: &mut [([f64; 3], [[f64; 3]; THETA])], out: &mut [f64]) {
        let ((angles, pose), Data { model, points, .. }) = (self.split(), &self.data);
        let (transforms, d_transforms) = transforms::forward_batch(Duplicated(&angles, &units()), Const(model));
        let (frame, d_frame) = frame::forward_batch(Duplicated(&pose, &units()));
        for (v, (vertex, tangents)) in vertices.iter_mut().enumerate() {
            let (own, (by_pose, by_angles)) = (skin(&transforms, model, v), tangents.split_at_mut(6));
            let (placed, d_placed) = place::forward_batch(Duplicated(&frame, &d_frame), Const(own));
            *vertex = placed;
            by_pose.copy_from_slice(&d_placed);
            for (tangent, d_transforms) in by_angles.iter_mut().zip(&d_transforms) {
                let (_, d_own) = skin::forward(Duplicated(&transforms, d_transforms), Const(model), Const(v));
                *tangent = place::forward(Const(&frame), Duplicated(own, d_own)).1;
            }
        }
        let first = if self.us.is_empty() { 0 } else { 2 };
        for (j, rows) in out.chunks_exact_mut(3 * (first + THETA)).enumerate() {
            let ((corners, u), point) = (self.target(j), Const(points[j]));
            let [a, b, c] = corners.map(|corner| &vertices[corner]);
            let mut store =
                |column: usize, tangent: [f64; 3]| (0..3).for_each(|k| rows[k * (first + THETA) + column] = tangent[k]);
            for (column, d_u) in [(1.0, 0.0), (0.0, 1.0)].into_iter().enumerate().take(first) {
                store(column, residual::forward(point, Const(a.0), Const(b.0), Const(c.0), Duplicated(u, d_u)).1);
            }
            for lane in 0..THETA {
                let [a, b, c] = [a, b, c].map(|(vertex, tangents)| Duplicated(*vertex, tangents[lane]));
                store(first + lane, residual::forward(point, a, b, c, Const(u)).1);
            }
        }
    }
}

fn units<const LEN: usize>() -> [[f64; LEN]; LEN] {
    std::array::from_fn(|lane| std::array::from_fn(|i| f64::from(i == lane)))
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
    let mut vertices = vec![[0.0; 3]; input.data.model.weights.len()];
    let mut residuals = vec![[0.0; 3]; input.data.points.len()];
    let (_, timings) = runs.time(|| input.objective(&mut vertices, &mut residuals));
    Evaluation::new(residuals.as_flattened(), timings)
}

fn jacobian(input: Value) -> Result<Evaluation> {
    let (input, runs) = read(input)?;
    let columns = THETA + if input.us.is_empty() { 0 } else { 2 };
    let mut vertices = vec![([0.0; 3], [[0.0; 3]; THETA]); input.data.model.weights.len()];
    let mut entries = vec![0.0; 3 * input.data.points.len() * columns];
    let (_, timings) = runs.time(|| input.jacobian(&mut vertices, &mut entries));
    Evaluation::new(entries.chunks(columns).collect::<Vec<_>>(), timings)
}
