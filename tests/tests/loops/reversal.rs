//! Loops that are reversed early, in lanes or through a window, and their near misses.

use cotangent::prelude::*;

const X: [f64; 11] = [0.3, -1.2, 1.7, 0.55, 0.9, -0.8, 0.45, 0.7, -0.25, 1.3, 0.1];

#[test]
fn windows_of_every_length() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut total = x.windows(3).map(|w| w[0] * w[2].sin()).sum::<f64>();
        for i in 1..x.len() {
            total += x[i] * x[i - 1] * x[i];
        }
        0.5 * total
    }
    for len in 1..=X.len() {
        assert_derivatives!(f, X[..len]);
    }
}

#[test]
fn lanes_and_their_remainder() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let shift = x[0].cos();
        let mut y = x.to_vec();
        for (y, x) in y.iter_mut().zip(x) {
            *y = *y * x - shift * shift;
        }
        y.iter().map(|y| y * y).sum::<f64>().ln()
    }
    for len in 1..=X.len() {
        assert_derivatives!(f, X[..len]);
    }
}

#[test]
fn scratch_that_is_only_partly_refilled_carries_over() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut scratch = vec![0.0; 4];
        let mut total = 0.0;
        for chunk in x.chunks(4) {
            for (s, v) in scratch.iter_mut().zip(chunk) {
                *s = v * v;
            }
            total += scratch[0] * scratch[3];
        }
        total
    }
    assert_derivatives!(f, X);
}

#[test]
fn an_argument_read_from_a_lent_buffer_keeps_its_tangent() {
    #[autodiff]
    fn add_scaled(y: &mut [f64], a: f64, z: &[f64]) {
        for i in 0..y.len() {
            y[i] += a * z[i];
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let (left, right) = v.split_at_mut(2);
        add_scaled(left, right[0], right);
        v[0] + v[1]
    }
    assert_eq!(f::forward(Duplicated(&[0.0, 0.0, 2.0, 3.0], &[0.0, 0.0, 1.0, 0.0])).1, 7.0);
    assert_derivatives!(f, X);
}

#[test]
fn a_loop_over_mutable_references_ends_their_borrows() {
    #[autodiff]
    fn f(x: f64) -> f64 {
        let (mut a, mut b) = (2.0, 3.0);
        for factor in [&mut a, &mut b] {
            *factor *= x;
        }
        a * b
    }
    assert_eq!(f::grad(5.0), 60.0);
}

#[test]
fn retained_elements_keep_their_derivatives() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut kept = x.to_vec();
        kept.retain(|v| *v > 0.5);
        kept[0] * kept[2]
    }
    assert_derivatives!(f, X);
}
