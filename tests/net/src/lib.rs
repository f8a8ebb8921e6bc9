//! A safety net of random programs for cotangent's compiler.
//!
//! A seed gives a program ([`generate`]), which is printed ([`mod@print`]) once over `f64` with cotangent's attributes
//! and once over dual numbers without them. A scratch crate builds both and compares them ([`scratch`], [`runtime`]),
//! and a program that fails is cut down to a small one ([`shrink`]).

pub mod generate;
pub mod grammar;
mod items;
pub mod print;
mod random;
pub mod runtime;
pub mod scratch;
pub mod shrink;
pub mod tree;
pub mod verdict;
