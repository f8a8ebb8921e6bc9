//! The axes that an array of more than two dimensions lays along its columns.

/// Only ndarray has such arrays.
const MOST: usize = if cfg!(feature = "ndarray") { 7 } else { 0 };

/// Their lengths and strides, fastest first. There are none if the columns are one axis.
#[derive(Clone, Copy)]
pub struct Outer {
    count: usize,
    lens: [usize; MOST],
    strides: [isize; MOST],
}

impl Outer {
    pub const NONE: Self = Outer { count: 0, lens: [0; MOST], strides: [0; MOST] };

    /// From the lengths and the strides of all the axes, slowest first.
    #[inline]
    pub fn of(lens: &[usize], strides: &[isize]) -> Self {
        let mut outer = Self::NONE;
        if lens.len() > 2 {
            assert!(lens.len() <= MOST + 1, "cotangent: an active array has over {} dimensions; reshape it", MOST + 1);
            for (axis, (&len, &stride)) in lens.iter().zip(strides).rev().skip(1).enumerate() {
                (outer.lens[axis], outer.strides[axis], outer.count) = (len, stride, axis + 1);
            }
        }
        outer
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lens(&self) -> &[usize] {
        &self.lens[..self.count]
    }

    /// The length and the stride of each. If there are none, those of the `only` axis.
    #[inline]
    pub fn axes(&self, only: (usize, isize)) -> impl Iterator<Item = (usize, isize)> {
        self.lens().iter().copied().zip(self.strides).chain((self.count == 0).then_some(only))
    }

    /// Where a column starts in memory. One axis has this `stride`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn offset(&self, column: usize, stride: isize) -> isize {
        if self.count == 0 {
            return column as isize * stride;
        }
        let step = |(offset, rest), (len, stride)| (offset + (rest % len) as isize * stride, rest / len);
        self.axes((0, 0)).fold((0, column), step).0
    }

    /// Whether the columns of a value of this shape follow one another in memory.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_packed(&self, [rows, columns]: [usize; 2], stride: isize) -> bool {
        if self.count == 0 {
            return columns < 2 || stride == rows as isize;
        }
        let step = |size, (len, stride)| (len < 2 || stride == size as isize).then_some(size * len);
        self.axes((0, 0)).try_fold(rows, step).is_some()
    }
}
