//! The derivatives of std's methods, as ordinary `#[autodiff]` code over the macro's primitives.
//!
//! `__extension` puts the variants in a trait, and drops the `impl` itself. A call reaches them when
//! the macro does not know the receiver's type, or has no primitive for the method. A body that
//! calls its own name is one of those primitives, on a type that is known here.
//!
//! Every user compiles all of this, and second derivatives double it. So the rarer methods have none.

mod deque;
pub(super) mod float;
mod iterator;
mod map;
mod option;
mod pointer;
mod slice;
mod vec;

pub use deque::DequeMethods as _;
pub use float::FloatMethods as _;
pub use iterator::{BufferMethods as _, IteratorMethods as _};
#[cfg(feature = "std")]
pub use map::HashMapMethods as _;
pub use map::{BTreeMapMethods as _, OrderedMethods as _};
pub use option::{NestedOptionMethods as _, OptionMethods as _, OptionalResultMethods as _};
pub use option::{ResultMethods as _, ResultOfOptionMethods as _};
#[cfg(target_has_atomic = "ptr")]
pub use pointer::ArcMethods as _;
pub use pointer::{BoxMethods as _, RcMethods as _, UniqueMethods as _};
pub use slice::{ArrayMethods as _, GridMethods as _, RowsMethods as _, SliceMethods as _, ViewsMethods as _};
pub use vec::VecMethods as _;
