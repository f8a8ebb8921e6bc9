//! The variants of the entry points, by which differentiated code takes a derivative.
//!
//! The inner derivative runs once, in a mode whose jets are the outer mode's, and so has their derivatives too. That
//! mode can be the outer one of another in turn, to any depth.

mod closure;
mod entries;
mod matrices;
mod outer;
mod passage;
mod sweeps;
mod wrappers;

pub use closure::{holding, nested_closure, with_second};
pub use outer::{InnerForward, InnerReverse, InnerSecond};
