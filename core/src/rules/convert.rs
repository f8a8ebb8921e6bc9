//! `From`, `Into` and their fallible forms.

use super::define::prelude::*;
use super::held::{nothing, wrapped};
use super::iter::sources::__ad_into_iter;
use super::slices::to_vec;
use crate::runtime::call::{Construct, tag};
use crate::runtime::scalar::Float;
use crate::runtime::shadow::{Admit, Fallible, Real, admit};
use crate::runtime::witness::{conjure, witness};
use alloc::rc::Rc;
#[cfg(target_has_atomic = "ptr")]
use alloc::sync::Arc;
use core::array::TryFromSliceError;

/// Whether the source is active. Only then must its conversion to a `Target`, which gives an `R`, have a rule.
pub trait Converts<M, Tag, Source, D, Target, R> {
    type Shadow: Shadow;

    fn convert(
        tape: &mut Tape<M>,
        source: Source,
        shadow: D,
    ) -> (R, Self::Shadow, impl Pullback<M, Self::Shadow, (D,)> + use<Self, M, Tag, Source, D, Target, R>);
}

impl<M, Tag, Source, D: Shadow, Target, R> Converts<M, Tag, Source, D, Target, R> for No {
    type Shadow = Inert;

    fn convert(
        _: &mut Tape<M>,
        _: Source,
        _: D,
    ) -> (R, Inert, impl Pullback<M, Inert, (D,)> + use<M, Tag, Source, D, Target, R>) {
        // The plain call runs instead.
        (conjure(witness()), Inert, no_seeds)
    }
}

impl<M: Mode, Tag, Source, D: Admit<S, Source>, S: Shadow, Target, R> Converts<M, Tag, Source, D, Target, R> for Yes
where
    Target: Construct<Source, Tag, M, Output = R, Shadows = (S,)>,
{
    type Shadow = Target::Shadow;

    #[inline]
    fn convert(
        tape: &mut Tape<M>,
        source: Source,
        shadow: D,
    ) -> (R, Self::Shadow, impl Pullback<M, Self::Shadow, (D,)> + use<M, Tag, Source, D, S, Target, R>) {
        let (shadow, admitted) = admit(tape, shadow, &source);
        let (value, shadow, back) = Target::run(tape, (source,), (shadow,));
        (value, shadow, move |tape: &mut Tape<M>, seed| {
            let (seed,) = back(tape, seed);
            admitted(tape, seed)
        })
    }
}

/// What `T::from` may return. That of num-traits' `NumCast` is optional.
pub trait Makes<T> {}

impl<T> Makes<T> for T {}
impl<T: Float> Makes<T> for Option<T> {}

type Converted<M, Tag, Source, D, Target, R> = <<D as Shadow>::Live as Converts<M, Tag, Source, D, Target, R>>::Shadow;

rules! {
    extension Conversions [T] T where [], Tied, verbatim, tape;
    paired ByRef __ad_from[Source, R, D](source: Source => shadow: D) -> R => Converted<M, tag::From, Source, D, R, R>
    where [R: Makes<T>, D: Shadow<Live: Converts<M, tag::From, Source, D, R, R>>] {
        D::Live::convert(tape, source, shadow)
    }
    paired ByValue __ad_into[R, D](source: T => shadow: D) -> R => Converted<M, tag::From, T, D, R, R>
    where [D: Shadow<Live: Converts<M, tag::From, T, D, R, R>>] {
        D::Live::convert(tape, source, shadow)
    }
    paired ByRef __ad_try_from[Source, E, D](source: Source => shadow: D)
        -> Result<T, E> => Converted<M, tag::TryFrom, Source, D, T, Result<T, E>>
    where [D: Shadow<Live: Converts<M, tag::TryFrom, Source, D, T, Result<T, E>>>] {
        D::Live::convert(tape, source, shadow)
    }
    paired ByValue __ad_try_into[R, E, D](source: T => shadow: D)
        -> Result<R, E> => Converted<M, tag::TryFrom, T, D, R, Result<R, E>>
    where [D: Shadow<Live: Converts<M, tag::TryFrom, T, D, R, Result<R, E>>>] {
        D::Live::convert(tape, source, shadow)
    }
}

// A slice cannot be moved, so rustc borrows it for these.
impl<T, Rest> Levels<[T], No, Rest> {
    pub fn __std_into<'a>(&self) -> Callee<__ad_into<&'a [T]>, ByRef<[T]>> {
        unreached()
    }

    pub fn __std_try_into<'a>(&self) -> Callee<__ad_try_into<&'a [T]>, ByRef<[T]>> {
        unreached()
    }

    pub fn __std_into_iter<'a>(&self) -> callee!(__ad_into_iter<&'a [T]>, ByRef<[T]>, [] Untied) {
        unreached()
    }
}

/// Implements [`Construct`]. The kinds and the bodies are those of `rules!`.
macro_rules! construct {
    ($tape:ident; $($kind:ident $Tag:ident [$($T:tt),* $(; $N:ident)?] ($source:ident: $Source:ty => $shadow:tt: $D:ty)
       -> $Target:ty, $R:ty => $S:ty where [$($bounds:tt)*] $body:block)*) => {$(
        impl<$($T,)* M: Mode $(, const $N: usize)?> Construct<$Source, tag::$Tag, M> for $Target where $($bounds)* {
            type Output = $R;
            type Shadows = ($D,);
            type Shadow = $S;

            #[inline]
            #[allow(unused_variables)]
            fn run(
                $tape: &mut Tape<M>,
                ($source,): ($Source,),
                shadows: ($D,),
            ) -> ($R, $S, impl Pullback<M, $S, ($D,)> + use<$($T,)* M $(, $N)?>) {
                run!(@$kind $tape shadows ($shadow,) $S, $body)
            }
        }
    )*};
}

/// Moves the shadow of an array into a buffer.
pub fn spill<M: Mode, S: Shadow, const N: usize>(tape: &mut Tape<M>, items: Held<[S; N]>) -> Held<Buf<S>> {
    let buffer = Buf::zeros(tape, N);
    items.write(tape, buffer.items().start().array());
    Held::bare(buffer)
}

construct! {
    tape;
    paired From [A, B] (a: A => shadow: Real<M>) -> B, B => Real<M> where [A: Float, B: Float] {
        (B::narrow(a.widen()), shadow, |_: &mut Tape<M>, seed| (seed,))
    }
    paired From [A, B] (a: A => shadow: Real<M>) -> Option<B>, Option<B> => Maybe<Real<M>> where [A: Float, B: Float] {
        (Some(B::narrow(a.widen())), Maybe(shadow), |_: &mut Tape<M>, seed: Maybe<Real<M>>| (seed.0,))
    }
    paired From ['a, T] (values: &'a [T] => items: Run<T, M>) -> Vec<T>, Self => Buffer<T, M>
    where [T: Shadowed + Clone] {
        to_vec(tape, values, items)
    }
    paired From ['a, T; N] (values: &'a [T; N] => items: Run<T, M>) -> Vec<T>, Self => Buffer<T, M>
    where [T: Shadowed + Clone] {
        to_vec(tape, values, items)
    }
    paired From ['a, T] (values: &'a [T] => items: Run<T, M>) -> Box<[T]>, Self => Buffer<T, M>
    where [T: Shadowed + Clone] {
        let (values, buffer, pullback) = to_vec(tape, values, items);
        (values.into(), buffer, pullback)
    }
    recorded From [T; N] (values: [T; N] => items: [Of<T, M>; N]) -> Vec<T>, Self => Buffer<T, M> where [T: Shadowed] {
        (values.into(), spill(tape, items))
    }
    paired From [T; N] (values: [T; N] => items: [Of<T, M>; N]) -> [T; N], Self => [Of<T, M>; N] where [T: Shadowed] {
        (values, items, |_: &mut Tape<M>, seed| (seed,))
    }
    paired TryFrom ['a, T; N] (values: &'a [T] => items: Run<T, M>) -> [T; N], Result<Self, TryFromSliceError>
        => Fallible<[Of<T, M>; N]> where [T: Shadowed + Copy] {
        let array = <[T; N]>::try_from(values);
        let place = if array.is_ok() { items.start().array::<N>() } else { Ptr::NULL };
        (array, Fallible(load(place)), move |_: &mut Tape<M>, seed: Fallible<_>| {
            accumulate(place, seed.0);
            Shadow::ZERO
        })
    }
    linked TryFrom ['a, T; N] (values: &'a [T] => items: Run<T, M>) -> &'a [T; N], Result<Self, TryFromSliceError>
        => Fallible<Ptr<[Of<T, M>; N]>> where [T: Shadowed] {
        (values.try_into(), Fallible(items.start().array()))
    }
    linked TryFrom ['a, T; N] (values: &'a mut [T] => items: Run<T, M>)
        -> &'a mut [T; N], Result<Self, TryFromSliceError>
        => Fallible<Ptr<[Of<T, M>; N]>> where [T: Shadowed] {
        (values.try_into(), Fallible(items.start().array()))
    }
    recorded TryFrom [T; N] (values: Vec<T> => buffer: Buffer<T, M>) -> [T; N], Result<Self, Vec<T>>
        => Fallible<[Of<T, M>; N]> where [T: Shadowed] {
        let array = <[T; N]>::try_from(values);
        let held = if array.is_ok() { Held::read(tape, buffer.shadow.items().start().array()) } else { nothing() };
        release(tape, buffer.shadow);
        (array, wrapped(held))
    }
}

/// Conversions that keep the buffer. That behind an `Rc` lasts until the sweep ends.
macro_rules! buffers {
    ($($Source:ty => $Target:ty, |$buffer:ident| $shadow:expr;)*) => {
        construct! {
            tape;
            $(linked From [T] (values: $Source => $buffer: Buffer<T, M>) -> $Target, Self => Of<$Target, M>
            where [T: Shadowed] {
                (values.into(), $shadow)
            })*
        }
    };
}

buffers! {
    Vec<T> => Vec<T>, |buffer| buffer;
    Vec<T> => Box<[T]>, |buffer| buffer;
    Box<[T]> => Vec<T>, |buffer| buffer;
    Vec<T> => Rc<[T]>, |buffer| buffer.items();
}

#[cfg(target_has_atomic = "ptr")]
buffers! {
    Vec<T> => Arc<[T]>, |buffer| buffer.items();
}

macro_rules! tuples {
    ($($len:literal $Tuple:ty;)*) => {
        construct! {
            tape;
            $(paired From [T] (values: [T; $len] => items: [Of<T, M>; $len]) -> $Tuple, Self => Of<$Tuple, M>
            where [T: Shadowed] {
                (values.into(), items.into(), |_: &mut Tape<M>, seed: Of<$Tuple, M>| (seed.into(),))
            }
            paired From [T] (values: $Tuple => items: Of<$Tuple, M>) -> [T; $len], Self => [Of<T, M>; $len]
            where [T: Shadowed] {
                (values.into(), items.into(), |_: &mut Tape<M>, seed: [Of<T, M>; $len]| (seed.into(),))
            })*
        }
    };
}

tuples!(2 (T, T); 3 (T, T, T); 4 (T, T, T, T););
