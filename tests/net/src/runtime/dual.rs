//! The oracle: a float that carries its partial derivatives, under the names that programs use for `f64`.

use std::borrow::Borrow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::iter::{Product, Sum};
use std::{array, fmt, ops};

use super::effects;

/// How many floats a program takes.
pub const INPUTS: usize = 4;
const LARGEST: f64 = 1e6;
const KINK_WIDTH: f64 = 1e-9;

thread_local!(static IS_DOUBTFUL: Cell<bool> = const { Cell::new(false) });

/// Whether a value has grown huge or met a kink since the last call. If so, the slopes prove nothing.
pub fn take_doubt() -> bool {
    IS_DOUBTFUL.take()
}

/// A value, computed exactly as an `f64` is, and its gradient.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dual {
    /// The value.
    pub value: f64,
    /// Its partial derivative by each input.
    pub slopes: [f64; INPUTS],
    /// How large the slopes would be if nothing cancelled. Their rounding error is in proportion to it.
    pub reach: f64,
}

/// A constant.
pub const fn lit(value: f64) -> Dual {
    Dual { value, slopes: [0.0; INPUTS], reach: 0.0 }
}

/// Stands in for `cotangent::constant`.
pub fn constant(dual: Dual) -> Dual {
    lit(dual.value)
}

/// [`effects::draw`] for dual numbers.
pub fn draw() -> Dual {
    lit(effects::draw())
}

/// [`effects::seen`] for dual numbers.
pub fn seen(dual: Dual) -> bool {
    effects::seen(dual.value)
}

/// Stands in for `as f64`.
pub trait Lift {
    /// The number as a constant.
    fn lift(self) -> Dual;
}

impl Lift for u32 {
    fn lift(self) -> Dual {
        lit(self.into())
    }
}

/// The chain rule, from each operand and the partial derivative by it.
fn chain<const N: usize>(value: f64, operands: [Dual; N], partials: [f64; N]) -> Dual {
    let terms = || operands.iter().zip(partials);
    let slopes = array::from_fn(|i| terms().map(|(operand, partial)| partial * operand.slopes[i]).sum());
    // A partial near zero may itself have cancelled, so it counts for a little more.
    let reach = terms().map(|(operand, partial)| (partial.abs() + 1e-3) * operand.reach).sum();
    let is_bounded = value.abs() < LARGEST && reach < LARGEST;
    IS_DOUBTFUL.set(IS_DOUBTFUL.get() || !is_bounded);
    Dual { value, slopes, reach }
}

macro_rules! functions {
    ($($name:ident($x:ident $(, $y:ident)*) => [$($partial:expr),*];)*) => {$(
        #[doc = concat!("As [`f64::", stringify!($name), "`].")]
        pub fn $name(self $(, $y: Dual)*) -> Dual {
            let operands = [self $(, $y)*];
            let [$x $(, $y)*] = operands.map(|operand| operand.value);
            chain($x.$name($($y),*), operands, [$($partial),*])
        }
    )*};
}

impl Dual {
    /// The input at `position`.
    pub fn input(position: usize, value: f64) -> Dual {
        Dual { value, slopes: array::from_fn(|i| f64::from(i == position)), reach: 1.0 }
    }

    functions! {
        sin(x) => [x.cos()];
        cos(x) => [-x.sin()];
        tanh(x) => [x.cosh().powi(-2)];
        atan(x) => [1.0 / (1.0 + x * x)];
        exp(x) => [x.exp()];
        ln(x) => [1.0 / x];
        sqrt(x) => [0.5 / x.sqrt()];
        powf(x, y) => [y * x.powf(y - 1.0), x.powf(y) * x.ln()];
        hypot(x, y) => [x / x.hypot(y), y / x.hypot(y)];
        mul_add(x, y, z) => [y, x, 1.0];
    }

    /// As [`f64::powi`].
    pub fn powi(self, power: i32) -> Dual {
        chain(self.value.powi(power), [self], [f64::from(power) * self.value.powi(power - 1)])
    }

    /// As [`f64::abs`].
    pub fn abs(self) -> Dual {
        Dual { value: self.value.abs(), ..self.max(-self) }
    }

    /// As [`f64::max`].
    pub fn max(self, other: Dual) -> Dual {
        Dual { value: self.value.max(other.value), ..if self > other { self } else { other } }
    }

    /// As [`f64::min`].
    pub fn min(self, other: Dual) -> Dual {
        Dual { value: self.value.min(other.value), ..if self < other { self } else { other } }
    }

    /// As [`f64::clamp`].
    pub fn clamp(self, low: Dual, high: Dual) -> Dual {
        Dual { value: self.value.clamp(low.value, high.value), ..self.max(low).min(high) }
    }

    /// As [`f64::total_cmp`].
    pub fn total_cmp(&self, other: &Dual) -> Ordering {
        self.value.total_cmp(&other.value)
    }
}

impl PartialEq for Dual {
    fn eq(&self, other: &Dual) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Dual {
    fn partial_cmp(&self, other: &Dual) -> Option<Ordering> {
        let is_kink = (self.value - other.value).abs() < KINK_WIDTH && self.slopes != other.slopes;
        IS_DOUBTFUL.set(IS_DOUBTFUL.get() || is_kink);
        self.value.partial_cmp(&other.value)
    }
}

macro_rules! operators {
    ($($Op:ident $op:ident, $Assign:ident $assign:ident, |$x:pat_param, $y:pat_param| $partials:expr;)*) => {$(
        impl<Right: Borrow<Dual>> ops::$Op<Right> for Dual {
            type Output = Dual;
            fn $op(self, right: Right) -> Dual {
                let right = *right.borrow();
                let ($x, $y) = (self.value, right.value);
                chain(ops::$Op::$op(self.value, right.value), [self, right], $partials)
            }
        }

        impl<Right: Borrow<Dual>> ops::$Op<Right> for &Dual {
            type Output = Dual;
            fn $op(self, right: Right) -> Dual {
                ops::$Op::$op(*self, right)
            }
        }

        impl ops::$Assign for Dual {
            fn $assign(&mut self, right: Dual) {
                *self = ops::$Op::$op(*self, right);
            }
        }
    )*};
}

operators! {
    Add add, AddAssign add_assign, |_, _| [1.0, 1.0];
    Sub sub, SubAssign sub_assign, |_, _| [1.0, -1.0];
    Mul mul, MulAssign mul_assign, |x, y| [y, x];
    Div div, DivAssign div_assign, |x, y| [1.0 / y, -x / y / y];
}

impl ops::Neg for Dual {
    type Output = Dual;
    fn neg(self) -> Dual {
        chain(-self.value, [self], [-1.0])
    }
}

impl Sum for Dual {
    fn sum<I: Iterator<Item = Dual>>(items: I) -> Dual {
        // An empty sum of floats is a zero whose sign is std's choice.
        items.fold(lit(std::iter::empty::<f64>().sum()), ops::Add::add)
    }
}

impl Product for Dual {
    fn product<I: Iterator<Item = Dual>>(items: I) -> Dual {
        items.fold(lit(1.0), ops::Mul::mul)
    }
}

impl fmt::Display for Dual {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slopes_agree_with_differences() {
        let functions: [fn(Dual, Dual) -> Dual; 8] = [
            |x, y| (x + y) * (x - y) / -y,
            |x, y| x.sin() * y.cos(),
            |x, y| x.tanh() * y.atan(),
            |x, y| x.exp() * y.ln() * x.sqrt(),
            |x, y| x.powf(y) + y.powi(3),
            |x, y| x.hypot(y).mul_add(x, y),
            |x, y| (x - y).abs() * x.max(y) + x.min(y).clamp(lit(0.0), lit(1.0)),
            |x, y| [x, y].into_iter().sum::<Dual>() * [x, y].into_iter().product::<Dual>(),
        ];
        for (number, function) in functions.into_iter().enumerate() {
            let slopes = function(Dual::input(0, 0.7), Dual::input(1, 1.3)).slopes;
            for (slope, (dx, dy)) in slopes.into_iter().zip([(1e-6, 0.0), (0.0, 1e-6), (0.0, 0.0)]) {
                let at = |side: f64| function(lit(0.7 + side * dx), lit(1.3 + side * dy)).value;
                assert!((slope - (at(1.0) - at(-1.0)) / 2e-6).abs() < 1e-7, "function {number}");
            }
        }
        assert!(!take_doubt());
    }

    #[test]
    fn kinks_and_huge_values_are_doubted() {
        let x = Dual::input(0, 2.0);
        let doubts = |_: Dual| take_doubt();
        assert!(doubts(x.max(lit(2.0))));
        assert!(doubts(x.powi(30)));
        assert!(!doubts(x.max(x)));
    }
}
