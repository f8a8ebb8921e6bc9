//! The cost of a k-means clustering, and its Newton step.

use cotangent::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::Functions;
use crate::evaluation::{Evaluation, Result, Runs, flatten, parse_input, unflatten};

pub const FUNCTIONS: Functions = &[("cost", cost), ("dir", dir)];

#[autodiff(order = 2)]
#[inline]
fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// The position of the centroid that is nearest to `point`.
fn nearest(centroids: &[f64], point: &[f64]) -> usize {
    let distances = centroids.chunks_exact(point.len()).map(|centroid| squared_distance(centroid, point)).enumerate();
    distances.fold((0, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best }).0
}

#[autodiff(order = 2, points = Const)]
fn spread(centroids: &[f64], points: &[f64], dimension: usize) -> f64 {
    let mut total = 0.0;
    for point in points.chunks_exact(dimension) {
        let start = constant(nearest(centroids, point)) * dimension;
        total += squared_distance(&centroids[start..start + dimension], point);
    }
    total
}

#[derive(Deserialize)]
struct Input {
    points: Vec<Vec<f64>>,
    centroids: Vec<Vec<f64>>,
}

/// The flat centroids and points, and their dimension.
fn read(input: Value) -> Result<(Vec<f64>, Vec<f64>, usize, Runs)> {
    let (Input { points, centroids }, runs) = parse_input(input)?;
    let dimension = centroids.first().map(Vec::len).filter(|&len| len > 0).ok_or("`centroids` must not be empty")?;
    let centroids = flatten("centroids", &centroids, centroids.len(), dimension)?;
    Ok((centroids, flatten("points", &points, points.len(), dimension)?, dimension, runs))
}

fn cost(input: Value) -> Result<Evaluation> {
    let (centroids, points, dimension, runs) = read(input)?;
    runs.evaluate(|| spread(&centroids, &points, dimension))
}

fn dir(input: Value) -> Result<Evaluation> {
    let (centroids, points, dimension, runs) = read(input)?;
    let ones = vec![1.0; centroids.len()];
    let (step, timings) = runs.time(|| {
        // The Hessian is diagonal, so its product with ones is that diagonal.
        let (_, mut gradient, diagonal) = spread::value_grad_and_hvp(&centroids, &points, dimension, &ones);
        gradient.iter_mut().zip(diagonal).for_each(|(slope, curvature)| *slope /= curvature);
        gradient
    });
    Evaluation::new(unflatten(&step, step.len() / dimension), timings)
}
