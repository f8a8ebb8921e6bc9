//! Programs at the edge of what each optimisation accepts, on inputs that end a strip at every lane.

use cotangent::prelude::*;
use std::ops::{AddAssign, Index, IndexMut, Mul};

fn assert_close(got: &[f64], expected: &[f64]) {
    let scale = expected.iter().fold(0.0_f64, |most, slope| most.max(slope.abs()));
    assert!(got.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-12 * scale), "{got:?} and {expected:?}");
}

/// Forward mode has none of the optimisations, and so is the oracle for both ways to run the reverse sweep.
macro_rules! checked {
    ($($name:ident)*) => {
        mod checked {
            $(#[test]
            fn $name() {
                for len in 3..14 {
                    let x: Vec<f64> = (0..len).map(|i| (1.7 * f64::from(i * i + len)).sin() + 0.1).collect();
                    let axis = |i| (0..x.len()).map(|j| f64::from(i == j)).collect::<Vec<_>>();
                    let slope = |i| super::$name::forward(cotangent::Duplicated(&x[..], &axis(i)[..])).1;
                    let expected: Vec<f64> = (0..x.len()).map(slope).collect();
                    cotangent::check!(super::$name(&x)).unwrap();
                    super::assert_close(&super::$name::grad(&x), &expected);
                    super::assert_close(&super::$name::vjp(&x).1(1.0), &expected);
                }
            })*
        }
    };
}

checked! {
    stencil wide_windows updated_in_place shifted_in_place fixed_cell_and_sum fields_and_own_index
    seed_from_data seed_from_a_later_value seed_under_a_hidden_name seed_through_an_own_operator left_midway
    recursion stateful_source lent_items scratch_buffer buffer_that_carries buffer_read_while_filled
    buffer_of_changing_extent running_extremes filtered constant_arguments replaced_row
}

#[autodiff]
fn norm(x: &[f64]) -> f64 {
    x.iter().enumerate().map(|(i, v)| (v + i as f64) * v).sum()
}

#[autodiff]
fn stencil(x: &[f64]) -> f64 {
    let mut next = vec![0.0; x.len()];
    for i in 1..x.len() - 1 {
        next[i] = x[i - 1] * x[i + 1] - 3.0 * x[i];
    }
    norm(&next).sin()
}

#[autodiff]
fn wide_windows(x: &[f64]) -> f64 {
    let near: f64 = x.windows(4).map(|w| w[0] * w[3] + w[1] * w[1]).sum();
    let far: f64 = x.windows(6).map(|w| w[0] * w[5] - w[2] * w[4]).sum();
    near - far
}

#[autodiff]
fn updated_in_place(x: &[f64]) -> f64 {
    let mut y = x.to_vec();
    for i in 0..x.len() {
        y[i] *= x[i];
        y[i] += y[i].sin();
    }
    norm(&y)
}

#[autodiff]
fn shifted_in_place(x: &[f64]) -> f64 {
    let mut y = x.to_vec();
    for i in 1..x.len() {
        y[i] += y[i - 1] * x[i];
    }
    for i in 0..x.len() {
        y[i] *= y[2];
    }
    norm(&y)
}

#[autodiff]
fn fixed_cell_and_sum(x: &[f64]) -> f64 {
    let (scale, mut horner) = (x[1].exp(), 0.0);
    for v in x {
        horner = horner * x[0] + v * scale;
    }
    horner.cos()
}

/// Its `Index` runs backwards.
#[derive(Differentiable)]
struct Mirror {
    cells: Vec<f64>,
}

#[autodiff]
impl Index<usize> for Mirror {
    type Output = f64;

    fn index(&self, index: usize) -> &f64 {
        &self.cells[self.cells.len() - 1 - index]
    }
}

#[autodiff]
impl IndexMut<usize> for Mirror {
    fn index_mut(&mut self, index: usize) -> &mut f64 {
        let last = self.cells.len() - 1;
        &mut self.cells[last - index]
    }
}

#[derive(Clone, Copy, Differentiable)]
struct Twice(f64);

#[autodiff]
impl AddAssign<f64> for Twice {
    fn add_assign(&mut self, other: f64) {
        self.0 = self.0 * other + other;
    }
}

#[autodiff]
impl Mul<f64> for Twice {
    type Output = f64;

    fn mul(self, other: f64) -> f64 {
        self.0 * other * other
    }
}

#[autodiff]
fn fields_and_own_index(x: &[f64]) -> f64 {
    let (mut mirror, mut own) = (Mirror { cells: x.to_vec() }, vec![Twice(x[0]); x.len()]);
    for i in 0..x.len() {
        mirror.cells[i] += mirror.cells[i] * x[i];
    }
    for i in 0..x.len() {
        mirror[i] *= x[i];
    }
    for i in 0..x.len() {
        own[i] += x[i];
    }
    norm(&mirror.cells) * own[x.len() - 1].0 + own[1].0
}

#[autodiff]
fn seed_from_data(x: &[f64]) -> f64 {
    let mut total = 0.0;
    for (i, &weight) in x.iter().enumerate() {
        let inner: f64 = x[..i].iter().map(|v| (v - weight).cos()).sum();
        total -= weight * inner + 0.3 * x[0] * norm(&x[i..]);
    }
    total / x.len() as f64
}

#[autodiff]
fn seed_from_a_later_value(x: &[f64]) -> f64 {
    let sum: f64 = x.iter().map(|v| v * v).sum();
    let later = x[0] + sum;
    norm(x) * later + sum * if later > 0.0 { norm(&x[1..]) } else { 1.0 }
}

#[autodiff]
fn seed_under_a_hidden_name(x: &[f64]) -> f64 {
    let (weight, mut sum) = (x.len() as f64, 0.0);
    {
        let weight = 0.25;
        for v in x {
            sum += weight * v * v;
        }
    }
    weight * sum
}

#[autodiff]
fn seed_through_an_own_operator(x: &[f64]) -> f64 {
    let own = Twice(x[0]);
    let sum: f64 = x.iter().map(|v| v * v).sum();
    own * sum + own * norm(x)
}

#[autodiff]
fn left_midway(x: &[f64]) -> f64 {
    let (mut total, mut i) = (0.0, 0);
    while i < x.len() {
        total += x[i] * x[0];
        if x[i] > 0.9 {
            break;
        }
        total += x[i].sin();
        i += 1;
    }
    total
}

#[autodiff]
fn recursion(x: &[f64]) -> f64 {
    if x.len() < 3 {
        return x[0] * x[0];
    }
    let (front, back) = x.split_at(x.len() / 2);
    x[0] * recursion(front) - recursion(back) * x[1]
}

#[autodiff]
fn stateful_source(x: &[f64]) -> f64 {
    let mut total = 0.0;
    let products = x.iter().scan(1.0, |product, v| {
        *product *= v;
        Some(*product)
    });
    for product in products {
        total += product;
    }
    total
}

#[autodiff]
fn lent_items(x: &[f64]) -> f64 {
    let (mut y, mut total) = (x.to_vec(), 0.0);
    for pair in y.chunks_mut(2) {
        pair[0] *= pair[0];
        total += pair[0];
    }
    total + y[0] * y[2]
}

#[autodiff]
fn scratch_buffer(x: &[f64]) -> f64 {
    let (mut row, mut total) = (vec![x[0]; 4], 0.0);
    for v in x {
        for j in 0..3 {
            row[j] = v * x[j];
        }
        total += norm(&row).sin();
    }
    total
}

#[autodiff]
fn buffer_that_carries(x: &[f64]) -> f64 {
    let (mut row, mut total) = (vec![1.0; 3], 0.0);
    for v in x {
        for j in 0..3 {
            if x[j] < *v {
                row[j] = v * x[j];
            }
        }
        total += norm(&row).sin();
    }
    total
}

#[autodiff]
fn buffer_read_while_filled(x: &[f64]) -> f64 {
    let (mut row, mut total) = (vec![1.0; 3], 0.0);
    for v in x {
        for j in 0..3 {
            row[j] = v * x[j];
            total += row[2 - j] * v;
        }
    }
    total
}

#[autodiff]
fn buffer_of_changing_extent(x: &[f64]) -> f64 {
    let (mut row, mut total) = (vec![1.0; x.len()], 0.0);
    for (i, v) in x.iter().enumerate() {
        for (cell, w) in row.iter_mut().zip(&x[i..]) {
            *cell = v * w;
        }
        total += norm(&row).sin();
    }
    total
}

#[autodiff]
fn running_extremes(x: &[f64]) -> f64 {
    let mut least = x[0] * x[1];
    for v in x {
        least = f64::min(v * 2.0, least);
    }
    let most = x.iter().fold(0.0, |most: f64, v| most.max(v.abs()));
    least * most * x.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

#[autodiff]
fn filtered(x: &[f64]) -> f64 {
    x.iter().enumerate().map(|(i, v)| v * x[i / 2]).filter(|v| *v > 0.0).product::<f64>().sin()
}

#[autodiff]
fn blend(a: f64, x: &[f64], b: f64, y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| (a * x).sin() * (y / b)).sum::<f64>().exp()
}

#[autodiff]
fn relayed(a: f64, x: &[f64], y: &[f64]) -> f64 {
    blend(2.0 * a, x, a + 3.0, y)
}

#[autodiff]
fn constant_arguments(x: &[f64]) -> f64 {
    let table = [0.3, -0.2, 0.5, 0.1, 0.4];
    blend(0.5, x, x[0] + 3.0, &table) + relayed(0.7, &table, x) * relayed(x[1], &table, &table)
}

#[autodiff]
fn replaced_row(x: &[f64]) -> f64 {
    let (mut rows, mut total) = (vec![x.to_vec(), x.to_vec()], 1.0);
    for i in 0..x.len() {
        total = total * rows[0][i] + rows[1][i];
        rows[i % 2] = x.iter().map(|v| v * total.sin()).collect();
    }
    total
}

#[test]
fn a_tie_for_a_running_maximum_gives_half_to_each_side() {
    let most = differentiable!(|x: &[f64]| x.iter().copied().fold(f64::NEG_INFINITY, f64::max));
    assert_eq!(most.grad(&[1.0, 3.0, f64::NAN, 2.0, 3.0]), [0.0, 0.5, 0.0, 0.0, 0.5]);
}

#[test]
fn a_pattern_has_every_candidate_for_a_running_maximum() {
    let most = differentiable!(|x: &[f64]| x.iter().copied().fold(f64::NEG_INFINITY, f64::max).powi(2));
    let (x, mut slopes) = ([1.0, 3.0, 2.0], [0.0; 3]);
    assert!(most.forward(Duplicated(&x[..], &[0.0, 0.0, f64::NAN][..])).1.is_nan());
    most.reverse(Duplicated(&x[..], &mut slopes[..]), f64::NAN);
    assert!(slopes.iter().all(|slope| slope.is_nan()));
    assert_eq!(most.hessian_pattern(&x).entries().count(), 9);
}

#[test]
fn a_divisor_whose_reciprocal_overflows_keeps_its_slope() {
    let quotient = differentiable!(|a: f64, b: f64| a / b);
    let (a, b) = (f64::from_bits(1), f64::MIN_POSITIVE / 1024.0);
    assert_eq!(quotient.grad(a, b).1, -(a / b) / b);
}

#[test]
fn a_name_that_a_macro_binds_again_has_its_new_value() {
    macro_rules! rebind {
        ($name:ident = $value:expr) => {
            let $name = $value;
        };
    }
    #[autodiff(weights = Const)]
    fn f(x: &[f64], weights: &[f64]) -> f64 {
        let step = x.len() as f64;
        let mut total = step * x[0] + weights[0] * x[1];
        rebind!(step = step / 2.0);
        rebind!(weights = &weights[1..]);
        for i in 0..2 {
            total += weights[i] * x[i];
            rebind!(i = i + 1);
            total += step * weights[i] * x[i];
        }
        total
    }
    assert_eq!(f::grad(&[1.0, 2.0, 3.0], &[1.0, 2.0, 4.0, 8.0]), [5.0, 11.0, 12.0]);
}
