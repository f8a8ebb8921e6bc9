//! The entry points, as generic code that serves every function.
//!
//! For each function the macro emits only a type alias of [`Companion`], and an impl of [`Variant`].

mod arguments;
mod check;
pub mod closure;
mod entries;
mod lists;
mod matrices;
pub mod nested;
mod repeat;
pub mod roles;
pub mod rules;
pub mod signature;
mod sweeps;
mod variant;
mod wrappers;

pub use entries::{Closure, Companion, Explained, Name};
pub use repeat::Repeatable;
#[cfg(feature = "argmin")]
pub use variant::invoke;
pub use variant::{Caller, Variant};
