//! The arithmetic of scalar rules, on a batch of tangents. Each partial is computed once for all lanes.

use super::{Batch, array};
use crate::__private::math as scalar;
use core::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

pub use scalar::*;

impl<S: Scalar, const N: usize> Batch<S, N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with(mut self, mut change: impl FnMut(usize, S) -> S) -> Self {
        array::each::<N>(|lane| self.0[lane] = change(lane, self.0[lane]));
        self
    }
}

macro_rules! operators {
    ($($Op:ident<$Right:ty> $method:ident, |$tangent:ident, $right:ident, $lane:pat_param| $value:expr;)*) => {$(
        impl<S: Scalar, const N: usize> $Op<$Right> for Batch<S, N> {
            type Output = Self;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $method(self, $right: $Right) -> Self {
                self.with(|$lane, $tangent| $value)
            }
        }
    )*};
}

operators! {
    Add<Self> add, |tangent, other, lane| tangent + other.0[lane];
    Sub<Self> sub, |tangent, other, lane| tangent - other.0[lane];
    Mul<S> mul, |tangent, partial, _| tangent * partial;
    Div<S> div, |tangent, divisor, _| tangent / divisor;
}

impl<S: Scalar, const N: usize> Neg for Batch<S, N> {
    type Output = Self;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn neg(self) -> Self {
        self.with(|_, tangent| -tangent)
    }
}

impl<S: Scalar, const N: usize> AddAssign for Batch<S, N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<S: Scalar, const N: usize> SubAssign for Batch<S, N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

macro_rules! lane_by_lane {
    ($($name:ident($($argument:ident: $ty:ty),*);)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn $name<S: Scalar, const N: usize>(tangents: Batch<S, N>, $($argument: $ty),*) -> Batch<S, N> {
            tangents.with(|_, tangent| scalar::$name(tangent, $($argument),*))
        }
    )*};
}

lane_by_lane! {
    times(partial: S);
    over(divisor: S);
    damped(partial: S);
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn chosen<S: Scalar, const N: usize>(d_a: Batch<S, N>, d_b: Batch<S, N>, a: S, b: S, result: S) -> Batch<S, N> {
    d_a.with(|lane, d_a| scalar::chosen(d_a, d_b.0[lane], a, b, result))
}

#[cfg(feature = "libm")]
lane_by_lane! {
    scaled(exponent: i32);
}

/// `value` in the type of a lane of `_tangents`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn like<S: Scalar, const N: usize>(_tangents: Batch<S, N>, value: f64) -> S {
    of(value)
}

/// The term of an argument that is a constant in this instance.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn nothing<S: Scalar, const N: usize>() -> Batch<S, N> {
    Batch([S::ad_empty_sum(); N])
}
