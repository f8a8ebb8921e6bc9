//! The entry points, and the shapes of their shadows.

use cotangent::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[autodiff]
fn area(sides: &[f64]) -> f64 {
    sides[0] * sides[1]
}

#[test]
fn grad_into_overwrites_and_reverse_adds() {
    let mut shadow = [9.0; 3];
    assert_eq!(area::grad_into(&[2.0, 5.0, 7.0], &mut shadow), 10.0);
    assert_eq!(shadow, [5.0, 2.0, 0.0]);
    area::reverse(Duplicated(&[2.0, 5.0, 7.0], &mut shadow), 2.0);
    assert_eq!(shadow, [15.0, 6.0, 0.0]);
}

#[test]
fn a_pullback_outlives_its_argument_and_release_memory() {
    #[autodiff]
    fn squares(x: &[f64]) -> Vec<f64> {
        x.iter().map(|v| v * v).collect()
    }
    let mut x = vec![2.0, 3.0];
    let (value, pullback) = squares::vjp(&x);
    x.fill(f64::NAN);
    cotangent::release_memory();
    assert_eq!(value, [4.0, 9.0]);
    assert_eq!(pullback(vec![1.0, 10.0]), [4.0, 60.0]);
}

#[test]
fn the_shadow_of_a_mutable_argument_holds_the_seed_then_the_gradient() {
    #[autodiff]
    fn square_first(x: &mut [f64]) {
        x[0] = x[0].powi(2);
    }
    let (mut x, mut shadow) = ([3.0, 4.0], [2.0, 5.0]);
    square_first::reverse(Duplicated(&mut x[..], &mut shadow[..]), ());
    assert_eq!((x, shadow), ([9.0, 4.0], [12.0, 5.0]));
}

#[test]
fn a_gradient_has_the_shape_of_its_arguments() {
    #[autodiff(offset = Const)]
    fn f(pair: (f64, f64), offset: f64, row: [f64; 2], small: f32) -> f64 {
        pair.1 * row[0] * small as f64 + offset
    }
    assert_eq!(f::grad((1.0, 2.0), 7.0, [3.0, 4.0], 5.0), ((0.0, 15.0), [10.0, 0.0], 6.0_f32));
}

#[test]
fn a_shadow_of_the_wrong_length_panics_before_any_write() {
    let mut shadow = [9.0; 3];
    let panic = catch_unwind(AssertUnwindSafe(|| area::grad_into(&[2.0, 5.0], &mut shadow))).unwrap_err();
    assert_eq!(panic.downcast_ref::<String>().unwrap(), "`sides` has length 2, but its shadow has length 3");
    assert_eq!(shadow, [9.0; 3]);
}

#[derive(Differentiable)]
struct Window<'a> {
    values: &'a [f64],
}

#[test]
fn a_lifetime_may_be_hidden() {
    #[autodiff]
    fn spread(window: &Window) -> f64 {
        window.values[1] * window.values[1] - window.values[0]
    }
    let window = Window { values: &[1.0, 3.0] };
    assert_eq!(spread::grad(&window).values, [-1.0, 6.0]);
    assert_eq!(differentiable!(|window: &Window| spread(window)).grad(&window).values, [-1.0, 6.0]);
    assert_eq!(differentiable!(|window: &Window<'_>| spread(window)).jacobian(&window).as_slice(), [-1.0, 6.0]);
}

#[test]
fn only_a_matrix_needs_a_borrowing_argument_to_be_clone() {
    #[autodiff(window = Const)]
    fn scaled(x: f64, window: Window<'_>, calls: Option<&mut usize>) -> f64 {
        if let Some(calls) = calls {
            *calls += 1;
        }
        x * window.values[0]
    }
    #[autodiff(data = Const)]
    fn counted(x: f64, data: Option<&[f64]>) -> f64 {
        x * data.map_or(0, <[f64]>::len) as f64
    }
    let mut calls = 0;
    assert_eq!((scaled::grad(1.0, Window { values: &[3.0] }, Some(&mut calls)), calls), (3.0, 1));
    assert_eq!(counted::jacobian(1.0, Some(&vec![0.0; calls + 1])).as_slice(), [2.0]);
}
