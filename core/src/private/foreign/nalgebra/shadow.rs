//! A matrix's tangent is an owned matrix. As a shadow it is only a list: until it is fitted to its value, it may
//! leave trailing zeros out, and its dynamic dimensions mean nothing.

use super::kernels::Nalgebra;
use crate::__private::check::Float;
use crate::__private::foreign::dense::contiguous;
use crate::__private::foreign::operators::{Matrices, conversions, operators};
use crate::__private::foreign::packed::{fields, totals};
use crate::__private::foreign::{Dense, Dims, Layout, Literal, Ordinal};
use crate::__private::{
    AddScaled, Contiguous, Differentiable, Index, Key, Leaf, Locate, Mismatch, Scalar, Sequence, SequenceMut, Space,
    Yes,
};
use core::fmt::Debug;
use nalgebra::allocator::Allocator;
use nalgebra::{
    ArrayStorage, Const, DVector, DefaultAllocator, Dim, IsContiguous, Matrix, MatrixView, OMatrix, Owned, RawStorage,
    RealField, SMatrix, SVector, Storage, StorageMut, VecStorage, ViewStorage,
};

/// The storages that have derivatives. What is written through a mutable view would not reach its owner's shadow.
#[diagnostic::on_unimplemented(
    message = "a mutable view has no derivative",
    note = "pass the whole array by `&mut`, and assign to its elements"
)]
pub trait Unlent {}

impl<T, const R: usize, const C: usize> Unlent for ArrayStorage<T, R, C> {}
impl<T, R: Dim, C: Dim> Unlent for VecStorage<T, R, C> {}
impl<T, R: Dim, C: Dim, RStride: Dim, CStride: Dim> Unlent for ViewStorage<'_, T, R, C, RStride, CStride> {}

/// The storage of a shadow.
pub trait Buffer<T: Scalar, R: Dim, C: Dim>: StorageMut<T, R, C> + IsContiguous + Clone + Debug + 'static {
    const IS_FIXED: bool;

    /// As few floats as the type allows.
    fn filled(zero: T) -> Self;
    /// Keeps the list of floats, padded or cut.
    fn reshape(&mut self, rows: usize, columns: usize);
}

impl<T: Scalar, const R: usize, const C: usize> Buffer<T, Const<R>, Const<C>> for ArrayStorage<T, R, C> {
    const IS_FIXED: bool = true;

    #[inline(always)]
    fn filled(zero: T) -> Self {
        Self([[zero; R]; C])
    }

    #[inline(always)]
    fn reshape(&mut self, _: usize, _: usize) {}
}

impl<T: Scalar, R: Dim, C: Dim> Buffer<T, R, C> for VecStorage<T, R, C>
where
    Self: StorageMut<T, R, C>,
{
    const IS_FIXED: bool = false;

    #[inline(always)]
    fn filled(_: T) -> Self {
        Self::new(
            R::from_usize(R::try_to_usize().unwrap_or(0)),
            C::from_usize(C::try_to_usize().unwrap_or(0)),
            Vec::new(),
        )
    }

    fn reshape(&mut self, rows: usize, columns: usize) {
        let mut floats = Vec::from(core::mem::replace(self, Self::filled(T::ad_zero())));
        floats.resize(rows * columns, T::ad_zero());
        *self = Self::new(R::from_usize(rows), C::from_usize(columns), floats);
    }
}

impl<T: Scalar, R: Dim, C: Dim, S: Buffer<T, R, C>> Space for Matrix<T, R, C, S> {
    crate::__unboxed!();
    type Live = Yes;
    const AD_FIXED_SHAPE: bool = S::IS_FIXED;

    #[inline(always)]
    fn ad_zero() -> Self {
        Self::from_data(S::filled(T::ad_zero()))
    }

    #[inline(always)]
    fn ad_empty_sum() -> Self {
        Self::from_data(S::filled(T::ad_empty_sum()))
    }

    #[inline(always)]
    fn ad_absorb(&mut self, mut other: Self) {
        if other.len() > self.len() {
            core::mem::swap(self, &mut other);
        }
        self.as_mut_slice().iter_mut().zip(other.as_slice()).for_each(|(sum, &term)| *sum += term);
    }

    #[inline]
    fn ad_is_zero(&self) -> bool {
        self.as_slice().iter().all(T::ad_is_zero)
    }

    fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
        T::ad_visit_elements(self.as_mut_slice(), visit);
    }
}

impl<T: Scalar, R: Dim, C: Dim, S: Buffer<T, R, C>> Contiguous for Matrix<T, R, C, S> {
    type Element = T;

    #[inline(always)]
    fn present(&self) -> &[T] {
        self.as_slice()
    }

    #[inline(always)]
    fn up_to(&mut self, len: usize) -> &mut [T] {
        if self.len() < len {
            match (R::try_to_usize(), C::try_to_usize()) {
                (Some(rows), _) => self.data.reshape(rows, len.div_ceil(rows)),
                (_, Some(columns)) => self.data.reshape(len.div_ceil(columns), columns),
                _ => self.data.reshape(len, 1),
            }
        }
        self.as_mut_slice()
    }
}

contiguous!([T: Scalar, R: Dim, C: Dim, S: Buffer<T, R, C>] Matrix<T, R, C, S>, T);

impl<T: Scalar, R: Dim, C: Dim, S: Buffer<T, R, C>> Key<Matrix<T, R, C, S>, T> for Index {
    #[inline(always)]
    fn get<'a>(&self, shadow: &'a Matrix<T, R, C, S>) -> Option<&'a T> {
        shadow.as_slice().get(self.0)
    }

    #[inline(always)]
    fn get_mut<'a>(&self, shadow: &'a mut Matrix<T, R, C, S>) -> &'a mut T {
        &mut shadow.up_to(self.0 + 1)[self.0]
    }
}

impl<T: Scalar, R: Dim, C: Dim, S: Storage<T, R, C> + Unlent> Differentiable for Matrix<T, R, C, S>
where
    DefaultAllocator: Allocator<R, C>,
    Owned<T, R, C>: Buffer<T, R, C>,
{
    type Tangent = OMatrix<T, R, C>;

    #[inline]
    fn ad_fit(&self, tangent: &mut Self::Tangent) {
        tangent.data.reshape(self.nrows(), self.ncols());
    }

    fn ad_mismatch(&self, tangent: &Self::Tangent) -> Option<Mismatch> {
        let axes = [(self.nrows(), tangent.nrows()), (self.ncols(), tangent.ncols())];
        axes.into_iter().find(|(value, shadow)| value != shadow).map(|(value, shadow)| Mismatch { value, shadow })
    }

    fn ad_floats(&self, out: &mut Vec<Float>) {
        self.iter().for_each(|float| float.ad_floats(out));
    }
}

impl<T: Scalar, R: Dim, C: Dim, S: Buffer<T, R, C> + Unlent> AddScaled for Matrix<T, R, C, S>
where
    DefaultAllocator: Allocator<R, C>,
    Owned<T, R, C>: Buffer<T, R, C>,
{
    fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64) {
        assert_eq!(self.shape(), tangent.shape(), "a value and its tangent differ in shape");
        self.iter_mut().zip(tangent).for_each(|(value, tangent)| value.add_scaled(tangent, factor));
    }
}

impl<R: Dim, C: Dim> Layout for (R, C) {
    #[inline(always)]
    fn dims(self) -> Dims {
        [self.0.value(), self.1.value()]
    }
}

impl<T: Scalar, R: Dim, C: Dim, S: Storage<T, R, C> + Unlent> Dense for Matrix<T, R, C, S>
where
    DefaultAllocator: Allocator<R, C>,
    Owned<T, R, C>: Buffer<T, R, C>,
{
    type Float = T;
    type Flat = OMatrix<T, R, C>;
    type Layout = (R, C);
    type List = OMatrix<T, R, C>;
    type Algebra = Matrices<Nalgebra>;

    #[inline(always)]
    fn ad_layout(&self) -> (R, C) {
        self.shape_generic()
    }

    #[inline(always)]
    fn ad_list(&self) -> Self::List {
        self.clone_owned()
    }
}

operators!([T: Scalar, R: Dim, C: Dim, S,] Matrix<T, R, C, S>, T);
totals!([T: RealField + Copy, const R: usize, const C: usize] SMatrix<T, R, C>, SMatrix::zeros());
conversions! {
    T:
    [T: Scalar, const N: usize,] [T; N] => SVector<T, N>;
    [T: Scalar, const N: usize,] SVector<T, N> => [T; N];
    ['a, T: Scalar, const R: usize, const C: usize, Down: Dim, Across: Dim,]
        MatrixView<'a, T, Const<R>, Const<C>, Down, Across> => SMatrix<T, R, C>;
    [T: Scalar,] Vec<T> => DVector<T>;
}

impl<R: Dim, C: Dim, S: RawStorage<Ordinal, R, C> + IsContiguous> Literal for Matrix<Ordinal, R, C, S> {
    #[inline(always)]
    fn ordinals(&self) -> impl Iterator<Item = &Ordinal> {
        self.as_slice().iter()
    }
}

impl<T, R, C, S> Leaf for Matrix<T, R, C, S> {}
impl<T, R, C, S> SequenceMut for Matrix<T, R, C, S> {}

impl<T, R: Dim, C: Dim, S: RawStorage<T, R, C>> Sequence for Matrix<T, R, C, S> {
    #[inline(always)]
    fn ad_len(&self) -> usize {
        self.len()
    }
}

macro_rules! indices {
    ($($index:ty, |$this:pat_param, $parts:pat_param| $position:expr;)*) => {$(
        impl<T, R: Dim, C: Dim, S: RawStorage<T, R, C>> Locate<$index> for Matrix<T, R, C, S>
        where
            Self: Dense<Float = T>,
            Index: Key<<Self as Dense>::Flat, T>,
        {
            type Outer = <Self as Dense>::Flat;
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
    usize, |_, position| position;
    (usize, usize), |matrix, (row, column)| row + column * matrix.nrows();
}

// These fields are reached through `Deref`, which rustc checks on the value.
macro_rules! coordinates {
    ($($name:ident $row:literal $column:literal),*) => {
        fields!([T: Scalar, const R: usize, const C: usize,] SMatrix<T, R, C>, |matrix| $($name: T = matrix[$row + $column * R]),*);
    };
}

coordinates!(x 0 0, y 1 0, z 2 0, w 3 0, a 4 0, b 5 0);
coordinates!(m11 0 0, m21 1 0, m31 2 0, m41 3 0, m12 0 1, m22 1 1, m32 2 1, m42 3 1);
coordinates!(m13 0 2, m23 1 2, m33 2 2, m43 3 2, m14 0 3, m24 1 3, m34 2 3, m44 3 3);
// A point's shadow is that of its coordinates.
fields!([T: Scalar, const N: usize,] SVector<T, N>, |point| coords: Self = *point);
