//! What it takes to run a function again on the same arguments.

use super::arguments::{Argument, Arguments};
use super::roles::{Fixed, Lent, Role, Shared, Value};
use alloc::boxed::Box;

/// An argument that each evaluation consumes or changes.
#[diagnostic::on_unimplemented(
    message = "this call evaluates the function repeatedly, and `{Self}` cannot be copied",
    note = "add `#[derive(Clone)]` to the type, or pass it by shared reference"
)]
pub trait Repeatable {
    fn saved(&self) -> Box<Self>;
    fn restore(&mut self, saved: &Self);
    fn again(&self) -> Self
    where
        Self: Sized;
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Repeatable for T {
    fn saved(&self) -> Box<T> {
        Box::new(self.clone())
    }

    fn restore(&mut self, saved: &T) {
        self.clone_from(saved);
    }

    fn again(&self) -> T {
        self.clone()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Repeatable for [T] {
    fn saved(&self) -> Box<[T]> {
        self.into()
    }

    fn restore(&mut self, saved: &[T]) {
        self.clone_from_slice(saved);
    }
}

impl Repeatable for str {
    fn saved(&self) -> Box<str> {
        self.into()
    }

    fn restore(&mut self, _: &str) {}
}

/// A role whose argument can be put back as it was.
pub trait Again<A> {
    type Saved;

    fn save(value: &A) -> Self::Saved;
    fn restore(_held: &mut Option<A>, _saved: &Self::Saved) {}
}

macro_rules! consumed {
    ($($Role:ty),*) => {$(
        impl<A: Repeatable> Again<A> for $Role {
            type Saved = A;

            fn save(value: &A) -> A {
                value.again()
            }

            fn restore(held: &mut Option<A>, saved: &A) {
                *held = Some(saved.again());
            }
        }
    )*};
}

consumed!(Value, Fixed<Value>);

macro_rules! left_alone {
    ($($Role:ty),*) => {$(
        impl<A> Again<A> for $Role {
            type Saved = ();

            fn save(_: &A) {}
        }
    )*};
}

// A Const `&mut` is scratch space or a log. If it changes the result, the repeats are seen to differ.
left_alone!(Shared, Fixed<Shared>, Fixed<Lent>);

impl<T: Repeatable + ?Sized> Again<&mut T> for Lent {
    type Saved = Box<T>;

    fn save(value: &&mut T) -> Box<T> {
        T::saved(value)
    }

    fn restore(held: &mut Option<&mut T>, saved: &Box<T>) {
        held.iter_mut().for_each(|buffer| T::restore(buffer, saved));
    }
}

pub trait Repeat: Arguments {
    type Saved;

    fn save(&self) -> Self::Saved;
    fn restore(&mut self, saved: &Self::Saved);
}

impl Repeat for () {
    type Saved = ();

    fn save(&self) {}

    fn restore(&mut self, (): &()) {}
}

impl<K: Role<A> + Again<A>, A, Rest: Repeat> Repeat for (Argument<K, A>, Rest) {
    type Saved = (K::Saved, Rest::Saved);

    fn save(&self) -> Self::Saved {
        (K::save(self.0.0.as_ref().expect("arguments are saved before they are passed")), self.1.save())
    }

    fn restore(&mut self, (saved, rest): &Self::Saved) {
        K::restore(&mut self.0.0, saved);
        self.1.restore(rest);
    }
}
