//! Jacobians: batched, by reverse mode, and sparse.

use cotangent::Matrix;
use cotangent::prelude::*;
use cotangent::sparse::{Pattern, SparseMatrix};
use std::cell::Cell;

#[derive(Clone, Differentiable)]
struct Arm {
    lengths: [f64; 2],
    #[activity(Const)]
    reach: f64,
    angles: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Differentiable)]
struct Point {
    x: f64,
    y: f32,
}

#[autodiff]
impl Arm {
    fn tip(&self, scale: f64) -> Result<Point, String> {
        if scale > self.reach {
            return Err("too far".to_owned());
        }
        let y = self.lengths[1] * self.angles[1] * self.angles[2];
        Ok(Point { x: scale * self.lengths[0] * self.angles[0], y: y as f32 })
    }
}

#[autodiff]
fn tip(arm: Arm, scale: f64) -> Result<Point, String> {
    arm.tip(scale)
}

fn arm() -> Arm {
    Arm { lengths: [2.0, 3.0], reach: 100.0, angles: vec![5.0, 7.0, 11.0] }
}

const TIP: [f64; 12] = [50.0, 0.0, 20.0, 0.0, 0.0, 10.0, 0.0, 77.0, 0.0, 33.0, 21.0, 0.0];

#[test]
fn structs_are_flattened_in_declaration_order() {
    for jacobian in [tip::jacobian(arm(), 10.0), tip::jacobian_reverse(arm(), 10.0)] {
        assert_eq!((jacobian.rows(), jacobian.cols(), jacobian.as_slice()), (2, 6, &TIP[..]));
    }
}

#[test]
fn a_method_has_a_jacobian() {
    let tip = differentiable!(|arm: &Arm, scale: f64| arm.tip(scale));
    assert_eq!(tip.jacobian(&arm(), 10.0).as_slice(), TIP);
    assert_eq!(tip.jacobian_reverse(&arm(), 10.0).as_slice(), TIP);
    assert_eq!(tip.sparse_jacobian(&arm(), 10.0, &tip.jacobian_pattern(&arm(), 10.0)).to_dense().as_slice(), TIP);
}

#[test]
fn an_error_has_no_rows_and_is_returned() {
    let mut jacobian = Matrix::zeros(9, 9);
    assert_eq!(tip::jacobian_into(arm(), 101.0, &mut jacobian), Err("too far".to_owned()));
    assert_eq!((jacobian.rows(), jacobian.cols()), (0, 6));
    assert_eq!(tip::jacobian_reverse_into(arm(), 10.0, &mut jacobian), Ok(Point { x: 100.0, y: 231.0 }));
    assert_eq!(jacobian.as_slice(), TIP);
}

#[autodiff(times = Const)]
fn accumulate(rate: f64, times: &[f64], out: &mut Vec<f64>) -> f64 {
    out[0] *= rate;
    for t in times {
        out.push(rate * rate * t);
    }
    -rate
}

#[test]
fn a_buffer_is_an_output_and_is_written_once() {
    for jacobian in [accumulate::jacobian, accumulate::jacobian_reverse] {
        let mut out = vec![4.0];
        assert_eq!(jacobian(3.0, &[1.0, 2.0], &mut out).as_slice(), [-1.0, 4.0, 6.0, 12.0]);
        assert_eq!(out, [12.0, 9.0, 18.0]);
    }
}

#[autodiff]
fn shift(state: &mut [f64]) {
    for i in 1..state.len() {
        state[i] += 2.0 * state[i - 1];
    }
}

#[test]
fn a_lone_buffer_is_an_input_too() {
    for jacobian in [shift::jacobian, shift::jacobian_reverse] {
        let mut state = [1.0; 6];
        let jacobian = jacobian(&mut state);
        assert_eq!(jacobian.row(5), [32.0, 16.0, 8.0, 4.0, 2.0, 1.0]);
        assert_eq!(state, [1.0, 3.0, 7.0, 15.0, 31.0, 63.0]);
    }
}

#[autodiff]
fn scaled(x: &[f64], factor: f64, total: &mut f64) -> Vec<f64> {
    *total += x[0] * factor;
    x.iter().map(|v| v * factor).collect()
}

#[test]
fn a_batch_carries_each_tangent() {
    let (mut total, mut d_total) = (1.0, [10.0, 20.0, 30.0]);
    let x = Duplicated(&[2.0, 3.0], &[[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]);
    let (value, tangents) =
        scaled::forward_batch(x, Duplicated(5.0, [0.0, 0.0, 1.0]), Duplicated(&mut total, &mut d_total));
    assert_eq!((value, tangents), (vec![10.0, 15.0], [vec![5.0, 0.0], vec![0.0, 5.0], vec![2.0, 3.0]]));
    assert_eq!((total, d_total), (11.0, [15.0, 20.0, 32.0]));
    let (_, tangents) =
        scaled::forward_batch(Const(&[2.0]), Duplicated(5.0, [1.0]), Duplicated(&mut total, &mut [0.0]));
    assert_eq!(tangents, [[2.0]]);
}

#[test]
#[should_panic(expected = "`x` has length 2, but its shadow has length 1")]
fn a_batch_checks_every_shape() {
    let x = Duplicated(&[2.0, 3.0], &[vec![1.0, 0.0], vec![0.0]]);
    scaled::forward_batch(x, Const(5.0), Duplicated(&mut 0.0, &mut [0.0; 2]));
}

#[autodiff(opaque)]
fn consume(weights: Vec<f64>, buffer: &mut [f64]) -> f64 {
    buffer[0] *= weights[0];
    buffer[0]
}

#[frule(consume, weights = Active, buffer = Duplicated)]
fn consume_frule(weights: Vec<f64>, d_weights: Vec<f64>, buffer: &mut [f64], d_buffer: &mut [f64]) -> (f64, f64) {
    d_buffer[0] = d_buffer[0] * weights[0] + buffer[0] * d_weights[0];
    (consume(weights, buffer), d_buffer[0])
}

#[autodiff(forward)]
fn through_rules(x: &[f64]) -> [f64; 2] {
    let mut buffer = [x[1]];
    let area = cotangent::quad::quadgk(|t| x[2] * t, 0.0, x[0], Default::default()).0;
    [consume(vec![x[0]], &mut buffer) + buffer[0], area]
}

#[test]
fn each_lane_goes_through_the_rule() {
    let jacobian = through_rules::jacobian(&[2.0, 3.0, 5.0]);
    let expected = [6.0, 4.0, 0.0, 10.0, 0.0, 2.0];
    assert!(jacobian.as_slice().iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{jacobian:?}");
}

#[autodiff(calls = Const)]
fn band(x: &[f64], calls: &Cell<usize>) -> Vec<f64> {
    calls.set(calls.get() + 1);
    let mut out = Vec::new();
    for i in 0..x.len() {
        let left = if i > 0 { x[i - 1] } else { 0.0 };
        let right = if i + 1 < x.len() { x[i + 1] } else { 0.0 };
        out.push((3.0 - 2.0 * x[i]) * x[i] - left - 2.0 * right * x[i]);
    }
    out
}

fn tridiagonal(n: usize) -> Pattern {
    Pattern::new(n, n, (0..n).flat_map(|i| (i.saturating_sub(1)..n.min(i + 2)).map(move |j| (i, j))))
}

#[test]
fn a_band_takes_few_evaluations_and_shows_at_zero() {
    let (x, calls) = (vec![0.0; 20_000], Cell::new(0));
    let pattern = band::jacobian_pattern(&x, &calls);
    assert!(pattern == tridiagonal(x.len()));
    assert!(calls.replace(0) < 40);
    let jacobian = band::sparse_jacobian(&x, &calls, &pattern);
    assert_eq!((calls.get(), &jacobian.values()[..5]), (1, &[3.0, 0.0, -1.0, 3.0, 0.0][..]));
    assert!(jacobian.values()[2..].chunks(3).all(|row| [-1.0, 3.0, 0.0].starts_with(row)));
}

#[autodiff]
fn scattered(x: &[f64], picks: &[Vec<usize>]) -> Vec<f64> {
    picks.iter().map(|row| row.iter().map(|&j| x[j] * (j + row.len()) as f64).sum::<f64>().sin()).collect()
}

#[test]
fn any_pattern_is_detected_and_recovered() {
    let mut state = 1_usize;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % bound
    };
    for cols in [1, 2, 5, 16, 17, 70] {
        for most in [1, 4, 40] {
            let picks: Vec<Vec<usize>> =
                (0..below(30)).map(|_| (0..below(most + 1)).map(|_| below(cols)).collect()).collect();
            let x: Vec<f64> = (0..cols).map(|j| j as f64 / 7.0).collect();
            let entries = picks.iter().enumerate().flat_map(|(i, row)| row.iter().map(move |&j| (i, j)));
            let pattern = scattered::jacobian_pattern(&x, &picks);
            assert_eq!(pattern, Pattern::new(picks.len(), cols, entries));
            assert_eq!(scattered::sparse_jacobian(&x, &picks, &pattern).to_dense(), scattered::jacobian(&x, &picks));
        }
    }
}

#[test]
fn nothing_has_an_empty_jacobian() {
    let calls = Cell::new(0);
    assert_eq!(band::jacobian(&[], &calls), Matrix::default());
    assert_eq!(band::jacobian_reverse(&[], &calls), Matrix::default());
    assert!(band::sparse_jacobian(&[], &calls, &band::jacobian_pattern(&[], &calls)).values().is_empty());
}

#[test]
#[should_panic(expected = "the pattern is 3 × 3, but the derivative is 4 × 4")]
fn a_pattern_of_another_shape_panics() {
    band::sparse_jacobian_into(&[1.0; 4], &Cell::new(0), &mut SparseMatrix::zeros(&tridiagonal(3)));
}

#[test]
#[should_panic(expected = "row 1 of the derivative has an entry that the pattern lacks")]
fn a_missing_entry_panics_where_it_shows() {
    band::sparse_jacobian(&[1.0; 2], &Cell::new(0), &Pattern::new(2, 2, [(0, 0), (0, 1), (1, 1)]));
}

/// Its outputs change from call to call: in number if it `grows`, and else in the value of the last.
#[autodiff(calls = Const)]
fn drifting(x: &[f64], grows: bool, calls: &Cell<usize>) -> Vec<f64> {
    calls.set(calls.get() + 1);
    let mut out = x.to_vec();
    if grows {
        out.resize(x.len() + calls.get(), 0.0);
    } else {
        out.push(calls.get() as f64);
    }
    out
}

#[test]
fn a_call_that_cannot_be_repeated_panics() {
    for (len, grows, expected) in [(5, true, "in shape"), (5, false, "in value"), (40, false, "in value")] {
        let x = vec![1.0; len];
        let forward = std::panic::catch_unwind(|| drifting::jacobian(&x, grows, &Cell::new(0)));
        let reverse = std::panic::catch_unwind(|| drifting::jacobian_reverse(&x, grows, &Cell::new(0)));
        for outcome in [forward, reverse] {
            assert!(outcome.unwrap_err().downcast_ref::<&str>().unwrap().contains(expected));
        }
    }
}
