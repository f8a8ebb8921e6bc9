//! `ndarray`: arrays and views. Formulas see the last axis as their rows and the others as their columns, so the floats
//! are counted in standard order.

pub mod functions;
mod loops;
mod methods;
mod types;
mod views;
mod zip;

/// What the modules above share.
mod prelude {
    pub use super::types::{Entry, tags};
    pub use crate::rules::foreign::dense::prelude::*;
    pub use ndarray::{ArrayBase, ArrayRef, Axis, Dimension, Ix1, Ix2, RemoveAxis};
    use ndarray::{OwnedRepr, ViewRepr};

    // In ndarray's own aliases the last argument is a projection, which rustc does not see through in a bound.
    pub type Array<T, D> = ArrayBase<OwnedRepr<T>, D, T>;
    pub type Array1<T> = Array<T, Ix1>;
    pub type ArrayView<'a, T, D> = ArrayBase<ViewRepr<&'a T>, D, T>;
    pub type ArrayView1<'a, T> = ArrayView<'a, T, Ix1>;
    pub type ArrayViewMut<'a, T, D> = ArrayBase<ViewRepr<&'a mut T>, D, T>;
    pub type ArrayViewMut1<'a, T> = ArrayViewMut<'a, T, Ix1>;
}
