//! Support shared by the tests and benchmarks.

pub mod programs;
