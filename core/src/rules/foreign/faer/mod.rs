//! `faer`: its matrices, columns and rows, their views, and the factorisations that solve.

mod methods;
mod solves;
mod types;

/// What the modules above share.
mod prelude {
    pub use super::types::{Entry, KERNEL};
    pub use crate::rules::foreign::dense::prelude::*;
    pub use faer::{Col, ColMut, ColRef, Mat, MatMut, MatRef, Row, RowMut, RowRef};
}
