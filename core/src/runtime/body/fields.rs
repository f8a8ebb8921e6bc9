//! Whether a field is the same place each time. One behind a `Deref` need not be.
//!
//! Method lookup prefers each method of `Witness` here to its namesake in [`NotDeref`], where its bound holds.

use crate::runtime::witness::{Witness, witness};
use core::ops::Deref;
use core::panic::RefUnwindSafe;

/// A pointer of std's, which keeps its target.
pub trait Pointer: Deref {}

macro_rules! pointers {
    ($($Pointer:ty),*) => { $(impl<T: ?Sized> Pointer for $Pointer {})* };
}

pointers!(&T, &mut T, alloc::boxed::Box<T>, alloc::rc::Rc<T>, core::cell::Ref<'_, T>, core::cell::RefMut<'_, T>);
#[cfg(target_has_atomic = "ptr")]
pointers!(alloc::sync::Arc<T>);

impl<P: Pointer> Witness<P> {
    pub fn pointee(self) -> Witness<P::Target> {
        witness()
    }
}

impl<T: Deref + ?Sized> Witness<T> {
    /// The type itself, if its `Deref` may be what gives a field.
    pub fn owner(self) -> Self {
        self
    }
}

pub trait NotDeref<T: ?Sized> {
    fn pointee(&self) -> Witness<T> {
        witness()
    }

    /// Any type that is built in.
    fn owner(&self) -> Witness<usize> {
        witness()
    }
}

impl<T: ?Sized> NotDeref<T> for Witness<T> {}

#[diagnostic::on_unimplemented(
    message = "this field is behind the `Deref` of a `{Self}`, which has interior mutability and so may change its target",
    label = "the reverse sweep could not find this again",
    note = "read the field in a `let` of its own"
)]
pub trait Steady {}

#[diagnostic::do_not_recommend]
impl<T: RefUnwindSafe + ?Sized> Steady for T {}

pub fn steady<T: Steady + ?Sized>(_: Witness<T>) {}
