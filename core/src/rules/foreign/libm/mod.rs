//! The functions of `libm`. Each computes its value by the function itself.

pub mod bodies;
mod gamma;
mod lookup;
mod special;

pub use ::libm as plain;
pub use lookup::{Entry, Listed, Unlisted, search};
