//! The methods of floats, for a receiver that the macro could not see to be one.

use super::define::prelude::*;
use crate::runtime::body::{Guard, UNREAD, num, tangent, terms};
use crate::runtime::call::Agrees;
#[cfg(not(feature = "std"))]
use crate::runtime::scalar::Elementary;
use crate::runtime::scalar::{Float, Num, Rule, rules};
use crate::runtime::shadow::Real;
use crate::runtime::witness::witness;

/// Calls a method on the `f32` or the `f64` that `T` is, so that the value is the plain one to the bit.
macro_rules! natively {
    ($T:ident, $a:ident.$method:ident($($argument:ident),*) $($constant:ident)?) => {
        $T::narrow(if size_of::<$T>() == 4 {
            f64::from(($a.widen() as f32).$method($($argument.widen() as f32),* $($constant)?))
        } else {
            $a.widen().$method($($argument.widen()),* $($constant)?)
        })
    };
}

/// The shadow of `result`, and a pullback that holds the `read` ones of `[a, b, c, result]`.
#[inline]
pub fn linearise<M: Mode, R: Rule, const N: usize, const K: usize, Read: Fn() -> [usize; K] + Copy>(
    (rule, read): (R, Read),
    given: [(f64, Real<M>); N],
    result: f64,
) -> (Real<M>, impl FnOnce(Real<M>) -> [Real<M>; N] + Copy + use<M, R, N, K, Read>) {
    let mode = witness::<M>();
    let [a, b, c] = [0, 1, 2].map(|side| given.get(side).copied().unwrap_or((UNREAD, Real::ZERO)));
    let values = [a.0, b.0, c.0, result];
    let shadow = if N == 1 {
        tangent(mode, rule, values, (a.1, Inert, Inert))
    } else {
        tangent(mode, rule, values, (a.1, b.1, c.1))
    };
    let held = read().map(|index| num(mode, values[index], [a.1, b.1, c.1, shadow][index]));
    let held = if R::KEEPS_SLOPE { held.map(|argument| rules::slope(rule, argument, M::REVERSE)) } else { held };
    let pullback = move |seed: Real<M>| {
        let mut at = [Num::UNREAD; 4];
        (0..K).for_each(|k| at[read()[k]] = held[k]);
        let (guard, wanted) = (Guard { products: false, in_lanes: true }, [true, N > 1, N > 2]);
        let slopes = match R::KEEPS_SLOPE {
            true => terms((rules::Sloped, guard), seed, at, wanted),
            false => terms((R::default(), guard), seed, at, wanted),
        };
        core::array::from_fn(|side| slopes[side])
    };
    (shadow, pullback)
}

pub const A: usize = 0;
pub const B: usize = 1;
const C: usize = 2;
const R: usize = 3;

/// Declares the rules that may stand for a trait's method.
macro_rules! presumed {
    ($($name:ident)*) => {$(
        impl<T> $name<T> {
            #[inline]
            pub fn __is_presumed(&self) -> Yes {
                Yes
            }
        }
    )*};
}

/// Each row is a descriptor, its method, the rule and the operands that the rule's terms read.
macro_rules! floats {
    ($($name:ident $method:ident($($argument:ident $shadow:ident),*) $Rule:ident [$($read:ident)*];)*
     + $($other:ident)*) => {
        $(body!($name [T] T, [T: Float] paired admitted tape []
            (a: T => d_a: Real<M> $(, $argument: T => $shadow: Real<M>)*) T, Real<M>, [] {
            let result = natively!(T, a.$method($($argument),*));
            let given = [(a.widen(), d_a) $(, ($argument.widen(), $shadow))*];
            let (shadow, back) = linearise((rules::$Rule, || [$($read),*]), given, result.widen());
            (result, shadow, move |_: &mut Tape<M>, seed| back(seed).into())
        });)*
        floats!(@descriptors $($name)* $($other)*);

        /// Method lookup on a reference to a float comes to these after any other trait's, and before the float's own.
        pub trait OnReference {
            $(#[inline]
            fn $method(&mut self $(, $argument: impl Sized)*) -> Unhidden {
                let _ = ($($argument,)*);
                Unhidden
            })*

            #[inline]
            fn powi(&mut self, _: i32) -> Unhidden {
                Unhidden
            }
        }
    };
    (@descriptors $($name:ident)*) => {
        presumed!($($name)*);
        $(descriptor!($name [] f32, [] $name<f32>, ByValue [] Tied);)*
        $(descriptor!($name [] f64, [] $name<f64>, ByValue [] Tied);)*

        /// The methods of num-traits' `Float`, on a type parameter.
        pub trait GenericFloat<T, Receiver> {
            $(fn $name(&self) -> Yielding<callee!($name<T>, Receiver, [] Tied)> {
                unreached()
            })*
        }
    };
}

floats! {
    __std_abs abs() Abs [A];
    __std_acos acos() Acos [A];
    __std_acosh acosh() Acosh [A];
    __std_asin asin() Asin [A];
    __std_asinh asinh() Asinh [A];
    __std_atan atan() Atan [A];
    __std_atan2 atan2(b d_b) Atan2 [A B];
    __std_atanh atanh() Atanh [A];
    __std_cbrt cbrt() Cbrt [R];
    __std_ceil ceil() Flat [];
    __std_clamp clamp(b d_b, c d_c) Clamp [A B C R];
    __std_copysign copysign(b d_b) Copysign [A B];
    __std_cos cos() Cos [A];
    __std_cosh cosh() Cosh [A];
    __std_div_euclid div_euclid(b d_b) Flat [];
    __std_exp exp() Exp [R];
    __std_exp2 exp2() Exp2 [R];
    __std_exp_m1 exp_m1() ExpM1 [A];
    __std_floor floor() Flat [];
    __std_fract fract() Identity [];
    __std_hypot hypot(b d_b) Hypot [A B R];
    __std_ln ln() Ln [A];
    __std_ln_1p ln_1p() Ln1p [A];
    __std_log log(b d_b) Log [A B R];
    __std_log10 log10() Log10 [A];
    __std_log2 log2() Log2 [A];
    __std_max max(b d_b) Max [A B R];
    __std_midpoint midpoint(b d_b) Midpoint [];
    __std_min min(b d_b) Min [A B R];
    __std_mul_add mul_add(b d_b, c d_c) MulAdd [A B];
    __std_next_down next_down() Identity [];
    __std_next_up next_up() Identity [];
    __std_powf powf(b d_b) Powf [A B R];
    __std_recip recip() Recip [R];
    __std_rem_euclid rem_euclid(b d_b) Rem [A B R];
    __std_round round() Flat [];
    __std_round_ties_even round_ties_even() Flat [];
    __std_signum signum() Flat [];
    __std_sin sin() Sin [A];
    __std_sinh sinh() Sinh [A];
    __std_sqrt sqrt() Sqrt [R];
    __std_tan tan() Tan [R];
    __std_tanh tanh() Tanh [A R];
    __std_to_degrees to_degrees() ToDegrees [];
    __std_to_radians to_radians() ToRadians [];
    __std_trunc trunc() Flat [];
    + __std_powi __std_sin_cos
}

impl<T: ?Sized> OnReference for &T {}
impl<T: ?Sized> OnReference for &mut T {}

pub struct Unhidden;

/// What a float's method, called on a reference, was found to be.
#[diagnostic::on_unimplemented(
    message = "a trait's method is called here in place of the float's own",
    note = "call it by the trait's name, or dereference the receiver"
)]
pub trait Found<T> {
    fn or(self, own: T, name: &str) -> T;
}

impl<T> Found<T> for Unhidden {
    #[inline]
    fn or(self, own: T, _: &str) -> T {
        own
    }
}

impl<T: Float> Found<T> for T {
    #[inline]
    #[track_caller]
    fn or(self, own: T, name: &str) -> T {
        assert!(
            self.agrees(own),
            "cotangent: a trait's `{name}` is called on a reference in place of the float's own, and gives another \
             value; call it by the trait's name"
        );
        self
    }
}

/// The plain call's value. A trait's method gets the derivative of the float's `own`, if it gives the same value.
#[inline]
#[track_caller]
pub fn unless_hidden<T>(found: impl Found<T>, own: T, name: &str) -> T {
    found.or(own, name)
}

impl<T: Float, Deep: AtLevel<ByValue<T>>, Rest> GenericFloat<T, Deep::Receiver> for Levels<T, Deep, Rest> {}

body!(__std_powi [T] T, [T: Float] paired admitted tape [] (a: T => d_a: Real<M>, n: i32) T, Real<M>, [] {
    let result = natively!(T, a.powi() n);
    let given = [(a.widen(), d_a), (f64::from(n), Real::ZERO)];
    let shadow = linearise((rules::Powi, || []), given, result.widen()).0;
    // The exponent is likely to be a literal here, and could not be in the pullback.
    let slope = rules::powi_slope(num(witness::<M>(), a.widen(), d_a), Num::constant(n.into()));
    (result, shadow, move |_: &mut Tape<M>, seed: Real<M>| (Real::from_adjoint(rules::times(seed.seed(), slope)), Inert))
});

body!(__std_sin_cos [T] T, [T: Float] paired admitted tape [] (a: T => d_a: Real<M>) (T, T), (Real<M>, Real<M>), [] {
    let (sin, cos) = (natively!(T, a.sin()), natively!(T, a.cos()));
    rules::together(sin.widen(), cos.widen());
    let mode = witness::<M>();
    let d_sin = tangent(mode, rules::Sin, [a.widen(), UNREAD, UNREAD, sin.widen()], (d_a, Inert, Inert));
    let d_cos = tangent(mode, rules::Cos, [a.widen(), UNREAD, UNREAD, cos.widen()], (d_a, Inert, Inert));
    // Each is the other's slope.
    let slopes = (num(mode, cos.widen(), d_cos), -num(mode, sin.widen(), d_sin));
    let pullback = move |_: &mut Tape<M>, seeds: (Real<M>, Real<M>)| {
        (Real::from_adjoint(rules::times(seeds.0.seed(), slopes.0) + rules::times(seeds.1.seed(), slopes.1)),)
    };
    ((sin, cos), (d_sin, d_cos), pullback)
});

macro_rules! casts {
    ($($name:ident $To:ident)*) => {$(
        body!($name [T] T, [T: Float] paired admitted tape [] (a: &'a T => place: Ptr<Real<M>>)
            Option<$To>, Maybe<Real<M>>, [] {
            let pullback = move |_: &mut Tape<M>, seed: Maybe<Real<M>>| {
                accumulate(place, seed.0);
                (Ptr::NULL,)
            };
            (Some($To::narrow(a.widen())), Maybe(load(place)), pullback)
        });
    )*};
}

casts!(__std_to_f32 f32 __std_to_f64 f64);
presumed!(__std_to_f32 __std_to_f64);

macro_rules! tests {
    ($($name:ident)*) => {
        observers! {
            [] f32: $($name)*;
            [] f64: $($name)*;
        }

        /// The methods of num-traits that test or cast a float.
        pub trait GenericNumber<T> {
            yielding_observers!($($name)* __std_is_zero __std_is_one __std_is_negative __std_is_positive);
            yielding_observers!(__std_to_usize __std_to_isize __std_to_i32 __std_to_i64 __std_to_u32 __std_to_u64);

            fn __std_to_f32(&self) -> Yielding<callee!(__std_to_f32<T>, ByRef<T>, [] Tied)> {
                unreached()
            }

            fn __std_to_f64(&self) -> Yielding<callee!(__std_to_f64<T>, ByRef<T>, [] Tied)> {
                unreached()
            }
        }
    };
}

tests! {
    __std_classify __std_is_finite __std_is_infinite __std_is_nan __std_is_normal __std_is_sign_negative
    __std_is_sign_positive __std_is_subnormal __std_total_cmp
}

impl<T: Float, Deep, Rest> GenericNumber<T> for Levels<T, Deep, Rest> {}
