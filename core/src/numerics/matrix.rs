//! Dense Jacobians and Hessians.

use alloc::vec::Vec;
use core::fmt;
use core::ops::{Index, IndexMut};
use cotangent_macros::{Differentiable, autodiff};

/// A dense matrix in row-major order. The default has no rows or columns.
///
/// ```
/// use cotangent::prelude::*;
///
/// #[autodiff]
/// fn polar(radius: f64, angle: f64) -> [f64; 2] {
///     [radius * angle.cos(), radius * angle.sin()]
/// }
///
/// let jacobian = polar::jacobian(2.0, 0.0);
/// assert_eq!((jacobian.rows(), jacobian.cols()), (2, 2));
/// assert_eq!(jacobian[(1, 1)], 2.0);
/// assert_eq!(jacobian.as_slice(), [1.0, 0.0, 0.0, 2.0]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Differentiable)]
#[cotangent(crate = crate)]
pub struct Matrix {
    rows: usize,
    cols: usize,
    entries: Vec<f64>,
}

impl Matrix {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, cols: usize) -> Self {
        let mut matrix = Self::default();
        matrix.reshape(rows, cols);
        matrix
    }
}

// A derivative inside another reads its matrix.
#[autodiff(crate = crate)]
impl Matrix {
    /// The number of rows: one for each output.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns: one for each input.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The entries of one row.
    ///
    /// # Panics
    /// If there is no such row.
    #[track_caller]
    pub fn row(&self, row: usize) -> &[f64] {
        assert!(row < self.rows, "there is no row {row} in a matrix of {} rows", self.rows);
        &self.entries[row * self.cols..][..self.cols]
    }

    /// The entries, row after row.
    pub fn as_slice(&self) -> &[f64] {
        &self.entries
    }
}

impl Matrix {
    /// The entries, row after row.
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        &mut self.entries
    }

    /// The entries, row after row.
    pub fn into_vec(self) -> Vec<f64> {
        self.entries
    }

    /// Keeps the allocation, and leaves the entries to be overwritten.
    pub(crate) fn reshape(&mut self, rows: usize, cols: usize) {
        self.entries.resize(rows.checked_mul(cols).expect("the matrix fits in memory"), 0.0);
        (self.rows, self.cols) = (rows, cols);
    }
}

#[inline]
#[track_caller]
fn position((rows, cols): (usize, usize), (row, col): (usize, usize)) -> usize {
    assert!(row < rows && col < cols, "({row}, {col}) is outside a {rows} × {cols} matrix");
    row * cols + col
}

/// Prints a row to a line, with the columns aligned. A precision applies to each entry.
///
/// ```
/// let mut matrix = cotangent::Matrix::zeros(2, 2);
/// matrix[(0, 1)] = -12.34;
/// assert_eq!(format!("{matrix:.1}"), "[0.0, -12.3]\n[0.0,   0.0]");
/// assert_eq!(matrix.to_string(), "[0, -12.34]\n[0,      0]");
/// ```
impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = f.precision();
        let text = |entry: f64| precision.map_or_else(|| format!("{entry}"), |digits| format!("{entry:.digits$}"));
        let width = |col| (0..self.rows).map(|row| text(self[(row, col)]).len()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.cols).map(width).collect();
        for row in 0..self.rows {
            let entries: Vec<_> =
                self.row(row).iter().zip(&widths).map(|(&entry, width)| format!("{:>width$}", text(entry))).collect();
            write!(f, "{}[{}]", if row == 0 { "" } else { "\n" }, entries.join(", "))?;
        }
        Ok(())
    }
}

#[autodiff(crate = crate)]
impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline]
    fn index(&self, index: (usize, usize)) -> &f64 {
        &self.entries[position((self.rows, self.cols), index)]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, index: (usize, usize)) -> &mut f64 {
        &mut self.entries[position((self.rows, self.cols), index)]
    }
}
