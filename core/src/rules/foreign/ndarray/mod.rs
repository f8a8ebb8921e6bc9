//! `ndarray`: arrays and views of up to two dimensions. Formulas see them transposed, so rows are counted first.

mod loops;
mod methods;
mod types;
mod views;

/// What the modules above share.
mod prelude {
    pub use super::types::{Axes, Entry};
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
