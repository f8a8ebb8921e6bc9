//! The methods of `VecDeque`. An element's shadow is found by its position, so changing the front moves them all.

use super::slice::bounds;
use crate::autodiff;
use alloc::collections::VecDeque;
use alloc::vec::{IntoIter, Vec};
use core::ops::RangeBounds;

#[autodiff(crate = crate, order = 2, __extension = DequeMethods)]
impl<T> VecDeque<T> {
    fn len(&self) -> usize {
        self.len()
    }

    fn push_back(&mut self, value: T) {
        self.push_back(value);
    }

    fn pop_back(&mut self) -> Option<T> {
        self.pop_back()
    }

    fn push_front(&mut self, value: T) {
        self.push_back(value);
        for i in (1..self.len()).rev() {
            self.swap(i - 1, i);
        }
    }

    fn pop_front(&mut self) -> Option<T> {
        for i in 1..self.len() {
            self.swap(i - 1, i);
        }
        self.pop_back()
    }

    fn front(&self) -> Option<&T> {
        self.front()
    }

    fn back(&self) -> Option<&T> {
        self.back()
    }

    fn get(&self, index: usize) -> Option<&T> {
        self.get(index)
    }

    #[autodiff(order = 1)]
    fn front_mut(&mut self) -> Option<&mut T> {
        if self.is_empty() {
            return None;
        }
        Some(&mut self[0])
    }

    #[autodiff(order = 1)]
    fn back_mut(&mut self) -> Option<&mut T> {
        if self.is_empty() {
            return None;
        }
        let last = self.len() - 1;
        Some(&mut self[last])
    }

    #[autodiff(order = 1)]
    fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        if index >= self.len() {
            return None;
        }
        Some(&mut self[index])
    }

    #[autodiff(order = 1)]
    fn swap(&mut self, a: usize, b: usize) {
        self.swap(a, b);
    }

    fn clear(&mut self) {
        self.clear();
    }

    #[autodiff(order = 1)]
    fn truncate(&mut self, len: usize) {
        while self.len() > len {
            self.pop_back();
        }
    }

    #[autodiff(order = 1)]
    fn resize(&mut self, len: usize, value: T)
    where
        T: Clone,
    {
        self.truncate(len);
        while self.len() < len {
            self.push_back(value.clone());
        }
    }

    #[autodiff(order = 1)]
    fn insert(&mut self, index: usize, value: T) {
        assert!(index <= self.len(), "the insertion index is out of bounds");
        self.push_back(value);
        for i in (index + 1..self.len()).rev() {
            self.swap(i - 1, i);
        }
    }

    #[autodiff(order = 1)]
    fn remove(&mut self, index: usize) -> Option<T> {
        if index >= self.len() {
            return None;
        }
        for i in index + 1..self.len() {
            self.swap(i - 1, i);
        }
        self.pop_back()
    }

    #[autodiff(order = 1)]
    fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.retain(keep);
    }

    #[autodiff(order = 1)]
    fn rotate_left(&mut self, middle: usize) {
        assert!(middle <= self.len(), "the rotation is longer than the deque");
        for (start, end) in [(0, middle), (middle, self.len()), (0, self.len())] {
            for i in 0..(end - start) / 2 {
                self.swap(start + i, end - 1 - i);
            }
        }
    }

    #[autodiff(order = 1)]
    fn rotate_right(&mut self, count: usize) {
        let middle = self.len() - count;
        self.rotate_left(middle);
    }

    #[autodiff(order = 1)]
    fn append(&mut self, other: &mut VecDeque<T>) {
        for element in core::mem::take(other) {
            self.push_back(element);
        }
    }

    #[autodiff(order = 1, range = Const)]
    fn drain<R: RangeBounds<usize>>(&mut self, range: R) -> IntoIter<T> {
        let (start, end): (usize, usize) = bounds(&range, self.len());
        assert!(start <= end && end <= self.len(), "the range is out of bounds");
        let mut removed = Vec::new();
        for (i, element) in core::mem::take(self).into_iter().enumerate() {
            if (start..end).contains(&i) {
                removed.push(element);
            } else {
                self.push_back(element);
            }
        }
        __ad::buffer(removed)
    }
}
