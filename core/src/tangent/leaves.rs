//! Floats, the types that hold no float, and pointers.

use super::{AddScaled, Differentiable, NoTangent};
use crate::__private::check::Float;
use crate::__private::{Mismatch, No, Space, Yes};
use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::{RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
#[cfg(feature = "std")]
use std::collections::HashSet;

macro_rules! floats {
    ($($float:ty { $($items:tt)* })*) => {$(
        impl Differentiable for $float {
            type Tangent = Self;

            fn ad_floats(&self, out: &mut Vec<Float>) {
                out.push(Float { value: f64::from(*self), epsilon: f64::from(Self::EPSILON) });
            }
        }

        impl AddScaled for $float {
            #[inline]
            fn add_scaled(&mut self, tangent: &Self, factor: f64) {
                *self += factor as Self * tangent;
            }
        }

        impl Space for $float {
            crate::__unboxed!();
            type Live = Yes;
            const AD_FIXED_SHAPE: bool = true;

            #[inline(always)]
            fn ad_zero() -> Self {
                0.0
            }

            #[inline(always)]
            fn ad_empty_sum() -> Self {
                -0.0
            }

            #[inline(always)]
            fn ad_absorb(&mut self, other: Self) {
                *self += other;
            }

            #[inline(always)]
            fn ad_is_zero(&self) -> bool {
                *self == 0.0
            }

            fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
                let mut wide = [f64::from(*self)];
                visit(&mut wide);
                *self = wide[0] as Self;
            }

            #[inline(always)]
            fn ad_inner(&self, other: &Self) -> f64 {
                f64::from(crate::__private::math::times(*other, *self))
            }

            $($items)*
        }
    )*};
}

floats! {
    f32 {}
    f64 {
        fn ad_visit_elements(elements: &mut [f64], visit: &mut dyn FnMut(&mut [f64])) {
            visit(elements);
        }
    }
}

macro_rules! without_floats {
    ($(<$($param:ident),*> $ty:ty => $tangent:ty),* $(,)?) => {$(
        impl<$($param: Differentiable<Tangent = NoTangent>),*> Differentiable for $ty {
            type Tangent = $tangent;
        }

        impl<$($param: Differentiable<Tangent = NoTangent>),*> AddScaled for $ty {
            fn add_scaled(&mut self, _: &$tangent, _: f64) {}
        }
    )*};
    ($($ty:ty),* $(,)?) => {
        without_floats!($(<> $ty => NoTangent),*);
    };
}

without_floats!(<> () => ());
without_floats!(<I> RangeInclusive<I> => NoTangent, <I> RangeFrom<I> => NoTangent);
without_floats!(<I> RangeTo<I> => NoTangent, <I> RangeToInclusive<I> => NoTangent);
without_floats!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
without_floats!(bool, char, str, String, RangeFull, NoTangent, core::cmp::Ordering, core::convert::Infallible);
without_floats!(core::num::NonZeroUsize, core::num::NonZeroU32, core::num::NonZeroU64, core::time::Duration);
without_floats!(core::num::FpCategory);

impl<T: ?Sized> Differentiable for PhantomData<T> {
    type Tangent = NoTangent;
}

impl<T: ?Sized> AddScaled for PhantomData<T> {
    fn add_scaled(&mut self, _: &NoTangent, _: f64) {}
}

macro_rules! empty_spaces {
    ($($ty:ty = $value:expr),*) => {$(
        impl Space for $ty {
            crate::__unboxed!();
            type Live = No;
            const AD_FIXED_SHAPE: bool = true;

            #[inline(always)]
            fn ad_zero() -> Self {
                $value
            }

            #[inline(always)]
            fn ad_absorb(&mut self, _: Self) {}

            #[inline(always)]
            fn ad_is_zero(&self) -> bool {
                true
            }

            fn ad_visit_runs(&mut self, _: &mut dyn FnMut(&mut [f64])) {}
        }
    )*};
}

empty_spaces!(NoTangent = NoTangent, () = Default::default());

macro_rules! references {
    ($($ty:ty, $loan:expr;)*) => {$(
        impl<T: Differentiable + ?Sized> Differentiable for $ty {
            type Tangent = T::Tangent;
            const AD_HOLDS_LOAN: bool = $loan;

            fn ad_floats(&self, out: &mut Vec<Float>) {
                T::ad_floats(self, out);
            }

            fn ad_fit(&self, tangent: &mut T::Tangent) {
                T::ad_fit(self, tangent);
            }

            fn ad_mismatch(&self, tangent: &T::Tangent) -> Option<Mismatch> {
                T::ad_mismatch(self, tangent)
            }

            #[inline]
            fn ad_extent(&self) -> usize {
                T::ad_extent(self)
            }
        }
    )*};
}

references! {
    &T, false;
    &mut T, <<T::Tangent as Space>::Live as crate::__private::Flag>::ON;
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T: Differentiable + ?Sized> Differentiable for $pointer {
            type Tangent = Box<T::Tangent>;
            const AD_HOLDS_LOAN: bool = T::AD_HOLDS_LOAN;

            fn ad_floats(&self, out: &mut Vec<Float>) {
                T::ad_floats(self, out);
            }

            fn ad_fit(&self, tangent: &mut Self::Tangent) {
                T::ad_fit(self, tangent);
            }

            fn ad_mismatch(&self, tangent: &Self::Tangent) -> Option<Mismatch> {
                T::ad_mismatch(self, tangent)
            }
        }
    )*};
}

pointers!(Box<T>, alloc::rc::Rc<T>);
#[cfg(target_has_atomic = "ptr")]
pointers!(alloc::sync::Arc<T>);

impl<T: AddScaled + ?Sized> AddScaled for Box<T> {
    fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64) {
        T::add_scaled(self, tangent, factor);
    }
}

impl<S: Space> Space for Box<S> {
    type Core = S::Core;
    type Live = S::Live;

    fn ad_core(&self) -> &S::Core {
        S::ad_core(self)
    }

    fn ad_core_mut(&mut self) -> &mut S::Core {
        S::ad_core_mut(self)
    }

    fn ad_zero() -> Self {
        Box::new(S::ad_zero())
    }

    fn ad_absorb(&mut self, other: Self) {
        S::ad_absorb(self, *other);
    }

    fn ad_is_zero(&self) -> bool {
        S::ad_is_zero(self)
    }

    fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
        S::ad_visit_runs(self, visit);
    }
}

macro_rules! sets {
    ($($set:ident<T $(, $hasher:ident)?>),*) => {$(
        impl<T: Differentiable<Tangent: Space<Live = No>> $(, $hasher)?> Differentiable for $set<T $(, $hasher)?> {
            type Tangent = NoTangent;
        }

        impl<T: Differentiable<Tangent: Space<Live = No>> $(, $hasher)?> AddScaled for $set<T $(, $hasher)?> {
            fn add_scaled(&mut self, _: &NoTangent, _: f64) {}
        }
    )*};
}

#[cfg(feature = "std")]
sets!(HashSet<T, H>);
sets!(BTreeSet<T>);
