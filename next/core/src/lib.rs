//! Source-to-source automatic differentiation on stable Rust.
#![deny(unsafe_code)]

extern crate self as cotangent;

mod activity;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod rules;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod runtime;

pub use activity::{Active, Const, Duplicated, constant};
pub use runtime::memory::release_memory;
