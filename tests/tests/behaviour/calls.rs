//! Calls between annotated functions, across modules.

use cotangent::prelude::*;

use geometry::norm as length;

#[autodiff]
mod geometry {
    pub fn norm(x: &[f64]) -> f64 {
        x.iter().map(|v| v * v).sum::<f64>().sqrt()
    }

    pub fn scale(x: &mut [f64], factor: f64) {
        for i in 0..x.len() {
            x[i] *= factor;
        }
    }

    pub fn polar(radius: f64, angle: f64) -> (f64, f64) {
        (radius * angle.cos(), radius * angle.sin())
    }
}

#[test]
fn a_renamed_import_keeps_its_derivative() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        length(x).ln()
    }
    assert_derivatives!(f, [3.0, 4.0]);
}

#[test]
fn a_buffer_changes_after_a_callee_has_read_it() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let before = geometry::norm(&v);
        geometry::scale(&mut v, before);
        v[0] * geometry::norm(&v)
    }
    assert_derivatives!(f, [0.6, -1.2, 0.3]);
}

#[test]
fn a_tuple_result_and_a_constant_argument() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (a, b) = geometry::polar(x[0], x[1]);
        a * b + geometry::polar(2.0, x[0]).1
    }
    assert_derivatives!(f, [1.5, 0.4]);
}

#[test]
fn recursion() {
    #[autodiff]
    fn power(x: f64, n: u32) -> f64 {
        if n == 0 { 1.0 } else { x * power(x, n - 1) }
    }
    assert_eq!(power::value_and_grad(2.0, 5), (32.0, 80.0));
    assert_eq!(power::forward(Duplicated(2.0, 1.0), Const(5)), (32.0, 80.0));
}
