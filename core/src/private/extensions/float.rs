//! The methods of floats.

use crate::autodiff;

macro_rules! float_methods {
    ($name:ident for $float:ident; [$($unary:ident)*] [$($binary:ident)*] [$($operator:ident $op:tt)*]) => {
        #[autodiff(crate = crate, order = 2, __extension = $name)]
        impl $float {
            $(#[inline] fn $unary(self) -> $float { self.$unary() })*
            $(#[inline] fn $binary(self, other: $float) -> $float { self.$binary(other) })*
            $(#[inline] fn $operator(self, other: $float) -> $float { self $op other })*

            #[inline]
            fn neg(self) -> $float {
                -self
            }

            #[inline]
            fn powi(self, exponent: i32) -> $float {
                self.powi(exponent)
            }

            #[inline]
            fn mul_add(self, factor: $float, term: $float) -> $float {
                self.mul_add(factor, term)
            }

            #[inline]
            fn clamp(self, low: $float, high: $float) -> $float {
                self.clamp(low, high)
            }

            #[inline]
            fn sin_cos(self) -> ($float, $float) {
                self.sin_cos()
            }
        }
    };
    ($name:ident for $float:ident) => {
        float_methods! {
            $name for $float;
            [
                abs acos acosh asin asinh atan atanh cbrt ceil cos cosh exp exp2 exp_m1 floor fract ln ln_1p log10
                log2 next_down next_up recip round round_ties_even signum sin sinh sqrt tan tanh to_degrees
                to_radians trunc
            ]
            [atan2 copysign div_euclid hypot log max midpoint min powf rem_euclid]
            [add + sub - mul * div / rem %]
        }
    };
}

float_methods!(F32Methods for f32);
float_methods!(F64Methods for f64);
