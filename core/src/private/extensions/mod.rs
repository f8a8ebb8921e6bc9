//! The derivatives of std's methods, as ordinary `#[autodiff]` code over the macro's primitives.
//!
//! `__extension` puts the variants in a trait, and drops the `impl` itself. A call reaches them when
//! the macro does not know the receiver's type, or has no primitive for the method. A body that
//! calls its own name is one of those primitives, on a type that is known here.

mod float;
mod option;
mod slice;
mod vec;

pub use float::{F32Methods as _, F64Methods as _};
pub use option::OptionMethods as _;
pub use slice::{ArrayMethods as _, SliceMethods as _};
pub use vec::{DequeMethods as _, VecMethods as _};
