use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[autodiff]
fn median(data: &[f64]) -> Option<f64> {
    let mut sorted = data.to_vec();
    sorted.sort_unstable_by(|a, b| a.partial_cmp(b).expect("no NaN"));
    match sorted.len() { 0 => None, n if n % 2 == 1 => Some(sorted[n / 2]), n => Some(f64::midpoint(sorted[n / 2 - 1], sorted[n / 2])) }
}

#[autodiff]
fn theil_sen(points: &[(f64, f64)]) -> Option<(f64, f64)> {
    let slopes: Vec<f64> = points.iter().enumerate().flat_map(|(i, p)| points[i + 1..].iter().map(move |q| (q.1 - p.1) / (q.0 - p.0))).collect();
    let slope = median(&slopes)?;
    let (xs, ys): (Vec<f64>, Vec<f64>) = points.iter().cloned().unzip();
    Some((slope, median(&ys)? - slope * median(&xs)?))
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let points: Vec<_> = x.iter().enumerate().map(|(i, &y)| ((i as f64 + 1.0).sqrt(), y)).collect();
    let (slope, intercept) = theil_sen(&points).unwrap();
    let (outliers, inliers): (Vec<f64>, Vec<f64>) = points.iter().map(|(t, y)| y - slope * t - intercept).partition(|r| r.abs() > 0.5);
    inliers.iter().map(|r| r * r).sum::<f64>() + outliers.iter().map(|r| r.abs() - 0.25).sum::<f64>()
}

