//! Where the parts of an array lie, and how they are overwritten.

use super::{Rank, Real};
use crate::__private::foreign::rules::{Overwritten, Window};
use cotangent_macros::primitives;
use ndarray::{ArrayRef, Dimension, Ix1, Ix2, SliceArg, SliceInfo, SliceInfoElem, s};

pub mod variants {
    pub use super::{ArrayParts as _, PartVariants as _};
}

/// Where a slice of an array of this shape lies. If the slice is out of bounds, its own call panics.
pub fn window(shape: &[usize], slice: &[SliceInfoElem]) -> Window {
    let (mut axis, mut start, mut strides) = (0, 0_isize, Vec::with_capacity(2));
    for part in slice {
        let len = shape.get(axis).map_or(0, |len| len.cast_signed());
        let stride = shape.iter().skip(axis + 1).product::<usize>().cast_signed();
        let resolved = |index: isize| if index < 0 { index + len } else { index };
        match *part {
            SliceInfoElem::NewAxis => {
                strides.push(0);
                continue;
            }
            SliceInfoElem::Index(index) => start += resolved(index) * stride,
            SliceInfoElem::Slice { start: first, end, step } => {
                start += stride * if step > 0 { resolved(first) } else { end.map_or(len, resolved) - 1 };
                strides.push(stride * step);
            }
        }
        axis += 1;
    }
    Window { start: start.cast_unsigned(), strides: [(); 2].map(|()| strides.pop().unwrap_or(0)) }
}

type Line = SliceInfo<[SliceInfoElem; 2], Ix2, Ix1>;

/// What the macro writes for `a.row_mut(i).assign(..)` and its kin: it edits a copy of the part, and puts that back.
pub trait ArrayParts<T, D: Dimension> {
    fn ad_place_of_row(&self, index: usize) -> Line {
        s![index, ..]
    }

    fn ad_place_of_column(&self, index: usize) -> Line {
        s![.., index]
    }

    fn ad_put<I: SliceArg<D>>(&mut self, slice: I, part: &ArrayRef<T, I::OutDim>);
}

impl<T: Clone, D: Dimension> ArrayParts<T, D> for ArrayRef<T, D> {
    #[inline]
    fn ad_put<I: SliceArg<D>>(&mut self, slice: I, part: &ArrayRef<T, I::OutDim>) {
        self.slice_mut(slice).assign(part);
    }
}

#[primitives(PartVariants, T)]
impl<T: Real, D: Rank> ArrayRef<T, D> {
    fn ad_put<I: SliceArg<D>>(&mut self, #[constant] slice: I, part: &ArrayRef<T, I::OutDim>) {
        Overwritten::at(window(self.shape(), slice.as_ref()))
    }
}
