//! The shadows, the tangents and the operators of arrays.

use super::prelude::*;
use crate::rules::foreign::dense::borrow::Subscript;
use crate::rules::foreign::dense::literal::Tagged;
use crate::rules::foreign::dense::tangent::walk;
use crate::runtime::body::Plain;
use crate::runtime::shadow::{Lost, Pointee};
use crate::tangent::Target;
use core::any::type_name;
use core::mem::needs_drop;
use ndarray::{Data, OwnedRepr, SliceInfo, SliceInfoElem};

/// An element for which ndarray's arithmetic exists.
pub trait Entry: Float + num_traits::Float {}

impl<T: Float + num_traits::Float> Entry for T {}

impl<I> Subscript for ndarray::Dim<I> {}
impl<I> Subscript for &ndarray::Dim<I> {}
impl<const N: usize, From: Dimension, To: Dimension> Plain for SliceInfo<[SliceInfoElem; N], From, To> {}

#[inline]
pub fn layout<T, D>(array: &ArrayRef<T, D>) -> &ndarray::LayoutRef<T, D> {
    array
}

macro_rules! arrays {
    ($([$($generics:tt)*] $X:ty, borrows: $borrows:expr, copies: $copies:expr;)*) => {$(
        impl<T: Float, D: Dimension, $($generics)*> Dense for $X {
            type Float = T;
            const BORROWS: bool = $borrows;

            #[inline]
            fn shape(&self) -> Shape {
                let lens = layout(self).shape();
                lens.split_last().map_or([1, 1], |(last, others)| [*last, others.iter().product()])
            }

            #[inline]
            fn floats(&self) -> impl Iterator<Item = T> {
                self.iter().copied()
            }

            #[inline]
            fn read<J>(&self, room: &mut [Num<J>]) {
                match self.as_slice() {
                    Some(floats) => widen(floats.iter().copied(), room),
                    None => self.iter().enumerate().for_each(|(index, float)| room[index].value = float.widen()),
                }
            }

            #[inline]
            fn strides(&self) -> [isize; 2] {
                let strides = layout(self).strides();
                [1, 2].map(|back| strides.len().checked_sub(back).map_or(0, |axis| strides[axis]))
            }

            #[inline]
            fn outer(&self) -> Outer {
                Outer::of(layout(self).shape(), layout(self).strides())
            }

            #[inline]
            fn copies_on_write() -> bool {
                $copies
            }

            #[inline]
            fn layout(&self) -> usize {
                if Self::copies_on_write() && self.as_slice_memory_order().is_none() { self.address() } else { 0 }
            }

            #[inline]
            fn address(&self) -> usize {
                self.as_ptr().addr()
            }
        }

        impl<T: Float, D: Dimension, $($generics)*> Shadowed for $X {
            type Shadow<M: Mode> = Heap<M>;
        }
    )*};
}

// Generic code knows only that a storage is `Data`, which does not say what kind it is.
arrays! {
    [S: Data<Elem = T>] ArrayBase<S, D, T>, borrows: !needs_drop::<S>(),
        copies: needs_drop::<S>() && type_name::<S>() != type_name::<OwnedRepr<T>>();
    [] ArrayRef<T, D>, borrows: true, copies: false;
}

/// A type argument of an annotated function must have a shadow, though no value of a storage is ever seen.
macro_rules! storages {
    ($($S:ty),*) => {$(
        impl<T> Shadowed for $S {
            type Shadow<M: Mode> = Lost;
        }
    )*};
}

storages!(OwnedRepr<T>, ndarray::ViewRepr<T>, ndarray::CowRepr<'_, T>, ndarray::OwnedArcRepr<T>);

/// An array of the same shape that holds the index of each float, counted from `first`.
pub fn tags<T, D: Dimension>(array: &ArrayRef<T, D>, first: usize) -> Array<usize, D> {
    Array::from_shape_vec(array.raw_dim(), (first..first + array.len()).collect()).expect("it has as many elements")
}

fn enter<T, D: Dimension>(array: &ArrayRef<T, D>, index: usize, walker: &mut impl Walker) {
    let (lens, stride) =
        (layout(array).shape(), |axis: usize| layout(array).shape()[axis + 1..].iter().product::<usize>());
    let path: Vec<_> = (0..lens.len()).map(|axis| index / stride(axis) % lens[axis]).collect();
    walker.enter(if lens.len() == 1 { Label::Index(index) } else { Label::Key(&path) });
}

macro_rules! writable {
    ($($X:ty),*) => {$(
        impl<T: Float, D: Dimension> Exposed for $X {
            #[inline]
            fn slice(&self) -> Option<&[T]> {
                self.as_slice()
            }

            #[inline]
            fn slice_mut(&mut self) -> Option<&mut [T]> {
                self.as_slice_mut()
            }

            fn enter(&self, index: usize, walker: &mut impl Walker) {
                enter(self, index, walker);
            }

            fn assign(&mut self, floats: &[T]) {
                self.iter_mut().zip(floats).for_each(|(element, float)| *element = *float);
            }
        }
    )*};
}

writable!(Array<T, D>, ArrayRef<T, D>);

impl<T: Float, D: Dimension> Exposed for ArrayView<'_, T, D> {
    const IS_WRITABLE: bool = false;

    fn enter(&self, index: usize, walker: &mut impl Walker) {
        enter(self, index, walker);
    }

    #[inline]
    fn slice(&self) -> Option<&[T]> {
        self.as_slice()
    }
}

differentiable! {
    [T: Element, D: Dimension + 'static] Array<T, D> => Self, |self| Array::from_elem(self.raw_dim(), T::narrow(0.0));
    [T: Element, D: Dimension + 'static] ArrayView<'_, T, D> => Array<T, D>,
        |self| Array::from_elem(self.raw_dim(), T::narrow(0.0));
    [T: Element, D: Dimension + 'static] ArrayRef<T, D> => Array<T, D>,
        |self| Array::from_elem(self.raw_dim(), T::narrow(0.0));
}

impl<T: Element, D: Dimension + 'static> AddScaled for Array<T, D> {}

// An `ArrayRef` has no size. A pointer to one leads to the shadow of the array or the view that it came from.
impl<T: Float, D: Dimension> Pointee for ArrayRef<T, D> {
    type Borrowed<M: Mode> = Ptr<Heap<M>>;
    type Boxed<M: Mode> = Lost;
}

impl<T: Element, D: Dimension + 'static> Target for ArrayRef<T, D> {
    type View = Array<T, D>;
    const PACKING: Packing = Packing::Loose;

    #[inline]
    fn view(tangent: Side<'_, Array<T, D>>) -> Side<'_, Array<T, D>> {
        tangent
    }

    fn walk_borrowed<W: Walker>(
        value: Side<Self>,
        tangent: Side<Array<T, D>>,
        pointer: Ptr<Ptr<Heap<W::Mode>>>,
        walker: &mut W,
    ) {
        if let Some(made) = Follow::follow(pointer).is_null().then(|| walker.room(1)).flatten() {
            pointer.set(made.start());
        }
        walk(value, tangent, Follow::follow(pointer), walker);
    }

    fn walk_boxed<W: Walker>(_: Side<Self>, _: Side<Array<T, D>>, _: Ptr<Lost>, _: &mut W) {
        unreachable!("an `ArrayRef` cannot be put in a box")
    }

    fn renew<M: Mode>(tape: &mut Tape<M>, value: &Self, pointer: Ptr<Ptr<Heap<M>>>) {
        let (cells, zeros) = (Grid::of(value, Follow::follow(pointer)), Grid::packed(Ptr::EMPTY, Dense::shape(value)));
        cells.copy_from(tape, zeros);
    }
}

impl<D: Dimension> Tagged for Array<(usize,), D> {
    const BY_ROWS: bool = true;

    fn tags(&self) -> impl Iterator<Item = usize> {
        self.iter().map(|tag| tag.0)
    }
}

/// The kind of an array.
pub struct Elements;

terms!([S: ndarray::RawData<Elem = T>, D, T] ArrayBase<S, D, T> => Elements;);

impl<T: Float, D: Dimension> Term for &ArrayRef<T, D> {
    type Kind = Elements;
}

impl<T: Float, D: Dimension> Compound for &ArrayRef<T, D> {}

algebra!(elementwise Elements);
conversions!([T: Float, D: Dimension,] Array<T, D> => Array<T, D>; [T: Float,] Vec<T> => Array1<T>;);

observers! {
    [T, D] ArrayRef<T, D>: __std_len __std_is_empty __std_len_of __std_ndim __std_dim __std_raw_dim __std_shape
        __std_nrows __std_ncols __std_is_square __std_is_standard_layout __std_is_any_nan __std_is_all_nan
        __std_is_any_infinite __std_is_all_infinite;
}
