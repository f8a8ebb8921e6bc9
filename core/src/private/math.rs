//! The arithmetic that the macro's table of scalar rules is written in.

#[cfg(feature = "libm")]
mod special;

use super::{AddScaled, Differentiable, Space, Yes};
#[cfg(not(feature = "std"))]
#[allow(unused_imports)] // std's own methods win if any dependency links it.
use crate::__private::elementary::Elementary as _;
use core::ops::{Add, Div, Mul, Neg, Rem, Sub};

pub use core::f64::consts::{LN_2, LN_10, LOG2_E, LOG10_E};
#[cfg(feature = "libm")]
pub use special::*;

/// Degrees in a radian.
pub const DEGREES: f64 = 180.0 / core::f64::consts::PI;

macro_rules! scalar_functions {
    ($($name:ident = $method:ident($($argument:ident: $ty:ty),*);)*) => {
        /// `f32` or `f64`.
        #[diagnostic::on_unimplemented(
            message = "`{Self}` is not a float that cotangent can differentiate",
            note = "derivatives of generic functions exist for `f32` and `f64`"
        )]
        pub trait Scalar:
            Copy + PartialOrd + AddScaled + Differentiable<Tangent = Self> + Space<Core = Self, Live = Yes>
            + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
            + Rem<Output = Self> + core::ops::AddAssign + core::ops::SubAssign
            + super::Holds<Self> + super::Castable + super::Number<Value = Self>
        {
            fn ad_from(value: f64) -> Self;
            $(fn $method(self $(, $argument: $ty)*) -> Self;)*
        }

        scalar_functions!(@implement f32, $($name = $method($($argument: $ty),*);)*);
        scalar_functions!(@implement f64, $($name = $method($($argument: $ty),*);)*);
        $(scalar_functions!(@function $name = $method($($argument),*));)*
    };
    (@implement $float:ty, $($name:ident = $method:ident($($argument:ident: $ty:ty),*);)*) => {
        impl Scalar for $float {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn ad_from(value: f64) -> Self {
                value as Self
            }

            $(#[cfg_attr(not(debug_assertions), inline(always))]
            // With no source of these functions, only a use of one may compile it.
            #[cfg_attr(all(debug_assertions, not(any(feature = "std", feature = "libm"))), inline)]
            fn $method(self $(, $argument: $ty)*) -> Self {
                self.$name($($argument),*)
            })*
        }
    };
    (@function powi = $method:ident($exponent:ident)) => {
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn powi<S: Scalar>(value: S, $exponent: i32) -> S {
            value.$method($exponent)
        }
    };
    (@function $name:ident = $method:ident($($argument:ident),*)) => {
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn $name<S: Scalar>(value: S $(, $argument: S)*) -> S {
            value.$method($($argument),*)
        }
    };
}

scalar_functions! {
    abs = ad_abs();
    cos = ad_cos();
    cosh = ad_cosh();
    exp = ad_exp();
    hypot = ad_hypot(other: Self);
    ln = ad_ln();
    powf = ad_powf(exponent: Self);
    powi = ad_powi(exponent: i32);
    round = ad_round();
    signum = ad_signum();
    sin = ad_sin();
    sinh = ad_sinh();
    sqrt = ad_sqrt();
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn of<S: Scalar>(value: f64) -> S {
    S::ad_from(value)
}

/// `value` in the type of `_other`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn like<S: Scalar>(_other: S, value: f64) -> S {
    of(value)
}

#[cfg_attr(not(debug_assertions), inline(always))]
#[allow(clippy::eq_op)]
fn is_nan<S: Scalar>(value: S) -> bool {
    value != value
}

/// `seed * partial`, but zero for a zero seed, even if the partial is infinite or NaN.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn times<S: Scalar>(seed: S, partial: S) -> S {
    let product = seed * partial;
    if seed == of(0.0) { of(0.0) } else { product }
}

/// `seed / divisor`, but zero for a zero seed.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn over<S: Scalar>(seed: S, divisor: S) -> S {
    let quotient = seed / divisor;
    if seed == of(0.0) { of(0.0) } else { quotient }
}

/// Like [`times`], and also zero for an infinite seed where the partial is zero. NaN gets through.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn damped<S: Scalar>(seed: S, partial: S) -> S {
    let product = seed * partial;
    if (seed == of(0.0)) | ((partial == of(0.0)) & !is_nan(seed)) { of(0.0) } else { product }
}

/// `damped(seed, -(quotient / divisor))`, by way of the reciprocal. That need not wait for the quotient,
/// and LLVM shares it with [`root_slope`] where the divisor is a root.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn through_divisor<S: Scalar>(seed: S, quotient: S, divisor: S) -> S {
    #[cold]
    fn is_rare() {}
    // Any failure of the shortcut, at a subnormal divisor or an infinite seed, leaves no finite product.
    let product = -seed * (quotient * (of::<S>(1.0) / divisor));
    if abs(product) < of(f64::INFINITY) {
        return product;
    }
    is_rare();
    // Without this, LLVM would divide on both paths.
    super::rolled();
    damped(seed, -(quotient / divisor))
}

/// The slope of a square root, from the root.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn root_slope<S: Scalar>(root: S) -> S {
    of::<S>(0.5) * (of::<S>(1.0) / root)
}

/// The slope of `abs`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn sign<S: Scalar>(value: S) -> S {
    if value == of(0.0) { of(0.0) } else { signum(value) }
}

/// The share that `candidate` has in the `result` of choosing between it and `rival`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn share<S: Scalar>(candidate: S, rival: S, result: S) -> S {
    let whole = if rival == result { of(0.5) } else { of(1.0) };
    if candidate == result { whole } else { of(0.0) }
}

/// The shares of the value, the lower bound and the upper bound in a `clamp`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn clamp_shares<S: Scalar>(value: S, low: S, high: S, result: S) -> [S; 3] {
    let raised = if value < low { low } else { value };
    let outer = share(raised, high, result);
    [outer * share(value, low, raised), outer * share(low, value, raised), share(high, raised, result)]
}

/// `part / whole`, but zero at the origin.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn fraction<S: Scalar>(part: S, whole: S) -> S {
    if whole == of(0.0) { of(0.0) } else { part / whole }
}

/// `part / (a² + b²)`, without squaring.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn over_squares<S: Scalar>(part: S, a: S, b: S) -> S {
    let norm = hypot(a, b);
    fraction(fraction(part, norm), norm)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn powi_slope<S: Scalar>(base: S, exponent: i32) -> S {
    match exponent {
        0 => of(0.0),
        i32::MIN => of::<S>(f64::from(exponent)) * powi(base, exponent) / base,
        _ => of::<S>(f64::from(exponent)) * powi(base, exponent - 1),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn powf_slope<S: Scalar>(base: S, exponent: S) -> S {
    if exponent == of(0.0) { of(0.0) } else { exponent * powf(base, exponent - of(1.0)) }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn exponent_slope<S: Scalar>(base: S, power: S) -> S {
    if power == of(0.0) { of(0.0) } else { power * ln(base) }
}

/// `1 - tanh²` cancels in the tails, so there the slope is computed afresh.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn tanh_slope<S: Scalar>(argument: S, tanh: S) -> S {
    #[cold]
    #[inline(never)]
    fn tail<S: Scalar>(argument: S) -> S {
        let decay = exp(of::<S>(-2.0) * abs(argument));
        of::<S>(4.0) * decay / ((of::<S>(1.0) + decay) * (of::<S>(1.0) + decay))
    }
    let slope = (of::<S>(1.0) - tanh) * (of::<S>(1.0) + tanh);
    if slope < of(1e-3) { tail(argument) } else { slope }
}

/// How many times `divisor` went into `dividend`, to leave `remainder`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn quotient<S: Scalar>(dividend: S, divisor: S, remainder: S) -> S {
    round((dividend - remainder) / divisor)
}

/// `1 / (1 + a²)`, without overflow.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn atan_slope<S: Scalar>(argument: S) -> S {
    let inverse = of::<S>(1.0) / argument;
    if abs(argument) > of(1.0) {
        inverse / (argument + inverse)
    } else {
        of::<S>(1.0) / (of::<S>(1.0) + argument * argument)
    }
}

pub const FIRST: u8 = 1;
pub const SECOND: u8 = 2;

/// Which of two candidates are the `result` of choosing between them.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn winners<S: Scalar>(first: S, second: S, result: S) -> u8 {
    (u8::from(first == result) * FIRST) | (u8::from(second == result) * SECOND)
}

/// The part of `seed` that goes to one `side` of a choice. A tie gives half to each, and NaN gets through.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn won<S: Scalar>(seed: S, winners: u8, side: u8) -> S {
    #[cold]
    #[inline(never)]
    fn shared<S: Scalar>(seed: S) -> S {
        seed * of::<S>(0.5)
    }
    if winners == side {
        seed
    } else if winners == FIRST | SECOND || is_nan(seed) {
        shared(seed)
    } else {
        of(-0.0)
    }
}

/// [`won`] for the tangent of a `candidate`. One that lost by being NaN has a NaN tangent too, which is dropped.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn kept<S: Scalar>(tangent: S, candidate: S, winners: u8, side: u8) -> S {
    #[cold]
    #[inline(never)]
    fn shared<S: Scalar>(tangent: S, candidate: S, winners: u8) -> S {
        if is_nan(candidate) && winners != 0 { of(-0.0) } else { tangent * of::<S>(0.5) }
    }
    if winners == side {
        tangent
    } else if winners == FIRST | SECOND || is_nan(tangent) {
        shared(tangent, candidate, winners)
    } else {
        of(-0.0)
    }
}

/// The tangent of a choice between two candidates: the sum of what is [`kept`] of theirs.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn chosen<S: Scalar>(d_first: S, d_second: S, first: S, second: S, result: S) -> S {
    #[cold]
    #[inline(never)]
    fn in_doubt<S: Scalar>(d_first: S, d_second: S, first: S, second: S, result: S) -> S {
        let winners = winners(first, second, result);
        kept(d_first, first, winners, FIRST) + kept(d_second, second, winners, SECOND)
    }
    let is_decided = (first < second) | (first > second);
    if !is_decided || (is_nan(d_first) | is_nan(d_second)) {
        return in_doubt(d_first, d_second, first, second, result);
    }
    if (first < result) | (first > result) { d_second } else { d_first }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn bent<S: Scalar>(seed: S, change: S, guard: super::Guard) -> S {
    guard.apply(seed, change)
}

/// `a b / whole³`, but zero at the origin.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn bend<S: Scalar>(a: S, b: S, whole: S) -> S {
    fraction(fraction(a, whole) * fraction(b, whole), whole)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn powi_curvature<S: Scalar>(base: S, exponent: i32) -> S {
    match exponent {
        0 => of(0.0),
        i32::MIN => of::<S>(f64::from(exponent) - 1.0) * powi_slope(base, exponent) / base,
        _ => of::<S>(f64::from(exponent)) * powi_slope(base, exponent - 1),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn powf_curvature<S: Scalar>(base: S, exponent: S) -> S {
    times(exponent, powf_slope(base, exponent - of(1.0)))
}

/// The partial of a power by its base and by its exponent.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn powf_twist<S: Scalar>(base: S, exponent: S) -> S {
    times(powf(base, exponent - of(1.0)), of::<S>(1.0) + times(exponent, ln(base)))
}
