//! Sorting as a permutation: std sorts the positions, and the elements follow by swaps.

use alloc::vec::Vec;
use core::cmp::Ordering;

/// Elements to be ordered. Each method is its namesake on slices, and returns the swaps, `(i, swaps[i])` in
/// order, that have its effect.
pub struct Order<'a, T>(pub &'a [T]);

impl<T> Order<'_, T> {
    fn swaps(&self, arrange: impl FnOnce(&mut [usize])) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.0.len()).collect();
        arrange(&mut order);
        for i in 0..order.len() {
            while order[i] < i {
                order[i] = order[order[i]];
            }
        }
        order
    }

    pub fn sort_by(self, mut compare: impl FnMut(&T, &T) -> Ordering) -> Vec<usize> {
        self.swaps(|order| order.sort_by(|&a, &b| compare(&self.0[a], &self.0[b])))
    }

    pub fn sort_unstable_by(self, mut compare: impl FnMut(&T, &T) -> Ordering) -> Vec<usize> {
        self.swaps(|order| order.sort_unstable_by(|&a, &b| compare(&self.0[a], &self.0[b])))
    }

    pub fn select_nth_unstable_by(self, n: usize, mut compare: impl FnMut(&T, &T) -> Ordering) -> Vec<usize> {
        self.swaps(|order| _ = order.select_nth_unstable_by(n, |&a, &b| compare(&self.0[a], &self.0[b])))
    }

    pub fn sort_by_key<K: Ord>(self, mut key: impl FnMut(&T) -> K) -> Vec<usize> {
        self.swaps(|order| order.sort_by_key(|&i| key(&self.0[i])))
    }

    pub fn sort_unstable_by_key<K: Ord>(self, mut key: impl FnMut(&T) -> K) -> Vec<usize> {
        self.swaps(|order| order.sort_unstable_by_key(|&i| key(&self.0[i])))
    }

    pub fn sort_by_cached_key<K: Ord>(self, mut key: impl FnMut(&T) -> K) -> Vec<usize> {
        self.swaps(|order| order.sort_by_cached_key(|&i| key(&self.0[i])))
    }
}
