//! Source-to-source automatic differentiation on stable Rust.
//!
//! [`macro@autodiff`] leaves a function as it is and adds a *companion* of the same name, which
//! holds the function's derivatives:
//!
//! ```
//! use cotangent::prelude::*;
//!
//! #[autodiff]
//! fn norm(x: &[f64]) -> f64 {
//!     x.iter().map(|v| v * v).sum::<f64>().sqrt()
//! }
//!
//! assert_eq!(norm(&[0.0, 4.0]), 4.0);
//! assert_eq!(norm::grad(&[0.0, 4.0]), [0.0, 1.0]);
//! ```
//!
//! Inside such a function, `#[checkpoint]` or `#[checkpoint(snapshots = 100)]` on a loop bounds the memory of
//! its reverse sweep. With the feature `rayon`, `par_iter().map(..).sum()` is differentiated in parallel.
//!
//! Without the default feature `std`, the crate is `no_std` and needs `alloc`. The feature `libm` then supplies
//! the elementary functions.
#![cfg_attr(not(feature = "std"), no_std)]
#![deny(unsafe_code)]

#[macro_use]
extern crate alloc;
extern crate self as cotangent;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod activity;
mod api;
mod numerics;
#[doc(hidden)]
pub mod rules;
#[doc(hidden)]
pub mod runtime;
pub mod solvers;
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
pub use tangent::{AddScaled, Differentiable, NoTangent, Tangent, flat};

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
