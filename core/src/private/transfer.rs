//! Copying a shadow, and the transpose of that.

use super::{Contiguous, Inert, No, NoTangent, Region, Space};
use alloc::collections::VecDeque;
use alloc::vec::Vec;

/// A region that can take the contents of a region `S` of the same value.
#[diagnostic::on_unimplemented(
    message = "cotangent cannot carry a derivative across this conversion",
    note = "write the conversion out, so that both sides have the same type"
)]
pub trait Transfer<S: ?Sized> {
    /// Forward mode: `self = source`, where `None` is zero.
    fn assign(&mut self, source: Option<&S>);
    /// Reverse mode: `source += self`, then `self = 0`.
    fn drain(&mut self, source: &mut S);
    /// Forward mode, where `source` is not read again.
    #[inline(always)]
    fn steal(&mut self, source: &mut S) {
        self.assign(Some(source));
    }
}

impl<S: Space> Transfer<S> for S {
    #[inline(always)]
    fn assign(&mut self, source: Option<&S>) {
        match source {
            Some(source) => self.clone_from(source),
            None => *self = S::ad_zero(),
        }
    }

    #[inline(always)]
    fn drain(&mut self, source: &mut S) {
        source.ad_absorb(core::mem::replace(self, S::ad_empty_sum()));
    }

    #[inline(always)]
    fn steal(&mut self, source: &mut S) {
        *self = core::mem::replace(source, S::ad_zero());
    }
}

impl<S: ?Sized> Transfer<S> for Inert {
    #[inline(always)]
    fn assign(&mut self, _: Option<&S>) {}

    #[inline(always)]
    fn drain(&mut self, _: &mut S) {}
}

macro_rules! from_inert {
    ($($ty:ty),*) => {$(
        impl<S: Space> Transfer<Inert> for $ty {
            #[inline(always)]
            fn assign(&mut self, _: Option<&Inert>) {
                Region::clear(self);
            }

            #[inline(always)]
            fn drain(&mut self, _: &mut Inert) {
                Region::clear(self);
            }
        }
    )*};
}

from_inert!(S, [S]);

macro_rules! between_slices {
    ($([$($generics:tt)*] $target:ty, $source:ty;)*) => {$(
        impl<S: Space, $($generics)*> Transfer<$source> for $target {
            #[inline]
            fn assign(&mut self, source: Option<&$source>) {
                let source = source.map_or(&[][..], Contiguous::present);
                let target = self.up_to(source.len());
                let shared = source.len().min(target.len());
                target[..shared].clone_from_slice(&source[..shared]);
                Region::clear(&mut target[shared..]);
            }

            #[inline]
            fn drain(&mut self, source: &mut $source) {
                let target = self.up_to(0);
                for (sum, part) in source.up_to(target.len()).iter_mut().zip(target) {
                    sum.ad_absorb(core::mem::replace(part, S::ad_zero()));
                }
            }
        }
    )*};
}

between_slices! {
    [] [S], [S];
    [] [S], Vec<S>;
    [] Vec<S>, [S];
    [const N: usize] [S], [S; N];
    [const N: usize] [S; N], [S];
    [const N: usize] Vec<S>, [S; N];
    [const N: usize] [S; N], Vec<S>;
}

macro_rules! between_queues {
    ($($target:ident, $source:ident;)*) => {$(
        impl<S: Space> Transfer<$source<S>> for $target<S> {
            fn assign(&mut self, source: Option<&$source<S>>) {
                *self = source.into_iter().flatten().cloned().collect();
            }

            fn drain(&mut self, source: &mut $source<S>) {
                source.ad_absorb(core::mem::take(self).into());
            }
        }
    )*};
}

between_queues! {
    Vec, VecDeque;
    VecDeque, Vec;
}

/// Constants that are collected into a `String` or a set.
impl<S: Space<Live = No>> Transfer<Vec<S>> for NoTangent {
    fn assign(&mut self, _: Option<&Vec<S>>) {}

    fn drain(&mut self, _: &mut Vec<S>) {}
}

#[inline(always)]
pub fn assign<T: Transfer<S> + ?Sized, S: ?Sized>(target: &mut T, source: Option<&S>) {
    target.assign(source);
}

#[inline(always)]
pub fn steal<T: Transfer<S> + ?Sized, S: ?Sized>(target: &mut T, source: &mut S) {
    target.steal(source);
}

#[inline(always)]
pub fn drain<T: Transfer<S> + ?Sized, S: ?Sized>(target: &mut T, source: &mut S) {
    target.drain(source);
}

/// The shadow of something that `as` can turn into a float, or make from one.
pub trait Castable {
    fn widen(&self) -> f64;
    fn add_narrowed(&mut self, amount: f64);
}

macro_rules! castable {
    ($($float:ty),*; $($constant:ty),*) => {
        $(impl Castable for $float {
            #[inline(always)]
            fn widen(&self) -> f64 {
                f64::from(*self)
            }

            #[inline(always)]
            fn add_narrowed(&mut self, amount: f64) {
                *self += amount as Self;
            }
        })*
        $(impl Castable for $constant {
            #[inline(always)]
            fn widen(&self) -> f64 {
                0.0
            }

            #[inline(always)]
            fn add_narrowed(&mut self, _: f64) {}
        })*
    };
}

castable!(f32, f64; Inert, super::NoTangent);

/// Adds `source` to `target` across a cast, in either mode.
#[inline(always)]
pub fn add_cast<T: Castable, S: Castable>(target: &mut T, source: Option<&S>) {
    target.add_narrowed(source.map_or(0.0, S::widen));
}
