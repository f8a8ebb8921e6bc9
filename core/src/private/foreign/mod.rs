//! The derivatives of other crates' vectors, matrices, quaternions and complex numbers.
//!
//! Each such value is [`Dense`]: a list of floats with up to two dimensions. So one set of `rules` serves every
//! crate, and a crate's own module only says how its types are laid out, and which rule each method follows.
//! The value of a method always comes from the method itself.
//!
//! What is easier to say as a formula is `#[autodiff]` code, whose value [`Modelled::of`] replaces.

// Each feature uses its own share of what is common.
#![cfg_attr(
    not(all(feature = "glam", feature = "nalgebra", feature = "ndarray", feature = "num-complex")),
    allow(dead_code, unused_imports, unused_macros)
)]

#[cfg(feature = "num-complex")]
mod complex;
mod dense;
#[cfg(feature = "glam")]
mod glam;
mod modelled;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
mod operand;
mod operators;
mod packed;
mod position;
mod record;
#[cfg(any(feature = "glam", feature = "nalgebra"))]
mod rotations;
mod rules;

pub use dense::*;
pub use modelled::Modelled;
pub use operand::*;
pub use position::*;
pub use record::*;
pub use rules::Joined;

/// The traits that hold the variants.
pub mod variants {
    #[cfg(feature = "num-complex")]
    pub use super::complex::variants::*;
    #[cfg(feature = "glam")]
    pub use super::glam::variants::*;
    pub use super::modelled::ModelledVariants as _;
    #[cfg(feature = "nalgebra")]
    pub use super::nalgebra::variants::*;
    #[cfg(feature = "ndarray")]
    pub use super::ndarray::variants::*;
    pub use super::position::{InGrid as _, InLine as _};
}
