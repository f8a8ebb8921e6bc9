//! Small calls keep their tape and their shadows on the call stack, and larger ones outgrow it unharmed.

use crate::allocations::allocations;
use cotangent::{Matrix, prelude::*};

#[derive(Differentiable, Clone, Copy)]
struct Spring {
    stiffness: f32,
    ends: [f64; 2],
}

#[autodiff]
fn forces(spring: &Spring, load: (f64, f32), at: &[f64; 3]) -> [f64; 2] {
    let pull = spring.stiffness as f64 * (spring.ends[1] - spring.ends[0]);
    [pull * at[0] + load.0 * at[1], load.1 as f64 * at[2] - pull]
}

#[autodiff]
fn work(pairs: [(f64, f64); 8], spring: &Spring) -> f64 {
    pairs[0].0 * pairs[7].1 * spring.ends[1]
}

const SPRING: Spring = Spring { stiffness: 2.0, ends: [1.0, 4.0] };
const LOAD: (f64, f32) = (5.0, 7.0);
const AT: [f64; 3] = [0.5, 3.0, 8.0];
const JACOBIAN: [[f64; 8]; 2] = [[1.5, -1.0, 1.0, 3.0, 0.0, 6.0, 5.0, 0.0], [-3.0, 2.0, -2.0, 0.0, 8.0, 0.0, 0.0, 7.0]];

#[test]
fn arguments_of_a_fixed_size_allocate_nothing() {
    let (mut d_spring, mut d_at, mut matrix) = (SPRING.zero_tangent(), [0.0; 3], Matrix::default());
    let reverse =
        || forces::reverse(Duplicated(&SPRING, &mut d_spring), Active(LOAD), Duplicated(&AT, &mut d_at), [1.0, 0.0]);
    assert_eq!(allocations(reverse), 0);
    assert_eq!((d_spring.stiffness, d_spring.ends, d_at), (3.0, [-2.0, 2.0], [12.0, 10.0, 0.0]));
    assert_eq!(allocations(|| forces::forward(Duplicated(&SPRING, &d_spring), Const(LOAD), Duplicated(&AT, &AT))), 0);
    assert_eq!(allocations(|| work::grad([(1.0, 2.0); 8], &SPRING)), 0);
    assert_eq!(allocations(|| forces::jacobian_into(&SPRING, LOAD, &AT, &mut matrix)), 0);
    assert_eq!(allocations(|| forces::jacobian_reverse_into(&SPRING, LOAD, &AT, &mut matrix)), 0);
}

#[test]
fn only_what_is_returned_is_allocated() {
    assert_eq!(allocations(|| forces::vjp(&SPRING, LOAD, &AT).1([1.0, 0.0])), 1);
    assert_eq!(allocations(|| forces::jacobian(&SPRING, LOAD, &AT)), 1);
}

#[test]
fn a_matrix_of_any_shape_is_overwritten() {
    for (rows, cols) in [(0, 0), (1, 3), (8, 2), (2, 8), (9, 9)] {
        let mut forward = Matrix::zeros(rows, cols);
        forward.as_mut_slice().fill(f64::NAN);
        let mut reverse = forward.clone();
        forces::jacobian_into(&SPRING, LOAD, &AT, &mut forward);
        forces::jacobian_reverse_into(&SPRING, LOAD, &AT, &mut reverse);
        assert_eq!((forward.rows(), forward.as_slice()), (2, JACOBIAN.as_flattened()));
        assert_eq!(forward, reverse);
    }
}

#[test]
fn pullbacks_wait_while_other_calls_run() {
    let pullbacks = [0, 1].map(|_| forces::vjp(&SPRING, LOAD, &AT).1);
    work::grad([(1.0, 2.0); 8], &SPRING);
    for (pullback, (seed, row)) in pullbacks.into_iter().zip([[1.0, 0.0], [0.0, 1.0]].into_iter().zip(JACOBIAN)) {
        let (spring, load, at) = pullback(seed);
        let [first, second] = spring.ends;
        assert_eq!([spring.stiffness.into(), first, second, load.0, load.1.into(), at[0], at[1], at[2]], row);
    }
}

/// Each row has a shadow and runs of its own.
#[autodiff]
fn products(rows: &[Vec<f32>]) -> Vec<f64> {
    let mut out = Vec::new();
    for row in rows {
        out.push(row[0] as f64 * row[1] as f64);
    }
    out
}

#[test]
fn shadows_and_tapes_outgrow_the_call_stack() {
    for len in [0, 1, 2, 3, 16, 17, 33, 70, 140] {
        let rows: Vec<_> = (0..len).map(|i| vec![i as f32, -2.0]).collect();
        let mut expected = Matrix::zeros(len, 2 * len);
        (0..len).for_each(|i| (expected[(i, 2 * i)], expected[(i, 2 * i + 1)]) = (-2.0, i as f64));
        assert_eq!(products::jacobian(&rows), expected);
        assert_eq!(products::jacobian_reverse(&rows), expected);
        let (mut added, swapped) =
            (rows.zero_tangent(), rows.iter().map(|row| vec![row[1], row[0]]).collect::<Vec<_>>());
        products::reverse(Duplicated(&rows, &mut added), vec![1.0; len]);
        assert_eq!(added, swapped);
        assert_eq!(products::vjp(&rows).1(vec![1.0; len]), swapped);
    }
}
