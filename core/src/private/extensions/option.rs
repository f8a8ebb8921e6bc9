//! The methods of `Option` and `Result`.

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

    #[autodiff(order = 1)]
    fn and<U>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }

    #[autodiff(order = 1)]
    fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() == other.is_some() { None } else { self.or(other) }
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }

    #[autodiff(order = 1)]
    fn inspect(self, function: impl FnOnce(&T)) -> Option<T> {
        let inner = self?;
        function(&inner);
        Some(inner)
    }

    #[autodiff(order = 1)]
    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }

    #[autodiff(order = 1)]
    fn get_or_insert(&mut self, value: T) -> &mut T {
        if self.is_none() {
            *self = Some(value);
        }
        self.as_mut().unwrap()
    }

    #[autodiff(order = 1)]
    fn get_or_insert_with(&mut self, make: impl FnOnce() -> T) -> &mut T {
        if self.is_none() {
            *self = Some(make());
        }
        self.as_mut().unwrap()
    }
}

#[autodiff(crate = crate, order = 2, __extension = NestedOptionMethods)]
impl<T> Option<Option<T>> {
    fn flatten(self) -> Option<T> {
        self?
    }
}

#[autodiff(crate = crate, order = 2, __extension = OptionalResultMethods)]
impl<T, E> Option<Result<T, E>> {
    #[autodiff(order = 1)]
    fn transpose(self) -> Result<Option<T>, E> {
        match self {
            Some(outcome) => Ok(Some(outcome?)),
            None => Ok(None),
        }
    }
}

#[autodiff(crate = crate, order = 2, __extension = ResultMethods)]
impl<T, E> Result<T, E> {
    fn map<U>(self, function: impl FnOnce(T) -> U) -> Result<U, E> {
        self.map(function)
    }

    #[autodiff(order = 1)]
    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self?;
        other
    }

    fn or<F>(self, other: Result<T, F>) -> Result<T, F> {
        if let Ok(inner) = self { Ok(inner) } else { other }
    }

    #[autodiff(order = 1)]
    fn inspect(self, function: impl FnOnce(&T)) -> Result<T, E> {
        let inner = self?;
        function(&inner);
        Ok(inner)
    }
}

#[autodiff(crate = crate, order = 2, __extension = ResultOfOptionMethods)]
impl<T, E> Result<Option<T>, E> {
    #[autodiff(order = 1)]
    fn transpose(self) -> Option<Result<T, E>> {
        match self {
            Ok(inner) => Some(Ok(inner?)),
            Err(error) => Some(Err(error)),
        }
    }
}
