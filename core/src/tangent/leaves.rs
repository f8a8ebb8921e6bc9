//! Floats, and the types that hold no float.

use super::interface::{AddScaled, NoTangent};
use super::walk::{Differentiable, Packing, Side, Walker, packed};
use crate::runtime::flag::{Inert, No};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::{Forward, Mode};
use crate::runtime::shadow::{Real, Shadow, Shadowed};
use alloc::collections::BTreeSet;
use alloc::string::String;
use core::marker::PhantomData;
use core::num::{FpCategory, NonZeroU32, NonZeroU64, NonZeroUsize};
use core::ops::{RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
use core::time::Duration;

macro_rules! floats {
    ($($float:ident $packing:ident),*) => {$(
        impl Differentiable for $float {
            type Tangent = Self;
            const AD_PACKING: Packing = Packing::$packing;
            const AD_IS_TANGENT: bool = true;
            const AD_IS_FLOAT: bool = true;

            #[inline]
            fn zero_tangent(&self) -> Self {
                0.0
            }

            #[inline]
            fn ad_walk<W: Walker>(value: Side<Self>, tangent: Side<Self>, shadow: Ptr<Real<W::Mode>>, walker: &mut W) {
                packed::<Self, Self, W>(value.alone(), tangent.alone(), shadow.run(1), walker);
            }
        }

        impl AddScaled for $float {}
    )*};
}

floats!(f32 F32, f64 F64);

macro_rules! without_floats {
    (@shadowed $([$($generics:tt)*] $ty:ty),*) => {$(
        impl<$($generics)*> Shadowed for $ty {
            type Shadow<M: Mode> = Inert;
        }

        without_floats!([$($generics)*] $ty);
    )*};
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<$($generics)*> Differentiable for $ty {
            type Tangent = NoTangent;
            const AD_PACKING: Packing = Packing::Empty;

            #[inline]
            fn zero_tangent(&self) -> NoTangent {
                NoTangent
            }

            #[inline]
            fn ad_walk<W: Walker>(_: Side<Self>, _: Side<NoTangent>, _: Ptr<Inert>, _: &mut W) {}
        }

        impl<$($generics)*> AddScaled for $ty {}
    )*};
}

without_floats!([] u8, [] u16, [] u32, [] u64, [] u128, [] usize, [] i8, [] i16, [] i32, [] i64, [] i128, [] isize);
without_floats!([] bool, [] char, [] String, [] core::cmp::Ordering, [] core::convert::Infallible);
without_floats!([T: ?Sized] PhantomData<T>);
without_floats!(@shadowed [] str, [] NoTangent, [] Duration, [] FpCategory);
without_floats!(@shadowed [] NonZeroUsize, [] NonZeroU32, [] NonZeroU64);
without_floats!(@shadowed [] RangeFull, [I: Floatless] RangeInclusive<I>, [I: Floatless] RangeFrom<I>);
without_floats!(@shadowed [I: Floatless] RangeTo<I>, [I: Floatless] RangeToInclusive<I>);
without_floats!(@shadowed [T: Floatless] BTreeSet<T>);
#[cfg(feature = "std")]
without_floats!(@shadowed [T: Floatless, H] std::collections::HashSet<T, H>);

/// A type, perhaps a compound one, whose shadow is never active.
pub trait Floatless {}

impl<T: Shadowed<Shadow<Forward>: Shadow<Live = No>>> Floatless for T {}
