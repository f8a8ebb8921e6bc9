//! The derivatives of std's functions and methods, which generated code finds by rustc's method lookup.
//!
//! A rule computes its value by calling std, so values, panics and effects are the plain function's.

#[macro_use]
mod define;

mod arrays;
mod cells;
mod faithful;
mod floats;
pub mod functions;
mod held;
pub mod intrinsics;
mod options;
mod pointers;
mod slices;
mod sorts;
mod vecs;
mod views;

/// The traits that hold descriptors. Generated code imports them all.
pub mod traits {
    pub use super::floats::{GenericFloat as _, GenericNumber as _};
}
