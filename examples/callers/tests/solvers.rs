//! The solvers' derivatives are right, and their cost does not grow with their steps.

#[path = "../../../tests/tests/support/allocations.rs"]
mod allocations;

use allocations::allocations;
use cotangent::check;
use cotangent::prelude::*;
use runge_kutta::{Options, solve};
use solver_callers::{populations, sag};

#[test]
fn both_models_agree_with_differences() {
    check!(populations(&[1.0, 0.7, 1.3], &[0.2, 0.5, 0.1], 2.0), rtol = 1e-5).unwrap();
    check!(sag(&[0.1, 0.4, 0.2, 0.3], &[1.0, -2.0, 0.5, 3.0])).unwrap();
}

#[test]
fn decay_has_its_closed_form_in_either_direction_of_time() {
    #[autodiff]
    fn decay(rate: f64, start: f64, end: f64) -> f64 {
        solve(|_, y, dy| dy[0] = -rate * y[0], &[start], Options { end, rtol: 1e-10, atol: 1e-12 })[0]
    }

    // From a start of zero the solution is flat, and the adjoint needs steps of its own.
    for (start, end) in [(2.0, 1.5), (2.0, -0.5), (2.0, 0.0), (0.0, 1.5)] {
        let factor = f64::exp(-3.0 * end);
        let expected = [-end * start * factor, factor, -3.0 * start * factor];
        for found in [
            <[f64; 3]>::from(decay::grad(3.0, start, end)).to_vec(),
            decay::jacobian(3.0, start, end).as_slice().to_vec(),
        ] {
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7), "{found:?} is not {expected:?}");
        }
    }
}

#[test]
fn a_capture_may_first_be_read_in_the_adjoint() {
    #[autodiff]
    fn kicked(strength: f64) -> f64 {
        let kick = |t: f64| strength * (1.0 - t).powi(6);
        let options = Options { end: 2.0, rtol: 1e-10, atol: 1e-10 };
        solve(|t, _, dy| dy[0] = if t < 1.0 { kick(t) } else { 0.0 }, &[0.0], options)[0]
    }
    assert!((kicked::grad(3.0) - 1.0 / 7.0).abs() < 1e-7);
}

#[test]
fn no_step_allocates() {
    let (rates, start) = (vec![1.0; 20], vec![0.2; 20]);
    let [short, long] = [2.0, 200.0].map(|end| allocations(|| populations::grad(&rates, &start, end)));
    // The trajectory doubles its room a few more times.
    assert!(long <= short + 16, "{short} allocations grew to {long}");
    let [short, long] = [2.0, 200.0]
        .map(|end| allocations(|| populations::forward(Const(&rates), Const(&start), Duplicated(end, 1.0))));
    assert_eq!(short, long);

    let loads: Vec<f64> = (0..200).map(|i| f64::from(i).sin()).collect();
    let [few, many] = [100.0, 0.001].map(|tie| allocations(|| sag::grad(&vec![tie; 200], &loads)));
    assert!(few == many && many < 100, "{few} allocations grew to {many}");
}
