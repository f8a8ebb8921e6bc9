//! The entry points, as generic code that serves every function.
//!
//! For each function the macro emits only a type alias of [`Companion`], and an impl of [`Variant`].

mod arguments;
mod check;
#[allow(missing_docs)]
pub mod closure;
mod entries;
mod lists;
#[allow(missing_docs)]
mod loss;
mod matrices;
#[allow(missing_docs)]
pub mod nested;
#[allow(missing_docs)]
mod repeat;
mod reusable;
pub mod roles;
pub mod rules;
#[allow(missing_docs)]
pub mod signature;
mod sweeps;
#[allow(missing_docs)]
pub(crate) mod variant;
mod wrappers;

pub use entries::{Closure, Companion, Explained, Name};
pub use repeat::Repeatable;
#[cfg(feature = "argmin")]
pub use variant::invoke;
pub use variant::{Caller, Variant};
