//! The methods of slices and arrays. Those that only move elements are written as swaps.

use crate::autodiff;
use std::ops::{Bound, RangeBounds};

/// The start and end of `range` in a sequence of length `len`.
fn bounds(range: &impl RangeBounds<usize>, len: usize) -> (usize, usize) {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end + 1,
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    (start, end)
}

#[autodiff(crate = crate, order = 2, __extension = SliceMethods)]
impl<T> [T] {
    fn len(&self) -> usize {
        self.len()
    }

    fn first(&self) -> Option<&T> {
        self.first()
    }

    fn last(&self) -> Option<&T> {
        self.last()
    }

    fn get(&self, index: usize) -> Option<&T> {
        self.get(index)
    }

    fn first_mut(&mut self) -> Option<&mut T> {
        if self.is_empty() {
            return None;
        }
        Some(&mut self[0])
    }

    fn last_mut(&mut self) -> Option<&mut T> {
        if self.is_empty() {
            return None;
        }
        let last = self.len() - 1;
        Some(&mut self[last])
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        if index >= self.len() {
            return None;
        }
        Some(&mut self[index])
    }

    fn to_vec(&self) -> Vec<T>
    where
        T: Clone,
    {
        self.to_vec()
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.swap(a, b);
    }

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        self.copy_from_slice(source);
    }

    fn clone_from_slice(&mut self, source: &[T])
    where
        T: Clone,
    {
        self.clone_from_slice(source);
    }

    fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        for i in 0..self.len() {
            self[i] = value.clone();
        }
    }

    #[autodiff(source = Const)]
    fn copy_within<R: RangeBounds<usize>>(&mut self, source: R, destination: usize)
    where
        T: Copy,
    {
        let (start, end): (usize, usize) = bounds(&source, self.len());
        let moved = self[start..end].to_vec();
        self[destination..destination + (end - start)].copy_from_slice(&moved);
    }

    fn reverse(&mut self) {
        let len = self.len();
        for i in 0..len / 2 {
            self.swap(i, len - 1 - i);
        }
    }

    fn rotate_left(&mut self, middle: usize) {
        self[..middle].reverse();
        self[middle..].reverse();
        self.reverse();
    }

    fn rotate_right(&mut self, count: usize) {
        let middle = self.len() - count;
        self.rotate_left(middle);
    }
}

#[autodiff(crate = crate, order = 2, __extension = ArrayMethods)]
impl<T, const N: usize> [T; N] {
    fn map<U>(self, mut function: impl FnMut(T) -> U) -> [U; N] {
        self.map(function)
    }
}
