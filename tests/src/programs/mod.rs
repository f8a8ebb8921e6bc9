//! Random well-typed programs, and the means to check their derivatives.
//!
//! [`generate`] writes the program of a seed. [`Scratch`] builds programs in a crate of their own,
//! where [`check`] compares their value, both modes and finite differences.

pub mod check;
mod generator;
mod report;
mod scratch;

pub use generator::generate;
pub use report::{Failure, Report};
pub use scratch::{Options, Scratch};
