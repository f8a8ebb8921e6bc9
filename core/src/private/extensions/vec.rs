//! The methods of `Vec`.

use super::slice::bounds;
use crate::autodiff;
use alloc::vec::{IntoIter, Vec};
use core::ops::RangeBounds;

#[autodiff(crate = crate, order = 2, __extension = VecMethods)]
impl<T> Vec<T> {
    fn push(&mut self, value: T) {
        self.push(value);
    }

    fn pop(&mut self) -> Option<T> {
        self.pop()
    }

    fn clear(&mut self) {
        self.clear();
    }

    fn truncate(&mut self, len: usize) {
        while self.len() > len {
            self.pop();
        }
    }

    fn resize(&mut self, len: usize, value: T)
    where
        T: Clone,
    {
        self.truncate(len);
        while self.len() < len {
            self.push(value.clone());
        }
    }

    fn extend_from_slice(&mut self, other: &[T])
    where
        T: Clone,
    {
        for element in other {
            self.push(element.clone());
        }
    }

    fn insert(&mut self, index: usize, value: T) {
        assert!(index <= self.len(), "the insertion index is out of bounds");
        self.push(value);
        for i in (index + 1..self.len()).rev() {
            self.swap(i - 1, i);
        }
    }

    fn remove(&mut self, index: usize) -> T {
        assert!(index < self.len(), "the removal index is out of bounds");
        for i in index + 1..self.len() {
            self.swap(i - 1, i);
        }
        self.pop().unwrap()
    }

    fn swap_remove(&mut self, index: usize) -> T {
        let last = self.len() - 1;
        self.swap(index, last);
        self.pop().unwrap()
    }

    fn as_slice(&self) -> &[T] {
        &self[..]
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self[..]
    }

    #[autodiff(order = 1)]
    fn resize_with(&mut self, len: usize, mut make: impl FnMut() -> T) {
        self.truncate(len);
        while self.len() < len {
            self.push(make());
        }
    }

    fn append(&mut self, other: &mut Vec<T>) {
        other.reverse();
        while let Some(element) = other.pop() {
            self.push(element);
        }
    }

    fn split_off(&mut self, at: usize) -> Vec<T> {
        let mut tail: Vec<T> = Vec::with_capacity(self[at..].len());
        while self.len() > at {
            tail.push(self.pop().unwrap());
        }
        tail.reverse();
        tail
    }

    #[autodiff(range = Const)]
    fn drain<R: RangeBounds<usize>>(&mut self, range: R) -> IntoIter<T> {
        let (start, end): (usize, usize) = bounds(&range, self.len());
        let mut tail = self.split_off(end);
        let removed: Vec<T> = self.split_off(start);
        self.append(&mut tail);
        __ad::buffer(removed)
    }

    #[autodiff(order = 1, range = Const)]
    fn splice<R: RangeBounds<usize>, I: IntoIterator<Item = T>>(&mut self, range: R, new: I) -> IntoIter<T> {
        let (start, end): (usize, usize) = bounds(&range, self.len());
        let mut tail = self.split_off(end);
        let removed: Vec<T> = self.split_off(start);
        for element in new {
            self.push(element);
        }
        self.append(&mut tail);
        __ad::buffer(removed)
    }

    #[autodiff(order = 1, range = Const)]
    fn extend_from_within<R: RangeBounds<usize>>(&mut self, range: R)
    where
        T: Clone,
    {
        let (start, end): (usize, usize) = bounds(&range, self.len());
        let copy = self[start..end].to_vec();
        self.extend_from_slice(&copy);
    }

    fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.retain(keep);
    }

    #[autodiff(order = 1)]
    fn retain_mut(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        let mut kept = 0_usize;
        for i in 0..self.len() {
            if keep(&mut self[i]) {
                self.swap(kept, i);
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    #[autodiff(order = 1)]
    fn dedup_by(&mut self, mut same: impl FnMut(&mut T, &mut T) -> bool) {
        let mut kept = self.len().min(1);
        for i in 1..self.len() {
            let (done, rest) = self.split_at_mut(i);
            if !same(&mut rest[0], &mut done[kept - 1]) {
                self.swap(kept, i);
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    #[autodiff(order = 1)]
    fn dedup_by_key<K: PartialEq>(&mut self, mut key: impl FnMut(&mut T) -> K) {
        let mut kept = self.len().min(1);
        for i in 1..self.len() {
            let (new, old) = (key(&mut self[i]), key(&mut self[kept - 1]));
            if new != old {
                self.swap(kept, i);
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    #[autodiff(order = 1)]
    fn dedup(&mut self)
    where
        T: PartialEq,
    {
        let mut kept = self.len().min(1);
        for i in 1..self.len() {
            if self[i] != self[kept - 1] {
                self.swap(kept, i);
                kept += 1;
            }
        }
        self.truncate(kept);
    }
}
