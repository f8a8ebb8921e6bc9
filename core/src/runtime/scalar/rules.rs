//! The table of scalar derivatives.
//!
//! A term is `d` times one argument's partial. It may use the arguments `a`, `b` and `c`, the result `r`, and any
//! other rule of the table, so it can be differentiated in turn. The macro's `intrinsics::SCALARS` says which of the
//! four each term reads; the others are NaN in a reverse sweep.

#[cfg(not(feature = "std"))]
use super::elementary::Elementary;
use super::jet::{Jet, Num, Rule};
use core::f64::consts::{LN_2, LOG2_E, LOG10_E, PI};
use core::ops;

macro_rules! rules {
    ($d:ident, [$a:ident, $b:ident, $c:ident], $r:ident;
     $($(#[$doc:meta])* $Rule:ident $(as $function:ident($($argument:ident),+))? = $value:expr $(, unguarded $unguarded:expr)? => [$($term:expr),+]
       $(, discards |$side:ident| $discards:expr)? $(, ties at $level:expr, if $is_tie:expr)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        pub struct $Rule;

        #[allow(unused_variables)] // Few rules have three arguments.
        impl Rule for $Rule {
            const HAS_GUARDS: bool = !matches!(stringify!($Rule).as_bytes(), b"Add" | b"Sub" | b"Neg" | b"Mul" | b"Identity" | b"Flat");
            const MAY_OVERFLOW: bool = matches!(stringify!($Rule).as_bytes(), b"Div");
            const KEEPS_SLOPE: bool = matches!(stringify!($Rule).as_bytes(), b"Sin" | b"Cos");

            #[inline]
            fn value($a: f64, $b: f64, $c: f64) -> f64 {
                $value
            }

            $(#[inline]
            fn unguarded($a: f64, $b: f64, $c: f64) -> f64 {
                $unguarded
            })?

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn term<J: Jet>(side: usize, $d: Num<J>, at: [Num<J>; 4]) -> Num<J> {
                let [$a, $b, $c, $r] = if J::IS_SIDED { Self::beside(at) } else { at };
                rules!(@pick side, 0, $($term,)+)
            }

            $(#[inline]
            fn discards($side: usize, [$a, $b, $c, $r]: [f64; 4]) -> bool {
                $discards
            })?

            $(#[inline]
            fn kink([$a, $b, $c, $r]: [f64; 4]) -> Option<f64> {
                $is_tie.then_some($level)
            })?
        }

        $(#[inline]
        pub fn $function<J: Jet>($($argument: Num<J>),+) -> Num<J> {
            apply($Rule, [$($argument),+])
        })?
    )*};
    (@pick $side:ident, $index:expr,) => { Num::ZERO };
    (@pick $side:ident, $index:expr, $first:expr, $($rest:expr,)*) => {
        if $side == $index { $first } else { rules!(@pick $side, $index + 1, $($rest,)*) }
    };
}

rules! {
    d, [a, b, c], r;
    Add = a + b => [d, d];
    Sub = a - b => [d, -d];
    Neg = -a => [-d];
    Mul = a * b => [d * b, d * a];
    Div = a / b => [over(d, b), damped(d, -ratio(r, b))];
    /// A quotient. The reciprocal need not wait for the dividend, and LLVM shares it with the slope of a root.
    Ratio as ratio(a, b) = a / b, unguarded a * b.recip() => [over(d, b), damped(d, -ratio(r, b))];
    Rem = a % b => [d, times(d, k(-((a.value - r.value) / b.value).round()))];
    /// A product that is zero for a zero seed, even if the partial is infinite or NaN.
    Times as times(a, b) = if a == 0.0 { 0.0 } else { a * b }, unguarded a * b => [times(d, b), times(a, d) + traced(d)];
    /// A quotient that is zero for a zero seed.
    Over as over(a, b) = if a == 0.0 { 0.0 } else { a / b }, unguarded a / b => [over(d, b), times(-over(r, b), d) + traced(d)];
    /// Like `Times`, and also zero for an infinite seed where the partial is zero. NaN gets through.
    Damped as damped(a, b) = if (a == 0.0) | ((b == 0.0) & !a.is_nan()) { 0.0 } else { a * b }, unguarded a * b
        => [damped(d, b), damped(a, d) + traced(d)];
    /// A change of type, and anything else of slope one.
    Identity = a => [d];
    /// Rounding, and anything else of slope zero.
    Flat = a => [Num::ZERO];
    MulAdd = a.mul_add(b, c) => [times(d, b), times(d, a), d];
    Midpoint = a.midpoint(b) => [d * k(0.5), d * k(0.5)];
    Recip = a.recip() => [damped(d, -(r * r))];
    Powi as powi(a, b) = a.powi(b as i32) => [powered(d, b, powi_slope(a, b))];
    Powf as powf(a, b) = a.powf(b) => [powered(d, b, damped(b, powf(a, b - k(1.0)))), times(d, times(r, ln(a)))];
    Sqrt as sqrt(a) = a.sqrt() => [times(d, k(0.5) * unsigned(k(1.0) / r))];
    Cbrt = a.cbrt() => [over(d, k(3.0) * r * r)];
    Hypot as hypot(a, b) = a.hypot(b) => [times(d, over(a, r)), times(d, over(b, r))], ties at 0.0, if r == 0.0;
    Exp as exp(a) = a.exp() => [damped(d, r)];
    Exp2 = a.exp2() => [damped(d, r * k(LN_2))];
    ExpM1 = a.exp_m1() => [damped(d, exp(a))];
    /// Adding zero drops the sign of a negative zero, which would turn the infinite slope around.
    Ln as ln(a) = a.ln() => [over(d, a + k(0.0))];
    Ln1p = a.ln_1p() => [over(d, a + k(1.0))];
    Log2 = a.log2() => [over(d * k(LOG2_E), a + k(0.0))];
    Log10 = a.log10() => [over(d * k(LOG10_E), a + k(0.0))];
    Log = a.log(b) => [over(over(d, ln(b)), a + k(0.0)), over(times(d, -(r / ln(b))), b)];
    Sin as sin(a) = a.sin() => [times(d, cos(a))];
    Cos as cos(a) = a.cos() => [times(d, -sin(a))];
    /// A function whose [`slope`] is given in place of its argument.
    Sloped = a => [times(d, a)];
    Tan = a.tan() => [times(d, r * r + k(1.0))];
    Asin = a.asin() => [over(d, sqrt((k(1.0) - a) * (k(1.0) + a)))];
    Acos = a.acos() => [over(-d, sqrt((k(1.0) - a) * (k(1.0) + a)))];
    Atan = a.atan() => [damped(d, atan_slope(a))];
    Atan2 = a.atan2(b) => [times(d, over_squares(b, a, b)), times(d, over_squares(-a, a, b))];
    Sinh as sinh(a) = a.sinh() => [times(d, cosh(a))];
    Cosh as cosh(a) = a.cosh() => [times(d, sinh(a))];
    Tanh = a.tanh() => [damped(d, tanh_slope(a, r))];
    Asinh = a.asinh() => [over(d, hypot(a, k(1.0)))];
    Acosh = a.acosh() => [over(d, sqrt(a - k(1.0)) * sqrt(a + k(1.0)))];
    Atanh = a.atanh() => [over(d, (k(1.0) - a) * (k(1.0) + a))];
    ToDegrees = a.to_degrees() => [d * k(180.0 / PI)];
    ToRadians = a.to_radians() => [d * k(PI / 180.0)];
    Abs as abs(a) = a.abs() => [damped(d, k(sign(a.value)))], ties at 0.0, if a == 0.0;
    Copysign = a.copysign(b) => [damped(d, k(sign(a.value) * b.value.signum()))], ties at 0.0, if a == 0.0;
    Max = a.max(b) => [chosen(d, a, b, r), chosen(d, b, a, r)],
        discards |side| [a, b, c][side].is_nan() && !r.is_nan(), ties at r, if a == b;
    Min = a.min(b) => [chosen(d, a, b, r), chosen(d, b, a, r)],
        discards |side| [a, b, c][side].is_nan() && !r.is_nan(), ties at r, if a == b;
    /// A maximum or a minimum that `a` is known to win.
    Passed = a => [d, damped(d, k(0.0))];
    /// Unlike std's, glam's passes over a NaN, and takes bounds in the wrong order.
    Clamp = a.max(b).min(c) => [clamped(0, d, [a, b, c, r]), clamped(1, d, [a, b, c, r]), clamped(2, d, [a, b, c, r])],
        discards |side| [a, b, c][side].is_nan() && !r.is_nan(), ties at r, if a == b || a == c;
}

#[inline]
fn apply<R: Rule, J: Jet, const N: usize>(_: R, given: [Num<J>; N]) -> Num<J> {
    let argument = |index: usize| if index < N { given[index] } else { Num::ZERO };
    Num::apply::<R>([argument(0), argument(1), argument(2)], (1 << N) - 1)
}

macro_rules! operators {
    ($($Op:ident $method:ident),*) => {$(
        impl<J: Jet> ops::$Op for Num<J> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                apply($Op, [self, other])
            }
        }
    )*};
}

operators!(Sub sub, Mul mul, Div div);

impl<J: Jet> ops::Neg for Num<J> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        apply(Neg, [self])
    }
}

/// The slope of a rule that reads only its one argument. It is for a reverse sweep, if that `is_wanted`.
#[inline]
pub fn slope<R: Rule, J: Jet>(_: R, argument: Num<J>, is_wanted: bool) -> Num<J> {
    let slope = R::term(0, k(1.0), [argument, Num::UNREAD, Num::UNREAD, Num::UNREAD]);
    if is_wanted {
        together(R::value(argument.value, 0.0, 0.0), slope.value);
    }
    slope
}

/// Keeps LLVM from moving a sine and a cosine apart. Side by side, it gets them from one call.
#[inline]
pub fn together(sine: f64, cosine: f64) {
    core::hint::black_box((sine, cosine));
}

#[inline]
fn k<J: Jet>(value: f64) -> Num<J> {
    Num::constant(value)
}

/// The tangent that finds a pattern. It is a NaN that also gets past a seed which happens to be zero.
pub const TRACER: f64 = f64::from_bits(0x7ff8_7ace_0000_0000);

#[inline]
fn traced<J: Jet>(d: Num<J>) -> Num<J> {
    if d.value.abs().to_bits() == TRACER.to_bits() { k(TRACER) } else { Num::ZERO }
}

/// Zero, in place of a term whose seed is zero. Only a tracer is left of it.
#[inline]
pub fn discarded<J: Jet>(mut term: Num<J>) -> Num<J> {
    let mut zero = Num::<J>::constant(0.0);
    (0..J::WIDTH).for_each(|lane| *zero.jet.lane(lane) = traced::<()>(k(*term.jet.lane(lane))).value);
    zero
}

#[inline]
fn sign(value: f64) -> f64 {
    if value == 0.0 { 0.0 } else { value.signum() }
}

/// For a float that is negative only by the sign of a zero, which must not turn an infinite slope around.
#[inline]
fn unsigned<J: Jet>(float: Num<J>) -> Num<J> {
    Num { value: float.value.abs(), ..float }
}

/// The term of a power's base, which a negative exponent makes a divisor.
#[inline]
fn powered<J: Jet>(d: Num<J>, exponent: Num<J>, slope: Num<J>) -> Num<J> {
    if exponent.value < 0.0 { damped(d, slope) } else { times(d, slope) }
}

/// The term of `candidate`, for the `result` of choosing between it and `rival`.
#[inline]
fn chosen<J: Jet>(d: Num<J>, candidate: Num<J>, rival: Num<J>, result: Num<J>) -> Num<J> {
    let whole = if rival.value == result.value { 0.5 } else { 1.0 };
    damped(d, k(if candidate.value == result.value { whole } else { 0.0 }))
}

#[inline]
fn clamped<J: Jet>(side: usize, d: Num<J>, at: [Num<J>; 4]) -> Num<J> {
    let [value, low, high, result] = at.map(|x| x.value);
    let whole = if value == result { 0.5 } else { 1.0 };
    // Equal bounds leave nothing to the value, and all to the one that it lies beyond.
    let upper = if (high == result) & !((value < low) & (low == high)) { whole } else { 0.0 };
    let lower = if (low == result) & (upper < 1.0) { whole } else { 0.0 };
    damped(d, k([if value == result { 1.0 - lower - upper } else { 0.0 }, lower, upper][side]))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn powi_slope<J: Jet>(base: Num<J>, exponent: Num<J>) -> Num<J> {
    match exponent.value as i32 {
        0 => k(0.0),
        i32::MIN => exponent * powi(base, exponent) / base,
        n => exponent * powi(base, k(f64::from(n - 1))),
    }
}

/// `part / (a² + b²)`, without squaring, and zero at the origin.
#[inline]
fn over_squares<J: Jet>(part: Num<J>, a: Num<J>, b: Num<J>) -> Num<J> {
    let norm = hypot(a, b);
    over(over(part, norm), norm)
}

/// `1 / (1 + a²)`, without overflow.
#[inline]
fn atan_slope<J: Jet>(a: Num<J>) -> Num<J> {
    let inverse = k(1.0) / a;
    if a.value.abs() > 1.0 { inverse / (a + inverse) } else { k(1.0) / (k(1.0) + a * a) }
}

/// `1 - tanh²` cancels in the tails, so there the slope is computed afresh.
#[inline]
fn tanh_slope<J: Jet>(a: Num<J>, tanh: Num<J>) -> Num<J> {
    #[cold]
    fn tail<J: Jet>(a: Num<J>) -> Num<J> {
        let decay = exp(k(-2.0) * abs(a));
        k(4.0) * decay / ((k(1.0) + decay) * (k(1.0) + decay))
    }
    let slope = (k(1.0) - tanh) * (k(1.0) + tanh);
    if slope.value < 1e-3 { tail(a) } else { slope }
}
