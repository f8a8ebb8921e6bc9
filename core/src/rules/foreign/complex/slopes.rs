//! Holomorphic functions. Forward mode multiplies by their slope, and reverse mode by its conjugate.

use crate::rules::foreign::dense::Shape;
use crate::rules::foreign::formulas::geometry::atan2;
use crate::rules::foreign::formulas::{Block, Formula, Reads, add, add_jet, k, scaled};
use crate::runtime::scalar::rules::{cos, cosh, exp, hypot, ln, sin, sinh, times};
use crate::runtime::scalar::{Jet, Num};
use core::ops;

/// A complex number whose parts have jets.
#[derive(Clone, Copy)]
struct Z<J>(Num<J>, Num<J>);

impl<J: Jet> ops::Mul for Z<J> {
    type Output = Self;

    #[inline]
    fn mul(self, Z(c, d): Self) -> Self {
        Z(self.0 * c - self.1 * d, self.0 * d + self.1 * c)
    }
}

impl<J: Jet> Z<J> {
    /// A real operand has no second part.
    fn of(block: Block<J>) -> Self {
        Z(block.get(0), block.get(1))
    }

    fn real(value: f64) -> Self {
        Z(k(value), k(0.0))
    }

    fn is_origin(self) -> bool {
        self.0.value == 0.0 && self.1.value == 0.0
    }

    fn scaled(self, factor: f64) -> Self {
        Z(self.0 * k(factor), self.1 * k(factor))
    }

    fn plus_one(self) -> Self {
        Z(self.0 + k(1.0), self.1)
    }

    fn times_i(self) -> Self {
        Z(-self.1, self.0)
    }

    /// It squares nothing, so it does not overflow.
    fn recip(self) -> Self {
        let length = hypot(self.0, self.1);
        Z(self.0 / length / length, -self.1 / length / length)
    }

    fn sinh(self) -> Self {
        Z(sinh(self.0) * cos(self.1), cosh(self.0) * sin(self.1))
    }

    fn cosh(self) -> Self {
        Z(cosh(self.0) * cos(self.1), sinh(self.0) * sin(self.1))
    }

    fn sin(self) -> Self {
        self.times_i().sinh().times_i().scaled(-1.0)
    }

    fn cos(self) -> Self {
        self.times_i().cosh()
    }

    /// `1 - tanh²` would cancel in the tails.
    fn sech_squared(self) -> Self {
        let Z(re, im) = self.scaled(-2.0 * self.0.value.signum());
        let decay = Z(exp(re) * cos(im), exp(re) * sin(im));
        let share = decay.plus_one().recip();
        decay.scaled(4.0) * share * share
    }

    fn power(self, exponent: i64) -> Self {
        let (base, bits) = (if exponent < 0 { self.recip() } else { self }, exponent.unsigned_abs());
        (0..u64::BITS - bits.leading_zeros())
            .rev()
            .fold(Self::real(1.0), |power, bit| if bits >> bit & 1 == 1 { power * power * base } else { power * power })
    }
}

/// `b · a^(b - 1)`, where `r` is `a^b`.
fn power_slope<J: Jet>(a: Z<J>, b: Z<J>, r: Z<J>) -> Z<J> {
    let exponent = b.0.value;
    match a.is_origin() {
        true if b.is_origin() || exponent > 2.0 => Z::real(0.0),
        true if b.1.value == 0.0 && (exponent == 1.0 || exponent == 2.0) => b * a.power(exponent as i64 - 1),
        // The slope is zero, and has no slope itself.
        true if exponent > 1.0 => Z(times(a.0, k(f64::NAN)), times(a.1, k(f64::NAN))),
        _ => b * r * a.recip(),
    }
}

fn exponent_slope<J: Jet>(a: Z<J>, b: Z<J>, r: Z<J>) -> Z<J> {
    if a.is_origin() && b.0.value > 0.0 { Z::real(0.0) } else { r * Z(ln(hypot(a.0, a.1)), atan2(a.1, a.0)) }
}

/// Declares holomorphic functions by their slope in each operand. A slope in terms of the result `r` follows the branch
/// that was taken.
macro_rules! holomorphic {
    ($this:ident, $a:ident, $b:ident, $r:ident; $($Name:ident $(($Field:ty))? => [$($slope:expr),+];)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $Name $((pub $Field))?;

        #[allow(unused_variables)]
        impl $Name {
            #[inline]
            fn slope<J: Jet>($this, side: usize, operands: &[Block<J>], $r: Z<J>) -> Option<Z<J>> {
                let ($a, $b) = (Z::of(operands[0]), Z::of(operands[operands.len() - 1]));
                let mut sides = 0..;
                $(if sides.next() == Some(side) { return Some($slope) })+
                None
            }
        }

        impl Formula for $Name {
            #[inline]
            fn reads(&self) -> Reads {
                Reads::All
            }

            #[inline]
            fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
                let value = Z(k(result[0].value), k(result[1].value));
                (0..operands.len()).for_each(|side| push(Z::of(operands[side]), self.slope(side, operands, value), result));
            }

            #[inline]
            fn pull<J: Jet>(&self, side: usize, all: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
                pull(Z(seeds[0], seeds[1]), self.slope(side, all, Z::of(result)), slopes);
            }
        }
    )*};
}

#[inline]
fn push<J: Jet>(Z(re, im): Z<J>, slope: Option<Z<J>>, result: &mut [Num<J>]) {
    let Some(Z(Num { value: c, .. }, Num { value: d, .. })) = slope else { return };
    add_jet(&mut result[0], scaled(re, c) + scaled(im, -d));
    add_jet(&mut result[1], scaled(re, d) + scaled(im, c));
}

#[inline]
fn pull<J: Jet>(Z(re, im): Z<J>, slope: Option<Z<J>>, slopes: &mut [Num<J>]) {
    let Some(Z(c, d)) = slope else { return };
    let terms = [times(re, c) + times(im, d), times(im, c) - times(re, d)];
    slopes.iter_mut().zip(terms).for_each(|(slope, term)| add(slope, term));
}

holomorphic! {
    self, a, b, r;
    Plus => [Z::real(1.0), Z::real(1.0)];
    Minus => [Z::real(1.0), Z::real(-1.0)];
    Multiplied => [b, a];
    Divided => [b.recip(), r.scaled(-1.0) * b.recip()];
    Reciprocal => [r.scaled(-1.0) * r];
    Exp => [r];
    Ln => [a.recip()];
    Sqrt => [r.scaled(2.0).recip()];
    Cbrt => [(r * r).scaled(3.0).recip()];
    WholePower(i64) => [if self.0 == 0 { Z::real(0.0) } else { a.power(self.0 - 1).scaled(self.0 as f64) }];
    Power => [power_slope(a, b, r), exponent_slope(a, b, r)];
    Sin => [a.cos()];
    Cos => [a.sin().scaled(-1.0)];
    Tan => [a.times_i().sech_squared()];
    Sinh => [a.cosh()];
    Cosh => [a.sinh()];
    Tanh => [a.sech_squared()];
    Asin => [r.cos().recip()];
    Acos => [r.sin().recip().scaled(-1.0)];
    Atan => [a.times_i().plus_one().recip() * a.times_i().scaled(-1.0).plus_one().recip()];
    Asinh => [r.cosh().recip()];
    Acosh => [r.sinh().recip()];
    Atanh => [a.plus_one().recip() * a.scaled(-1.0).plus_one().recip()];
}
