//! Matrices of derivatives, and the algorithms that have rules of their own.

pub mod differences;
pub mod linear_map;
pub mod matrix;
pub mod sparse;
