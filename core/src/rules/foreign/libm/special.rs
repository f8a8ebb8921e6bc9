//! The scalar rules of the functions that libm has and std lacks. Each term is made of rules, so it has every order.

use super::gamma::polygamma;
use crate::runtime::scalar::rules::{damped, times};
use crate::runtime::scalar::{Jet, Num, Rule};
use core::f64::consts::{FRAC_2_SQRT_PI, LN_10};

/// Each row has a rule's value, its term for `a`, and any for `b`. Where that is missing, `b` is an integer.
macro_rules! scalar_rules {
    ($d:ident, $a:ident, $b:ident, $r:ident; $($Rule:ident = $value:expr => $first:expr $(, $second:expr $(, ties if $is_tie:expr)?)?;)*) => {$(
        #[derive(Clone, Copy, Default)]
        pub struct $Rule;

        #[allow(unused_variables)] // Few rules have two arguments.
        impl Rule for $Rule {
            #[inline]
            fn value($a: f64, $b: f64, _: f64) -> f64 {
                $value
            }

            #[inline]
            fn term<J: Jet>(side: usize, $d: Num<J>, at: [Num<J>; 4]) -> Num<J> {
                let [$a, $b, _, $r] = Self::beside(at);
                match side {
                    0 => $first,
                    $(1 => $second,)?
                    _ => Num::ZERO,
                }
            }

            $($(#[inline]
            fn kink([$a, $b, ..]: [f64; 4]) -> Option<f64> {
                $is_tie.then_some($a)
            })?)?
        }
    )*};
}

scalar_rules! {
    d, a, b, r;
    Erf = libm::erf(a) => damped(d, with::<Bell, J>(a, 0.0));
    Erfc = libm::erfc(a) => damped(d, -with::<Bell, J>(a, 0.0));
    Bell = FRAC_2_SQRT_PI * libm::exp(-a * a) => times(d, times(r, a) * Num::constant(-2.0));
    Exp10 = libm::exp10(a) => damped(d, r * Num::constant(LN_10));
    Fdim = libm::fdim(a, b) => damped(d, excess(a, b)), damped(d, -excess(a, b)), ties if a == b;
    Scaled = libm::scalbn(a, b as i32) => with::<Scaled, J>(d, b.value);
    Gamma = libm::tgamma(a) => times(d, r * with::<Polygamma, J>(a, 0.0));
    LogGamma = libm::lgamma(a) => times(d, with::<Polygamma, J>(a, 0.0));
    Polygamma = polygamma(b as u8, a) => times(d, with::<Polygamma, J>(a, b.value + 1.0));
    BesselJ = bessel(libm::jn, b, a) => times(d, bessel_slope::<BesselJ, J>(a, b.value));
    BesselY = bessel(libm::yn, b, a) => times(d, bessel_slope::<BesselY, J>(a, b.value));
}

/// Applies a rule to a float and an integer.
#[inline]
fn with<R: Rule, J: Jet>(a: Num<J>, integer: f64) -> Num<J> {
    Num::apply::<R>([a, Num::constant(integer), Num::ZERO], 1)
}

/// The slope of `max(a - b, 0)` by `a`. A tie gives half.
#[inline]
fn excess<J: Jet>(a: Num<J>, b: Num<J>) -> Num<J> {
    Num::constant(a.value.partial_cmp(&b.value).map_or(f64::NAN, |order| 0.5 + 0.5 * f64::from(order as i8)))
}

/// A slope needs the neighbouring orders, which may lie beyond libm's.
fn bessel(function: fn(i32, f64) -> f64, order: f64, x: f64) -> f64 {
    if order.abs() > f64::from(i32::MAX) { f64::NAN } else { function(order as i32, x) }
}

fn bessel_slope<R: Rule, J: Jet>(x: Num<J>, order: f64) -> Num<J> {
    if order == 0.0 {
        return -with::<R, J>(x, 1.0);
    }
    let [below, above] = [-1.0, 1.0].map(|step| with::<R, J>(x, order + step) * Num::constant(-0.5 * step));
    let (mut slope, mut outer) = (below + above, if order < 0.0 { below } else { above });
    // Towards the pole of Y, the terms overflow with opposite signs, and the outermost order wins.
    let is_lost =
        slope.value.is_nan() || (0..J::WIDTH).any(|k| slope.jet.lane(k).is_nan() && outer.jet.lane(k).is_infinite());
    if is_lost { outer } else { slope }
}
