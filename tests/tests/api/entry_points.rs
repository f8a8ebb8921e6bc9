//! How the entry points carry derivatives between tangents and shadows.

use cotangent::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

fn message<T>(call: impl FnOnce() -> T) -> String {
    *catch_unwind(AssertUnwindSafe(call)).err().expect("it panics").downcast().unwrap()
}

#[derive(Clone, Copy, Differentiable)]
struct Point {
    x: f64,
    y: f64,
}

#[derive(Clone, Differentiable)]
enum Load {
    Free,
    Spring(f32),
}

#[derive(Clone, Differentiable)]
struct Body {
    points: Vec<Point>,
    rows: Vec<Vec<f64>>,
    load: Load,
    mass: Option<Box<f64>>,
}

#[autodiff]
fn energy(body: &Body, owned: Vec<Vec<f64>>) -> f64 {
    let load = match body.load {
        Load::Free => 0.0,
        Load::Spring(k) => k as f64,
    };
    let mut moved = owned;
    let last = moved.pop().unwrap();
    body.points[1].x * body.points[0].y + body.rows[1][0] * load + last[0] * last[0]
}

fn body() -> Body {
    let points = vec![Point { x: 1.0, y: 2.0 }, Point { x: 3.0, y: 4.0 }];
    Body { points, rows: vec![vec![], vec![5.0]], load: Load::Spring(6.0), mass: Some(Box::new(1.0)) }
}

#[test]
fn every_kind_of_field_gets_its_gradient() {
    let (d_body, d_owned) = energy::grad(&body(), vec![vec![1.0], vec![7.0]]);
    assert_eq!((d_body.points[0].y, d_body.points[1].x, d_body.rows[1][0]), (3.0, 2.0, 6.0));
    assert_eq!((d_body.load, d_body.mass), (LoadTangent::Spring(5.0), Some(Box::new(0.0))));
    assert_eq!(d_owned, [[0.0], [14.0]]);
    assert!(d_owned[0][0].is_sign_positive());
    cotangent::check!(energy(&body(), vec![vec![1.0], vec![7.0]])).unwrap();
}

#[test]
fn a_shadow_takes_the_variants_of_its_value() {
    let mut out = Body { load: Load::Free, mass: None, ..body() }.zero_tangent();
    out.points[0].x = 9.0;
    energy::grad_into(&body(), vec![vec![7.0]], (&mut out, &mut vec![vec![0.0]]));
    assert_eq!(out, energy::grad(&body(), vec![vec![7.0]]).0);
}

#[autodiff]
fn grow(list: &mut Vec<f64>, x: &[f64]) -> Vec<f64> {
    list[0] *= x[0];
    list.push(x[1] * x[1]);
    vec![x[0] * x[1]]
}

#[test]
fn a_buffer_may_change_its_shape() {
    let (x, mut list, mut tangent) = ([2.0, 3.0], vec![5.0], vec![1.0]);
    let (_, slope) = grow::forward(Duplicated(&mut list, &mut tangent), Duplicated(&x, &[1.0, 1.0]));
    assert_eq!((list, tangent, slope), (vec![10.0, 9.0], vec![7.0, 6.0], vec![5.0]));

    let (mut list, mut shadow, mut dx) = (vec![5.0], vec![1.0], [0.0; 2]);
    grow::reverse(Duplicated(&mut list, &mut shadow), Duplicated(&x, &mut dx), vec![10.0]);
    assert_eq!((shadow, dx), (vec![2.0], [35.0, 20.0]));
}

#[test]
fn a_wrong_shape_panics_before_anything_is_written() {
    let (mut list, mut dx) = (vec![5.0], [1.0; 3]);
    let call = || grow::reverse(Duplicated(&mut list, &mut vec![0.0]), Duplicated(&[2.0, 3.0], &mut dx), vec![1.0]);
    assert_eq!(message(call), "`x` has length 2, but its shadow has length 3");
    assert_eq!((list, dx), (vec![5.0], [1.0; 3]));
    let call = || grow::reverse(Duplicated(&mut vec![5.0], &mut vec![0.0]), Const(&[2.0, 3.0]), vec![]);
    assert_eq!(message(call), "the result has length 1, but the seed has length 0");
}

#[autodiff]
fn products(x: &[f64], scale: &f64) -> Vec<f64> {
    vec![x[0] * x[1] * *scale]
}

#[test]
fn a_pullback_outlives_the_arguments() {
    let (_, pullback) = products::vjp(&[2.0, 3.0].map(|x| x * 1.0), &f64::from(2));
    assert_eq!(pullback(vec![0.5]), (vec![3.0, 2.0], 3.0));
}

#[autodiff]
fn square(x: &[f64]) -> f64 {
    x[0] * x[0]
}

#[test]
fn an_entry_point_is_a_function_of_any_lifetime() {
    fn at_three(grad: impl Fn(&[f64]) -> Vec<f64>, into: impl Fn(&[f64], &mut [f64]) -> f64) -> (Vec<f64>, f64) {
        (grad(&[3.0]), into(&[3.0], &mut [0.0]))
    }
    assert_eq!(at_three(square::grad, square::grad_into), (vec![6.0], 9.0));
}

#[test]
fn a_sparse_matrix_refuses_a_pattern_that_hides_an_entry() {
    let diagonal = cotangent::sparse::Pattern::new(2, 2, [(0, 0), (1, 1)]);
    let coupled = differentiable!(|x: &[f64]| vec![x[0] + 1e-6 * x[1], x[1]]);
    assert!(message(|| coupled.sparse_jacobian(&[1.0, 1.0], &diagonal)).contains("(0, 1)"));
}

#[test]
fn a_parameter_may_hide_a_lifetime_or_name_an_associated_type() {
    struct Table<'a>(&'a [f64]);

    #[autodiff(table = Const)]
    fn look_up(x: f64, table: Table) -> f64 {
        x * table.0[0]
    }

    #[autodiff(I = Const, first = Const)]
    fn counted<I: Iterator<Item: Into<f64>>>(x: f64, first: I::Item) -> f64 {
        let first: f64 = first.into();
        x * first
    }

    assert_eq!(look_up::grad(1.0, Table(&[4.0])), 4.0);
    assert_eq!(counted::<std::ops::Range<u8>>::grad(1.0, 3), 3.0);
}

#[test]
fn packed_arguments_may_mix_their_widths() {
    #[autodiff]
    fn mixed(point: Point, narrow: [f32; 2], others: &[Point]) -> f64 {
        point.y * narrow[1] as f64 + others[1].x * point.x
    }
    let points = body().points;
    let (d_point, d_narrow, d_others) = mixed::grad(points[0], [5.0, 7.0], &points);
    assert_eq!((d_point.x, d_point.y, d_narrow, d_others[1].x), (3.0, 7.0, [0.0, 2.0], 1.0));
    assert_eq!(mixed::reverse(Const(points[0]), Active([5.0, 7.0]), Const(&points), 2.0).1.1, [0.0, 4.0]);
}

#[test]
fn a_gradient_gives_errors_and_other_outputs_back() {
    #[autodiff]
    fn loss(x: &[f64]) -> Result<(f64, Vec<f64>), String> {
        let residuals: Vec<f64> = x.iter().map(|x| x - 1.0).collect();
        if residuals.is_empty() {
            return Err("empty".into());
        }
        Ok((residuals.iter().map(|r| r * r).sum(), residuals))
    }
    assert_eq!(loss::value_and_grad(&[3.0, 0.0]), Ok(((5.0, vec![2.0, -1.0]), vec![4.0, -2.0])));
    assert_eq!(loss::grad(&[]), Err("empty".into()));
}
