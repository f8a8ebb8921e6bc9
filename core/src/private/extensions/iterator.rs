//! The methods of iterators whose names a user's own type could have too, so that the macro cannot fuse them.

use crate::__private::{IntoItems, Total};
use crate::autodiff;
use alloc::vec::{IntoIter, Vec};

#[autodiff(crate = crate, order = 2, __extension = IteratorMethods)]
impl<T, I: Iterator<Item = T> + IntoItems<Element = T>> I {
    fn map<U>(self, function: impl FnMut(T) -> U) -> IntoIter<U> {
        let items: Vec<U> = self.map(function).collect();
        __ad::buffer(items)
    }

    #[autodiff(order = 1)]
    fn count(self) -> usize {
        self.count()
    }

    #[autodiff(order = 1)]
    fn last(self) -> Option<T> {
        self.last()
    }

    fn sum<S: Total<T, false>>(self) -> S {
        let items: Vec<T> = self.collect();
        <S as Total<T, false>>::ad_total(__ad::buffer(items))
    }

    #[autodiff(order = 1)]
    fn product<S: Total<T, true>>(self) -> S {
        let items: Vec<T> = self.collect();
        <S as Total<T, true>>::ad_total(__ad::buffer(items))
    }
}

#[autodiff(crate = crate, order = 2, __extension = BufferMethods)]
impl<T> IntoIter<T> {
    fn len(&self) -> usize {
        crate::constant(self.as_slice().len())
    }

    fn next(&mut self) -> Option<T> {
        let mut rest: Vec<T> = __ad::collected(core::mem::take(self));
        let first = if rest.is_empty() { None } else { Some(rest.remove(0)) };
        *self = __ad::buffer(rest);
        first
    }

    #[autodiff(order = 1)]
    fn next_back(&mut self) -> Option<T> {
        let mut rest: Vec<T> = __ad::collected(core::mem::take(self));
        let last = rest.pop();
        *self = __ad::buffer(rest);
        last
    }
}
