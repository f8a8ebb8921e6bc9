//! Support shared by the tests and benchmarks.

pub mod programs;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/reference/entry-points.md")]
struct FirstGradient;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/reference/activities.md")]
struct Activities;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/reference/types.md")]
struct Structs;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/reference/rules.md")]
struct Rules;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/reference/jacobians.md")]
struct BeyondGradients;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/reference/performance.md")]
struct Performance;
