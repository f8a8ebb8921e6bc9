//! The shadows, the tangents and the operators of matrices.

use super::prelude::*;
use crate::rules::foreign::dense::literal::Tagged;
use crate::rules::foreign::formulas::product::Kernel;
use nalgebra::{DMatrixViewMut, DVector, MatrixView, MatrixViewMut, RealField, RowDVector, Scalar as Any, VecStorage};

/// An element for which all of nalgebra's methods exist.
pub trait Entry: Float + RealField {}

impl<T: Float + RealField> Entry for T {}

impl<T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C> + Ownership<T>> Dense for Matrix<T, R, C, S> {
    type Float = T;
    const BORROWS: bool = S::BORROWS;

    #[inline]
    fn shape(&self) -> Shape {
        [self.nrows(), self.ncols()]
    }

    #[inline]
    fn floats(&self) -> impl Iterator<Item = T> {
        // A slice is much the faster, where there is one.
        let (slice, mut strided) = (self.data.floats(), self.iter());
        (0..self.len())
            .map(move |index| *slice.map_or_else(|| strided.next(), |slice| slice.get(index)).expect("it is there"))
    }

    #[inline]
    fn read<J>(&self, room: &mut [Num<J>]) {
        match self.data.floats() {
            Some(floats) => widen(floats.iter().copied(), room),
            None => widen(self.iter().copied(), room),
        }
    }

    #[inline]
    fn strides(&self) -> [isize; 2] {
        <[usize; 2]>::from(Matrix::strides(self)).map(|stride| stride as isize)
    }

    #[inline]
    fn address(&self) -> usize {
        self.as_ptr().addr()
    }
}

impl<T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C> + Ownership<T>> Exposed for Matrix<T, R, C, S> {
    const IS_WRITABLE: bool = !S::BORROWS;

    #[inline]
    fn slice(&self) -> Option<&[T]> {
        self.data.floats()
    }

    #[inline]
    fn slice_mut(&mut self) -> Option<&mut [T]> {
        self.data.floats_mut()
    }
}

/// A storage that has a shadow. One that owns its floats lends them.
pub trait Ownership<T> {
    const BORROWS: bool = true;

    #[inline]
    fn floats(&self) -> Option<&[T]> {
        None
    }

    #[inline]
    fn floats_mut(&mut self) -> Option<&mut [T]> {
        None
    }
}

macro_rules! owners {
    ($([$($generics:tt)*] $Storage:ty),*) => {$(
        impl<T, $($generics)*> Ownership<T> for $Storage {
            const BORROWS: bool = false;

            #[inline]
            fn floats(&self) -> Option<&[T]> {
                Some(self.as_slice())
            }

            #[inline]
            fn floats_mut(&mut self) -> Option<&mut [T]> {
                Some(self.as_mut_slice())
            }
        }
    )*};
}

owners!([const R: usize, const C: usize] nalgebra::ArrayStorage<T, R, C>, [R: Dim, C: Dim] VecStorage<T, R, C>);

impl<T: Float, const R: usize, const C: usize> Shadowed for SMatrix<T, R, C> {
    type Shadow<M: Mode> = Fixed<M, R, C>;
}

impl<T: Float, R: Dim, C: Dim> Shadowed for OnHeap<T, R, C>
where
    VecStorage<T, R, C>: RawStorage<T, R, C>,
{
    type Shadow<M: Mode> = Heap<M>;
}

pub type OnHeap<T, R, C> = Matrix<T, R, C, VecStorage<T, R, C>>;

macro_rules! views {
    ($($View:ident $Storage:ident),*) => {$(
        impl<T, R: Dim, C: Dim, Down: Dim, Across: Dim> Ownership<T> for nalgebra::$Storage<'_, T, R, C, Down, Across> {}

        impl<T: Float, R: Dim, C: Dim, Down: Dim, Across: Dim> Shadowed for $View<'_, T, R, C, Down, Across> {
            type Shadow<M: Mode> = Heap<M>;
        }

        located! {
            [T: Float, R: Dim, C: Dim, Down: Dim, Across: Dim] $View<'_, T, R, C, Down, Across> => Heap<M>,
                |self, view| self.view(view);
        }

        conversions! {
            ['a, T: Float, const R: usize, const C: usize, Down: Dim, Across: Dim,]
                $View<'a, T, Const<R>, Const<C>, Down, Across> => SMatrix<T, R, C>;
        }
    )*};
}

views!(MatrixView ViewStorage, MatrixViewMut ViewStorageMut);

/// Zeros in the shape of a matrix.
pub fn zeros<T: Float + Any, R: Dim, C: Dim>((rows, columns): (R, C)) -> OMatrix<T, R, C>
where
    DefaultAllocator: Allocator<R, C>,
{
    OMatrix::from_element_generic(rows, columns, T::narrow(0.0))
}

differentiable! {
    [T: Element + Any, const R: usize, const C: usize] SMatrix<T, R, C> => Self,
        |self| zeros(self.shape_generic()), packed T: R * C > 0;
    [T: Element + Any, C: Dim] OnHeap<T, Dyn, C> => Self, |self| zeros(self.shape_generic());
    [T: Element + Any, const R: usize] OnHeap<T, Const<R>, Dyn> => Self, |self| zeros(self.shape_generic());
    [T: Element + Any, R: Dim, C: Dim, Down: Dim, Across: Dim] MatrixView<'_, T, R, C, Down, Across>
        where [DefaultAllocator: Allocator<R, C>, OMatrix<T, R, C>: Gradient<T>]
        => OMatrix<T, R, C>, |self| zeros(self.shape_generic());
}

/// An owned matrix, which is its own tangent.
pub trait Gradient<T>:
    Differentiable<Tangent = Self> + Exposed<Float = T> + Clone + core::fmt::Debug + PartialEq + 'static
{
}

impl<T, X> Gradient<T> for X where
    X: Differentiable<Tangent = X> + Exposed<Float = T> + Clone + core::fmt::Debug + PartialEq + 'static
{
}

impl<T: Element + Any, const R: usize, const C: usize> AddScaled for SMatrix<T, R, C> {}
impl<T: Element + Any, C: Dim> AddScaled for OnHeap<T, Dyn, C> {}
impl<T: Element + Any, const R: usize> AddScaled for OnHeap<T, Const<R>, Dyn> {}
summed!([T: Float, const R: usize, const C: usize,] SMatrix<T, R, C>);

impl<R: Dim, C: Dim, S: RawStorage<(usize,), R, C>> Tagged for Matrix<(usize,), R, C, S> {
    const BY_ROWS: bool = false;

    fn tags(&self) -> impl Iterator<Item = usize> {
        (0..self.nrows()).flat_map(move |row| (0..self.ncols()).map(move |column| self[(row, column)].0))
    }
}

pub const KERNEL: Option<Kernel> = Some(|[rows, inner, columns], (a, [a_down, a_across]), (b, [down, across]), out| {
    let a = MatrixView::from_slice_with_strides_generic(a, Dyn(rows), Dyn(inner), Dyn(a_down), Dyn(a_across));
    let b = MatrixView::from_slice_with_strides_generic(b, Dyn(inner), Dyn(columns), Dyn(down), Dyn(across));
    DMatrixViewMut::from_slice(out, rows, columns).gemm(1.0, &a, &b, 0.0);
});

pub const PRODUCT: Product = Product(KERNEL);

/// The kind of a matrix, a vector or a point.
pub struct Linear;

terms!([T, R, C, S] Matrix<T, R, C, S> => Linear;);
algebra!(linear Linear);
algebra!(Linear, Mul Linear => PRODUCT;);

conversions! {
    [T: Float, R, C, S,] Matrix<T, R, C, S> => Matrix<T, R, C, S>;
    [T: Float, const N: usize,] [T; N] => SVector<T, N>;
    [T: Float, const N: usize,] SVector<T, N> => [T; N];
    [T: Float, const R: usize, const C: usize,] [[T; R]; C] => SMatrix<T, R, C>;
    [T: Float, const R: usize, const C: usize,] SMatrix<T, R, C> => [[T; R]; C];
    [T: Float,] Vec<T> => DVector<T>;
    [T: Float,] Vec<T> => RowDVector<T>;
}

observers! {
    [T, R, C, S] Matrix<T, R, C, S>: __std_len __std_is_empty __std_nrows __std_ncols __std_shape __std_shape_generic
        __std_is_square __std_imin __std_imax __std_iamin __std_iamax __std_iamax_full __std_rank;
}
