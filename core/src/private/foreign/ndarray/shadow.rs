//! An array's tangent is an owned array. As a shadow it is only a list: until it is fitted to its value, it may
//! leave trailing zeros out, and its shape means nothing. One that a user passes in may have any strides.

use super::Rank;
use crate::__private::check::Float;
use crate::__private::foreign::operators::{Elements, borrowed_operators, conversions, owned_operators, unary};
use crate::__private::foreign::rules::Negated;
use crate::__private::foreign::{Dense, Dims, Flat, Grid};
use crate::__private::ops::Neg;
use crate::__private::{
    AddScaled, Differentiable, Index, Key, Leaf, Locate, Mismatch, NoTangent, Reach, ReachMut, Scalar, Sequence,
    SequenceMut, Shadowed, Space, Transfer, Yes,
};
use ndarray::{
    Array, Array1, ArrayBase, ArrayRef, ArrayView1, CowRepr, Data, DataMut, Dim, Dimension, Ix1, Ix2, OwnedArcRepr,
    OwnedRepr, ViewRepr,
};

/// The storages that have derivatives. What is written through a mutable view would not reach its owner's shadow.
#[diagnostic::on_unimplemented(
    message = "a mutable view has no derivative",
    note = "pass the whole array by `&mut`, and assign to its elements"
)]
pub trait Unlent: Data {}

impl<T> Unlent for OwnedRepr<T> {}
impl<T> Unlent for OwnedArcRepr<T> {}
impl<T> Unlent for CowRepr<'_, T> {}
impl<T> Unlent for ViewRepr<&T> {}

/// Keeps a shadow's list of floats, padded or cut to a shape.
#[cold]
fn reshape<T: Scalar, D: Rank>(shadow: &mut Array<T, D>, shape: D) {
    let (old, len) = (core::mem::replace(shadow, Space::ad_zero()), shape.size());
    let (mut floats, count) = (Vec::new(), old.len());
    if old.is_standard_layout() {
        let start;
        (floats, start) = old.into_raw_vec_and_offset();
        floats.drain(..start.unwrap_or(0));
        floats.truncate(count);
    } else {
        floats.extend(&old);
    }
    floats.resize(len, T::ad_zero());
    *shadow = Array::from_shape_vec(shape, floats).expect("the list has the size of the shape");
}

/// At least `len` floats of a shadow.
#[inline(always)]
fn up_to<T: Scalar, D: Rank>(shadow: &mut Array<T, D>, len: usize) -> &mut [T] {
    if shadow.len() < len || !shadow.is_standard_layout() {
        let shape = if shadow.len() < len { D::holding(len) } else { shadow.raw_dim() };
        reshape(shadow, shape);
    }
    shadow.as_slice_mut().unwrap_or_default()
}

impl<T: Scalar, D: Rank> Space for Array<T, D> {
    crate::__unboxed!();
    type Live = Yes;

    #[inline]
    fn ad_zero() -> Self {
        Array::from_elem(D::holding(0), T::ad_zero())
    }

    #[inline]
    fn ad_absorb(&mut self, mut other: Self) {
        if other.len() > self.len() {
            core::mem::swap(self, &mut other);
        }
        up_to(self, 0).iter_mut().zip(up_to(&mut other, 0)).for_each(|(sum, term)| *sum += *term);
    }

    #[inline]
    fn ad_is_zero(&self) -> bool {
        self.iter().all(T::ad_is_zero)
    }

    fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
        T::ad_visit_elements(up_to(self, 0), visit);
    }
}

impl<T: Scalar, D: Rank> Flat<T> for Array<T, D> {
    #[inline]
    fn ad_read(&self, read: impl FnOnce(&[T])) {
        read(self.as_standard_layout().as_slice().unwrap_or_default());
    }

    #[inline]
    fn ad_edit(&mut self, len: usize, edit: impl FnOnce(&mut [T])) {
        edit(&mut up_to(self, len)[..len]);
    }
}

impl<T: Scalar, D: Rank> Key<Array<T, D>, T> for Index {
    #[inline(always)]
    fn get<'a>(&self, shadow: &'a Array<T, D>) -> Option<&'a T> {
        #[cold]
        fn strided<T, D: Rank>(shadow: &Array<T, D>, position: usize) -> Option<&T> {
            let mut index = D::holding(position % D::dims(shadow.shape())[0]);
            if D::NDIM == Some(2) {
                index[0] = position / D::dims(shadow.shape())[0];
            }
            shadow.get(index)
        }
        shadow.as_slice().map_or_else(|| strided(shadow, self.0), |floats| floats.get(self.0))
    }

    #[inline(always)]
    fn get_mut<'a>(&self, shadow: &'a mut Array<T, D>) -> &'a mut T {
        &mut up_to(shadow, self.0 + 1)[self.0]
    }
}

/// What `collect` makes.
impl<T: Scalar> Transfer<Vec<T>> for Array1<T> {
    fn assign(&mut self, source: Option<&Vec<T>>) {
        *self = Array::from_vec(source.cloned().unwrap_or_default());
    }

    fn drain(&mut self, source: &mut Vec<T>) {
        source.ad_absorb(crate::__private::take(self).to_vec());
    }
}

macro_rules! arrays {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<T: Scalar, D: Rank, $($generics)*> Differentiable for $ty {
            type Tangent = Array<T, D>;

            fn ad_fit(&self, tangent: &mut Array<T, D>) {
                if tangent.shape() != self.shape() {
                    reshape(tangent, self.raw_dim());
                }
            }

            fn ad_mismatch(&self, tangent: &Array<T, D>) -> Option<Mismatch> {
                let mut axes = self.shape().iter().zip(tangent.shape());
                axes.find(|(value, shadow)| value != shadow).map(|(&value, &shadow)| Mismatch { value, shadow })
            }

            fn ad_floats(&self, out: &mut Vec<Float>) {
                self.iter().for_each(|float| float.ad_floats(out));
            }
        }

        impl<T: Scalar, D: Rank, $($generics)*> Dense for $ty {
            type Float = T;
            type Flat = Array<T, D>;
            type Layout = Dims;
            type List = Vec<T>;
            type Algebra = Elements;

            #[inline(always)]
            fn ad_layout(&self) -> Dims {
                D::dims(self.shape())
            }

            #[inline]
            fn ad_list(&self) -> Vec<T> {
                self.as_slice().map_or_else(|| self.iter().copied().collect(), <[T]>::to_vec)
            }
        }

        impl<T, D: Rank, $($generics)*> Sequence for $ty {
            #[inline(always)]
            fn ad_len(&self) -> usize {
                self.len()
            }
        }
    )*};
}

arrays!([S: Unlent<Elem = T>] ArrayBase<S, D, T>, [] ArrayRef<T, D>);

impl<T: Scalar, D: Rank> AddScaled for Array<T, D> {
    fn add_scaled(&mut self, tangent: &Self, factor: f64) {
        assert_eq!(self.shape(), tangent.shape(), "a value and its tangent differ in shape");
        self.zip_mut_with(tangent, |value, tangent| value.add_scaled(tangent, factor));
    }
}

/// What `raw_dim` returns.
impl<I> Differentiable for Dim<I> {
    type Tangent = NoTangent;
}

owned_operators!([T: Scalar, S: Data<Elem = T>, D,] ArrayBase<S, D, T>, T);
borrowed_operators!([T: Scalar, D,] ArrayRef<T, D>, T);

// With a bound on `Neg`, as a generic element needs, rustc would try arrays of arrays until it overflows.
macro_rules! borrowed_negations {
    ($($float:ty),*) => {$(
        unary!(['a, S: Unlent<Elem = $float>, D: Rank] Neg, &'a ArrayBase<S, D, $float>, () => Array<$float, D>, Negated, $float, where []);
        unary!(['a, D: Rank] Neg, &'a ArrayRef<$float, D>, () => Array<$float, D>, Negated, $float, where []);
    )*};
}

borrowed_negations!(f32, f64);
conversions!(T: [T: Scalar,] Vec<T> => Array1<T>; ['a, T: Scalar,] &'a [T] => ArrayView1<'a, T>;);

impl<T, D> Leaf for ArrayRef<T, D> {}
impl<T, D> SequenceMut for ArrayRef<T, D> {}

impl<S: Data, D> Reach<ArrayRef<S::Elem, D>> for ArrayBase<S, D> {
    #[inline(always)]
    fn reach(&self) -> &ArrayRef<S::Elem, D> {
        self
    }
}

impl<S: DataMut, D: Dimension> ReachMut<ArrayRef<S::Elem, D>> for ArrayBase<S, D> {
    #[inline(always)]
    fn reach_mut(&mut self) -> &mut ArrayRef<S::Elem, D> {
        self
    }
}

impl<T: Scalar, D: Rank> Shadowed<Array<T, D>> for ArrayRef<T, D> {
    type Region = Array<T, D>;

    fn ad_region(shadow: &Array<T, D>) -> &Array<T, D> {
        shadow
    }

    fn ad_region_mut(shadow: &mut Array<T, D>) -> &mut Array<T, D> {
        shadow
    }

    fn ad_compare(&self, shadow: &Array<T, D>) -> Option<Mismatch> {
        self.ad_mismatch(shadow)
    }

    fn ad_refit(&self, shadow: &mut Array<T, D>) {
        self.ad_fit(shadow);
    }
}

impl<S: Data> Grid for ArrayBase<S, Ix2> {
    #[inline(always)]
    fn ad_row_length(&self) -> usize {
        self.ncols()
    }
}

impl<T> Grid for ArrayRef<T, Ix2> {
    #[inline(always)]
    fn ad_row_length(&self) -> usize {
        self.ncols()
    }
}

macro_rules! indices {
    ($($rank:ty, $index:ty, |$this:pat_param, $parts:pat_param| $position:expr;)*) => {$(
        impl<T: Scalar> Locate<$index> for ArrayRef<T, $rank> {
            type Outer = Array<T, $rank>;
            type Inner = T;

            #[inline(always)]
            #[allow(refining_impl_trait)]
            fn ad_locate(&self, &$parts: &$index) -> Index {
                let $this = self;
                Index($position)
            }
        }
    )*};
}

indices! {
    Ix1, usize, |_, position| position;
    Ix1, [usize; 1], |_, [position]| position;
    Ix2, (usize, usize), |array, (row, column)| row * array.ncols() + column;
    Ix2, [usize; 2], |array, [row, column]| row * array.ncols() + column;
}
