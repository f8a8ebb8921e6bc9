//! Support shared by the tests and benchmarks.

pub mod programs;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/first-gradient.md")]
struct FirstGradient;
