//! Iterator chains and their closures.

use cotangent::prelude::*;

#[test]
fn filter_and_enumerate() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.iter().enumerate().filter(|(_, v)| **v > 0.0).map(|(i, v)| i as f64 * v * v).sum()
    }
    assert_eq!(f::grad(&[1.0, -2.0, 3.0]), [0.0, 0.0, 12.0]);
}

#[test]
fn a_reversed_fold_captures_an_active_value() {
    #[autodiff]
    fn horner(coefficients: &[f64], t: f64) -> f64 {
        coefficients.iter().rev().fold(0.0, |sum, c| sum * t + c)
    }
    assert_eq!(horner::grad(&[1.0, 2.0, 3.0], 2.0), (vec![1.0, 2.0, 4.0], 14.0));
}

#[test]
fn a_product_with_a_zero_factor() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.iter().product()
    }
    assert_eq!(f::grad(&[2.0, 0.0, 5.0]), [0.0, 10.0, 0.0]);
    assert_eq!(f::value_and_grad(&[]), (1.0, vec![]));
}

#[test]
fn windows_and_uneven_chunks() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let roughness: f64 = x.windows(2).map(|w| (w[1] - w[0]).powi(2)).sum();
        roughness * x.chunks(2).map(|c| c[0] * c[c.len() - 1]).sum::<f64>()
    }
    assert_derivatives!(f, [0.1, 0.9, -0.4, 0.6, 1.2]);
}

#[test]
fn collect_then_iter_mut() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut weights: Vec<f64> = x.iter().map(|v| v.exp()).collect();
        let total: f64 = weights.iter().sum();
        for weight in weights.iter_mut() {
            *weight /= total;
        }
        weights[1]
    }
    assert_derivatives!(f, [0.2, -0.7, 1.3]);
}
