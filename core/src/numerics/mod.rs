//! The numerical side of matrices and of `check!`, which sees a derivative only as lists of floats.

pub mod differences;
pub mod linear_map;
pub mod matrix;
pub mod sparse;
