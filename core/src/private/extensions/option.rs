//! The methods of `Option`.

use crate::autodiff;

#[autodiff(crate = crate, order = 2, __extension = OptionMethods)]
impl<T> Option<T> {
    fn map<U>(self, function: impl FnOnce(T) -> U) -> Option<U> {
        self.map(function)
    }

    fn filter(self, predicate: impl FnOnce(&T) -> bool) -> Option<T> {
        self.filter(predicate)
    }

    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }

    fn take(&mut self) -> Option<T> {
        self.take()
    }

    fn replace(&mut self, value: T) -> Option<T> {
        self.replace(value)
    }
}
