//! The methods of slices and arrays. Those that only move elements are written as swaps.

use crate::autodiff;
use alloc::vec::{IntoIter, Vec};
use core::ops::{Bound, RangeBounds};

/// The start and end of `range` in a sequence of length `len`.
pub fn bounds(range: &impl RangeBounds<usize>, len: usize) -> (usize, usize) {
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

    #[autodiff(order = 1)]
    fn sort(&mut self)
    where
        T: Ord,
    {
        self.sort_by(T::cmp);
    }

    #[autodiff(order = 1)]
    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.sort_unstable_by(T::cmp);
    }

    #[autodiff(order = 1)]
    fn fill_with(&mut self, mut make: impl FnMut() -> T) {
        for i in 0..self.len() {
            self[i] = make();
        }
    }

    #[autodiff(order = 1)]
    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "the slices differ in length");
        for i in 0..self.len() {
            core::mem::swap(&mut self[i], &mut other[i]);
        }
    }

    #[autodiff(order = 1)]
    fn repeat(&self, times: usize) -> Vec<T>
    where
        T: Copy,
    {
        (0..times).flat_map(|_| self.iter().copied()).collect()
    }

    #[autodiff(order = 1)]
    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        if self.is_empty() {
            return None;
        }
        let (first, rest) = self.split_at_mut(1);
        Some((&mut first[0], rest))
    }

    #[autodiff(order = 1)]
    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        if self.is_empty() {
            return None;
        }
        let (rest, last) = self.split_at_mut(self.len() - 1);
        Some((&mut last[0], rest))
    }

    #[autodiff(order = 1)]
    fn split_at_checked(&self, middle: usize) -> Option<(&[T], &[T])> {
        if middle <= self.len() { Some(self.split_at(middle)) } else { None }
    }

    #[autodiff(order = 1)]
    fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        if N <= self.len() { <&[T; N]>::try_from(&self[..N]).ok() } else { None }
    }

    #[autodiff(order = 1)]
    fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        if N <= self.len() { <&[T; N]>::try_from(&self[self.len() - N..]).ok() } else { None }
    }

    #[autodiff(order = 1)]
    fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
        Some((self.first_chunk::<N>()?, &self[N..]))
    }

    #[autodiff(order = 1)]
    fn rchunks(&self, size: usize) -> IntoIter<&[T]> {
        assert!(size != 0, "the size of a chunk must not be zero");
        let (mut chunks, mut end) = (Vec::new(), self.len());
        while end > 0 {
            let start = end.saturating_sub(size);
            chunks.push(&self[start..end]);
            end = start;
        }
        __ad::buffer(chunks)
    }

    #[autodiff(order = 1)]
    fn split(&self, mut is_separator: impl FnMut(&T) -> bool) -> IntoIter<&[T]> {
        let (mut parts, mut start) = (Vec::new(), 0_usize);
        for i in 0..self.len() {
            if is_separator(&self[i]) {
                parts.push(&self[start..i]);
                start = i + 1;
            }
        }
        parts.push(&self[start..]);
        __ad::buffer(parts)
    }

    #[autodiff(order = 1)]
    fn chunk_by(&self, mut together: impl FnMut(&T, &T) -> bool) -> IntoIter<&[T]> {
        let (mut runs, mut start) = (Vec::new(), 0_usize);
        for end in 1..self.len() + 1 {
            if end == self.len() || !together(&self[end - 1], &self[end]) {
                runs.push(&self[start..end]);
                start = end;
            }
        }
        __ad::buffer(runs)
    }
}

macro_rules! concatenations {
    ($($name:ident: [$($generics:tt)*] $row:ty;)*) => {$(
        #[autodiff(crate = crate, order = 2, __extension = $name)]
        impl<$($generics)*> [$row] {
            fn concat(&self) -> Vec<T> {
                self.iter().flatten().cloned().collect()
            }
        }
    )*};
}

concatenations! {
    RowsMethods: [T: Clone] Vec<T>;
    ViewsMethods: ['a, T: Clone] &'a [T];
    GridMethods: [T: Clone, const N: usize] [T; N];
}

#[autodiff(crate = crate, order = 2, __extension = ArrayMethods)]
impl<T, const N: usize> [T; N] {
    fn map<U>(self, mut function: impl FnMut(T) -> U) -> [U; N] {
        self.map(function)
    }

    fn each_ref(&self) -> [&T; N] {
        self.each_ref()
    }

    fn as_slice(&self) -> &[T] {
        &self[..]
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self[..]
    }
}
