//! The tangents that an `#[autodiff]` function hands to a companion's `forward`, where they are values.

use super::{Arg, Argument, CONSTANT, Differentiable, LIVE, No, Pass, Region, Slot, Space, Yes};
use alloc::vec::Vec;

/// A value that can be the tangent of a parameter whose region is `R`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not the tangent of this argument")]
pub trait TangentValue<R: Region + ?Sized> {
    type Argument: Argument;
    fn ad_argument(&self) -> Self::Argument;
    fn ad_slot(&self) -> Slot<'_, R>;
}

/// The tangent of `Const(..)`.
#[derive(Clone, Copy)]
pub struct NoDirection;

macro_rules! directions {
    ($([$($generics:tt)*] $ty:ty => $region:ty: $argument:ty = $usage:expr, |$this:pat_param| $slot:expr;)*) => {$(
        impl<$($generics)*> TangentValue<$region> for $ty {
            type Argument = $argument;

            #[inline(always)]
            fn ad_argument(&self) -> $argument {
                $usage
            }

            #[inline(always)]
            fn ad_slot(&self) -> Slot<'_, $region> {
                let $this = self;
                $slot
            }
        }
    )*};
}

type Live = Arg<No, Yes, Yes, No>;

directions! {
    [R: Region + ?Sized] NoDirection => R: Arg<No, No, No, No> = CONSTANT, |_| Slot::Absent;
    [S: Space] S => S: Live = LIVE, |this| Slot::Shared(this);
    [S: Space] &S => S: Live = LIVE, |this| Slot::Shared(*this);
    [S: Space] &[S] => [S]: Live = LIVE, |this| Slot::Shared(*this);
    [S: Space] &Vec<S> => [S]: Live = LIVE, |this| Slot::Shared(&this[..]);
    [S: Space, const N: usize] &[S; N] => [S]: Live = LIVE, |this| Slot::Shared(&this[..]);
}

#[inline(always)]
pub fn count_floats<T: Differentiable>(value: &T) -> usize {
    let mut count = 0;
    value.zero_tangent().ad_visit_runs(&mut |floats| count += floats.len());
    count
}

#[inline(always)]
pub fn set_float(tangent: &mut impl Space, mut position: usize, value: f64) {
    tangent.ad_visit_runs(&mut |floats| {
        floats.get_mut(position).into_iter().for_each(|float| *float = value);
        position = position.wrapping_sub(floats.len());
    });
}

#[inline(always)]
pub fn unit_tangent<T: Differentiable>(value: &T, position: usize) -> T::Tangent {
    let mut tangent = value.zero_tangent();
    set_float(&mut tangent, position, 1.0);
    tangent
}

/// The inner product of a tangent that has every zero present with one that may leave some out.
#[inline(always)]
pub fn inner<D: Space<Core: Pass<R>>, R: Region + ?Sized>(full: &D, slot: &Slot<'_, R>) -> f64 {
    full.ad_core().shared().read().zip(slot.peek()).map_or(0.0, |(full, other)| R::inner(full, other))
}
