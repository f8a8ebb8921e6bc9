//! Writes in place, sub-slices and aliasing.

use cotangent::prelude::*;

#[test]
fn an_overwritten_element_loses_its_derivative() {
    #[autodiff]
    fn f(x: f64) -> f64 {
        let mut cells = [x, x * x];
        cells[0] = 5.0;
        cells[0] * cells[1]
    }
    assert_eq!(f::grad(3.0), 30.0);
}

#[test]
fn a_recurrence_in_place() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        for i in 1..v.len() {
            v[i] = v[i].sin() * v[i - 1];
        }
        v[v.len() - 1]
    }
    assert_derivatives!(f, [0.7, 1.1, -0.4, 2.0], [0.7]);
}

#[test]
fn two_indices_may_name_one_element() {
    #[autodiff]
    fn f(x: &[f64], i: usize, j: usize) -> f64 {
        let mut v = x.to_vec();
        v[i] *= v[j];
        v[i]
    }
    assert_eq!(f::grad(&[3.0, 5.0], 0, 1), [5.0, 3.0]);
    assert_eq!(f::grad(&[3.0, 5.0], 0, 0), [6.0, 0.0]);
}

#[test]
fn overlapping_sub_slices_are_passed_together() {
    #[autodiff]
    fn dot(a: &[f64], b: &[f64]) -> f64 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        dot(x, x) + dot(&x[..2], &x[1..])
    }
    assert_eq!(f::grad(&[1.0, 2.0, 3.0]), [4.0, 8.0, 8.0]);
}

#[test]
fn a_vec_holds_constants_beside_active_values() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut v = vec![2.0; 2];
        for i in 0..x.len() {
            v.push(x[i] * v[i + 1]);
        }
        v.swap(0, 3);
        v[0] * v[2] + v[3]
    }
    assert_derivatives!(f, [0.5, 1.5, 2.5]);
}

#[test]
fn scratch_space_is_reused_by_each_iteration() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut row = vec![0.0; x.len()];
        let mut total = 0.0;
        for i in 0..x.len() {
            for j in 0..x.len() {
                row[j] = x[i] * x[j];
            }
            total += row[0].sin() * row[i];
        }
        total
    }
    assert_derivatives!(f, [0.5, -1.5, 0.8]);
}

#[test]
fn pullbacks_outlive_their_neighbours_and_a_release_of_memory() {
    #[autodiff]
    fn orbit(rate: f64) -> f64 {
        let mut y = 0.5;
        for _ in 0..20_000 {
            y = (rate * y).cos();
        }
        y
    }
    let mut pullbacks = Vec::from([0.1, 0.2, 0.3, 0.4, 0.5].map(|rate| (rate, orbit::vjp(rate).1)));
    drop(pullbacks.remove(1));
    cotangent::release_memory();
    for (rate, pullback) in pullbacks {
        assert_eq!(orbit::grad(rate), pullback(1.0));
    }
}
