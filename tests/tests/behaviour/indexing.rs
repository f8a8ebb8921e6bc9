//! An annotated `Index` or `IndexMut` runs once for each use, and is the one that the plain function runs.

use cotangent::prelude::*;
use std::cell::Cell;
use std::ops::{Index, IndexMut};

/// Each use moves the elements on, so that one use too many changes all that follows.
#[derive(Differentiable)]
struct Ring<T> {
    items: Vec<T>,
    #[activity(Const)]
    reads: Cell<usize>,
    writes: usize,
}

#[autodiff]
impl<T> Index<usize> for Ring<T> {
    type Output = T;

    fn index(&self, at: usize) -> &T {
        self.reads.set(self.reads.get() + 1);
        &self.items[(at + self.reads.get()) % self.items.len()]
    }
}

#[autodiff]
impl<T> IndexMut<usize> for Ring<T> {
    fn index_mut(&mut self, at: usize) -> &mut T {
        self.writes += 1;
        self.items.rotate_left(1);
        &mut self.items[at]
    }
}

#[autodiff]
fn ring<T>(items: Vec<T>) -> Ring<T> {
    Ring { items, reads: Cell::new(0), writes: 0 }
}

#[autodiff]
fn uses<T>(ring: &Ring<T>) -> f64 {
    (1 + ring.reads.get() + 100 * ring.writes) as f64
}

#[test]
fn reads_and_writes_run_once() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut values = ring(x.to_vec());
        values[0] = values[1] * values[2].sin();
        values[1] *= x[0];
        let last = &mut values[2];
        *last += x[1];
        let bonus = if values[0] > 0.0 && !values[1].is_nan() { 2.0 } else { 3.0 };
        (values[0] + bonus * values[0] * values[2]) * uses(&values)
    }
    assert_derivatives!(f, [0.3, 0.5, 0.7]);
}

#[test]
fn a_method_of_an_element_chooses_between_the_two() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut rows = ring(vec![vec![x[0]], vec![x[1], x[2]], vec![x[2]]]);
        rows[0].push(x[0] * x[1]);
        rows[1][0] *= x[2];
        let (len, total) = (rows[0].len() as f64, rows[1].iter().sum::<f64>());
        (len * total + rows[2][0] * rows[0][0]) * uses(&rows)
    }
    assert_derivatives!(f, [0.3, 0.5, 0.7]);
}

#[test]
fn a_constant_in_an_element_is_changed_through_the_variant() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut rows = ring(vec![(x[0], vec![1_u32], String::new()), (x[1], vec![], String::new())]);
        rows[0].1.push(2);
        let name = &mut rows[1].2;
        name.push('a');
        rows[0].1.push(3);
        (rows[0].0 * rows[0].0.sin() + rows[1].2.len() as f64 + rows[1].1.len() as f64) * uses(&rows)
    }
    assert_derivatives!(f, [0.3, 0.5]);
}

#[test]
fn patterns_and_nested_collections_run_it_once() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut table = ring(vec![ring(vec![(x[0], 1_u32), (x[1], 2)]), ring(vec![(x[2], 4), (x[0], 8)])]);
        let (ref mut first, _) = table[0][1];
        *first *= x[1];
        table[1][0].1 |= 16;
        let (value, count) = table[1][0];
        (value * f64::from(count) + table[0][0].0.cos()) * uses(&table) * uses(&table[0])
    }
    assert_derivatives!(f, [0.3, 0.5, 0.7]);
}
