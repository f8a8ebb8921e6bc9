//! The methods of arrays that follow a rule.

use super::parts::window;
use super::shadow::Unlent;
use super::{Rank, Real};
use crate::__private::Differentiable;
use crate::__private::foreign::Dims;
use crate::__private::foreign::rules::{
    Assigned, Block, Factor, Filled, Joined, Kernels, MatrixProduct, ScaledSum, Scattered, Total, Window,
};
use cotangent_macros::primitives;
use ndarray::linalg::{Dot, general_mat_mul};
use ndarray::{
    Array, Array1, ArrayBase, ArrayRef, ArrayView, ArrayView1, ArrayView2, ArrayViewMut2, Axis, IntoDimension, Ix1,
    Ix2, ShapeBuilder, ShapeError, SliceArg,
};
use num_traits::FromPrimitive;

pub mod variants {
    pub use super::{
        ArrayConstructors as _, ArrayMethods as _, ArrayQueries as _, GridMethods as _, GridQueries as _,
        LineConstructors as _, LineMethods as _, OwnerMethods as _, ViewConstructors as _,
    };
}

pub enum Ndarray {}

impl<T: Real> Kernels<T> for Ndarray {
    fn add_product(out: &mut [T], a: Factor<'_, T>, b: Factor<'_, T>) {
        const FITS: &str = "a factor has the floats of its shape";
        let [a, b] = [a, b].map(|factor| {
            ArrayView2::from_shape((factor.rows, factor.columns).set_f(!factor.is_transposed), factor.floats)
                .expect(FITS)
        });
        let mut out = ArrayViewMut2::from_shape((a.nrows(), b.ncols()).f(), out).expect(FITS);
        general_mat_mul(T::one(), &a, &b, T::one(), &mut out);
    }
}

/// The strides that sum along an axis.
fn across(axis: Axis) -> Dims {
    if axis.index() == 0 { [1, 0] } else { [0, 1] }
}

/// The strides of the transpose.
fn transposed<D: Rank>(shape: &[usize]) -> Dims {
    if shape.len() == 1 { [1, 0] } else { [D::dims(shape)[0], 1] }
}

#[rustfmt::skip]
#[primitives(ArrayQueries, T)]
impl<T: Real, D: Rank> ArrayRef<T, D> {
    fn len(&self) -> usize {}
    fn len_of(&self, axis: Axis) -> usize {}
    fn ndim(&self) -> usize {}
    fn shape(&self) -> &[usize] {}
    fn dim(&self) -> D::Pattern where D::Pattern: Differentiable {}
    fn raw_dim(&self) -> D where D: Differentiable {}
}

#[primitives(GridQueries, T)]
impl<T: Real> ArrayRef<T, Ix2> {
    fn nrows(&self) -> usize {}
    fn ncols(&self) -> usize {}
}

#[rustfmt::skip]
#[primitives(ArrayMethods, T)]
impl<T: Real, D: Rank> ArrayRef<T, D> {
    fn view<'a>(&'a self) -> ArrayView<'a, T, D> { Joined }
    fn t<'a>(&'a self) -> ArrayView<'a, T, D> { Block::new(0, transposed::<D>(self.shape())) }
    fn as_slice<'a>(&'a self) -> Option<&'a [T]> { Joined }
    fn sum(&self) -> T { Total::<false> }
    fn mean(&self) -> Option<T> where T: FromPrimitive { Total::<true> }
    fn fill(&mut self, value: T) { Filled::<true> }
    fn assign<E: Rank>(&mut self, other: &ArrayRef<T, E>) { Assigned }
    fn scaled_add<E: Rank>(&mut self, factor: T, other: &ArrayRef<T, E>) { ScaledSum }

    fn slice<'a, I: SliceArg<D>>(&'a self, #[constant] slice: I) -> ArrayView<'a, T, I::OutDim> {
        Block::of(window(self.shape(), slice.as_ref()))
    }
}

#[rustfmt::skip]
#[primitives(OwnerMethods, T)]
impl<T: Real, S: Unlent<Elem = T>, D: Rank> ArrayBase<S, D, T> {
    fn into_owned(self) -> Array<T, D> { Joined }
    fn reversed_axes(self) -> Self { Block::new(0, transposed::<D>(self.shape())) }
    fn insert_axis(self, #[constant] axis: Axis) -> ArrayBase<S, D::Larger, T> { Joined }

    fn into_shape_with_order<E: IntoDimension>(self, #[constant] shape: E) -> Result<ArrayBase<S, E::Dim, T>, ShapeError> { Joined }
}

#[rustfmt::skip]
#[primitives(LineMethods, T)]
impl<T: Real> ArrayRef<T, Ix1> {
    fn to_vec(&self) -> Vec<T> { Joined }

    fn dot<B: ?Sized>(&self, other: &B) -> <Self as Dot<B>>::Output
    where ArrayRef<T, Ix1>: Dot<B> { MatrixProduct::<Ndarray, true>::default() }
}

#[rustfmt::skip]
#[primitives(GridMethods, T)]
impl<T: Real> ArrayRef<T, Ix2> {
    fn row<'a>(&'a self, index: usize) -> ArrayView1<'a, T> { Block::new(index.wrapping_mul(self.ncols()), [1, 0]) }
    fn column<'a>(&'a self, index: usize) -> ArrayView1<'a, T> { Block::new(index, [self.ncols(), 0]) }
    fn diag<'a>(&'a self) -> ArrayView1<'a, T> { Block::new(0, [self.ncols() + 1, 0]) }
    fn sum_axis(&self, #[constant] axis: Axis) -> Array1<T> { Scattered::new(across(axis), 1) }

    fn mean_axis(&self, #[constant] axis: Axis) -> Option<Array1<T>>
    where T: FromPrimitive { Scattered::new(across(axis), self.len_of(axis)) }

    fn index_axis<'a>(&'a self, #[constant] axis: Axis, index: usize) -> ArrayView1<'a, T> {
        Block::of(match axis.index() {
            0 => Window::new(index.wrapping_mul(self.ncols()), [1, 0]),
            _ => Window::new(index, [self.ncols(), 0]),
        })
    }

    fn dot<B: ?Sized>(&self, other: &B) -> <Self as Dot<B>>::Output
    where ArrayRef<T, Ix2>: Dot<B> { MatrixProduct::<Ndarray, true>::default() }
}

#[rustfmt::skip]
#[primitives(ArrayConstructors, T)]
impl<T: Real, D: Rank> Array<T, D> {
    fn from_elem<E: IntoDimension<Dim = D>>(#[constant] shape: E, value: T) -> Self { Filled::<false> }
    fn from_shape_vec<E: IntoDimension<Dim = D>>(#[constant] shape: E, floats: Vec<T>) -> Result<Self, ShapeError> { Joined }
}

#[primitives(ViewConstructors, T)]
impl<'a, T: Real, D: Rank> ArrayView<'a, T, D> {
    fn from_shape<E: IntoDimension<Dim = D>>(#[constant] shape: E, floats: &'a [T]) -> Result<Self, ShapeError> {
        Joined
    }
}

#[primitives(LineConstructors, T)]
impl<T: Real> Array1<T> {
    fn from_vec(floats: Vec<T>) -> Self {
        Joined
    }
}
