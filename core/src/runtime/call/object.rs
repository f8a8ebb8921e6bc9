//! A trait's method on a trait object.
//!
//! The `impl` lists its sweeps as one for a slice does. The caller does not know the type of `self` or of its shadow, so
//! it passes their addresses, apart from the other arguments.

use super::callee::{ByMut, ByRef, Callee, ObjectByMut, ObjectByRef};
use super::unsized_self::{Listing, Sweeps};
use crate::runtime::body::{absent, given, supplied};
use crate::runtime::flag::Inert;
use crate::runtime::memory::{Ptr, Tape, relabel};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Shadow, for_tuples};
use crate::runtime::witness::unreached;
use alloc::boxed::Box;
use core::any::TypeId;

/// An object of an annotated trait.
pub trait IsObject {}

/// One, or a pointer that leads to one.
pub trait ToObject {
    type Object: ?Sized;

    fn object(&self) -> &Self::Object;
}

pub trait ToObjectMut: ToObject {
    fn object_mut(&mut self) -> &mut Self::Object;
}

macro_rules! pointers {
    ($($Pointer:ty),*; $($Unique:ty),*) => {
        $(impl<T: ToObject + ?Sized> ToObject for $Pointer {
            type Object = T::Object;

            #[inline]
            fn object(&self) -> &T::Object {
                T::object(self)
            }
        })*
        $(impl<T: ToObjectMut + ?Sized> ToObjectMut for $Unique {
            #[inline]
            fn object_mut(&mut self) -> &mut T::Object {
                T::object_mut(self)
            }
        })*
    };
}

pointers!(&T, &mut T, Box<T>, alloc::rc::Rc<T>; &mut T, Box<T>);
#[cfg(target_has_atomic = "ptr")]
pointers!(alloc::sync::Arc<T>;);

impl<T: ?Sized> ObjectByRef<T> {
    #[inline]
    pub fn pass<P: ToObject + ?Sized>(self, receiver: &P) -> &P::Object {
        receiver.object()
    }
}

impl<T: ?Sized> ObjectByMut<T> {
    #[inline]
    pub fn pass<P: ToObjectMut + ?Sized>(self, receiver: &mut P) -> &mut P::Object {
        receiver.object_mut()
    }
}

// Method lookup prefers these to the trait below, where their bound holds.
impl<B, T: IsObject + ?Sized, W, L, S> Callee<B, ByRef<T>, W, L, S> {
    pub fn on_objects(self) -> Callee<B, ObjectByRef<T>, W, L, S> {
        unreached()
    }
}

impl<B, T: IsObject + ?Sized, W, L, S> Callee<B, ByMut<T>, W, L, S> {
    pub fn on_objects(self) -> Callee<B, ObjectByMut<T>, W, L, S> {
        unreached()
    }
}

pub trait NoObject: Sized {
    fn on_objects(&self) -> Self {
        unreached()
    }
}

impl<B, R, W, L, S> NoObject for Callee<B, R, W, L, S> {}

/// A tuple that is not empty.
pub trait Headed {
    type Head;
    type Rest;

    fn split(self) -> (Self::Head, Self::Rest);
    fn join(head: Self::Head, rest: Self::Rest) -> Self;
}

macro_rules! tuple {
    () => {};
    ($S0:ident $Head:ident $V0:ident $first:tt $($S:ident $T:ident $V:ident $index:tt)*) => {
        #[allow(non_snake_case, clippy::unused_unit)] // Each value is named as its type.
        impl<$Head, $($T),*> Headed for ($Head, $($T,)*) {
            type Head = $Head;
            type Rest = ($($T,)*);

            #[inline]
            fn split(self) -> ($Head, Self::Rest) {
                (self.0, ($(self.$index,)*))
            }

            #[inline]
            fn join(head: $Head, ($($T,)*): Self::Rest) -> Self {
                (head, $($T,)*)
            }
        }
    };
}

for_tuples!(tuple);

/// A receiver, or its shadow.
pub trait Erase {
    fn erased(self) -> Ptr<u8>;
}

/// The same for the object's own type.
pub trait Thin {
    fn at(address: Ptr<u8>) -> Self;
}

impl<T: ?Sized> Erase for &T {
    #[inline]
    fn erased(self) -> Ptr<u8> {
        Ptr::to_shared(self).bytes()
    }
}

impl<T: ?Sized> Erase for &mut T {
    #[inline]
    fn erased(self) -> Ptr<u8> {
        Ptr::to(self).bytes()
    }
}

impl<S: ?Sized> Erase for Ptr<S> {
    /// The box of a constant object has a cell of no size.
    #[inline]
    fn erased(self) -> Ptr<u8> {
        if self.bytes().address() == 1 { Ptr::NULL } else { self.bytes() }
    }
}

impl Erase for Inert {
    #[inline]
    fn erased(self) -> Ptr<u8> {
        Ptr::NULL
    }
}

macro_rules! thin {
    ($($Pointer:ty),*) => {$(
        impl<T> Thin for $Pointer {
            #[inline]
            fn at(address: Ptr<u8>) -> Self {
                relabel(address)
            }
        }
    )*};
}

thin!(&T, &mut T, Ptr<T>);

impl Thin for Inert {
    #[inline]
    fn at(_: Ptr<u8>) -> Self {
        Inert
    }
}

/// The two sweeps of a method, each after the function that calls it for an object.
#[derive(Clone, Copy)]
pub struct OfObject {
    forward: [fn(); 2],
    reverse: [fn(); 2],
    pub(super) shadows: TypeId,
}

type Enter<M, Values, Shadows, Out> = fn(fn(), &mut Tape<M>, (Ptr<u8>, Values), (Ptr<u8>, Shadows)) -> Out;
type Leave<M, Seed, Shadows> = fn(fn(), &mut Tape<M>, Seed) -> Shadows;

/// What the caller and the `impl` must agree on. A Const `self` has a shadow of no size.
pub(super) fn shadows_of<M: Mode, Seed: Shadow, Seeds: Headed<Rest: 'static>>() -> TypeId {
    match size_of::<Seeds::Head>() {
        0 => TypeId::of::<(M, Seed, Seeds::Rest, Inert)>(),
        _ => TypeId::of::<(M, Seed, Seeds::Rest)>(),
    }
}

impl<M: Mode, V: Headed<Head: Thin>, Out, Seed: Shadow, S: Shadow + Headed<Head: Thin>>
    Sweeps<M, (V, S), Out, Seed, S>
{
    #[inline]
    pub fn for_object(self) -> Listing {
        let enter: Enter<M, V::Rest, S::Rest, Out> = |sweep, tape, (this, values), (shadow, shadows)| {
            let input = (V::join(Thin::at(this), values), S::join(Thin::at(shadow), shadows));
            supplied(Self::of(sweep, sweep).0(tape, given(input), absent()).0)
        };
        let leave: Leave<M, Seed, S::Rest> =
            |sweep, tape, seed| supplied(Self::of(sweep, sweep).1(tape, absent(), given(seed)).1).split().1;
        let (forward, reverse) = ([relabel(enter), relabel(self.0)], [relabel(leave), relabel(self.1)]);
        Listing::OfObject(OfObject { forward, reverse, shadows: shadows_of::<M, Seed, S>() })
    }
}

impl OfObject {
    /// Runs the forward sweep, and gives the two addresses that [`leave`] needs.
    #[inline]
    pub(super) fn enter<M, V: Headed<Head: Erase>, S: Headed<Head: Erase>, Out>(
        self,
        tape: &mut Tape<M>,
        (values, shadows): (V, S),
    ) -> (Out, [fn(); 2]) {
        let ((this, values), (shadow, shadows)) = (values.split(), shadows.split());
        let enter: Enter<M, V::Rest, S::Rest, Out> = relabel(self.forward[0]);
        (enter(self.forward[1], tape, (this.erased(), values), (shadow.erased(), shadows)), self.reverse)
    }
}

#[inline]
pub(super) fn leave<M, Seed, S: Shadow + Headed>([leave, sweep]: [fn(); 2], tape: &mut Tape<M>, seed: Seed) -> S {
    let leave: Leave<M, Seed, S::Rest> = relabel(leave);
    S::join(S::ZERO.split().0, leave(sweep, tape, seed))
}
