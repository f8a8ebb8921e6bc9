//! Support shared by the tests and benchmarks.

pub mod programs;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/first-gradient.md")]
struct FirstGradient;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/activities.md")]
struct Activities;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/structs.md")]
struct Structs;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/rules.md")]
struct Rules;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/beyond-gradients.md")]
struct BeyondGradients;

#[cfg(doctest)]
#[doc = include_str!("../../book/src/performance.md")]
struct Performance;
