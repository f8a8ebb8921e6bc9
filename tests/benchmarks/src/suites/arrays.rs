//! Functions of nalgebra's, ndarray's, faer's and glam's types.

use crate::measure::{assert_agree, best, header};
use cotangent::prelude::*;
use faer::Mat;
use glam::{DQuat, DVec3};
use nalgebra::{DMatrix, DVector, Isometry3, Point3, Vector3};
use ndarray::{Array1, Array2};
use std::hint::black_box;

const SIZE: usize = 200;

#[autodiff]
fn product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> f64 {
    (a * b).norm_squared()
}

#[autodiff]
fn cholesky_solve(a: &DMatrix<f64>, b: &DVector<f64>) -> f64 {
    a.clone().cholesky().expect("the matrix is positive definite").solve(b).norm_squared()
}

#[autodiff]
fn springs(points: &[Vector3<f64>]) -> f64 {
    points.windows(2).map(|pair| ((pair[1] - pair[0]).norm() - 1.0).powi(2)).sum()
}

#[autodiff]
fn closure_error(poses: &[Isometry3<f64>], points: &[Vector3<f64>]) -> f64 {
    let mut total = 0.0;
    for i in 1..poses.len() {
        total += (poses[i - 1].inv_mul(&poses[i]) * Point3::from(points[i]) - points[i - 1]).coords.norm_squared();
    }
    total
}

#[autodiff]
fn array_product(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    a.dot(b).pow2().sum()
}

#[autodiff]
fn faer_product(a: &Mat<f64>, b: &Mat<f64>) -> f64 {
    (a * b).squared_norm_l2()
}

#[autodiff(inputs = Const)]
fn layer(weights: &Array2<f64>, bias: &Array1<f64>, inputs: &Array2<f64>) -> f64 {
    (inputs.dot(weights) + bias).mapv(f64::tanh).sum()
}

#[autodiff(points = Const)]
fn alignment(turn: DVec3, points: &[DVec3]) -> f64 {
    let rotation = DQuat::from_scaled_axis(turn);
    points.windows(2).map(|pair| (rotation * pair[0]).distance_squared(pair[1])).sum()
}

fn wave(i: usize) -> f64 {
    (1.3 * i as f64 + 0.01 * (i * i) as f64).sin()
}

macro_rules! measure {
    ($title:literal, $name:ident($($argument:expr),*)) => {
        let [plain, gradient] = best([
            &mut || _ = black_box($name($(black_box($argument)),*)),
            &mut || _ = black_box($name::grad($(black_box($argument)),*)),
        ]);
        println!("| {} | {:.1} | {:.2} |", $title, plain * 1e6, gradient / plain);
    };
}

pub fn run() {
    header(&["Function"], &["Function, µs", "Gradient"]);
    let [a, b] = [0, 7].map(|seed| DMatrix::from_fn(SIZE, SIZE, |i, j| wave(seed + i + SIZE * j)));
    assert_agree(product::grad(&a, &b).0.as_slice(), (2.0 * &a * &b * b.transpose()).as_slice());
    measure!("nalgebra: a 200 × 200 product", product(&a, &b));

    let (system, side) = (a.tr_mul(&a) + DMatrix::identity(SIZE, SIZE), DVector::from_fn(SIZE, |i, _| wave(i)));
    let inverse = system.clone().try_inverse().expect("the matrix is positive definite");
    assert_agree(cholesky_solve::grad(&system, &side).1.as_slice(), (2.0 * &inverse * (&inverse * &side)).as_slice());
    measure!("nalgebra: a 200 × 200 Cholesky solve", cholesky_solve(&system, &side));

    let points: Vec<[f64; 3]> = (0..1000).map(|i| [0, 1, 2].map(|axis| wave(3 * i + axis))).collect();
    let chain: Vec<Vector3<f64>> = points.iter().map(|&point| point.into()).collect();
    measure!("nalgebra: 1,000 springs of `Vector3`", springs(&chain[..]));
    let poses: Vec<_> = chain.iter().map(|point| Isometry3::new(*point, point.zxy())).collect();
    measure!("nalgebra: 1,000 poses of `Isometry3`", closure_error(&poses[..], &chain[..]));

    let [left, right] = [&a, &b].map(|matrix| Mat::from_fn(SIZE, SIZE, |i, j| matrix[(i, j)]));
    assert_agree(faer_product::grad(&left, &right).0.col_as_slice(0), product::grad(&a, &b).0.column(0).as_slice());
    measure!("faer: a 200 × 200 product", faer_product(&left, &right));

    let [weights, inputs] =
        [0, 7].map(|seed| Array2::from_shape_fn((SIZE, SIZE), |(i, j)| 0.1 * wave(seed + SIZE * i + j)));
    let bias = Array1::from_shape_fn(SIZE, wave);
    measure!("ndarray: a 200 × 200 product", array_product(&weights, &inputs));
    measure!("ndarray: a 200 × 200 layer with `mapv`", layer(&weights, &bias, &inputs));

    let cloud: Vec<DVec3> = points.iter().map(|&point| point.into()).collect();
    measure!("glam: rotating 1,000 points", alignment(DVec3::new(0.1, 0.2, 0.3), &cloud[..]));
}
