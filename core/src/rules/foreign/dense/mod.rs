//! Types that are a rectangle of floats: vectors, matrices, arrays, quaternions and complex numbers.
//!
//! A shadow mirrors its value's memory, cell for float. It knows no shape and no strides, since the value has them. So
//! the shadow of any view, element or iterator is found from its address.
#![allow(unused_macros, reason = "each library uses a part")]

#[macro_use]
pub mod borrow;
pub mod apply;
#[macro_use]
pub mod closures;
mod fields;
pub mod grid;
pub mod literal;
pub mod operand;
#[macro_use]
pub mod operators;
mod outer;
pub mod shadow;
#[macro_use]
pub mod tangent;

pub use super::formulas::Shape;
use crate::runtime::scalar::{Float, Num};
pub use outer::Outer;

pub trait Dense {
    type Float: Float;
    /// Whether it is a view of floats that something else owns.
    const BORROWS: bool = false;

    fn shape(&self) -> Shape;
    fn floats(&self) -> impl Iterator<Item = Self::Float>;

    /// Writes its floats to the values of `room`.
    #[inline]
    fn read<J>(&self, room: &mut [Num<J>]) {
        widen(self.floats(), room);
    }

    /// The steps in memory to the next row and to the next column.
    #[inline]
    fn strides(&self) -> [isize; 2] {
        [1, self.shape()[0] as isize]
    }

    #[inline]
    fn outer(&self) -> Outer {
        Outer::NONE
    }

    /// Whether a write may first move its floats to other memory.
    #[inline]
    fn copies_on_write() -> bool {
        false
    }

    /// If a write or a clone may lay its floats out anew, a number that then changes. It is zero otherwise.
    #[inline]
    fn layout(&self) -> usize {
        0
    }

    /// That of the first float.
    #[inline]
    fn address(&self) -> usize {
        core::ptr::from_ref(self).addr()
    }
}

/// It is much the fastest for the floats of a slice.
#[inline]
pub fn widen<T: Float, J>(floats: impl Iterator<Item = T>, room: &mut [Num<J>]) {
    room.iter_mut().zip(floats).for_each(|(place, float)| place.value = float.widen());
}

/// What `library!` names, and what most libraries' modules use.
pub mod prelude {
    pub use super::apply::{Produced, compute, derived, indirectly, update};
    pub use super::borrow::{Anchor, Lender, borrow};
    pub use super::closures::{Results, effect};
    pub use super::grid::Grid;
    pub use super::operand::{Operand, Operands, Outcome, Unseen};
    pub use super::operators::{Algebra, Compound, Scalar, Term};
    pub use super::shadow::{Fixed, Heap, Memory, Mirrored};
    pub use super::tangent::{Element, Exposed};
    pub use super::{Dense, Outer, Shape, widen};
    pub use crate::rules::define::prelude::*;
    pub use crate::rules::foreign::formulas::prelude::*;
    pub use crate::runtime::call::{Construct, Finding, Locate, Variant, tag};
    pub use crate::runtime::scalar::{Float, Num, Number, rules};
    pub use crate::runtime::shadow::Real;
    pub use crate::tangent::walk::{Label, Packing, Side, Walker};
    pub use crate::tangent::{AddScaled, Differentiable};
    pub use cotangent_macros::library;
}
