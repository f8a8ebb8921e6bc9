//! The methods of floats. They are generic, so that they also serve a user's `T: Float`.

use crate::__private::Scalar;
use crate::autodiff;

macro_rules! float_methods {
    ([$($unary:ident)*] [$($binary:ident)*] [$($ternary:ident)*] [$($operator:ident $op:tt)*]) => {
        /// In a module of their own, where `f64::sin` cannot mean `Real::sin`.
        mod own {
            use super::Scalar;
            #[cfg(not(feature = "std"))]
            #[allow(unused_imports)] // std's own methods win if any dependency links it.
            use crate::__private::elementary::Elementary as _;

            $(float_methods!(@own $unary);)*
            $(float_methods!(@own $binary other);)*
            $(float_methods!(@own $ternary second third);)*
        }

        /// std's methods under their own names. As a supertrait of [`Scalar`], they would clash with `Float`'s.
        pub trait Real: Scalar {
            $(float_methods!(@real $unary);)*
            $(float_methods!(@real $binary other);)*
            $(float_methods!(@real $ternary second third);)*

            #[inline(always)]
            fn powi(self, exponent: i32) -> Self {
                self.ad_powi(exponent)
            }
        }

        #[autodiff(crate = crate, order = 2, __extension = FloatMethods)]
        impl<S: Real> S {
            $(#[inline] fn $unary(self) -> S { self.$unary() })*
            $(#[inline] fn $binary(self, other: S) -> S { self.$binary(other) })*
            $(#[inline] fn $ternary(self, second: S, third: S) -> S { self.$ternary(second, third) })*
            $(#[inline] fn $operator(self, other: S) -> S { self $op other })*

            #[inline]
            fn neg(self) -> S {
                -self
            }

            #[inline]
            fn powi(self, exponent: i32) -> S {
                self.powi(exponent)
            }

            #[inline]
            fn sin_cos(self) -> (S, S) {
                self.sin_cos()
            }
        }
    };
    (@real $name:ident $($argument:ident)*) => {
        #[inline(always)]
        fn $name(self $(, $argument: Self)*) -> Self {
            own::$name(self $(, $argument)*)
        }
    };
    (@own $name:ident $($argument:ident)*) => {
        #[inline(always)]
        pub fn $name<S: Scalar>(value: S $(, $argument: S)*) -> S {
            // Widening is exact, so this is the type's own method to the bit.
            S::ad_from(if size_of::<S>() == size_of::<f32>() {
                f32::$name(value.widen() as f32 $(, $argument.widen() as f32)*).into()
            } else {
                f64::$name(value.widen() $(, $argument.widen())*)
            })
        }
    };
}

impl<S: Scalar> Real for S {}

float_methods! {
    [
        abs acos acosh asin asinh atan atanh cbrt ceil cos cosh exp exp2 exp_m1 floor fract ln ln_1p log10 log2
        next_down next_up recip round round_ties_even signum sin sinh sqrt tan tanh to_degrees to_radians trunc
    ]
    [atan2 copysign div_euclid hypot log max midpoint min powf rem_euclid]
    [clamp mul_add]
    [add + sub - mul * div / rem %]
}
