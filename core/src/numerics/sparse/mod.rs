//! Sparse Jacobians and Hessians.
//!
//! Columns that share no row get the same *colour*, and one derivative yields all the columns of a
//! colour. So a banded matrix costs a few evaluations, however large it is.
//!
//! ```
//! use cotangent::prelude::*;
//!
//! #[autodiff]
//! fn differences(x: &[f64]) -> Vec<f64> {
//!     x.windows(2).map(|pair| pair[1] * pair[1] - pair[0]).collect()
//! }
//!
//! let x = [1.0, 2.0, 3.0];
//! let pattern = differences::jacobian_pattern(&x);
//! let jacobian = differences::sparse_jacobian(&x, &pattern);
//! assert_eq!(jacobian.row_offsets(), [0, 2, 4]);
//! assert_eq!(jacobian.columns(), [0, 1, 1, 2]);
//! assert_eq!(jacobian.values(), [-1.0, 4.0, -1.0, 6.0]);
//! ```
//!
//! **A detected pattern holds only for the branches that were taken** at the point where it was
//! detected. If a branch, an index or the length of a loop depends on the input, write the pattern
//! yourself, or join those of several points with [`Pattern::union`]. A derivative that has an
//! entry outside its pattern panics.

mod colouring;
mod detect;
mod pattern;
mod rows;

use alloc::vec::Vec;
pub(crate) use detect::detect;
pub use pattern::Pattern;

use super::linear_map::{LinearMap, Seeds, probe};
use super::matrix::Matrix;
use core::ops::Index;

/// A matrix in compressed sparse rows. It stores every entry of its [`Pattern`], zeros included.
///
/// ```
/// use cotangent::prelude::*;
/// use cotangent::sparse::{Pattern, SparseMatrix};
///
/// #[autodiff]
/// fn squares(x: &[f64]) -> Vec<f64> {
///     x.iter().map(|v| v * v).collect()
/// }
///
/// let mut jacobian = SparseMatrix::zeros(&Pattern::new(2, 2, [(0, 0), (1, 1)]));
/// let value = squares::sparse_jacobian_into(&[3.0, 4.0], &mut jacobian);
/// assert_eq!((value[1], jacobian[(1, 1)], jacobian[(0, 1)]), (16.0, 8.0, 0.0));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SparseMatrix {
    pattern: Pattern,
    values: Vec<f64>,
}

impl SparseMatrix {
    /// A matrix with a zero at each entry of `pattern`.
    pub fn zeros(pattern: &Pattern) -> Self {
        Self { pattern: pattern.clone(), values: vec![0.0; pattern.columns().len()] }
    }

    /// Where its entries are.
    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.pattern.rows()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.pattern.cols()
    }

    /// See [`Pattern::row_offsets`].
    pub fn row_offsets(&self) -> &[usize] {
        self.pattern.row_offsets()
    }

    /// See [`Pattern::columns`].
    pub fn columns(&self) -> &[usize] {
        self.pattern.columns()
    }

    /// The value of each entry, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The same matrix with every zero present.
    pub fn to_dense(&self) -> Matrix {
        let mut dense = Matrix::zeros(self.rows(), self.cols());
        self.pattern.entries().zip(&self.values).for_each(|(entry, &value)| dense[entry] = value);
        dense
    }

    /// Overwrites the values with those of `map`.
    pub(crate) fn fill(&mut self, map: &mut LinearMap<'_>, symmetric: bool) {
        let (colouring, shape) = (self.pattern.colouring(symmetric), (self.rows(), self.cols()));
        for first in (0..=colouring.len()).step_by(map.width()) {
            let (inputs, images) = map.apply_in(
                colouring.len() + 1 - first,
                Seeds::groups(&colouring.of_column, first, 1.0).with_probe(colouring.len()),
            );
            let outputs = images[0].len();
            assert!(
                shape == (outputs, inputs),
                "the pattern is {} × {}, but the derivative is {outputs} × {inputs}",
                shape.0,
                shape.1
            );
            colouring.recover(first, images, &mut self.values);
            if images.get(colouring.len() - first).is_some_and(|image| !self.explains(image, symmetric)) {
                self.require(&detect(map, symmetric), symmetric);
            }
        }
    }

    /// Whether `image` is this matrix times the probe. An entry that the pattern lacks was added to another of its
    /// colour, which the probe weighs differently.
    fn explains(&self, image: &[f64], symmetric: bool) -> bool {
        let mut sums: Vec<_> = image.iter().map(|&product| (-product, 0.0)).collect();
        let mut add = |row: usize, term: f64| sums[row] = (sums[row].0 + term, sums[row].1 + term.abs());
        for ((row, col), value) in self.pattern.entries().zip(&self.values) {
            add(row, value * probe(col));
            if symmetric && self.pattern.position(col, row).is_none() {
                add(col, value * probe(row));
            }
        }
        sums.iter().all(|(error, size): &(f64, f64)| error.abs() <= 1e-12 * size)
    }

    /// Panics unless the pattern has every entry that is `needed`. The probe alone may have seen only rounding.
    fn require(&self, needed: &Pattern, symmetric: bool) {
        let has = |row, col| self.pattern.position(row, col).is_some();
        if let Some((row, col)) = needed.entries().find(|&(row, col)| !(has(row, col) || symmetric && has(col, row))) {
            panic!(
                "the derivative has the entry ({row}, {col}), which the pattern lacks; detect the pattern at this point too, and join the two with `union`"
            );
        }
    }
}

impl Index<(usize, usize)> for SparseMatrix {
    type Output = f64;

    fn index(&self, (row, col): (usize, usize)) -> &f64 {
        let (rows, cols) = (self.rows(), self.cols());
        assert!(row < rows && col < cols, "({row}, {col}) is outside a {rows} × {cols} matrix");
        self.pattern.position(row, col).map_or(&0.0, |position| &self.values[position])
    }
}
