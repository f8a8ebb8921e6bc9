//! Bundle adjustment: the errors of projecting points through cameras, and their sparse Jacobian.

use cotangent::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Functions;
use super::geometry::{cross, dot, rotate};
use crate::evaluation::{Evaluation, Result, Runs, at_most, parse_input};

pub const FUNCTIONS: Functions = &[("objective", objective), ("jacobian", jacobian)];

/// A rotation, a centre, a focal length, a principal point and two coefficients of radial distortion.
type Camera = [f64; 11];

#[autodiff(feature = Const)]
#[inline]
fn reprojection_error(camera: &[f64; 11], point: &[f64; 3], weight: f64, feature: &[f64; 2]) -> [f64; 2] {
    let r = [camera[0], camera[1], camera[2]];
    let v = [point[0] - camera[3], point[1] - camera[4], point[2] - camera[5]];
    let squared_angle: f64 = dot(r, r);
    let seen: [f64; 3] = if squared_angle == 0.0 {
        let turn: [f64; 3] = cross(r, v);
        [v[0] + turn[0], v[1] + turn[1], v[2] + turn[2]]
    } else {
        rotate(v, r, squared_angle.sqrt())
    };
    let (x, y) = (seen[0] / seen[2], seen[1] / seen[2]);
    let rho = x * x + y * y;
    let scale = camera[6] * (1.0 + camera[9] * rho + camera[10] * rho * rho);
    [weight * (scale * x + camera[7] - feature[0]), weight * (scale * y + camera[8] - feature[1])]
}

#[autodiff]
#[inline]
fn weight_error(weight: f64) -> f64 {
    1.0 - weight * weight
}

#[derive(Deserialize)]
struct Input {
    n: usize,
    m: usize,
    p: usize,
    cam: Camera,
    x: [f64; 3],
    w: f64,
    feat: [f64; 2],
}

struct Scene {
    cameras: Vec<Camera>,
    points: Vec<[f64; 3]>,
    /// The camera, the point, the weight and the feature of each observation.
    observations: Vec<(usize, usize, f64, [f64; 2])>,
}

/// The observation, and its three rows of the Jacobian.
const BYTES_PER_OBSERVATION: usize = 40 + 3 * 4 + 31 * 12;

fn read(input: Value) -> Result<(Scene, Runs)> {
    let (Input { n, m, p, cam, x, w, feat }, runs) = parse_input(input)?;
    if [n, m, p].contains(&0) {
        return Err("`n`, `m` and `p` must be positive".into());
    }
    at_most("`n`", n, 1_000_000)?;
    at_most("`m`", m, 60_000_000)?;
    at_most("`p`", p, 60_000_000)?;
    // A failed allocation would abort the tool.
    let bytes = size_of::<Camera>() * n + 24 * m + BYTES_PER_OBSERVATION * p;
    Vec::<u8>::new().try_reserve_exact(bytes).map_err(|_| format!("there is no room for {bytes} bytes"))?;
    let observations = (0..p).map(|i| (i % n, i % m, w, feat)).collect();
    Ok((Scene { cameras: vec![cam; n], points: vec![x; m], observations }, runs))
}

fn objective(input: Value) -> Result<Evaluation> {
    let (Scene { cameras, points, observations }, runs) = read(input)?;
    let mut errors = vec![([0.0; 2], 0.0); observations.len()];
    let (_, timings) = runs.time(|| {
        for (error, &(camera, point, weight, feature)) in errors.iter_mut().zip(&observations) {
            *error = (reprojection_error(&cameras[camera], &points[point], weight, &feature), weight_error(weight));
        }
    });
    let (first, p) = (errors[0], observations.len());
    let output = json!({ "reproj_error": { "elements": first.0, "repeated": p }, "w_err": { "element": first.1, "repeated": p } });
    Evaluation::new(output, timings)
}

/// Compressed sparse rows.
#[derive(Default)]
struct Jacobian {
    rows: Vec<u32>,
    cols: Vec<u32>,
    vals: Vec<f64>,
}

impl Jacobian {
    fn fill(&mut self, Scene { cameras, points, observations }: &Scene) {
        let (first_point, p) = (11 * cameras.len(), observations.len());
        let first_weight = first_point + 3 * points.len();
        self.rows.clear();
        self.rows.extend((0..2 * p).map(|row| 15 * row as u32).chain(30 * p as u32..=31 * p as u32));
        self.cols.resize(31 * p, 0);
        self.vals.resize(31 * p, 0.0);
        let ((cols, weight_cols), (vals, weight_vals)) =
            (self.cols.split_at_mut(30 * p), self.vals.split_at_mut(30 * p));
        for (i, &(camera, point, weight, feature)) in observations.iter().enumerate() {
            let own: [u32; 15] = std::array::from_fn(|k| match k {
                ..11 => 11 * camera + k,
                11..14 => first_point + 3 * point + k - 11,
                _ => first_weight + i,
            } as u32);
            for (row, seed) in [(2 * i, [1.0, 0.0]), (2 * i + 1, [0.0, 1.0])] {
                let vals = &mut vals[15 * row..][..15];
                vals.fill(0.0);
                let (d_camera, rest) = vals.split_first_chunk_mut::<11>().expect("a row has 15 entries");
                let (d_point, d_weight) = rest.split_first_chunk_mut::<3>().expect("a row has 15 entries");
                (_, d_weight[0]) = reprojection_error::reverse(
                    Duplicated(&cameras[camera], d_camera),
                    Duplicated(&points[point], d_point),
                    Active(weight),
                    Const(&feature),
                    seed,
                );
                cols[15 * row..][..15].copy_from_slice(&own);
            }
            (weight_cols[i], weight_vals[i]) = (own[14], weight_error::grad(weight));
        }
    }
}

/// The first 30 entries, and the last.
fn abridged<T: Copy>(entries: &[T]) -> Vec<T> {
    entries.iter().take(30).chain(entries.last()).copied().collect()
}

fn jacobian(input: Value) -> Result<Evaluation> {
    let ((scene, runs), mut jacobian) = (read(input)?, Jacobian::default());
    let (_, timings) = runs.time(|| jacobian.fill(&scene));
    let Jacobian { rows, cols, vals } = &jacobian;
    Evaluation::new(json!({ "rows": abridged(rows), "cols": abridged(cols), "vals": abridged(vals) }), timings)
}
