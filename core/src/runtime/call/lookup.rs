//! Finding the variant of a method, by the steps that rustc takes to find the method.
//!
//! Beside each annotated method `m` is a *descriptor* `__m`, which returns its [`Callee`]. Generated code calls it on
//! the receiver's type, and on three levels of `Deref` below. A fallback for every type answers [`NotFound`] at each
//! level. It takes `&mut self`, and so comes after any descriptor of that level.
//!
//! The inherent methods of std must win over a trait's, so their descriptors are on [`Levels`], and are asked last.
//! All this is code after [`unreached`]: only its type matters.

use super::callee::{ByCopy, ByMut, ByRef, ByValue, Callee, Ignored, Missing, Receive};
use crate::runtime::flag::{No, Yes};
use crate::runtime::shadow::for_tuples;
use crate::runtime::witness::{Witness, unreached, witness};
use core::marker::PhantomData;
use core::ops::Deref;

/// What is left to search when a descriptor was found, or when a type does not dereference.
pub struct End;

pub struct NotFound;

/// A level of the search.
pub struct Level<T: ?Sized>(PhantomData<T>);

impl NotFound {
    pub fn at<T: ?Sized>(&self, _: Witness<T>) -> Level<T> {
        unreached()
    }
}

impl<T: Deref + ?Sized> Level<T> {
    pub fn below(&self) -> Witness<T::Target> {
        unreached()
    }
}

pub trait ArrayStep {
    type Slice: ?Sized;

    fn below(&self) -> Witness<Self::Slice> {
        unreached()
    }
}

impl<T, const N: usize> ArrayStep for Level<[T; N]> {
    type Slice = [T];
}

pub trait LastStep {
    fn below(&mut self) -> Witness<End> {
        unreached()
    }
}

impl<T: ?Sized> LastStep for Level<T> {}

// The fallback for every type would match a `&mut` by value, before any descriptor. So a receiver that is a `&mut` is
// asked with a fallback of its own. `apart` gives the type for that question, and the one for the usual question.
impl<T: ?Sized> Witness<&mut T> {
    pub fn apart(self) -> (Self, Witness<Unasked>) {
        unreached()
    }
}

/// The subject of the question that was not meant. It has no answer, whatever is implemented for all types.
pub struct Unasked;

impl Witness<Unasked> {
    pub fn verdict<K>(self, _: K) -> NotFound {
        unreached()
    }
}

impl Witness<&'static mut End> {
    pub fn verdict<K>(self, _: K) -> NotFound {
        unreached()
    }
}

pub trait NotLent: Sized {
    fn verdict<K>(&self, _: K) -> K {
        unreached()
    }

    fn apart(&self) -> (Witness<&'static mut End>, Self) {
        unreached()
    }
}

impl<T: ?Sized> NotLent for Witness<T> {}

/// The outcome of a search, as seen from one level further up.
pub trait Deeper {
    type Deeper;
}

impl Deeper for NotFound {
    type Deeper = Missing;
}

impl<B, R: Receive, W, L, S> Deeper for Callee<B, R, W, L, S> {
    type Deeper = Callee<B, R::Deeper, W, L, S>;
}

impl NotFound {
    /// What was found at the same level.
    pub fn either<K>(self, _: K) -> K {
        unreached()
    }

    pub fn or<T, K: Deeper>(self, _: T, _: K) -> K::Deeper {
        unreached()
    }
}

impl<B, R, W, L, S> Callee<B, R, W, L, S> {
    pub fn at<T>(&self, _: T) -> Level<End> {
        unreached()
    }

    pub fn either<K>(self, _: K) -> R::OnLent<Self, K>
    where
        R: Receive,
    {
        unreached()
    }

    pub fn or<T, K>(self, _: T, _: K) -> Self {
        unreached()
    }
}

/// The types that a search went through. It dereferences to the rest of them, and at last to [`End`].
/// `Deep` says whether `T` is below the first level.
pub struct Levels<T: ?Sized, Deep, Rest>(PhantomData<(Deep, Rest, T)>);

impl<T: ?Sized, Deep, Rest> Deref for Levels<T, Deep, Rest> {
    type Target = Rest;

    fn deref(&self) -> &Rest {
        unreached()
    }
}

#[allow(clippy::type_complexity)]
pub fn levels<A: ?Sized, B: ?Sized, C: ?Sized, D: ?Sized>(
    _: (Witness<A>, Witness<B>, Witness<C>, Witness<D>),
) -> Levels<A, No, Levels<B, Yes, Levels<C, Yes, Levels<D, Yes, End>>>> {
    unreached()
}

impl End {
    pub fn still_to_ask<T>(&self, _owner: T) -> T {
        unreached()
    }

    /// No inherent method of std has the name, so the first search stands.
    pub fn unless<K>(self, _: K) -> K {
        unreached()
    }
}

impl<B, R, W, L, S> Callee<B, R, W, L, S> {
    /// The owner is not searched as well. That would fail while its `Deref` depends on arguments not yet inferred.
    pub fn still_to_ask<T>(&self, _owner: T) -> Witness<End> {
        unreached()
    }

    pub fn unless<K>(self, _: K) -> Self {
        unreached()
    }
}

/// The receiver of a method that was found at a level that is `Deep` or not.
pub trait AtLevel<R: Receive> {
    type Receiver: Receive;
}

impl<R: Receive> AtLevel<R> for No {
    type Receiver = R;
}

impl<R: Receive> AtLevel<R> for Yes {
    type Receiver = R::Deeper;
}

// A coercion may dereference or turn an array into a slice, but not both as method lookup does. So the method of a
// slice is given the array, and the call coerces that.
impl<T, const N: usize, Deep, Rest> Levels<[T; N], Deep, Rest> {
    pub fn through_array<B, R: AsArray<N>, W, L, S>(&self, _: Callee<B, R, W, L, S>) -> Callee<B, R::Array, W, L, S> {
        unreached()
    }
}

impl End {
    pub fn through_array<K>(&self, _: K) -> K {
        unreached()
    }
}

/// A receiver, with an array in place of a slice.
pub trait AsArray<const N: usize> {
    type Array;
}

macro_rules! as_array {
    ($($Receiver:ident)*) => {$(
        impl<T, const N: usize> AsArray<N> for $Receiver<[T]> {
            type Array = $Receiver<[T; N]>;
        }

        impl<T, const N: usize> AsArray<N> for $Receiver<T> {
            type Array = Self;
        }
    )*};
}

as_array!(ByValue ByCopy ByMut ByRef Ignored);

/// The [`Callee`] of the method whose descriptors are `$own` and `$std`, on a receiver of the witnessed type.
#[macro_export]
#[doc(hidden)]
macro_rules! __find_method {
    ($first:expr, $own:ident, $std:ident) => {{
        use __fallbacks::NotInStd;
        use $crate::runtime::witness::conjure_place as place;
        let first = $first;
        let (lent, other) = first.apart();
        let lent = {
            use __fallbacks::OnLent;
            lent.verdict((*place(lent)).$own())
        };
        let (own, second, third, fourth) = {
            use __fallbacks::OnAny;
            let a = lent.either(other.verdict((*place(other)).$own()));
            let second = a.at(first).below();
            let b = (*place(second)).$own();
            let third = b.at(second).below();
            let c = (*place(third)).$own();
            let fourth = c.at(third).below();
            let d = (*place(fourth)).$own().or(fourth, $crate::runtime::call::NotFound);
            (a.or(first, b.or(second, c.or(third, d))).callee().on_objects(), second, third, fourth)
        };
        let levels = $crate::runtime::call::levels((first, second, third, fourth));
        levels.through_array(levels.$std().unless(own))
    }};
}

/// The same for `Type::function`, which looks through no pointer.
#[macro_export]
#[doc(hidden)]
macro_rules! __find_function {
    ($owner:expr, $own:ident, $std:ident) => {{
        use __fallbacks::{NotInStd, OnAny};
        let (owner, end) = ($owner, $crate::runtime::witness::witness::<$crate::runtime::call::End>());
        let inherent = $crate::runtime::call::levels((owner, end, end, end)).$std();
        let own = (*$crate::runtime::witness::conjure_place(inherent.still_to_ask(owner))).$own();
        inherent.unless(own.or(owner, $crate::runtime::call::NotFound).callee())
    }};
}

/// Gives generated code the type that a path such as `Vec` means.
pub trait Owner {
    #[inline]
    fn __type() -> Witness<Self> {
        witness()
    }
}

impl<T: ?Sized> Owner for T {}

/// Equates the owner of a function with its result, or with what that wraps, if they can be equal.
pub struct Tie<Owner: ?Sized, Result>(PhantomData<(Result, Owner)>);

#[inline]
pub fn tie<Owner: ?Sized, Result>(_: Witness<Owner>, _: &Result) -> Tie<Owner, Result> {
    Tie(PhantomData)
}

impl<T> Tie<T, T> {
    #[inline]
    pub fn attempt(self) {}
}

pub trait TieInside: Sized {
    #[inline]
    fn attempt(self) {}
}

impl<T> TieInside for Tie<T, Option<T>> {}
impl<T, E> TieInside for Tie<T, Result<T, E>> {}

pub trait NoTie {
    #[inline]
    fn attempt(&self) {}
}

impl<Owner: ?Sized, Result> NoTie for Tie<Owner, Result> {}

/// Two function items. Method lookup prefers the inherent method, where they are one.
pub struct Items<A, B>(A, B);

pub fn items<A, B>(first: A, second: B) -> Items<A, B> {
    Items(first, second)
}

impl<A> Items<A, A> {
    pub fn are_one(self) -> Yes {
        Yes
    }
}

pub trait TwoItems {
    fn are_one(&self) -> No {
        No
    }
}

impl<A, B> TwoItems for Items<A, B> {}

/// Infers the generics of a function item from some arguments, if it can be called with them.
pub struct Trial<F, Arguments>(F, Arguments);

pub fn trial<F, Arguments>(function: F, arguments: Arguments) -> Trial<F, Arguments> {
    Trial(function, arguments)
}

pub trait Unfit {
    fn infer(&self) {}
}

impl<F, Arguments> Unfit for Trial<F, Arguments> {}

macro_rules! trials {
    ($($S:ident $T:ident $V:ident $index:tt)*) => {
        impl<Function: FnOnce($($T),*) -> Output, Output, $($T),*> Trial<Function, ($($T,)*)> {
            pub fn infer(self) {}
        }
    };
}

for_tuples!(trials);

/// Whether `clone` finds the trait's method, and whether it finds the fallback's descriptor.
#[diagnostic::on_unimplemented(
    message = "a method `clone` of the type itself hides the trait's, and has no derivative; add `#[autodiff]` to it, or \
               rename it",
    label = "this is never called by its name"
)]
pub trait UnhiddenClone {}

impl<Descriptor> UnhiddenClone for (Yes, Descriptor) {}
impl UnhiddenClone for (No, No) {}
