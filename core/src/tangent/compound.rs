//! Tuples, arrays and `Option`.

use super::{AddScaled, Differentiable};
use crate::__private::check::Float;
use crate::__private::{Flag, Mismatch, No, Space, first_mismatch};
use alloc::vec::Vec;

macro_rules! any_live {
    () => { No };
    ($first:ident $($rest:ident)*) => { <$first::Live as Flag>::Or<any_live!($($rest)*)> };
}

macro_rules! tuples {
    ($(($($T:ident $i:tt),+))*) => {$(
        impl<$($T: Differentiable),+> Differentiable for ($($T,)+) {
            type Tangent = ($($T::Tangent,)+);
            const AD_HOLDS_LOAN: bool = $($T::AD_HOLDS_LOAN)||+;

            fn ad_floats(&self, out: &mut Vec<Float>) {
                $(self.$i.ad_floats(out);)+
            }

            fn ad_fit(&self, tangent: &mut Self::Tangent) {
                $(self.$i.ad_fit(&mut tangent.$i);)+
            }

            fn ad_mismatch(&self, tangent: &Self::Tangent) -> Option<Mismatch> {
                None$(.or_else(|| self.$i.ad_mismatch(&tangent.$i)))+
            }
        }

        impl<$($T: AddScaled),+> AddScaled for ($($T,)+) {
            fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64) {
                $(self.$i.add_scaled(&tangent.$i, factor);)+
            }
        }

        impl<$($T: Space),+> Space for ($($T,)+) {
            crate::__unboxed!();
            type Live = any_live!($($T)+);
            const AD_FIXED_SHAPE: bool = $($T::AD_FIXED_SHAPE)&&+;

            #[inline(always)]
            fn ad_zero() -> Self {
                ($($T::ad_zero(),)+)
            }

            #[inline(always)]
            fn ad_empty_sum() -> Self {
                ($($T::ad_empty_sum(),)+)
            }

            #[inline(always)]
            fn ad_absorb(&mut self, other: Self) {
                $(self.$i.ad_absorb(other.$i);)+
            }

            #[inline]
            fn ad_is_zero(&self) -> bool {
                $(self.$i.ad_is_zero())&&+
            }

            fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
                $(self.$i.ad_visit_runs(visit);)+
            }
        }
    )*};
}

crate::__for_tuples!(tuples);

impl<T: Differentiable, const N: usize> Differentiable for [T; N] {
    type Tangent = [T::Tangent; N];
    const AD_HOLDS_LOAN: bool = T::AD_HOLDS_LOAN;

    fn ad_floats(&self, out: &mut Vec<Float>) {
        self.iter().for_each(|value| value.ad_floats(out));
    }

    fn ad_fit(&self, tangent: &mut Self::Tangent) {
        self.iter().zip(tangent).for_each(|(value, tangent)| value.ad_fit(tangent));
    }

    fn ad_mismatch(&self, tangent: &Self::Tangent) -> Option<Mismatch> {
        first_mismatch(self.iter(), tangent.iter())
    }
}

impl<T: AddScaled, const N: usize> AddScaled for [T; N] {
    fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64) {
        self.iter_mut().zip(tangent).for_each(|(value, tangent)| value.add_scaled(tangent, factor));
    }
}

impl<S: Space, const N: usize> Space for [S; N] {
    crate::__unboxed!();
    type Live = S::Live;
    const AD_FIXED_SHAPE: bool = S::AD_FIXED_SHAPE;

    #[inline(always)]
    fn ad_zero() -> Self {
        core::array::from_fn(|_| S::ad_zero())
    }

    #[inline(always)]
    fn ad_empty_sum() -> Self {
        core::array::from_fn(|_| S::ad_empty_sum())
    }

    #[inline(always)]
    fn ad_absorb(&mut self, mut other: Self) {
        for i in 0..N {
            self[i].ad_absorb(core::mem::replace(&mut other[i], S::ad_zero()));
        }
    }

    #[inline]
    fn ad_is_zero(&self) -> bool {
        self.iter().all(S::ad_is_zero)
    }

    fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
        S::ad_visit_elements(self, visit);
    }

    #[inline(always)]
    fn ad_inner(&self, other: &Self) -> f64 {
        crate::__private::Region::inner(&self[..], other)
    }
}

impl<T: Differentiable> Differentiable for Option<T> {
    type Tangent = Option<T::Tangent>;
    const AD_HOLDS_LOAN: bool = T::AD_HOLDS_LOAN;

    fn ad_floats(&self, out: &mut Vec<Float>) {
        self.iter().for_each(|value| value.ad_floats(out));
    }

    fn ad_fit(&self, tangent: &mut Self::Tangent) {
        match self {
            Some(value) => value.ad_fit(tangent.get_or_insert_with(Space::ad_zero)),
            None => *tangent = None,
        }
    }

    fn ad_mismatch(&self, tangent: &Self::Tangent) -> Option<Mismatch> {
        self.as_ref()?.ad_mismatch(tangent.as_ref()?)
    }
}

impl<T: AddScaled> AddScaled for Option<T> {
    fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64) {
        if let (Some(value), Some(tangent)) = (self, tangent) {
            value.add_scaled(tangent, factor);
        }
    }
}

impl<S: Space> Space for Option<S> {
    crate::__unboxed!();
    type Live = S::Live;

    #[inline(always)]
    fn ad_zero() -> Self {
        None
    }

    #[inline]
    fn ad_absorb(&mut self, other: Self) {
        match (&mut *self, other) {
            (Some(sum), Some(other)) => sum.ad_absorb(other),
            (None, other) => *self = other,
            (Some(_), None) => {}
        }
    }

    #[inline]
    fn ad_is_zero(&self) -> bool {
        self.iter().all(S::ad_is_zero)
    }

    fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
        self.iter_mut().for_each(|inner| inner.ad_visit_runs(visit));
    }
}
