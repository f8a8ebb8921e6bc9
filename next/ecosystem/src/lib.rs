//! Tests against the crates that the optional features serve.
//!
//! The doctests are the book's pages on them, and what must be refused.

#[cfg(doctest)]
#[doc = include_str!("../../../book/src/reference/solvers.md")]
struct Solvers;

#[cfg(doctest)]
#[doc = include_str!("../../../book/src/reference/libm.md")]
struct Libm;

#[cfg(doctest)]
#[doc = include_str!("refusals.md")]
struct Refusals;
