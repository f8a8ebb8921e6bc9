//! The methods of arrays that lend their memory, or hand it on.

use super::prelude::*;
use crate::runtime::shadow::Fallible;
use ndarray::iter::{AxisIter, AxisIterMut, IndexedIter, Iter, IterMut, Lanes, LanesMut};
use ndarray::{Data, ShapeArg, ShapeError, SliceArg, StrideShape};

located! {
    [T: Float, D: Axes] ArrayView<'_, T, D> => Heap<M>, |self, view| self.view(view);
    [T: Float, D: Axes] ArrayViewMut<'_, T, D> => Heap<M>, |self, view| self.view(view);
}

iterators! {
    [T, D] Iter<'_, T, D>, [T, D] IterMut<'_, T, D>, [T, D] IndexedIter<'_, T, D>,
    [T, D] AxisIter<'_, T, D>, [T, D] AxisIterMut<'_, T, D>, [T, D] Lanes<'_, T, D>, [T, D] LanesMut<'_, T, D>,
}

iterables! {
    [T: Float, D: Axes] &Array<T, D> => Ptr<Heap<M>>;
    [T: Float, D: Axes] &mut Array<T, D> => Ptr<Heap<M>>;
    [T: Float, D: Axes] &ArrayRef<T, D> => Ptr<Heap<M>>;
    [T: Float, D: Axes] &mut ArrayRef<T, D> => Ptr<Heap<M>>;
    [T: Float, D: Axes] &ArrayView<'_, T, D> => Ptr<Heap<M>>;
    [T: Float, D: Axes] ArrayView<'_, T, D> => Heap<M>;
    [T: Float, D: Axes] ArrayViewMut<'_, T, D> => Heap<M>;
    [T: Float, D: Axes] Lanes<'_, T, D> => Finding<Anchor<M>>;
    [T: Float, D: Axes] LanesMut<'_, T, D> => Finding<Anchor<M>>;
}

library! {
    impl<T: Float, D: Axes> ArrayRef<T, D> {
        #[borrows] fn view(&self) -> ArrayView<'a, T, D>;
        #[borrows] fn view_mut(&mut self) -> ArrayViewMut<'a, T, D>;
        #[borrows] fn t(&self) -> ArrayView<'a, T, D>;
        #[borrows] fn diag(&self) -> ArrayView1<'a, T>;
        #[borrows] fn as_slice(&self) -> Option<&[T]>;
        #[borrows] fn as_slice_mut(&mut self) -> Option<&mut [T]>;
        #[borrows] fn slice<I: SliceArg<D>>(&self, #[constant] info: I) -> ArrayView<'a, T, I::OutDim>;
        #[borrows] fn slice_mut<I: SliceArg<D>>(&mut self, #[constant] info: I) -> ArrayViewMut<'a, T, I::OutDim>;
        #[borrows] fn iter(&self) -> Iter<'a, T, D>;
        #[borrows] fn iter_mut(&mut self) -> IterMut<'a, T, D>;
        #[borrows] fn indexed_iter(&self) -> IndexedIter<'a, T, D>;
        #[borrows] fn rows(&self) -> Lanes<'a, T, D::Smaller>;
        #[borrows] fn rows_mut(&mut self) -> LanesMut<'a, T, D::Smaller>;
        #[borrows] fn columns(&self) -> Lanes<'a, T, D::Smaller>;
        #[borrows] fn columns_mut(&mut self) -> LanesMut<'a, T, D::Smaller>;
    }

    impl<T: Float, D: Axes + RemoveAxis> ArrayRef<T, D> {
        #[borrows] fn index_axis(&self, #[constant] axis: Axis, index: usize) -> ArrayView<'a, T, D::Smaller>;
        #[borrows] fn index_axis_mut(&mut self, #[constant] axis: Axis, index: usize) -> ArrayViewMut<'a, T, D::Smaller>;
        #[borrows] fn outer_iter(&self) -> AxisIter<'a, T, D::Smaller>;
        #[borrows] fn outer_iter_mut(&mut self) -> AxisIterMut<'a, T, D::Smaller>;
        #[borrows] fn axis_iter(&self, #[constant] axis: Axis) -> AxisIter<'a, T, D::Smaller>;
        #[borrows] fn axis_iter_mut(&mut self, #[constant] axis: Axis) -> AxisIterMut<'a, T, D::Smaller>;
    }

    impl<T: Float> ArrayRef<T, Ix2> {
        #[borrows] fn row(&self, index: usize) -> ArrayView1<'a, T>;
        #[borrows] fn row_mut(&mut self, index: usize) -> ArrayViewMut1<'a, T>;
        #[borrows] fn column(&self, index: usize) -> ArrayView1<'a, T>;
        #[borrows] fn column_mut(&mut self, index: usize) -> ArrayViewMut1<'a, T>;
    }

    impl<'v, T: Float, D: Axes> ArrayView<'v, T, D> {
        #[borrows]
        fn from_shape<S: Into<StrideShape<D>>>(#[constant] shape: S, floats: &'v [T]) -> Result<Self, ShapeError>;
    }

    // These change the shape and the strides only. The first element stays where it is.
    impl<T: Float, S: Data<Elem = T>, D: Axes> ArrayBase<S, D, T> where ArrayBase<S, D, T>: Shadowed {
        #[keeps] fn reversed_axes(#[shadow(Heap<M>)] self) -> Self;
        #[keeps]
        fn insert_axis(#[shadow(Heap<M>)] self, #[constant] axis: Axis) -> ArrayBase<S, D::Larger, T> where D::Larger: Axes;

        #[recorded]
        fn into_shape_with_order<E: ShapeArg<Dim: Axes>>(#[shadow(Heap<M>)] self, #[constant] shape: E)
            -> Result<ArrayBase<S, E::Dim, T>, ShapeError>
        where
            ArrayBase<S, E::Dim, T>: Shadowed<Shadow<M> = Heap<M>>,
        {
            (this.into_shape_with_order(shape), Held::bare(Fallible(d_this.shadow)))
        }
    }

    impl<T: Float, D: Axes> Array<T, D> {
        #[recorded]
        fn from_shape_vec<S: Into<StrideShape<D>>>(#[constant] shape: S, #[shadow(Buf<Real<M>>)] floats: Vec<T>)
            -> Result<Self, ShapeError>
        {
            let anchor = d_floats.shadow.items().anchor(&&floats[..]);
            let array = Self::from_shape_vec(shape, floats);
            let shadow = array.as_ref().map_or(Heap::ZERO, |array| anchor.heir(array, d_floats.shadow));
            (array, Held::bare(Fallible(shadow)))
        }
    }
}

/// A view of a whole slice, array or `Vec`.
macro_rules! viewed {
    ($([$($generics:tt)*] $Source:ty),*) => {$(
        #[allow(refining_impl_trait)]
        impl<'a, T: Float, M: Mode, $($generics)*> Construct<&'a $Source, tag::From, M> for ArrayView1<'a, T> {
            type Output = Self;
            type Shadows = (Ptr<[Real<M>]>,);
            type Shadow = Heap<M>;

            #[inline]
            fn run(
                _: &mut Tape<M>,
                (floats,): (&'a $Source,),
                (cells,): Self::Shadows,
            ) -> (Self, Heap<M>, fn(&mut Tape<M>, Heap<M>) -> Self::Shadows) {
                (Self::from(&floats[..]), Heap::borrowing(cells, 0), no_seeds)
            }
        }
    )*};
}

viewed!([] [T], [] Vec<T>, [const N: usize] [T; N]);
