//! Loops over a user's matrix, whose positions and operands the reverse sweep finds again.

use cotangent::prelude::*;
use num_traits::Float;
use std::ops::{Index, IndexMut, Mul};

const POINT: [f64; 6] = [0.3, -1.2, 2.0, 0.7, 1.1, -0.4];

#[derive(Clone, Differentiable)]
struct Matrix<T> {
    columns: usize,
    start: usize,
    data: Vec<T>,
}

#[autodiff]
impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    fn index(&self, (i, j): (usize, usize)) -> &T {
        debug_assert!(j < self.columns);
        &self.data[self.start + i * self.columns + j]
    }
}

#[autodiff]
impl<T> IndexMut<(usize, usize)> for Matrix<T> {
    fn index_mut(&mut self, at: (usize, usize)) -> &mut T {
        &mut self.data[self.columns * at.0 + at.1 + self.start]
    }
}

/// Backwards, so that the strides differ from those of the pair.
#[autodiff]
impl<T> Index<[usize; 2]> for Matrix<T> {
    type Output = T;

    fn index(&self, at: [usize; 2]) -> &T {
        &self.data[5 - at[0] - 2 * at[1]]
    }
}

#[autodiff]
fn matrix<T>(columns: usize, data: Vec<T>) -> Matrix<T> {
    Matrix { columns, start: 0, data }
}

#[test]
fn a_product_of_matrices() {
    #[autodiff]
    fn product<T: Float>(a: &Matrix<T>, b: &Matrix<T>) -> Matrix<T> {
        let mut c = matrix(2, vec![T::zero(); 4]);
        for i in 0..2 {
            for j in 0..2 {
                for k in 0..3 {
                    c[(i, j)] = c[(i, j)] + a[(i, k)] * b[(k, j)] / a[[j, k]];
                }
            }
        }
        c
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (a, b) = (matrix(3, x.to_vec()), matrix(2, x.iter().map(|v| v.cos()).collect()));
        let (c, d) = (product(&a, &b), product(&a, &matrix(2, vec![0.5; 6])));
        c[(0, 0)] * c[(1, 1)] - c[(0, 1)] * d[(1, 0)]
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn the_shape_changes_in_the_loop() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut a = matrix(1, x.to_vec());
        let mut total = 0.0;
        for round in 0..3 {
            for i in 0..2 {
                total += a[(i, 0)] * a[(1, 0)].sin();
                a[(i, 0)] *= total;
                a.start = i;
            }
            a.columns = round + 2;
        }
        total + a[(1, 0)]
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn the_matrix_is_replaced_or_grows_in_the_loop() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (mut a, mut b) = (matrix(2, x.to_vec()), matrix(3, x.iter().map(|v| v * v).collect()));
        let mut total = 0.0;
        for i in 0..4 {
            for j in 0..2 {
                total += a[(1, j)] * b[(j, 1)];
                a[(j, j)] = a[(j, 0)] * total.sin();
                for _ in 0..i * 10 {
                    b.data.push(total);
                }
            }
            std::mem::swap(&mut a, &mut b);
        }
        total + b[(3, 0)]
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn operands_that_are_overwritten_later() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut a = matrix(3, x.to_vec());
        for j in 1..3 {
            for i in 0..2 {
                a[(i, j)] = a[(i, j)] * a[(i, j - 1)] / a[(1 - i, j)];
                a[(i, j - 1)] = a[(i, j - 1)] * a[(i, j - 1)];
            }
        }
        a.data.iter().sum()
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn operands_that_are_not_floats() {
    #[derive(Clone, Copy, Differentiable)]
    struct Complex(f64, f64);

    #[autodiff]
    impl Mul for Complex {
        type Output = Complex;

        fn mul(self, other: Complex) -> Complex {
            Complex(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let a = matrix(2, x.iter().map(|v| Complex(*v, v.sin())).collect());
        let counts = matrix(2, vec![1_usize, 2, 3, 4, 5, 6]);
        let mut total = 0.0;
        for i in 0..3 {
            let z = a[(i, 0)] * a[(i, 1)];
            total += z.0 * z.1 * (counts[(i, 0)] * counts[(i, 1)]) as f64;
        }
        total
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_field_that_is_no_slice() {
    #[derive(Differentiable)]
    struct Queue(std::collections::VecDeque<f64>);

    #[autodiff]
    impl Index<(usize, usize)> for Queue {
        type Output = f64;

        fn index(&self, (i, j): (usize, usize)) -> &f64 {
            &self.0[2 * i + j]
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut queue = Queue(x.iter().copied().collect());
        queue.0.push_front(x[0] * x[1]);
        (0..3).map(|i| queue[(i, 0)] * queue[(i, 1)].sin()).sum()
    }
    assert_derivatives!(f, POINT);
}
