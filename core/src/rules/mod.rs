//! The derivatives of std's functions and methods, which generated code finds by rustc's method lookup.
//!
//! A rule computes its value by calling std, so values, panics and effects are the plain function's.

#[macro_use]
mod define;

mod arrays;
mod cells;
pub mod checkpoint;
mod clone;
#[macro_use]
mod convert;
mod faithful;
mod floats;
pub mod functions;
mod held;
pub mod intrinsics;
#[macro_use]
mod iter;
mod operators;
mod options;
#[cfg(feature = "rayon")]
pub mod parallel;
mod pointers;
pub mod references;
mod shade;
pub mod shortcuts;
mod slices;
mod sorts;
mod vecs;
mod views;

mod collections;
pub mod foreign;

/// The traits that hold descriptors. Generated code imports them all.
pub mod traits {
    pub use super::checkpoint::{Local as _, Uncopied as _};
    pub use super::clone::{Clones as _, Owns as _};
    pub use super::collections::Entries as _;
    pub use super::convert::Conversions as _;
    pub use super::floats::{GenericFloat as _, GenericNumber as _};
    pub use super::iter::sources::{FromIterators as _, IntoIterators as _};
    pub use super::iter::{Adaptors as _, Consumers as _};
    pub use super::operators::{
        Equalities as _, Lengths as _, Operators as _, Orders as _, PartialOrders as _, Sizes as _, Texts as _,
    };
    pub use super::references::References as _;
}
