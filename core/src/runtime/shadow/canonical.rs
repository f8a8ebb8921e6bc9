//! The shadow that each type has when it is active.

use super::assume::{IfSized, continuation, unmet};
use super::compound::{Boxed, Fallible, Lifted, Lost, Maybe, for_tuples};
use super::parts::{Buf, IfLive, Live, Liveness, Real, Referent, Shadow};
use crate::runtime::flag::{Inert, Yes};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Float;
use crate::runtime::trial::Trial;
use crate::runtime::witness::{Witness, witness};
use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::string::String;
#[cfg(target_has_atomic = "ptr")]
use alloc::sync::Arc;
use alloc::vec::Vec;

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no derivative",
    label = "neither differentiable nor Const",
    note = "add `#[derive(Differentiable)]` to the type, or declare it Const: `#[autodiff(argument = Const)]` \
            for an argument, `#[activity(Const)]` for a field"
)]
pub trait Shadowed {
    type Shadow<M: Mode>: ZeroOf<Self>;
    /// Whether cloning it runs a user's `Clone`, which need not copy.
    const HAS_OWN_CLONE: bool = false;

    /// A hash of the floats and the lengths that it owns, by which a clone is checked.
    #[inline]
    fn fingerprint(&self) -> u64 {
        0
    }

    /// The number of the name of an enum's variant.
    #[inline]
    fn variant(&self) -> Option<u64> {
        None
    }

    fn if_float<M: Mode, C: IfFloat<Self, M>>(_: C) -> C::Output {
        unmet()
    }
}

/// The fingerprint of a sequence of them.
#[inline]
pub fn fingerprints(parts: impl IntoIterator<Item = u64>) -> u64 {
    parts.into_iter().fold(1, |hash: u64, part| (hash ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29))
}

/// The rest of an `impl` of [`Shadowed`] for what owns the `T`s that `$items` lists.
macro_rules! owner_of {
    ($T:ty, |$this:ident| $items:expr) => {
        const HAS_OWN_CLONE: bool = <$T>::HAS_OWN_CLONE;

        #[inline]
        fn fingerprint(&self) -> u64 {
            let $this = self;
            $crate::runtime::shadow::fingerprints($items.map(<$T>::fingerprint))
        }
    };
}

pub(crate) use owner_of;

pub type ShadowOf<T, M> = <T as Shadowed>::Shadow<M>;

/// What a variant asks of a type parameter.
pub trait Varying<M: Mode>: Shadowed<Shadow<M>: Live> {}

impl<M: Mode, T: Shadowed<Shadow<M>: Live>> Varying<M> for T {}

/// What a variant asks of a type parameter that it takes for a float.
pub trait FloatIn<M: Mode>: Float + Shadowed<Shadow<M> = Real<M>> + Shadowed<Shadow<Trial> = Real<Trial>> {}

impl<M: Mode, T: Float + Shadowed<Shadow<M> = Real<M>> + Shadowed<Shadow<Trial> = Real<Trial>>> FloatIn<M> for T {}

pub trait AlwaysVarying: Shadowed {}

impl<T: Shadowed> AlwaysVarying for T {}

pub trait AlwaysFloat: Shadowed + Float {}

impl<T: Shadowed + Float> AlwaysFloat for T {}

/// The shadow of a reference to a `T`.
pub type ShadowOfRef<T, M> = <T as Pointee>::Borrowed<M>;

/// A type that may be unsized, and what the shadows of pointers to it are.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no derivative",
    label = "neither differentiable nor Const",
    note = "add `#[derive(Differentiable)]` to the type, or declare it Const: `#[autodiff(argument = Const)]` \
            for an argument, `#[activity(Const)]` for a field"
)]
pub trait Pointee {
    type Borrowed<M: Mode>: Shapeless;
    type Boxed<M: Mode>: ZeroOf<Box<Self>>;
    /// These two are those of [`Shadowed`], for a `Box` of it.
    const BOX_HAS_OWN_CLONE: bool = false;

    #[inline]
    fn box_fingerprint(&self) -> u64 {
        0
    }

    #[inline]
    fn target_variant(&self) -> Option<u64> {
        None
    }

    fn if_pointed<M: Mode, C: IfPointed<Self, M>>(_: C) -> C::Output {
        unmet()
    }

    #[inline]
    fn if_sized<C: IfSized<Self>>(continuation: C) -> C::Output {
        continuation.otherwise()
    }
}

/// What a variant asks of a type parameter that may be unsized: that the shadow of a reference to it is a live pointer.
pub trait Pointed<M: Mode>: Pointee<Borrowed<M> = Ptr<Self::Target>> {
    type Target: Referent<Live = Yes> + ?Sized;
}

impl<M: Mode, S: Referent<Live = Yes> + ?Sized, T: Pointee<Borrowed<M> = Ptr<S>> + ?Sized> Pointed<M> for T {
    type Target = S;
}

continuation!(IfFloat [T: ?Sized, M: Mode] where [T: FloatIn<M>]);
continuation!(IfPointed [T: ?Sized, M: Mode] where [T: Pointed<M>]);

/// Continues for a `T`, or for a slice, whose elements have been found to be live.
struct Pointing<C, T: ?Sized, M>(C, Witness<(M, *const T)>);

macro_rules! pointing {
    ($($Target:ty),*) => {$(
        impl<T: Shadowed, M: Mode, C: IfPointed<$Target, M>> IfLive<T::Shadow<M>> for Pointing<C, $Target, M> {
            type Output = C::Output;

            #[inline]
            fn then(self) -> C::Output
            where
                T::Shadow<M>: Live,
            {
                self.0.then()
            }
        }
    )*};
}

pointing!(T, [T]);

/// A shadow that can stand for a constant `T`.
#[diagnostic::on_unimplemented(message = "a constant `{T}` cannot take the place of an active value here")]
pub trait ZeroOf<T: ?Sized>: Shadow {
    /// Zero in the shape of what `value` owns. It records a step for each buffer.
    #[inline]
    fn zero_of<M: Mode>(_tape: &mut Tape<M>, _value: &T) -> Self {
        Self::ZERO
    }
}

/// A shadow that owns nothing, and whose zero so fits any value.
pub trait Shapeless: Shadow {}

impl<T: ?Sized, S: Shapeless> ZeroOf<T> for S {}
impl Shapeless for Inert {}
impl Shapeless for Lost {}
impl Shapeless for Lifted {}
impl<M: Mode> Shapeless for Real<M> {}
impl<S: ?Sized> Shapeless for Ptr<S> where Self: Shadow {}

macro_rules! leaves {
    ($Shadow:ty: $($T:ty),*) => {$(
        impl Shadowed for $T {
            type Shadow<M: Mode> = $Shadow;
        }
    )*};
}

macro_rules! floats {
    ($($T:ty),*) => {$(
        impl Shadowed for $T {
            type Shadow<M: Mode> = Real<M>;

            #[inline]
            fn fingerprint(&self) -> u64 {
                self.to_bits().into()
            }

            #[inline]
            fn if_float<M: Mode, C: IfFloat<Self, M>>(continuation: C) -> C::Output {
                continuation.then()
            }
        }
    )*};
}

floats!(f32, f64);
leaves!(Inert: bool, char, String, core::cmp::Ordering, core::convert::Infallible);
leaves!(Inert: i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

impl<T: ?Sized> Shadowed for core::marker::PhantomData<T> {
    type Shadow<M: Mode> = Inert;
}

impl<T: Shadowed> Pointee for T {
    type Borrowed<M: Mode> = Ptr<T::Shadow<M>>;
    type Boxed<M: Mode> = Boxed<T::Shadow<M>>;
    const BOX_HAS_OWN_CLONE: bool = T::HAS_OWN_CLONE;

    #[inline]
    fn box_fingerprint(&self) -> u64 {
        self.fingerprint()
    }

    #[inline]
    fn target_variant(&self) -> Option<u64> {
        self.variant()
    }

    #[inline]
    fn if_sized<C: IfSized<Self>>(continuation: C) -> C::Output {
        continuation.then()
    }

    #[inline]
    fn if_pointed<M: Mode, C: IfPointed<Self, M>>(continuation: C) -> C::Output {
        <T::Shadow<M> as Shadow>::Live::if_set::<T::Shadow<M>, _>(Pointing::<C, Self, M>(continuation, witness()))
    }
}

impl<T: Shadowed> Pointee for [T] {
    type Borrowed<M: Mode> = Ptr<[T::Shadow<M>]>;
    type Boxed<M: Mode> = Buf<T::Shadow<M>>;
    const BOX_HAS_OWN_CLONE: bool = T::HAS_OWN_CLONE;

    #[inline]
    fn box_fingerprint(&self) -> u64 {
        fingerprints(self.iter().map(T::fingerprint))
    }

    #[inline]
    fn if_pointed<M: Mode, C: IfPointed<Self, M>>(continuation: C) -> C::Output {
        <T::Shadow<M> as Shadow>::Live::if_set::<T::Shadow<M>, _>(Pointing::<C, Self, M>(continuation, witness()))
    }
}

impl Pointee for str {
    type Borrowed<M: Mode> = Inert;
    type Boxed<M: Mode> = Inert;
}

// The shadow behind an `Rc` lasts until the sweep ends, so all its clones can point to it.
macro_rules! pointers {
    ($($Pointer:ty),*) => {$(
        impl<T: Pointee + ?Sized> Shadowed for $Pointer {
            type Shadow<M: Mode> = T::Borrowed<M>;

            #[inline]
            fn variant(&self) -> Option<u64> {
                T::target_variant(self)
            }
        }
    )*};
}

pointers!(&T, &mut T, Rc<T>);
#[cfg(target_has_atomic = "ptr")]
pointers!(Arc<T>);

impl<T: Pointee + ?Sized> Shadowed for Box<T> {
    type Shadow<M: Mode> = T::Boxed<M>;
    const HAS_OWN_CLONE: bool = T::BOX_HAS_OWN_CLONE;

    #[inline]
    fn fingerprint(&self) -> u64 {
        T::box_fingerprint(self)
    }
}

impl<T: ?Sized, S: ZeroOf<T>> ZeroOf<Box<T>> for Boxed<S> {
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &Box<T>) -> Self {
        Boxed(zeros(tape, core::iter::once(&**value)))
    }
}

pub fn zeros<'a, M: Mode, T: ?Sized + 'a, S: ZeroOf<T>>(
    tape: &mut Tape<M>,
    values: impl ExactSizeIterator<Item = &'a T>,
) -> Buf<S> {
    let buffer = Buf::zeros(tape, values.len());
    if S::OWNS {
        buffer.items().iter().zip(values).for_each(|(cell, value)| cell.set(S::zero_of(tape, value)));
    }
    buffer
}

impl<T: Shadowed> Shadowed for Vec<T> {
    type Shadow<M: Mode> = Buf<T::Shadow<M>>;
    owner_of!(T, |this| this.iter());
}

impl<T, S: ZeroOf<T>> ZeroOf<Vec<T>> for Buf<S> {
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &Vec<T>) -> Self {
        zeros(tape, value.iter())
    }
}

impl<T, S: ZeroOf<T>> ZeroOf<Box<[T]>> for Buf<S> {
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &Box<[T]>) -> Self {
        zeros(tape, value.iter())
    }
}

impl<T: Shadowed, const N: usize> Shadowed for [T; N] {
    type Shadow<M: Mode> = [T::Shadow<M>; N];
    owner_of!(T, |this| this.iter());
}

impl<T, S: ZeroOf<T>, const N: usize> ZeroOf<[T; N]> for [S; N] {
    #[inline]
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &[T; N]) -> Self {
        if S::OWNS { value.each_ref().map(|value| S::zero_of(tape, value)) } else { Self::ZERO }
    }
}

impl<T: Shadowed> Shadowed for Option<T> {
    type Shadow<M: Mode> = Maybe<T::Shadow<M>>;
    owner_of!(T, |this| this.iter());
}

impl<T, S: ZeroOf<T>> ZeroOf<Option<T>> for Maybe<S> {
    #[inline]
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &Option<T>) -> Self {
        Maybe(value.as_ref().map_or(S::ZERO, |value| S::zero_of(tape, value)))
    }
}

impl<T: Shadowed, E> Shadowed for Result<T, E> {
    type Shadow<M: Mode> = Fallible<T::Shadow<M>>;
    owner_of!(T, |this| this.iter());
}

impl<T, E, S: ZeroOf<T>> ZeroOf<Result<T, E>> for Fallible<S> {
    #[inline]
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &Result<T, E>) -> Self {
        Fallible(value.as_ref().map_or(S::ZERO, |value| S::zero_of(tape, value)))
    }
}

macro_rules! tuple {
    ($($S:ident $T:ident $V:ident $index:tt)*) => {
        impl<$($T: Shadowed),*> Shadowed for ($($T,)*) {
            type Shadow<M: Mode> = ($($T::Shadow<M>,)*);
            const HAS_OWN_CLONE: bool = false $(|| $T::HAS_OWN_CLONE)*;

            #[inline]
            fn fingerprint(&self) -> u64 {
                fingerprints([$(self.$index.fingerprint()),*])
            }
        }

        #[allow(unused_variables, clippy::unused_unit)] // In the empty tuple.
        impl<$($T, $S: ZeroOf<$T>),*> ZeroOf<($($T,)*)> for ($($S,)*) {
            #[inline]
            fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &($($T,)*)) -> Self {
                ($($S::zero_of(tape, &value.$index),)*)
            }
        }
    };
}

for_tuples!(tuple);

macro_rules! callables {
    ($([$($A:ident)*])*) => {$(
        impl<$($A,)* R> Shadowed for fn($($A),*) -> R {
            type Shadow<M: Mode> = Lifted;
        }

        callables!(@dyn [$($A)*] Fn FnMut FnOnce);
    )*};
    (@dyn $arguments:tt $($Fn:ident)*) => { $(callables!(@one $arguments $Fn);)* };
    (@one [$($A:ident)*] $Fn:ident) => {
        impl<$($A,)* R> Pointee for dyn $Fn($($A),*) -> R + '_ {
            type Borrowed<M: Mode> = Ptr<Lifted>;
            type Boxed<M: Mode> = Boxed<Lifted>;
        }
    };
}

callables!([] [A] [A B] [A B C] [A B C D]);
