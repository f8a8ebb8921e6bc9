//! The methods of `Vec` and `VecDeque`.

use crate::autodiff;
use std::collections::VecDeque;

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
}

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
}
