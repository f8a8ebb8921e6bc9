//! Negation and conversions, which are linear maps of one operand.

use super::{Apply, Linear, Operator, Pullback, Sub, WithTangent};
use crate::__private::{Argument, Batch, Differentiable, Inert, No, Number, Shadow, Slot, Slots, Space, Yes};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::marker::PhantomData;

pub enum Neg {}

impl<A: core::ops::Neg> Apply<A, ()> for Neg {
    type Output = A::Output;

    #[inline(always)]
    fn apply(operand: A, (): ()) -> A::Output {
        -operand
    }
}

/// `From` and `Into`, with `T` as the target.
///
/// A `Box` is local wherever its contents are, so the orphan rule lets users convert to their own
/// types. The right operand is a `PhantomData<T>`, through which rustc infers the target.
pub type Convert<T> = Box<T>;

#[inline(always)]
pub fn target<A, T>(_operand: &A, _conversion: impl FnOnce(A) -> T) -> PhantomData<T> {
    PhantomData
}

#[inline(always)]
pub fn converts<T>(_result: &T, _target: PhantomData<T>) {}

impl<A: Into<T>, T> Apply<A, PhantomData<T>> for Convert<T> {
    type Output = T;

    #[inline(always)]
    fn apply(operand: A, _: PhantomData<T>) -> T {
        operand.into()
    }
}

/// A pullback that maps the seed by a function without state.
pub struct Mapped<Seed, L>(pub(super) fn(Seed) -> L);

impl<Seed: 'static, L: Space> Pullback<Seed, L, Inert> for Mapped<Seed, L> {
    type OfNumbers = No;

    #[inline(always)]
    fn pull(self, seed: Seed, operand: Slot<'_, L>, _: Slot<'_, Inert>) {
        if let Slot::Exact(shadow) = operand {
            shadow.ad_absorb(self.0(seed));
        }
    }
}

macro_rules! linear_maps {
    ($([$($generics:tt)*] $Op:ty, $A:ty, $B:ty => $Out:ty, $Left:ty => $Result:ty, $push:expr, $pull:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Operator<$Op, $A, $B> for Yes {
            type Output = $Out;
            type Left = $Left;
            type Right = Inert;
            type Result = $Result;

            #[inline(always)]
            fn frule<L: Argument, R: Argument, const W: usize>(
                self,
                operand: $A,
                none: $B,
                _: &L,
                _: &R,
                tangents: Slots<'_, $Left, W>,
                _: Slots<'_, Inert, W>,
            ) -> ($Out, Batch<$Result, W>) {
                let tangents = tangents.map(|_, slot| slot.read().cloned().map_or_else(Space::ad_zero, $push));
                (<$Op>::apply(operand, none), tangents)
            }

            #[inline(always)]
            fn rrule<L: Argument, R: Argument>(
                self,
                operand: $A,
                none: $B,
                _: &L,
                _: &R,
            ) -> ($Out, Mapped<$Result, $Left>, crate::__private::Kind<$Result>) {
                (<$Op>::apply(operand, none), Mapped($pull), crate::__private::kind())
            }

            #[inline(always)]
            fn second<L: Argument, R: Argument>(
                self,
                operand: $A,
                none: $B,
                _: &L,
                _: &R,
                dot: Slots<'_, $Left, 1>,
                _: Slots<'_, Inert, 1>,
            ) -> (WithTangent<$Out, $Result>, Mapped<$Result, $Left>) {
                let tangent = dot.only().read().cloned().map_or_else(Space::ad_zero, $push);
                ((<$Op>::apply(operand, none), Batch([tangent]), Yes), Mapped($pull))
            }
        }
    )*};
}

linear_maps! {
    [N: Linear<Sub, ForRight = ()>, A: Number<Value = N> + core::ops::Neg<Output = N>] Neg, A, () => N, Shadow<N> => Shadow<N>,
        |tangent| N::right(tangent, ()), |seed| N::right(seed, ());
    [T: Differentiable] Convert<T>, T, PhantomData<T> => T, Shadow<T> => Shadow<T>, |tangent| tangent, |seed| seed;
    [T: Differentiable] Convert<Box<T>>, T, PhantomData<Box<T>> => Box<T>, Shadow<T> => Shadow<T>,
        |tangent| tangent, |seed| seed;
    ['a, T: Differentiable + Clone] Convert<Vec<T>>, &'a [T], PhantomData<Vec<T>> => Vec<T>, Shadow<Vec<T>> => Shadow<Vec<T>>,
        |tangent| tangent, |seed| seed;
    [] Convert<f64>, f32, PhantomData<f64> => f64, f32 => f64, f64::from, |seed| seed as f32;
}
