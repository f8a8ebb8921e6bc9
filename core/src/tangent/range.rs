//! `Range`, whose ends may be floats.

use super::{AddScaled, Differentiable};
use crate::__private::check::Float;
use crate::__private::{Field, Space, field_hash};
use alloc::vec::Vec;
use core::ops::Range;

impl<T: Differentiable> Differentiable for Range<T> {
    type Tangent = Range<T::Tangent>;

    fn ad_floats(&self, out: &mut Vec<Float>) {
        self.start.ad_floats(out);
        self.end.ad_floats(out);
    }

    fn ad_fit(&self, tangent: &mut Self::Tangent) {
        self.start.ad_fit(&mut tangent.start);
        self.end.ad_fit(&mut tangent.end);
    }
}

impl<T: AddScaled> AddScaled for Range<T> {
    fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64) {
        self.start.add_scaled(&tangent.start, factor);
        self.end.add_scaled(&tangent.end, factor);
    }
}

impl<S: Space> Space for Range<S> {
    crate::__unboxed!();
    type Live = S::Live;
    const AD_FIXED_SHAPE: bool = S::AD_FIXED_SHAPE;

    #[inline(always)]
    fn ad_zero() -> Self {
        S::ad_zero()..S::ad_zero()
    }

    #[inline(always)]
    fn ad_absorb(&mut self, other: Self) {
        self.start.ad_absorb(other.start);
        self.end.ad_absorb(other.end);
    }

    #[inline]
    fn ad_is_zero(&self) -> bool {
        self.start.ad_is_zero() && self.end.ad_is_zero()
    }

    fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
        self.start.ad_visit_runs(visit);
        self.end.ad_visit_runs(visit);
    }
}

macro_rules! ends {
    ($($end:ident),*) => {$(
        impl<S: Space<Core = O>, O, const VARIANT: u32> Field<VARIANT, { field_hash(stringify!($end)) }, O> for Range<S> {
            #[inline(always)]
            fn field(&self) -> Option<&O> {
                Some(self.$end.ad_core())
            }

            #[inline(always)]
            fn field_mut(&mut self) -> &mut O {
                self.$end.ad_core_mut()
            }
        }
    )*};
}

ends!(start, end);
