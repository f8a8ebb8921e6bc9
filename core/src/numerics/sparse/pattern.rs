//! Where a matrix may be nonzero.

use super::colouring::Colouring;
use super::rows::Rows;
use core::fmt;
#[cfg(feature = "std")]
use std::sync::{Arc, OnceLock};
#[cfg(not(feature = "std"))]
use {alloc::rc::Rc as Arc, core::cell::OnceCell as OnceLock};

/// The entries of a matrix that may be nonzero. It is coloured when it is first used, and its clones
/// share the result. It is `Send` and `Sync` only with the feature `std`.
///
/// A sparse derivative panics if it has a nonzero entry that the pattern lacks.
///
/// ```
/// use cotangent::sparse::Pattern;
///
/// let n = 1000;
/// let band = (0..n).flat_map(|i: usize| (i.saturating_sub(1)..n.min(i + 2)).map(move |j| (i, j)));
/// let tridiagonal = Pattern::new(n, n, band);
/// assert_eq!(tridiagonal.row(7), [6, 7, 8]);
/// assert_eq!(tridiagonal.colours(), 3);
/// ```
#[derive(Clone)]
pub struct Pattern(Arc<Structure>);

struct Structure {
    rows: Rows,
    /// For a Jacobian, and for a Hessian.
    colourings: [OnceLock<Colouring>; 2],
}

impl Pattern {
    /// The pattern with these `(row, column)` entries, which may come in any order and more than once.
    ///
    /// # Panics
    /// If an entry is outside the matrix, or a dimension or the number of entries reaches 2³².
    #[track_caller]
    pub fn new(rows: usize, cols: usize, entries: impl IntoIterator<Item = (usize, usize)>) -> Self {
        Self::of(Rows::new(rows, cols, entries))
    }

    pub(super) fn of(rows: Rows) -> Self {
        Self(Arc::new(Structure { rows, colourings: Default::default() }))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.rows.rows()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.0.rows.cols()
    }

    /// Where each row starts among the entries, and then the number of entries.
    pub fn row_offsets(&self) -> &[usize] {
        &self.0.rows.offsets
    }

    /// The column of each entry, row after row, and ascending within a row.
    pub fn columns(&self) -> &[usize] {
        &self.0.rows.columns
    }

    /// The columns of one row's entries.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn row(&self, row: usize) -> &[usize] {
        self.0.rows.row(row)
    }

    /// The row and the column of each entry, row after row.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize)> {
        self.0.rows.entries()
    }

    /// The entries that either pattern has.
    ///
    /// # Panics
    /// If they differ in shape.
    #[must_use]
    #[track_caller]
    pub fn union(&self, other: &Self) -> Self {
        assert_eq!((self.rows(), self.cols()), (other.rows(), other.cols()), "the patterns differ in shape");
        Self::new(self.rows(), self.cols(), self.entries().chain(other.entries()))
    }

    /// How many directional derivatives a Jacobian with this pattern takes.
    pub fn colours(&self) -> usize {
        self.colouring(false).len()
    }

    pub(super) fn position(&self, row: usize, col: usize) -> Option<usize> {
        self.0.rows.position(row, col)
    }

    pub(super) fn colouring(&self, symmetric: bool) -> &Colouring {
        let colour = if symmetric { Colouring::symmetric } else { Colouring::general };
        self.0.colourings[usize::from(symmetric)].get_or_init(|| colour(&self.0.rows))
    }
}

/// No rows and no columns.
impl Default for Pattern {
    fn default() -> Self {
        Self::new(0, 0, [])
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.rows == other.0.rows
    }
}

impl Eq for Pattern {}

impl fmt::Debug for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Pattern({} × {}) ", self.rows(), self.cols())?;
        formatter.debug_list().entries(self.entries()).finish()
    }
}
