//! The methods of arrays that lend their memory, or hand it on.

use super::prelude::*;
use crate::runtime::shadow::Fallible;
use ndarray::iter::{AxisChunksIter, AxisChunksIterMut, ExactChunks, IndexedIterMut, Windows};
use ndarray::iter::{AxisIter, AxisIterMut, IndexedIter, Iter, IterMut, Lanes, LanesMut};
use ndarray::{Data, IntoDimension, IxDyn, NdIndex, ShapeArg, ShapeError, Slice, SliceArg, StrideShape};

located! {
    [T: Float, D: Dimension] ArrayView<'_, T, D> => Heap<M>, |self, view| self.view(view);
    [T: Float, D: Dimension] ArrayViewMut<'_, T, D> => Heap<M>, |self, view| self.view(view);
    [I] ndarray::Dim<I> => Inert, |self, _| Inert;
}

iterators! {
    [T, D] Iter<'_, T, D>, [T, D] IterMut<'_, T, D>, [T, D] IndexedIter<'_, T, D>,
    [T, D] AxisIter<'_, T, D>, [T, D] AxisIterMut<'_, T, D>, [T, D] Lanes<'_, T, D>, [T, D] LanesMut<'_, T, D>,
    [T, D] IndexedIterMut<'_, T, D>, [T, D] AxisChunksIter<'_, T, D>, [T, D] AxisChunksIterMut<'_, T, D>,
    [T, D] Windows<'_, T, D>, [T, D] ExactChunks<'_, T, D>,
}

iterables! {
    [T: Float, D: Dimension] &Array<T, D> => Ptr<Heap<M>>;
    [T: Float, D: Dimension] &mut Array<T, D> => Ptr<Heap<M>>;
    [T: Float, D: Dimension] &ArrayRef<T, D> => Ptr<Heap<M>>;
    [T: Float, D: Dimension] &mut ArrayRef<T, D> => Ptr<Heap<M>>;
    [T: Float, D: Dimension] &ArrayView<'_, T, D> => Ptr<Heap<M>>;
    [T: Float, D: Dimension] ArrayView<'_, T, D> => Heap<M>;
    [T: Float, D: Dimension] ArrayViewMut<'_, T, D> => Heap<M>;
    [T: Float, D: Dimension] Lanes<'_, T, D> => Finding<Anchor<M>>;
    [T: Float, D: Dimension] LanesMut<'_, T, D> => Finding<Anchor<M>>;
    [T: Float, D: Dimension] Windows<'_, T, D> => Finding<Anchor<M>>;
    [T: Float, D: Dimension] ExactChunks<'_, T, D> => Finding<Anchor<M>>;
}

library! {
    impl<T: Float, D: Dimension> ArrayRef<T, D> {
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
        #[borrows] fn indexed_iter_mut(&mut self) -> IndexedIterMut<'a, T, D>;
        #[borrows] fn diag_mut(&mut self) -> ArrayViewMut1<'a, T>;
        #[borrows] fn first(&self) -> Option<&T>;
        #[borrows] fn last(&self) -> Option<&T>;
        #[borrows] fn get<I: NdIndex<D>>(&self, #[constant] index: I) -> Option<&T>;
        #[borrows] fn get_mut<I: NdIndex<D>>(&mut self, #[constant] index: I) -> Option<&mut T>;
        #[borrows] fn slice_axis(&self, #[constant] axis: Axis, #[constant] indices: Slice) -> ArrayView<'a, T, D>;
        #[borrows] fn slice_axis_mut(&mut self, #[constant] axis: Axis, #[constant] indices: Slice) -> ArrayViewMut<'a, T, D>;
        #[borrows] fn broadcast<E: IntoDimension>(&self, #[constant] shape: E) -> Option<ArrayView<'a, T, E::Dim>>;
        #[borrows] fn windows<E: IntoDimension<Dim = D>>(&self, #[constant] shape: E) -> Windows<'a, T, D>;
        #[borrows] fn exact_chunks<E: IntoDimension<Dim = D>>(&self, #[constant] shape: E) -> ExactChunks<'a, T, D>;
        #[borrows] fn axis_chunks_iter(&self, #[constant] axis: Axis, len: usize) -> AxisChunksIter<'a, T, D>;
        #[borrows] fn axis_chunks_iter_mut(&mut self, #[constant] axis: Axis, len: usize) -> AxisChunksIterMut<'a, T, D>;
        #[borrows] fn lanes(&self, #[constant] axis: Axis) -> Lanes<'a, T, D::Smaller>;
        #[borrows] fn lanes_mut(&mut self, #[constant] axis: Axis) -> LanesMut<'a, T, D::Smaller>;
        #[borrows] fn rows(&self) -> Lanes<'a, T, D::Smaller>;
        #[borrows] fn rows_mut(&mut self) -> LanesMut<'a, T, D::Smaller>;
        #[borrows] fn columns(&self) -> Lanes<'a, T, D::Smaller>;
        #[borrows] fn columns_mut(&mut self) -> LanesMut<'a, T, D::Smaller>;
    }

    impl<T: Float, D: RemoveAxis> ArrayRef<T, D> {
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

    impl<'v, T: Float, D: Dimension> ArrayView<'v, T, D> {
        #[borrows]
        fn from_shape<S: Into<StrideShape<D>>>(#[constant] shape: S, floats: &'v [T]) -> Result<Self, ShapeError>;
        #[borrows] fn split_at(self, #[constant] axis: Axis, index: usize) -> (Self, Self);
    }

    impl<'v, T: Float, D: Dimension> ArrayViewMut<'v, T, D> {
        #[borrows]
        fn from_shape<S: Into<StrideShape<D>>>(#[constant] shape: S, floats: &'v mut [T]) -> Result<Self, ShapeError>;
        #[borrows] fn split_at(self, #[constant] axis: Axis, index: usize) -> (Self, Self);
    }

    // These change the shape and the strides only. The first element stays where it is.
    impl<T: Float, S: Data<Elem = T>, D: Dimension> ArrayBase<S, D, T> {
        #[keeps] fn reversed_axes(#[shadow(Heap<M>)] self) -> Self;
        #[keeps]
        fn insert_axis(#[shadow(Heap<M>)] self, #[constant] axis: Axis) -> ArrayBase<S, D::Larger, T>;
        #[keeps] fn permuted_axes<P: IntoDimension<Dim = D>>(self, #[constant] axes: P) -> Self;
        #[keeps] fn remove_axis(self, #[constant] axis: Axis) -> ArrayBase<S, D::Smaller, T> where D: RemoveAxis;
        #[keeps] fn into_dyn(self) -> ArrayBase<S, IxDyn, T>;

        #[recorded]
        fn into_dimensionality<E: Dimension>(self) -> Result<ArrayBase<S, E, T>, ShapeError> {
            (this.into_dimensionality(), Held::bare(Fallible(d_this.shadow)))
        }

        #[recorded]
        fn into_shape_with_order<E: ShapeArg>(#[shadow(Heap<M>)] self, #[constant] shape: E)
            -> Result<ArrayBase<S, E::Dim, T>, ShapeError>
        {
            (this.into_shape_with_order(shape), Held::bare(Fallible(d_this.shadow)))
        }
    }

    // These move it.
    impl<T: Float, S: Data<Elem = T>, D: Dimension> ArrayBase<S, D, T> {
        #[recorded]
        fn slice_move<I: SliceArg<D>>(self, #[constant] info: I) -> ArrayBase<S, I::OutDim, T> {
            narrowed(this, d_this.shadow, |array| array.slice_move(info))
        }

        #[recorded]
        fn index_axis_move(self, #[constant] axis: Axis, index: usize) -> ArrayBase<S, D::Smaller, T> where D: RemoveAxis {
            narrowed(this, d_this.shadow, |array| array.index_axis_move(axis, index))
        }
    }

    impl<T: Float, D: Dimension> Array<T, D> {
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

fn narrowed<M: Mode, X: Dense, Y: Dense>(array: X, shadow: Heap<M>, narrow: impl FnOnce(X) -> Y) -> (Y, Held<Heap<M>>) {
    let anchor = shadow.anchor(&array);
    let part = narrow(array);
    let shadow = anchor.rest(&part, shadow);
    (part, Held::bare(shadow))
}

#[allow(refining_impl_trait)]
impl<'a, T: Float, S: Data<Elem = T>, D: Dimension, M: Mode> Construct<&'a ArrayBase<S, D, T>, tag::From, M>
    for ArrayView<'a, T, D>
{
    type Output = Self;
    type Shadows = (Ptr<Heap<M>>,);
    type Shadow = Heap<M>;

    #[inline]
    fn run(
        _: &mut Tape<M>,
        (array,): (&'a ArrayBase<S, D, T>,),
        (place,): Self::Shadows,
    ) -> (Self, Heap<M>, fn(&mut Tape<M>, Heap<M>) -> Self::Shadows) {
        borrow(Anchor::of(array, place), array.view())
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
