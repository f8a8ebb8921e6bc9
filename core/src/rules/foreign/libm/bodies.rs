//! The rule of each function, under that function's name.

use super::special::{BesselJ, BesselY, Erf, Erfc, Exp10, Fdim, Gamma, LogGamma, Scaled};
use crate::rules::define::prelude::*;
use crate::rules::floats::linearise;
use crate::runtime::call::{advice, relay};
use crate::runtime::scalar::rules::*;
use crate::runtime::scalar::{Number, Rule};
use crate::runtime::shadow::Real;
use crate::runtime::witness::Witness;

/// The shadow of `result`, and its pullback, which holds the `READ` leading ones of `[a, result, b, c]`.
#[inline]
fn term<M: Mode, R: Rule, const N: usize, const READ: usize>(
    given: [(f64, Real<M>); N],
    result: f64,
) -> (Real<M>, impl FnOnce(Real<M>) -> [Real<M>; N] + Copy + use<M, R, N, READ>) {
    linearise((R::default(), || core::array::from_fn::<_, READ, _>(|index| [0, 3, 1, 2][index])), given, result)
}

fn fixed<M: Mode>(value: impl Into<f64>) -> (f64, Real<M>) {
    (value.into(), Real::ZERO)
}

/// Declares the `f64` function and the `f32` one, for which `Float` is the type. `$body` sees the result, and gives
/// its shadow and a pullback that takes no tape.
macro_rules! function {
    ($wide:ident $narrow:ident $($rest:tt)*) => {
        function!(@one $wide f64 $($rest)*);
        function!(@one $narrow f32 $($rest)*);
    };
    (@one $name:ident $float:ident ($($argument:ident: $A:ty => $shadow:ident),*) -> $R:ty, |$result:ident| $body:expr) => {
        #[derive(Default)]
        #[allow(non_camel_case_types)]
        pub struct $name;

        const _: () = {
            type Float = $float;

            impl $name {
                #[inline]
                pub fn is(&self, _item: &str) -> bool {
                    true
                }

                /// The function as a value.
                #[inline]
                pub fn lift<M: Mode, F>(self, _: Witness<M>, _: F) -> (fn($($A),*) -> $R, Lifted) {
                    let variant = |$($argument),*| {
                        relay(($($argument,)*), |tape: &mut Tape<M>, values, shadows| {
                            $name.run(tape, values, shadows, advice(()))
                        })
                    };
                    (variant, Lifted)
                }

                run!([] paired admitted tape [] ($($argument: $A => $shadow: Of<$A, M>),*) $R, Of<$R, M>, [] {
                    let $result = libm::$name($($argument),*);
                    let (shadow, back) = $body;
                    ($result, shadow, move |_: &mut Tape<M>, seed| back(seed))
                });
            }
        };
    };
}

/// Functions from floats to a float, with their rules.
macro_rules! of_floats {
    ($($arguments:tt $read:literal: $($wide:ident $narrow:ident $Rule:ty),*;)*) => {
        $($(of_floats!(@one $wide $narrow $Rule, $arguments $read);)*)*
    };
    (@one $wide:ident $narrow:ident $Rule:ty, ($($argument:ident $shadow:ident),*) $read:literal) => {
        function!($wide $narrow ($($argument: Float => $shadow),*) -> Float, |result| {
            let (shadow, back) = term::<M, $Rule, { [$(stringify!($argument)),*].len() }, $read>([$(($argument.widen(), $shadow)),*], result.widen());
            (shadow, move |seed| back(seed).into())
        });
    };
}

of_floats! {
    (a d_a) 0: ceil ceilf Flat, floor floorf Flat, rint rintf Flat, round roundf Flat, roundeven roundevenf Flat,
        trunc truncf Flat;
    (a d_a) 1: acos acosf Acos, acosh acoshf Acosh, asin asinf Asin, asinh asinhf Asinh, atan atanf Atan,
        atanh atanhf Atanh, cos cosf Cos, cosh coshf Cosh, erf erff Erf, erfc erfcf Erfc, expm1 expm1f ExpM1,
        fabs fabsf Abs, lgamma lgammaf LogGamma, log logf Ln, log10 log10f Log10, log1p log1pf Ln1p, log2 log2f Log2,
        sin sinf Sin, sinh sinhf Sinh;
    (a d_a) 2: cbrt cbrtf Cbrt, exp expf Exp, exp10 exp10f Exp10, exp2 exp2f Exp2, sqrt sqrtf Sqrt, tan tanf Tan,
        tanh tanhf Tanh, tgamma tgammaf Gamma;
    (a d_a, b d_b) 0: nextafter nextafterf Identity;
    (a d_a, b d_b) 3: atan2 atan2f Atan2, copysign copysignf Copysign, fdim fdimf Fdim, fmax fmaxf Max,
        fmaximum fmaximumf Max, fmaximum_num fmaximum_numf Max, fmin fminf Min, fminimum fminimumf Min,
        fminimum_num fminimum_numf Min, fmod fmodf Rem, hypot hypotf Hypot, pow powf Powf, remainder remainderf Rem;
    (a d_a, b d_b, c d_c) 3: fma fmaf MulAdd;
}

/// Functions of one float whose rule also takes an integer, such as the order of a Bessel function.
macro_rules! with_integer {
    ($($wide:ident $narrow:ident $arguments:tt -> $R:ty, |$result:ident| $Rule:ident($a:ident $d_a:ident, $n:expr),
       |$slope:ident| $seeds:expr;)*) => {$(
        function!($wide $narrow $arguments -> $R, |$result| {
            let (shadow, back) = term::<M, $Rule, 2, 3>([($a.widen(), $d_a), fixed($n)], $result.widen());
            (shadow, move |seed| {
                let [$slope, _] = back(seed);
                $seeds
            })
        });
    )*};
}

with_integer! {
    j0 j0f (a: Float => d_a) -> Float, |result| BesselJ(a d_a, 0), |slope| (slope,);
    j1 j1f (a: Float => d_a) -> Float, |result| BesselJ(a d_a, 1), |slope| (slope,);
    jn jnf (n: i32 => d_n, a: Float => d_a) -> Float, |result| BesselJ(a d_a, n), |slope| (Inert, slope);
    y0 y0f (a: Float => d_a) -> Float, |result| BesselY(a d_a, 0), |slope| (slope,);
    y1 y1f (a: Float => d_a) -> Float, |result| BesselY(a d_a, 1), |slope| (slope,);
    yn ynf (n: i32 => d_n, a: Float => d_a) -> Float, |result| BesselY(a d_a, n), |slope| (Inert, slope);
    ldexp ldexpf (a: Float => d_a, n: i32 => d_n) -> Float, |result| Scaled(a d_a, n), |slope| (slope, Inert);
    scalbn scalbnf (a: Float => d_a, n: i32 => d_n) -> Float, |result| Scaled(a d_a, n), |slope| (slope, Inert);
}

function!(frexp frexpf (a: Float => d_a) -> (Float, i32), |result| {
    let (shadow, back) = term::<M, Scaled, 2, 3>([(a.widen(), d_a), fixed(-result.1)], result.0.widen());
    ((shadow, Inert), move |(seed, _)| (back(seed)[0],))
});

function!(lgamma_r lgammaf_r (a: Float => d_a) -> (Float, i32), |result| {
    let (shadow, back) = term::<M, LogGamma, 1, 1>([(a.widen(), d_a)], result.0.widen());
    ((shadow, Inert), move |(seed, _)| back(seed).into())
});

function!(remquo remquof (a: Float => d_a, b: Float => d_b) -> (Float, i32), |result| {
    let (shadow, back) = term::<M, Rem, 2, 3>([(a.widen(), d_a), (b.widen(), d_b)], result.0.widen());
    ((shadow, Inert), move |(seed, _)| back(seed).into())
});

function!(modf modff (a: Float => d_a) -> (Float, Float), |result| {
    ((Real::from_jet(d_a.jet), Real::ZERO), |(seed, _)| (seed,))
});

function!(sincos sincosf (a: Float => d_a) -> (Float, Float), |result| {
    let (d_sin, sin_back) = term::<M, Sin, 1, 1>([(a.widen(), d_a)], result.0.widen());
    let (d_cos, cos_back) = term::<M, Cos, 1, 1>([(a.widen(), d_a)], result.1.widen());
    ((d_sin, d_cos), move |(first, second)| (Real::from_adjoint(sin_back(first)[0].seed() + cos_back(second)[0].seed()),))
});
