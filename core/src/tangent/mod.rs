//! Which types have derivatives, and what those look like to a user.
//!
//! Inside a sweep a derivative is a shadow, and outside it is a tangent. One traversal, in `walk`, pairs the two.

pub mod cells;
mod compound;
pub mod derived;
pub mod floats;
mod interface;
mod leaves;
mod pointers;
mod range;
pub mod transfer;
pub mod walk;

pub use interface::{AddScaled, NoTangent, Tangent};
pub use pointers::Target;
pub use walk::Differentiable;
