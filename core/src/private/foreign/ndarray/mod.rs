//! `ndarray`: arrays and shared views of one or two dimensions.
//!
//! An array's floats are listed row by row, whatever its strides, so the rules see its transpose.

mod loops;
mod methods;
mod parts;
mod shadow;

pub mod variants {
    pub use super::loops::variants::*;
    pub use super::methods::variants::*;
    pub use super::parts::variants::*;
}

use super::{Dims, Literal, Ordinal, Selection};
use ndarray::{Array, Dimension, Ix1, Ix2, SliceInfo};

impl<T, In: Dimension, Out: Dimension> Selection for SliceInfo<T, In, Out> {}

impl<D: Dimension> Literal for Array<Ordinal, D> {
    #[inline]
    fn ordinals(&self) -> impl Iterator<Item = &Ordinal> {
        self.iter()
    }
}

/// `f32` or `f64`.
pub trait Real: num_traits::Float + crate::__private::Scalar {}

impl<T: num_traits::Float + crate::__private::Scalar> Real for T {}

/// The numbers of dimensions that have derivatives.
#[diagnostic::on_unimplemented(
    message = "only arrays of one or two dimensions have derivatives",
    note = "use an `Array2`, or a `Vec` of them, or declare this Const"
)]
pub trait Rank: Dimension + 'static {
    fn dims(shape: &[usize]) -> Dims;
    /// Some shape that holds `len` floats.
    fn holding(len: usize) -> Self;
}

impl Rank for Ix1 {
    #[inline(always)]
    fn dims(shape: &[usize]) -> Dims {
        [shape[0], 1]
    }

    #[inline(always)]
    fn holding(len: usize) -> Self {
        Ix1(len)
    }
}

impl Rank for Ix2 {
    #[inline(always)]
    fn dims(shape: &[usize]) -> Dims {
        [shape[1], shape[0]]
    }

    #[inline(always)]
    fn holding(len: usize) -> Self {
        Ix2(1, len)
    }
}
