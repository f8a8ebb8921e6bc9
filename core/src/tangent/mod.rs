//! Which types have derivatives, and what those look like to a user.
//!
//! Inside a sweep a derivative is a shadow, and outside it is a tangent. One traversal, in `walk`, pairs the two.

pub mod cells;
mod compound;
#[allow(missing_docs)]
pub mod derived;
pub mod flat;
#[allow(missing_docs)]
pub mod floats;
mod interface;
mod leaves;
mod operators;
#[allow(missing_docs)]
mod pointers;
mod range;
#[cfg(feature = "serde")]
mod serde;
#[allow(missing_docs)]
pub mod transfer;
#[allow(missing_docs)]
pub mod walk;

pub use interface::{AddScaled, NoTangent, Tangent};
pub use pointers::Target;
pub use walk::Differentiable;
