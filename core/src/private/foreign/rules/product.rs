//! The matrix product.

use super::{At, Bilinear, Reads, Rule, inner};
use crate::__private::foreign::Dims;
use crate::__private::{Guard, Scalar, math};
use core::marker::PhantomData;

/// A matrix that is stored column by column, or the transpose of one.
#[derive(Clone, Copy)]
pub struct Factor<'a, S> {
    pub floats: &'a [S],
    pub rows: usize,
    pub columns: usize,
    pub is_transposed: bool,
}

impl<'a, S: Copy> Factor<'a, S> {
    #[inline(always)]
    pub fn new(floats: &'a [S], [rows, columns]: Dims) -> Self {
        Self { floats, rows, columns, is_transposed: false }
    }

    #[inline(always)]
    pub fn t(self) -> Self {
        Self { floats: self.floats, rows: self.columns, columns: self.rows, is_transposed: !self.is_transposed }
    }

    /// The steps to the next row, and to the next column.
    #[inline(always)]
    pub fn strides(self) -> Dims {
        if self.is_transposed { [self.columns, 1] } else { [1, self.rows] }
    }

    #[inline(always)]
    fn get(self, row: usize, column: usize) -> S {
        let [down, across] = self.strides();
        self.floats[row * down + column * across]
    }
}

/// The kernels that a library offers for large matrices.
pub trait Kernels<S: Scalar>: 'static {
    /// `out += a * b`.
    fn add_product(out: &mut [S], a: Factor<'_, S>, b: Factor<'_, S>) {
        add_small_product(out, a, b);
    }

    /// Writes the cofactors of a matrix, if it has a quick way to.
    fn cofactors(_matrix: &[S], _size: usize, _out: &mut [S]) -> bool {
        false
    }

    /// The determinant of a matrix of more than three rows.
    fn determinant(matrix: &[S], size: usize) -> S {
        (0..size).fold(S::ad_zero(), |sum, row| sum + matrix[row] * super::cofactor::<S, Self>(matrix, size, row, 0))
    }
}

/// The size below which packing the factors costs more than it saves.
const SMALLEST_PACKED: usize = 8;

/// `out += a * b`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn add_product<S: Scalar, K: Kernels<S>>(out: &mut [S], a: Factor<'_, S>, b: Factor<'_, S>) {
    if a.rows.min(a.columns).min(b.columns) >= SMALLEST_PACKED {
        K::add_product(out, a, b);
    } else if a.rows == 1 {
        // A row is stored as its transpose is.
        add_small_product(out, b.t(), a.t());
    } else {
        add_small_product(out, a, b);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn add_small_product<S: Scalar>(out: &mut [S], a: Factor<'_, S>, b: Factor<'_, S>) {
    let (rows, depth) = (a.rows, a.columns);
    for j in 0..b.columns {
        let column = &mut out[j * rows..][..rows];
        if !a.is_transposed {
            for k in 0..depth {
                let factor = b.get(k, j);
                column.iter_mut().zip(&a.floats[k * rows..][..rows]).for_each(|(sum, &a)| *sum += a * factor);
            }
        } else if !b.is_transposed || b.columns == 1 {
            let factors = &b.floats[j * depth..][..depth];
            column.iter_mut().enumerate().for_each(|(i, sum)| *sum += inner(&a.floats[i * depth..][..depth], factors));
        } else {
            column
                .iter_mut()
                .enumerate()
                .for_each(|(i, sum)| (0..depth).for_each(|k| *sum += a.get(i, k) * b.get(k, j)));
        }
    }
}

/// It has no early exit, so that it is vectorised.
#[inline(always)]
fn is_finite<S: Scalar>(floats: &[S]) -> bool {
    floats.iter().fold(true, |all, &float| all & (float * S::ad_zero()).ad_is_zero())
}

/// `out += a * b`, where a zero in the seed, which may stand for a discarded float, contributes nothing.
#[cold]
fn add_guarded_product<S: Scalar>(out: &mut [S], a: Factor<'_, S>, b: Factor<'_, S>, is_seed_first: bool) {
    for (place, sum) in out.iter_mut().enumerate() {
        for k in 0..a.columns {
            let (a, b) = (a.get(place % a.rows, k), b.get(k, place / a.rows));
            *sum += if is_seed_first { math::times(a, b) } else { math::times(b, a) };
        }
    }
}

/// The product of two operands. With `BY_ROWS` they are stored row by row, which swaps them.
/// With `TRANSPOSES`, the first is transposed.
pub struct MatrixProduct<K, const BY_ROWS: bool = false, const TRANSPOSES: bool = false>(PhantomData<K>);

impl<K, const BY_ROWS: bool, const TRANSPOSES: bool> Default for MatrixProduct<K, BY_ROWS, TRANSPOSES> {
    #[inline(always)]
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<K: 'static, const BY_ROWS: bool, const TRANSPOSES: bool> Reads for MatrixProduct<K, BY_ROWS, TRANSPOSES> {
    type Form = Bilinear;
}

impl<K, const BY_ROWS: bool, const TRANSPOSES: bool> MatrixProduct<K, BY_ROWS, TRANSPOSES> {
    const LEFT: usize = BY_ROWS as usize;

    /// The factors, with these floats.
    #[inline(always)]
    fn factors<'a, S: Scalar>(at: &impl At<S>, left: &'a [S], right: &'a [S]) -> [Factor<'a, S>; 2] {
        let (stored, right) = (at.dims(Self::LEFT), Factor::new(right, at.dims(1 - Self::LEFT)));
        let left = match stored {
            _ if TRANSPOSES => Factor::new(left, stored).t(),
            // Stored by rows, a vector is as much a row as a column.
            [length, 1] if BY_ROWS && length == right.rows => Factor::new(left, [1, length]),
            _ => Factor::new(left, stored),
        };
        [left, right]
    }
}

impl<S: Scalar, K: Kernels<S>, const BY_ROWS: bool, const TRANSPOSES: bool> Rule<S>
    for MatrixProduct<K, BY_ROWS, TRANSPOSES>
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push(&self, at: &impl At<S>, operand: usize, tangent: &[S], out: &mut [S]) {
        let other = at.floats(1 - operand);
        let [left, right] =
            if operand == Self::LEFT { Self::factors(at, tangent, other) } else { Self::factors(at, other, tangent) };
        add_product::<S, K>(out, left, right);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull(&self, at: &impl At<S>, operand: usize, seed: &[S], shadow: &mut [S]) {
        // Only the other operand's floats are read.
        let [left, right] = Self::factors(at, at.floats(1 - operand), at.floats(1 - operand));
        let is_guarded = seed.iter().any(S::ad_is_zero) && !is_finite(left.floats);
        let seed = Factor::new(seed, [left.rows, right.columns]);
        let (a, b) = match operand == Self::LEFT {
            true if TRANSPOSES => (right, seed.t()),
            true => (seed, right.t()),
            false => (left.t(), seed),
        };
        if is_guarded {
            return add_guarded_product(shadow, a, b, operand == Self::LEFT && !TRANSPOSES);
        }
        add_product::<S, K>(shadow, a, b);
    }

    #[inline]
    fn bend(&self, [_, dots]: [&impl At<S>; 2], operand: usize, seed: &[S], shadow: &mut [S], _: Guard) {
        self.pull(dots, operand, seed, shadow);
    }
}
