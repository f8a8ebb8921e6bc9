//! Rust as people write it, without regard to clippy's taste. Both modes agree with finite differences.
#![allow(clippy::all)]

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod accessors;
mod aliasing;
mod closures;
mod collections;
mod element_wise;
mod fixtures;
mod generic_impls;
mod inference;
mod iterators;
mod lazy_fields;
mod macros;
mod objects;
mod rebinding;
mod slice_traits;
mod syntax;
mod traits;
