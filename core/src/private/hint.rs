//! Confirms that a callee is a plain function, which the macro could only guess from the text of one file.

use super::{Callee, Missing, TypeOf, never};
use core::ops::Deref;

#[diagnostic::on_unimplemented(
    message = "this #[autodiff] callee may store an active value where derivatives are dropped",
    label = "taken for a plain function, by its name",
    note = "move the call to a `let` of its own, or wrap it in `constant(..)` to drop the derivative"
)]
pub trait Plain {}

#[diagnostic::do_not_recommend]
impl<Same> Plain for Callee<Missing, Same> {}

pub fn is_plain(_: impl Plain) {}

/// A place of the type, for a method's lookup to start from.
pub fn place<'a, T: ?Sized>(_: &TypeOf<T>) -> &'a mut T {
    never()
}

pub trait Pointer<T: Deref + ?Sized> {
    fn ad_target(&self) -> TypeOf<T::Target> {
        never()
    }
}

impl<T: Deref + ?Sized> Pointer<T> for TypeOf<T> {}

pub trait NoPointer {
    fn ad_target(&self) -> TypeOf<()> {
        never()
    }
}

impl<T: ?Sized> NoPointer for &TypeOf<T> {}
