//! Source-to-source automatic differentiation on stable Rust.
#![cfg_attr(not(feature = "std"), no_std)]
#![deny(unsafe_code)]

#[macro_use]
extern crate alloc;
extern crate self as cotangent;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod activity;
#[allow(missing_docs)]
mod api;
#[allow(missing_docs)]
mod numerics;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod rules;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod runtime;
pub mod solvers;
#[allow(missing_docs)]
mod tangent;

pub use activity::{Active, Const, Duplicated, constant};
pub use api::rules::closures;
pub use cotangent_macros::{Differentiable, Keywords, autodiff, frule, rrule};
pub use numerics::differences::CheckError;
pub use numerics::matrix::Matrix;
pub use numerics::sparse;
pub use runtime::memory::release_memory;
#[doc(inline)]
pub use solvers::{quad, roots};
pub use tangent::{AddScaled, Differentiable, NoTangent, Tangent};

/// The attributes, traits and wrappers that most programs need.
///
/// ```
/// use cotangent::prelude::*;
///
/// #[autodiff]
/// fn square(x: f64) -> f64 {
///     x * x
/// }
///
/// assert_eq!(square::forward(Duplicated(3.0, 1.0)), (9.0, 6.0));
/// ```
pub mod prelude {
    pub use crate::{Active, AddScaled, Const, Differentiable, Duplicated, Keywords, Tangent, autodiff, constant};
    pub use crate::{differentiable, frule, rrule};
}
