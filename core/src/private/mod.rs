//! What generated code calls. Nothing here is public interface.
//!
//! Hidden trait items start with `ad_`, so that they cannot clash with a user's bounds such as
//! `num_traits::Float`.

mod argument;
pub mod batch;
mod callee;
pub mod check;
mod derive;
mod direction;
#[cfg(not(feature = "std"))]
mod elementary;
mod entry;
mod erased;
mod extensions;
mod flag;
#[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray", feature = "num-complex"))]
pub mod foreign;
mod frames;
pub mod hint;
mod holder;
mod items;
pub mod jacobian;
mod key;
mod kind;
mod lanes;
#[cfg(feature = "libm")]
pub mod libm;
mod loan;
pub mod math;
mod method;
mod nested;
pub mod ops;
mod order;
mod plain;
mod rule;
mod second;
mod sequence;
mod slot;
mod space;
mod storage;
mod transfer;

pub use crate::quad::kronrod::integrate;
pub use crate::{Active, AddScaled, Const, Differentiable, Duplicated, NoTangent, Tangent, constant};
pub use argument::*;
pub use batch::entry::*;
pub use batch::{Batch, Slots};
pub use callee::*;
pub use cotangent_macros::{autodiff, differentiable};
pub use derive::*;
pub use direction::*;
pub use entry::*;
pub use erased::*;
pub use flag::*;
pub use frames::*;
pub use holder::*;
pub use items::*;
pub use key::*;
pub use kind::*;
pub use lanes::*;
pub use loan::*;
pub use math::Scalar;
pub use method::*;
pub use nested::Nested;
pub use order::*;
pub use plain::*;
pub use rule::*;
pub use second::*;
pub use sequence::*;
pub use slot::*;
pub use space::*;
pub use storage::*;
pub use transfer::*;

/// The traits whose methods generated code calls.
pub mod prelude {
    pub use super::extensions::*;
    #[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray", feature = "num-complex"))]
    pub use super::foreign::variants::*;
    pub use super::{
        Callable as _, CarriesFloats as _, CarriesNone as _, CarriesPerhaps as _, CopyIfClone as _, CopyOtherwise as _,
        ExtentIfDifferentiable as _, ExtentOtherwise as _, KindIfDifferentiable as _, KindOtherwise as _,
        NoLoanIfDifferentiable as _, NoLoanOtherwise as _, Push as _, Reborrow as _, SequenceMut as _,
    };
}

// Generated code cannot rely on the prelude: users may define their own `Option` or `Ok`.
pub use alloc::boxed::Box;
pub use alloc::collections::VecDeque;
pub use alloc::vec::{IntoIter, Vec};
pub use core::mem;
pub use core::option::Option::{self, None, Some};
pub use core::result::Result::{self, Err, Ok};

pub use crate::{
    __describe as describe, __locate as locate, __method_fallbacks as method_fallbacks, __receiver as receiver,
    __stand_ins as stand_ins,
};
