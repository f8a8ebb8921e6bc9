//! Hand tracking: the distances from measured points to a skinned model of a hand, and their Jacobian.

use cotangent::{Matrix, prelude::*};
use serde::Deserialize;
use serde_json::Value;

use super::Functions;
use super::geometry::{dot, rotate};
use crate::evaluation::{Evaluation, Result, Runs, parse_input};

pub const FUNCTIONS: Functions = &[("objective", objective), ("jacobian", jacobian)];

const BONES: usize = 22;
/// A rotation, a translation, and four angles for each finger.
const THETA: usize = 26;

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

/// Where each bone takes the points of the hand at rest.
#[autodiff(model = Const)]
fn transforms(theta: &[f64; THETA], model: &Model) -> [[[f64; 4]; 4]; BONES] {
    let (mut bends, mut spreads) = ([0.0; BONES], [0.0; BONES]);
    for finger in 0..5 {
        let (bone, angle) = (2 + 4 * finger, 6 + 4 * finger);
        (bends[bone], spreads[bone]) = (theta[angle], theta[angle + 1]);
        (bends[bone + 1], bends[bone + 2]) = (theta[angle + 2], theta[angle + 3]);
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

/// The vertices of the hand, before that is moved as a whole.
#[autodiff(model = Const)]
fn skin(transforms: &[[[f64; 4]; 4]; BONES], model: &Model) -> Vec<[f64; 3]> {
    let mut vertices = vec![[0.0; 3]; model.base_positions.len()];
    for (v, vertex) in vertices.iter_mut().enumerate() {
        let base = model.base_positions[v];
        for (transform, weight) in transforms.iter().zip(&model.weights[v]) {
            for k in 0..3 {
                let row = &transform[k];
                vertex[k] += weight * (row[0] * base[0] + row[1] * base[1] + row[2] * base[2] + row[3] * base[3]);
            }
        }
        if model.is_mirrored {
            vertex[0] = -vertex[0];
        }
    }
    vertices
}

/// Turns and then shifts the whole hand.
#[autodiff]
fn place(theta: &[f64; THETA], vertices: &mut [[f64; 3]]) {
    let r = [theta[0], theta[1], theta[2]];
    let angle = f64::sqrt(dot(r, r));
    // The columns of the rotation's matrix.
    let (x, y, z) = ([1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]);
    let turn = if angle < 1e-4 { [x, y, z] } else { [rotate(x, r, angle), rotate(y, r, angle), rotate(z, r, angle)] };
    for vertex in vertices {
        let own = *vertex;
        for k in 0..3 {
            vertex[k] = turn[0][k] * own[0] + turn[1][k] * own[1] + turn[2][k] * own[2] + theta[3 + k];
        }
    }
}

/// From each point's match on the hand to that point. It is a vertex, or with `us` a place in a triangle.
#[autodiff(data = Const)]
fn residuals(theta: &[f64; THETA], us: &[[f64; 2]], data: &Data) -> Vec<[f64; 3]> {
    let mut vertices = skin(&transforms(theta, &data.model), &data.model);
    place(theta, &mut vertices);
    let mut residuals = vec![[0.0; 3]; data.points.len()];
    for j in 0..residuals.len() {
        let (point, target) = (data.points[j], data.correspondences[j]);
        if us.is_empty() {
            for k in 0..3 {
                residuals[j][k] = point[k] - vertices[target][k];
            }
        } else {
            let ([a, b, c], [u, v]) = (data.model.triangles[target], us[j]);
            for k in 0..3 {
                residuals[j][k] = point[k] - (u * vertices[a][k] + v * vertices[b][k] + (1.0 - u - v) * vertices[c][k]);
            }
        }
    }
    residuals
}

/// A residual depends on no `u` but its own, so one `shift` of them all gives each row its first two columns.
#[autodiff(us = Const, data = Const)]
fn shifted_residuals(shift: [f64; 2], theta: &[f64; THETA], us: &[[f64; 2]], data: &Data) -> Vec<[f64; 3]> {
    let us: Vec<[f64; 2]> = us.iter().map(|u| [u[0] + shift[0], u[1] + shift[1]]).collect();
    residuals(theta, &us, data)
}

#[derive(Deserialize)]
struct Input {
    theta: [f64; THETA],
    us: Vec<[f64; 2]>,
    data: Data,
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
    let (Input { theta, us, data }, runs) = read(input)?;
    runs.evaluate(|| residuals(&theta, &us, &data).into_flattened())
}

fn jacobian(input: Value) -> Result<Evaluation> {
    let ((Input { theta, us, data }, runs), mut matrix) = (read(input)?, Matrix::default());
    let (_, timings) = runs.time(|| shifted_residuals::jacobian_into([0.0; 2], &theta, &us, &data, &mut matrix));
    let first = if us.is_empty() { 2 } else { 0 };
    Evaluation::new((0..matrix.rows()).map(|row| &matrix.row(row)[first..]).collect::<Vec<_>>(), timings)
}
