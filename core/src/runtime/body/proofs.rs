//! What rustc checks of the compiler's guesses, and of code that stays as written. Only the last of it runs.

use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Shadow, Shadowed};
use crate::runtime::witness::Witness;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Range, RangeFrom, RangeInclusive, RangeTo};
use core::panic::RefUnwindSafe;

/// A type that holds no float.
#[diagnostic::on_unimplemented(
    message = "this `{Self}` is made from active values by code that is not differentiated",
    label = "its derivative would be lost",
    note = "it was taken for an integer, a `bool` or text; wrap it in `constant(..)` if its derivative is meant to be \
            dropped"
)]
pub trait Plain {}

macro_rules! plain {
    ($($T:ty),*; $([$($generics:tt)*] $Compound:ty),*) => {
        $(impl Plain for $T {})*
        $(impl<$($generics)*> Plain for $Compound {})*
    };
}

plain!(
    (), bool, char, str, String, Ordering, core::fmt::Arguments<'_>, core::convert::Infallible, core::num::FpCategory,
    i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize;
    [T: Plain + ?Sized] &T, [T: Plain + ?Sized] &mut T, [T: Plain + ?Sized] Box<T>, [T: Plain] [T], [T: Plain] Vec<T>,
    [T: Plain, const N: usize] [T; N], [T: Plain] Option<T>, [T: Plain] Result<T, core::fmt::Error>,
    [T: Plain] Range<T>, [T: Plain] RangeFrom<T>, [T: Plain] RangeInclusive<T>,
    [T: Plain] RangeTo<T>, [A: Plain] (A,), [A: Plain, B: Plain] (A, B), [A: Plain, B: Plain, C: Plain] (A, B, C),
    [A: Plain, B: Plain, C: Plain, D: Plain] (A, B, C, D)
);

#[cfg(feature = "std")]
impl<T: Plain> Plain for Result<T, std::io::Error> {}

#[inline]
pub fn plain<T: Plain + ?Sized>(_: &T) {}

#[inline]
pub fn plain_items<I: Iterator<Item: Plain>>(_: &I) {}

/// What a predicate, a comparator or a key function returns. No float is `Ord`.
#[inline]
pub fn decides<T: Ord>(_: &T) {}

/// A constant that may be passed beside an active value, if the flag is set.
#[diagnostic::on_unimplemented(
    message = "a `{T}` is passed beside an active value to code that is not differentiated, which could store it there",
    label = "this has interior mutability",
    note = "move the call out of the condition, or wrap the active value in `constant(..)`"
)]
pub trait Inspected<T: ?Sized> {}

impl<T: ?Sized> Inspected<T> for No {}

#[diagnostic::do_not_recommend]
impl<T: RefUnwindSafe + ?Sized> Inspected<T> for Yes {}

#[inline]
pub fn inspect<F: Inspected<T>, T: ?Sized>(_: F, _: &T) {}

/// The receiver of a method that is not differentiated, in code that never runs. It only words the error that the
/// borrow checker would give.
pub struct Frozen<'a, T: ?Sized, F>(&'a mut T, PhantomData<F>);

#[diagnostic::on_unimplemented(
    message = "a method that has no derivative takes `&mut` of this `{T}`, which holds or is given an active value",
    label = "the change would not be differentiated",
    note = "add `#[autodiff]` to the method's `impl`, or make the method take `&self`",
    note = "if it is a constant in an element of an active collection, borrow it in a `let` first"
)]
pub trait MayChange<T: ?Sized> {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> MayChange<T> for No {}

impl<T: ?Sized, F> Deref for Frozen<'_, T, F> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T: ?Sized, F: MayChange<T>> DerefMut for Frozen<'_, T, F> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

pub fn frozen<T: ?Sized, F>(place: &mut T) -> Frozen<'_, T, F> {
    Frozen(place, PhantomData)
}

/// Says what the flag is. Were it known at the method call, rustc would not ask for `DerefMut` at all.
pub fn frozen_if<T: ?Sized, F>(_: F, _: Frozen<'_, T, F>) {}

/// Ends the borrows that kept variables from being written.
#[inline]
pub fn thaw<T>(_: T) {}

/// The proof that a constructor named `Err` is that of a `Result` that has a shadow.
#[inline]
pub fn error<T: Shadowed, E>(result: Result<T, E>) -> Result<T, E> {
    result
}

/// The proof that `collect` makes a `Vec`.
#[inline]
pub fn empty_vec<T>() -> Vec<T> {
    Vec::new()
}

/// A `&mut` that a variant returns may be written through, so it must have a shadow. It is checked only if the variant is used.
#[inline]
pub fn returns_loan<M: Mode, S: Shadow>(_: Ptr<S>) {
    const {
        assert!(
            <S::Live>::SET || size_of::<M>() > 0,
            "a differentiated function returns a `&mut` to a Const argument or field, which cannot hold an active value"
        );
    }
}

// A shadow's fields are found by the name that is written for their variant, which `use .. as` can give to another.
// Method lookup prefers this to the trait below, where its bound holds.
impl<T: Shadowed> Witness<T> {
    #[inline]
    #[track_caller]
    pub fn is_named(self, value: &T, name: u64) -> bool {
        assert!(
            value.variant().is_none_or(|variant| variant == name),
            "cotangent: this variant of an active enum is imported under the name of another; write its own name"
        );
        true
    }
}

pub trait AnyName<T> {
    #[inline]
    fn is_named(&self, _: &T, _: u64) -> bool {
        true
    }
}

impl<T> AnyName<T> for Witness<T> {}
