//! The methods of arrays that take closures or give iterators.

use super::{Rank, Real};
use crate::__private::foreign::Modelled;
use crate::__private::foreign::rules::Permuted;
use crate::{autodiff, constant};
use cotangent_macros::primitives;
use ndarray::{Array, Array1, Array2, ArrayRef, ArrayView1, Axis, Dimension, Ix2};
use num_traits::{Float, FromPrimitive};

pub mod variants {
    pub use super::{
        ArrayLoops as _, FrameVariants as _, GridBuilders as _, GridLoops as _, LineBuilders as _, Mapping as _,
        MappingVariants as _, Spreads as _,
    };
}

/// The first half of `mapv`. The macro inlines the closure into a loop between the halves.
pub trait Mapping<T, D> {
    /// The elements, in the order in which `mapv` visits them.
    fn ad_visited(&self) -> Vec<T>;
    fn ad_frame(&self) -> Frame<D>;
}

impl<T: Clone, D: Dimension> Mapping<T, D> for ArrayRef<T, D> {
    #[inline]
    fn ad_visited(&self) -> Vec<T> {
        self.as_slice_memory_order().map_or_else(|| self.iter().cloned().collect(), <[T]>::to_vec)
    }

    #[inline]
    fn ad_frame(&self) -> Frame<D> {
        Frame(self.map(|_| ()))
    }
}

/// The shape and the strides of what `mapv` returns.
pub struct Frame<D>(Array<(), D>);

impl<D: Dimension> Frame<D> {
    #[inline]
    pub fn ad_filled<T>(&self, results: Vec<T>) -> Array<T, D> {
        let mut results = results.into_iter();
        self.0.map(|()| results.next().expect("each element has a result"))
    }
}

/// When `mapv` visits each element, unless that is row by row.
fn turns<T, D: Dimension>(array: &ArrayRef<T, D>) -> Option<Vec<usize>> {
    let mut turns = 0..;
    (!array.is_standard_layout()).then(|| array.map(|_| turns.next().unwrap_or(0)).iter().copied().collect())
}

#[primitives(MappingVariants, T)]
impl<T: Real, D: Rank> ArrayRef<T, D> {
    fn ad_visited(&self) -> Vec<T> {
        Permuted::<false>::new(turns(self))
    }
}

#[primitives(FrameVariants, T)]
impl<D: Rank> Frame<D> {
    fn ad_filled<T: Real>(#[constant] &self, results: Vec<T>) -> Array<T, D> {
        Permuted::<true>::new(turns(&self.0))
    }
}

macro_rules! element_wise {
    ($($name:ident($($param:ident: $ty:ty),*) = |$element:ident| $formula:expr;)*) => {
        #[autodiff(crate = crate, order = 2, D = Const, __extension = ArrayLoops)]
        impl<T: Float, D: Rank> ArrayRef<T, D> {
            fn map(&self, mut function: impl FnMut(&T) -> T) -> Array<T, D> {
                self.mapv(|element: T| function(&element))
            }

            $(fn $name(&self, $($param: $ty),*) -> Array<T, D> {
                self.mapv(|$element: T| $formula)
            })*
        }
    };
}

element_wise! {
    abs() = |x| x.abs();
    cos() = |x| x.cos();
    exp() = |x| x.exp();
    ln() = |x| x.ln();
    pow2() = |x| x * x;
    powf(exponent: T) = |x| x.powf(exponent);
    powi(exponent: i32) = |x| x.powi(exponent);
    recip() = |x| x.recip();
    sin() = |x| x.sin();
    sqrt() = |x| x.sqrt();
    tanh() = |x| x.tanh();
}

#[autodiff(crate = crate, order = 2, D = Const, __extension = Spreads)]
impl<T: Float + FromPrimitive, D: Rank> ArrayRef<T, D> {
    fn var(&self, ddof: T) -> T {
        let count: T = constant(T::from_usize(self.len()).unwrap_or_else(T::nan));
        let mean: T = self.sum() / count;
        let squares: T = self.mapv(|x: T| (x - mean) * (x - mean)).sum();
        Modelled::of(constant(self.var(ddof)), squares / (count - ddof))
    }

    fn std(&self, ddof: T) -> T {
        let variance: T = self.var(ddof);
        variance.sqrt()
    }
}

#[autodiff(crate = crate, order = 2, __extension = GridLoops)]
impl<T: Float> ArrayRef<T, Ix2> {
    fn rows(&self) -> impl Iterator<Item = ArrayView1<'_, T>> {
        (0..self.nrows()).map(|i| self.row(i))
    }

    fn outer_iter(&self) -> impl Iterator<Item = ArrayView1<'_, T>> {
        (0..self.nrows()).map(|i| self.row(i))
    }

    fn indexed_iter(&self) -> impl Iterator<Item = ((usize, usize), &T)> {
        let columns: usize = self.ncols();
        (0..self.len()).map(move |i| ((i / columns, i % columns), &self[(i / columns, i % columns)]))
    }

    fn columns(&self) -> impl Iterator<Item = ArrayView1<'_, T>> {
        (0..self.ncols()).map(|j| self.column(j))
    }

    #[autodiff(axis = Const)]
    fn axis_iter(&self, axis: Axis) -> impl Iterator<Item = ArrayView1<'_, T>> {
        (0..self.len_of(axis)).map(|i| self.index_axis(axis, i))
    }
}

#[autodiff(crate = crate, order = 2, __extension = LineBuilders)]
impl<T: Float> Array1<T> {
    fn from_iter(items: impl IntoIterator<Item = T>) -> Self {
        let floats: Vec<T> = items.into_iter().collect();
        Array1::from_vec(floats)
    }

    fn from_shape_fn(len: usize, mut function: impl FnMut(usize) -> T) -> Self {
        let floats: Vec<T> = (0..len).map(|i| function(i)).collect();
        Array1::from_vec(floats)
    }
}

#[autodiff(crate = crate, order = 2, __extension = GridBuilders)]
impl<T: Float> Array2<T> {
    fn from_shape_fn(shape: (usize, usize), mut function: impl FnMut((usize, usize)) -> T) -> Self {
        let mut floats: Vec<T> = Vec::with_capacity(shape.0 * shape.1);
        for i in 0..shape.0 {
            for j in 0..shape.1 {
                floats.push(function((i, j)));
            }
        }
        Array2::from_shape_vec(shape, floats).expect("each element has a result")
    }
}
