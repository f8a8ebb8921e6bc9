//! `AsRef`, `AsMut` and `Borrow` on a type parameter, which must then be one of the types whose impls are std's.

use super::define::prelude::*;
use crate::runtime::shadow::Pointee;
use core::borrow::Borrow;

type Borrowed<T, M> = <T as Pointee>::Borrowed<M>;

/// A type that lends a `T` by dereferencing, or is one. `This` is the shadow of a reference to it.
#[diagnostic::on_unimplemented(
    message = "borrowing an active `{Self}` as a `{T}` has no derivative",
    note = "pass a reference to the field that holds the `{T}`"
)]
pub trait Refers<T: Pointee + ?Sized, This, M: Mode>: Lends {
    fn target(this: This) -> T::Borrowed<M>;
}

/// The types that have any impl of [`Refers`], by which method lookup tells them from the rest.
pub trait Lends {}

impl Lends for f32 {}
impl Lends for f64 {}
impl<T> Lends for [T] {}
impl<T> Lends for Vec<T> {}
impl<T> Lends for Box<[T]> {}
impl<T> Lends for alloc::rc::Rc<[T]> {}
#[cfg(target_has_atomic = "ptr")]
impl<T> Lends for alloc::sync::Arc<[T]> {}
impl<T, const N: usize> Lends for [T; N] {}
impl<T: Lends + ?Sized> Lends for &T {}
impl<T: Lends + ?Sized> Lends for &mut T {}

macro_rules! refers {
    ($([$($generics:tt)*] $Self:ty => $T:ty, $step:expr;)*) => {$(
        impl<M: Mode, $($generics)*> Refers<$T, Borrowed<$Self, M>, M> for $Self {
            #[inline]
            fn target(this: Borrowed<$Self, M>) -> Borrowed<$T, M> {
                $step(this)
            }
        }
    )*};
}

refers! {
    [] f32 => f32, core::convert::identity;
    [] f64 => f64, core::convert::identity;
    [T: Shadowed] [T] => [T], core::convert::identity;
    [T: Shadowed] Vec<T> => Vec<T>, core::convert::identity;
    [T: Shadowed] Vec<T> => [T], Follow::follow;
    [T: Shadowed] Box<[T]> => [T], Follow::follow;
    [T: Shadowed] alloc::rc::Rc<[T]> => [T], Follow::follow;
    [T: Shadowed, const N: usize] [T; N] => [T], Follow::follow;
    [T: Pointee + ?Sized, U: Pointee + Refers<T, Borrowed<U, M>, M> + ?Sized] &U => T, |this| U::target(load(this));
    [T: Pointee + ?Sized, U: Pointee + Refers<T, Borrowed<U, M>, M> + ?Sized] &mut U => T, |this| U::target(load(this));
}

#[cfg(target_has_atomic = "ptr")]
refers! {
    [T: Shadowed] alloc::sync::Arc<[T]> => [T], Follow::follow;
}

macro_rules! methods {
    ($($name:ident $Trait:ident $method:ident $Receiver:ident $([$writes:ident] $mut:tt)?;)*) => {
        $(marker!($name);

        impl<A: Pointee + ?Sized> $name<A> {
            #[inline]
            #[allow(clippy::type_complexity)]
            pub fn run<'a, M: Mode, T: Pointee + ?Sized, Stable, Seeded>(
                &self,
                _: &mut Tape<M>,
                (value,): (&'a $($mut)? A,),
                (place,): (A::Borrowed<M>,),
                _: Advice<M, Stable, Seeded>,
            ) -> (&'a $($mut)? T, T::Borrowed<M>, fn(&mut Tape<M>, T::Borrowed<M>) -> (A::Borrowed<M>,))
            where
                A: $Trait<T> + Refers<T, A::Borrowed<M>, M>,
            {
                (A::$method(value), A::target(place), no_seeds)
            }
        })*

        /// Any type may have these methods, so they give way to annotated ones, and to the inherent rules.
        pub trait References<A: ?Sized> {
            $(fn $name(&self) -> Yielding<callee!($name<A>, $Receiver<A>, [$($writes)?] Tied)> {
                unreached()
            })*
        }
    };
}

methods! {
    __std_as_ref AsRef as_ref ByRef;
    __std_borrow Borrow borrow ByRef;
    __std_as_mut AsMut as_mut ByMut [Yes] mut;
}

impl<A: Lends + ?Sized, Deep, Rest> References<A> for Levels<A, Deep, Rest> {}

// Rustc calls the target's method, whose result outlives the reference.
macro_rules! through {
    ($($Reference:ty: $($name:ident $Receiver:ident $writes:tt)*;)*) => {$(
        impl<A: Lends + ?Sized, Deep, Rest> Levels<$Reference, Deep, Rest> {
            $(pub fn $name(&self) -> Yielding<callee!($name<A>, $Receiver<A>, $writes Tied)> {
                unreached()
            })*
        }
    )*};
}

through! {
    &A: __std_as_ref ByRef [] __std_borrow ByRef [];
    &mut A: __std_as_ref ByRef [] __std_as_mut ByMut [Yes];
}
