//! Truncated Taylor series: a float's derivatives along one line, to any order.
//!
//! The series of a result is the integral of its terms, whose own series the table of rules gives. Only the rules that
//! those terms are made of need a recurrence here.

use super::jet::{Jet, Num, Rule};
use super::rules;
use crate::runtime::flag::No;
use core::any::TypeId;
use core::array::from_fn;

/// The coefficients of `t⁰` to `tᴺ⁻¹`. The first is unused, since the value has it.
#[derive(Clone, Copy)]
pub struct Series<const N: usize>(pub [f64; N]);

fn whole<const N: usize>(num: Num<Series<N>>) -> [f64; N] {
    from_fn(|k| if k == 0 { num.value } else { num.jet.0[k] })
}

/// Zero for a zero first factor, whatever the second is.
fn times(a: f64, b: f64) -> f64 {
    if a == 0.0 { 0.0 } else { a * b }
}

fn product<const N: usize>(a: [f64; N], b: [f64; N], multiply: impl Fn(f64, f64) -> f64) -> [f64; N] {
    from_fn(|k| (0..=k).map(|i| multiply(a[i], b[k - i])).sum())
}

/// Its value is given, since a sweep does not keep that of the dividend.
fn quotient<const N: usize>(mut a: [f64; N], b: [f64; N], value: f64) -> [f64; N] {
    a[0] = value;
    for k in 1..N {
        let rest = a[k] - (0..k).map(|i| times(a[i], b[k - i])).sum::<f64>();
        a[k] = if rest == 0.0 { 0.0 } else { rest / b[0] };
    }
    a
}

fn derivative<const N: usize>(a: [f64; N]) -> [f64; N] {
    from_fn(|k| a.get(k + 1).map_or(0.0, |next| next * (k + 1) as f64))
}

/// The series of `u` and `v` from their values, where `u' = rate·v` and `v' = sign·rate·u`.
fn coupled<const N: usize>(values: [f64; 2], rate: [f64; N], sign: f64) -> [f64; N] {
    let [mut u, mut v] = values.map(|value| [value; N]);
    for k in 1..N {
        let integral = |of: &[f64; N]| (0..k).map(|i| times(rate[i], of[k - 1 - i])).sum::<f64>() / k as f64;
        (u[k], v[k]) = (integral(&v), sign * integral(&u));
    }
    u
}

/// By squaring, which holds at zero too.
fn power<const N: usize>(mut base: [f64; N], exponent: i32) -> [f64; N] {
    let (one, mut left) = (from_fn(|k| f64::from(k == 0)), exponent.unsigned_abs());
    let mut power = one;
    while left > 0 {
        power = if left % 2 == 1 { product(power, base, times) } else { power };
        (base, left) = (product(base, base, times), left / 2);
    }
    if exponent < 0 { quotient(one, power, power[0].recip()) } else { power }
}

fn recurrence<R: Rule, const N: usize>(a: [f64; N], b: [f64; N], result: f64) -> Option<[f64; N]> {
    macro_rules! is {
        ($($Rule:ident)|*) => { false $(|| TypeId::of::<R>() == TypeId::of::<rules::$Rule>())* };
    }
    let value = |function: fn(f64, f64, f64) -> f64| function(a[0], 0.0, 0.0);
    let is_whole = b[1..].iter().all(|it| *it == 0.0) && f64::from(b[0] as i32) == b[0];
    Some(match () {
        () if is!(Add) => from_fn(|k| a[k] + b[k]),
        () if is!(Sub) => from_fn(|k| a[k] - b[k]),
        () if is!(Neg) => a.map(|it| -it),
        () if is!(Mul) => product(a, b, |a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b }),
        () if is!(Times) => product(a, b, times),
        () if is!(Damped) => product(a, b, |a, b| rules::Damped::value(a, b, 0.0)),
        () if is!(Div | Ratio | Over) => quotient(a, b, result),
        () if is!(Exp) => coupled([result; 2], derivative(a), 1.0),
        () if is!(Sin) => coupled([value(rules::Sin::value), value(rules::Cos::value)], derivative(a), -1.0),
        () if is!(Cos) => coupled([value(rules::Cos::value), -value(rules::Sin::value)], derivative(a), -1.0),
        () if is!(Sinh) => coupled([value(rules::Sinh::value), value(rules::Cosh::value)], derivative(a), 1.0),
        () if is!(Cosh) => coupled([value(rules::Cosh::value), value(rules::Sinh::value)], derivative(a), 1.0),
        () if is!(Powi) || is!(Powf) && is_whole => power(a, b[0] as i32),
        () if is!(Powf) && a[0] != 0.0 => {
            let logarithm = rules::ln(Num { value: a[0], jet: Series(a) });
            let by_base = product(derivative(whole(logarithm)), b, times);
            let by_exponent = product(derivative(b), whole(logarithm), times);
            coupled([result; 2], from_fn(|k| by_base[k] + by_exponent[k]), 1.0)
        }
        // A power of something that vanishes to some order has no derivative past that order times its exponent.
        () if is!(Powf) => {
            let order = a.iter().position(|it| *it != 0.0).map_or(f64::INFINITY, |order| order as f64) * b[0];
            from_fn(|k| if (k as f64) < order { 0.0 } else { f64::NAN })
        }
        () => return None,
    })
}

impl<const N: usize> Jet for Series<N> {
    const ORDER: usize = N - 1;
    const WIDTH: usize = 1;
    const ZERO: Self = Series([0.0; N]);
    type IsEmpty = No;
    const IS_NUMBERS: bool = true;
    const IS_SIDED: bool = true;

    fn chain<R: Rule>(mut arguments: [Num<Self>; 3], varying: u8, result: f64) -> Self {
        let values = [arguments[0].value, arguments[1].value, arguments[2].value, result];
        let counts: [bool; 3] =
            from_fn(|side| varying >> side & 1 == 1 && !arguments[side].jet.is_zero() && !R::discards(side, values));
        (0..3).filter(|side| !counts[*side]).for_each(|side| arguments[side].jet = Self::ZERO);
        if counts == [false; 3] {
            return Self::ZERO;
        }
        let [a, b, c] = arguments;
        if let Some(series) = recurrence::<R, N>(whole(a), whole(b), result) {
            return Series(series);
        }
        // Where a term reads the result, each round settles one more coefficient.
        let mut jet = Self::ZERO;
        for _ in 1..N {
            let term = |side: usize| {
                let rate = derivative(whole(arguments[side]));
                R::term(side, Num { value: rate[0], jet: Series(rate) }, [a, b, c, Num { value: result, jet }])
            };
            let slope = whole((0..3).filter(|side| counts[*side]).map(term).fold(Num::ZERO, |sum, term| sum + term));
            let next = from_fn(|k| if k == 0 { 0.0 } else { slope[k - 1] / k as f64 });
            if core::mem::replace(&mut jet.0, next) == next {
                break;
            }
        }
        jet
    }

    fn plus(self, other: Self) -> Self {
        Series(from_fn(|k| self.0[k] + other.0[k]))
    }

    fn lane(&mut self, _: usize) -> &mut f64 {
        &mut self.0[usize::from(N > 1)]
    }

    fn is_zero(self) -> bool {
        self.0[1..].iter().all(|it| *it == 0.0)
    }

    fn drift(self) -> f64 {
        self.0[1..].iter().copied().find(|it| *it != 0.0).unwrap_or(0.0)
    }
}
