//! The shadows, the tangents and the operators of arrays.

use super::prelude::*;
use crate::rules::foreign::dense::borrow::Subscript;
use crate::rules::foreign::dense::literal::Tagged;
use crate::rules::foreign::dense::tangent::walk;
use crate::runtime::body::Plain;
use crate::runtime::shadow::{Lost, Pointee};
use crate::tangent::Target;
use ndarray::{Ix0, SliceInfo, SliceInfoElem};

/// An element for which ndarray's arithmetic exists.
pub trait Entry: Float + num_traits::Float {}

impl<T: Float + num_traits::Float> Entry for T {}

/// A number of dimensions that has derivatives.
#[diagnostic::on_unimplemented(
    message = "an active array must have a fixed number of dimensions, and at most two",
    note = "keep it Const, or use a `Vec` of arrays"
)]
pub trait Axes: Dimension + 'static {}

impl Axes for Ix0 {}
impl Axes for Ix1 {}
impl Axes for Ix2 {}
impl<I> Subscript for ndarray::Dim<I> {}
impl<const N: usize, From: Dimension, To: Dimension> Plain for SliceInfo<[SliceInfoElem; N], From, To> {}

/// The last two of a shape's lengths or of its strides, last first.
#[inline]
fn last_two<N: Copy>(axes: &[N], missing: N) -> [N; 2] {
    [1, 2].map(|back| axes.len().checked_sub(back).map_or(missing, |axis| axes[axis]))
}

macro_rules! arrays {
    ($($X:ty, borrows: $borrows:literal;)*) => {$(
        impl<T: Float, D: Axes> Dense for $X {
            type Float = T;
            const BORROWS: bool = $borrows;

            #[inline]
            fn shape(&self) -> Shape {
                last_two(ndarray::LayoutRef::<T, D>::shape(self.as_ref()), 1)
            }

            #[inline]
            fn floats(&self) -> impl Iterator<Item = T> {
                self.iter().copied()
            }

            #[inline]
            fn strides(&self) -> [isize; 2] {
                last_two(ndarray::LayoutRef::<T, D>::strides(self.as_ref()), 0)
            }

            #[inline]
            fn address(&self) -> usize {
                self.as_ptr().addr()
            }
        }

        impl<T: Float, D: Axes> Shadowed for $X {
            type Shadow<M: Mode> = Heap<M>;
        }
    )*};
}

arrays! {
    Array<T, D>, borrows: false;
    ArrayView<'_, T, D>, borrows: true;
    ArrayViewMut<'_, T, D>, borrows: true;
    ArrayRef<T, D>, borrows: true;
}

macro_rules! writable {
    ($($X:ty),*) => {$(
        impl<T: Float, D: Axes> Exposed for $X {
            #[inline]
            fn slice(&self) -> Option<&[T]> {
                self.as_slice()
            }

            #[inline]
            fn slice_mut(&mut self) -> Option<&mut [T]> {
                self.as_slice_mut()
            }

            fn assign(&mut self, floats: &[T]) {
                self.iter_mut().zip(floats).for_each(|(element, float)| *element = *float);
            }
        }
    )*};
}

writable!(Array<T, D>, ArrayRef<T, D>);

impl<T: Float, D: Axes> Exposed for ArrayView<'_, T, D> {
    const IS_WRITABLE: bool = false;

    #[inline]
    fn slice(&self) -> Option<&[T]> {
        self.as_slice()
    }
}

differentiable! {
    [T: Element, D: Axes] Array<T, D> => Self, |self| Array::from_elem(self.raw_dim(), T::narrow(0.0));
    [T: Element, D: Axes] ArrayView<'_, T, D> => Array<T, D>,
        |self| Array::from_elem(self.raw_dim(), T::narrow(0.0));
    [T: Element, D: Axes] ArrayRef<T, D> => Array<T, D>,
        |self| Array::from_elem(self.raw_dim(), T::narrow(0.0));
}

impl<T: Element, D: Axes> AddScaled for Array<T, D> {}

// An `ArrayRef` has no size. A pointer to one leads to the shadow of the array or the view that it came from.
impl<T: Float, D: Axes> Pointee for ArrayRef<T, D> {
    type Borrowed<M: Mode> = Ptr<Heap<M>>;
    type Boxed<M: Mode> = Lost;
}

impl<T: Element, D: Axes> Target for ArrayRef<T, D> {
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

impl<D: Axes> Tagged for Array<(usize,), D> {
    const BY_ROWS: bool = true;

    fn tags(&self) -> impl Iterator<Item = usize> {
        self.iter().map(|tag| tag.0)
    }
}

/// The kind of an array.
pub struct Elements;

terms!([S: ndarray::RawData<Elem = T>, D, T] ArrayBase<S, D, T> => Elements;);

impl<T: Float, D: Axes> Term for &ArrayRef<T, D> {
    type Kind = Elements;
}

impl<T: Float, D: Axes> Compound for &ArrayRef<T, D> {}

algebra!(elementwise Elements);
conversions!([T: Float, D: Axes,] Array<T, D> => Array<T, D>; [T: Float,] Vec<T> => Array1<T>;);

observers! {
    [T, D] ArrayRef<T, D>: __std_len __std_is_empty __std_len_of __std_ndim __std_dim __std_raw_dim __std_shape
        __std_nrows __std_ncols __std_is_square __std_is_standard_layout;
}
