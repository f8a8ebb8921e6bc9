//! `rand_distr`: the draws that are a smooth function of their parameters and of noise, which is held fixed.
//!
//! A distribution hides its parameters. But moving them moves each draw `x` to `a + b x`, or its logarithm likewise, so
//! the shadow is that of `a` and `b`, which are 0 and 1. A normal's is that of its own two, since its scale may be zero.

use super::dense::prelude::*;
use super::formulas::k;
use crate::runtime::scalar::Jet;
use crate::runtime::scalar::rules::{exp, ln};
use num_traits::{Float as Arithmetic, FloatConst};
use rand::Rng;
use rand::distr::uniform::{self, SampleUniform};
use rand::distr::{OpenClosed01, StandardUniform};
use rand_distr::{Cauchy, CauchyError, Distribution, Exp, Exp1, ExpError, Gumbel, GumbelError, LogNormal, Normal};
use rand_distr::{NormalError, Pareto, ParetoError, StandardNormal, Uniform, Weibull, WeibullError};

/// Each row is a distribution, its two floats, and how it makes a draw: the formula, its last operand, and the value.
macro_rules! distributions {
    ($($X:ident where $bounds:tt, $floats:expr, $formula:ident, $draw:expr;)*) => {
        $(distributions!(@one $X $bounds $floats, $formula, $draw);)*
    };
    (@one $X:ident [$($bounds:tt)*] $floats:expr, $formula:ident, $draw:expr) => {
        impl<T: Float + Arithmetic> Dense for $X<T> where $($bounds)* {
            type Float = T;

            #[inline]
            fn shape(&self) -> Shape {
                [2, 1]
            }

            #[inline]
            fn floats(&self) -> impl Iterator<Item = T> {
                $floats(self).into_iter()
            }
        }

        impl<T: Float + Arithmetic> Shadowed for $X<T> where $($bounds)* {
            type Shadow<M: Mode> = Fixed<M, 2, 1>;
        }

        library! {
            impl<T: Float + Arithmetic> $X<T> where $($bounds)* {
                #[recorded]
                fn sample<R: Rng + ?Sized>(&self, #[constant] generator: &mut R) -> T where T: Produced<M> {
                    let (noise, value): (T, T) = $draw(this, generator);
                    derived(tape, $formula, ((this, &noise), (d_this.shadow, Ptr::<Real<M>>::NULL)), value)
                }
            }
        }
    };
}

fn unmoved<T: Arithmetic, X>(_: &X) -> [T; 2] {
    [T::zero(), T::one()]
}

fn drawn<T: Copy, R: Rng + ?Sized>(distribution: &impl Distribution<T>, generator: &mut R) -> (T, T) {
    let value = distribution.sample(generator);
    (value, value)
}

/// A normal draws in just this way.
fn scored<T: Arithmetic, R: Rng + ?Sized>(normal: &Normal<T>, generator: &mut R) -> (T, T)
where
    StandardNormal: Distribution<T>,
{
    let score = generator.sample(StandardNormal);
    (score, normal.from_zscore(score))
}

distributions! {
    Normal where [StandardNormal: Distribution<T>], |it: &Normal<T>| [it.mean(), it.std_dev()], Affine, scored;
    LogNormal where [StandardNormal: Distribution<T>], unmoved, Powered, drawn;
    Exp where [Exp1: Distribution<T>], unmoved, Affine, drawn;
    Uniform where [T: SampleUniform], unmoved, Affine, drawn;
    Cauchy where [T: FloatConst, StandardUniform: Distribution<T>], unmoved, Affine, drawn;
    Gumbel where [OpenClosed01: Distribution<T>], unmoved, Affine, drawn;
    Weibull where [OpenClosed01: Distribution<T>], unmoved, Powered, drawn;
    Pareto where [OpenClosed01: Distribution<T>], unmoved, Powered, drawn;
}

library! {
    impl<T: Float + Arithmetic> Normal<T> where StandardNormal: Distribution<T> {
        fn new(mean: T, deviation: T) -> Result<Self, NormalError> { joined() }
        fn mean(&self) -> T { joined() }
        fn std_dev(&self) -> T { Select(|_| Some(1)) }
        fn from_zscore(&self, score: T) -> T { Affine }
    }

    impl<T: Float + Arithmetic> LogNormal<T> where StandardNormal: Distribution<T> {
        fn new(location: T, scale: T) -> Result<Self, NormalError> { LocationAndScale }
    }

    impl<T: Float + Arithmetic> Exp<T> where Exp1: Distribution<T> {
        fn new(rate: T) -> Result<Self, ExpError> { Rate }
    }

    impl<T: Float + Arithmetic + SampleUniform> Uniform<T> {
        fn new(low: T, high: T) -> Result<Self, uniform::Error> { Bounds }
        fn new_inclusive(low: T, high: T) -> Result<Self, uniform::Error> { Bounds }
    }

    impl<T: Float + Arithmetic + FloatConst> Cauchy<T> where StandardUniform: Distribution<T> {
        fn new(median: T, scale: T) -> Result<Self, CauchyError> { LocationAndScale }
    }

    impl<T: Float + Arithmetic> Gumbel<T> where OpenClosed01: Distribution<T> {
        fn new(location: T, scale: T) -> Result<Self, GumbelError> { LocationAndScale }
    }

    impl<T: Float + Arithmetic> Weibull<T> where OpenClosed01: Distribution<T> {
        fn new(scale: T, shape: T) -> Result<Self, WeibullError> { ScaleAndShape }
    }

    impl<T: Float + Arithmetic> Pareto<T> where OpenClosed01: Distribution<T> {
        fn new(scale: T, shape: T) -> Result<Self, ParetoError> { ScaleAndShape }
    }
}

closed! {
    Affine[[a, b, x]; 3] => [a + b * x];
    Powered[[a, b, x]; 3] => [if x.value == 0.0 { Num::ZERO } else { exp(a + b * ln(x)) }];
    LocationAndScale[[location, scale]; 2] => movement(location, scale);
    Rate[[rate]; 1] => movement(k(0.0), k(1.0) / rate);
    Bounds[[low, high]; 2] => movement(low, high - low);
    ScaleAndShape[[scale, shape]; 2] => movement(ln(scale), k(1.0) / shape);
}

/// The `a` and `b` that take `location + scale · noise` from where it is to where the jets move it.
fn movement<J: Jet>(location: Num<J>, scale: Num<J>) -> [Num<J>; 2] {
    let stretch = if scale.jet.is_zero() { k(1.0) } else { scale / k(scale.value) };
    [location - stretch * k(location.value), stretch]
}
