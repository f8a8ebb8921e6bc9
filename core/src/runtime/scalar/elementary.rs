//! The methods of floats that std has and `core` lacks.
//!
//! They agree to the bit with those of `num_traits::Float`, which is where `no_std` code gets them from.
#![allow(dead_code)] // std's own methods win if any dependency links it.

/// Fails the build of the code that needs it, and of no other.
#[cfg(not(feature = "libm"))]
#[inline(never)]
fn unavailable<T>(_arguments: impl Sized) -> T {
    const { panic!("this derivative needs an elementary function; enable cotangent's feature `std` or `libm`") }
}

macro_rules! elementary {
    ($($name:ident($($argument:ident),*) = $function:ident;)*) => {
        pub trait Elementary {
            $(fn $name(self $(, $argument: Self)*) -> Self;)*
            fn div_euclid(self, divisor: Self) -> Self;
            fn fract(self) -> Self;
            fn log(self, base: Self) -> Self;
            fn powi(self, exponent: i32) -> Self;
            fn rem_euclid(self, divisor: Self) -> Self;
        }

        elementary!(@implement f32, $($name($($argument),*) = $function;)*);
        elementary!(@implement f64, $($name($($argument),*) = $function;)*);
    };
    (@implement $float:ty, $($name:ident($($argument:ident),*) = $function:ident;)*) => {
        impl Elementary for $float {
            $(#[inline]
            fn $name(self $(, $argument: Self)*) -> Self {
                #[cfg(feature = "libm")]
                return libm::Libm::<Self>::$function(self $(, $argument)*);
                #[cfg(not(feature = "libm"))]
                unavailable((self, $($argument),*))
            })*

            #[inline]
            fn div_euclid(self, divisor: Self) -> Self {
                let quotient = (self / divisor).trunc();
                if self % divisor < 0.0 { quotient - divisor.signum() } else { quotient }
            }

            #[inline]
            fn fract(self) -> Self {
                self - self.trunc()
            }

            #[inline]
            fn log(self, base: Self) -> Self {
                self.ln() / base.ln()
            }

            #[inline]
            fn powi(self, exponent: i32) -> Self {
                let mut square = if exponent < 0 { self.recip() } else { self };
                let (mut power, mut bits) = (1.0, exponent.unsigned_abs());
                while bits != 0 {
                    if bits & 1 == 1 {
                        power *= square;
                    }
                    square *= square;
                    bits >>= 1;
                }
                power
            }

            #[inline]
            fn rem_euclid(self, divisor: Self) -> Self {
                let remainder = self % divisor;
                if remainder < 0.0 { remainder + divisor.abs() } else { remainder }
            }
        }
    };
}

elementary! {
    acos() = acos;
    acosh() = acosh;
    asin() = asin;
    asinh() = asinh;
    atan() = atan;
    atan2(other) = atan2;
    atanh() = atanh;
    cbrt() = cbrt;
    ceil() = ceil;
    cos() = cos;
    cosh() = cosh;
    exp() = exp;
    exp2() = exp2;
    exp_m1() = expm1;
    floor() = floor;
    hypot(other) = hypot;
    ln() = log;
    ln_1p() = log1p;
    log10() = log10;
    log2() = log2;
    mul_add(factor, term) = fma;
    powf(exponent) = pow;
    round() = round;
    round_ties_even() = rint;
    sin() = sin;
    sinh() = sinh;
    sqrt() = sqrt;
    tan() = tan;
    tanh() = tanh;
    trunc() = trunc;
}
