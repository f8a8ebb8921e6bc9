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

#[test]
fn a_local_that_is_lent_to_a_const_parameter_stays_constant() {
    fn plain(count: f64) -> f64 {
        count + 1.0
    }
    #[autodiff(counts = Const)]
    fn tally(v: f64, counts: &mut [f64]) -> f64 {
        counts[0] += 1.0;
        v * v * counts[0]
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut counts = vec![0.0];
        let mut total = 0.0;
        for &v in x {
            total += tally(v, &mut counts);
        }
        total * plain(counts[0])
    }
    assert_eq!(f::grad(&[1.0, 2.0]), [6.0, 24.0]);
    assert_derivatives!(f, [0.3, -1.2]);
}

#[test]
fn a_const_closure_is_called_as_it_was_written() {
    #[autodiff(forcing = Const)]
    fn driven(y: f64, forcing: impl Fn(f64) -> f64) -> f64 {
        y * y * forcing(2.0)
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        driven(x[0], |t| t * 3.0)
    }
    assert_eq!(f::grad(&[5.0]), [60.0]);
    assert_derivatives!(f, [0.3]);
}

#[test]
fn a_renamed_function_calls_itself_by_either_name() {
    mod power {
        pub const BASE: f64 = 1.0;
    }
    #[autodiff(name = power_ad)]
    fn power(x: f64, n: u32) -> f64 {
        if n == 0 { power::BASE } else { x * power(x, n - 1) }
    }
    #[autodiff(name = halving_ad)]
    fn halving(x: f64) -> f64 {
        if x < 1.0 { x } else { halving_ad(x / 2.0) }
    }
    assert_eq!(power_ad::grad(2.0, 3), 12.0);
    assert_eq!(power_ad::forward(Duplicated(2.0, 1.0), Const(3)), (8.0, 12.0));
    assert_eq!(halving_ad::grad(3.0), 0.25);
}

#[test]
fn a_temporary_counter_may_be_lent() {
    #[autodiff]
    fn counted(x: f64, calls: &mut usize) -> f64 {
        *calls += 1;
        x * x
    }
    #[autodiff]
    fn f(x: f64) -> f64 {
        counted(x, &mut 0)
    }
    assert_eq!(f::grad(3.0), 6.0);
}

mod operators_as_methods {
    use cotangent::prelude::*;
    use std::ops::{Mul, MulAssign};

    #[derive(Clone, Copy, Differentiable)]
    struct Length(f64);

    #[autodiff]
    impl Mul<f64> for Length {
        type Output = Length;

        fn mul(self, factor: f64) -> Length {
            Length(self.0 * factor)
        }
    }

    #[autodiff]
    impl MulAssign<f64> for Length {
        fn mul_assign(&mut self, factor: f64) {
            self.0 *= factor;
        }
    }

    #[autodiff]
    impl Length {
        fn stretch_twice(&mut self, factor: f64) -> Length {
            self.mul_assign(factor);
            self.mul(factor)
        }
    }

    #[autodiff]
    fn cube(x: f64) -> f64 {
        Length(x).stretch_twice(x).0
    }

    #[test]
    fn a_mutable_reference_has_its_targets_operators() {
        assert_eq!(cube::grad(2.0), 12.0);
    }
}
