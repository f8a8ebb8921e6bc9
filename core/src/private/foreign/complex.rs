//! `num-complex`. A complex number is a pair of reals, so a gradient is `∂f/∂re + i ∂f/∂im`.

use super::Modelled;
use super::operators::{Complexes, conversions};
use super::packed::{fields, packed, totals};
use super::rules::{
    At, Conjugate, Curved, Joined, Length, Product, Quotient, RESULT, Reads, Rule, SquaredLength, of_factor,
};
use crate::__private::{Guard, Scalar, math};
use crate::{autodiff, constant};
use cotangent_macros::primitives;
use num_complex::Complex;
use num_traits::Float;

pub mod variants {
    pub use super::{ComplexFormulas as _, ComplexFunctions as _, ComplexMethods as _};
}

packed!([T: Scalar,] Complex<T> = [T; 2, 1], Complexes, |z: &Complex<T>| [z.re, z.im], |[re, im]: [T; 2]| Complex { re, im });
fields!([T: Scalar,] Complex<T>, |z| re: T = z.re, im: T = z.im);
conversions!(T: [T: Scalar,] T => Complex<T>;);
totals!([T: Float] Complex<T>, Complex::new(T::zero(), T::zero()));

/// The first and second derivatives of a function, at `z`, where its value is `w`.
pub trait Slopes: 'static {
    fn first<T: Float>(&self, z: Complex<T>, w: Complex<T>) -> Complex<T>;
    fn second<T: Float>(&self, z: Complex<T>, w: Complex<T>) -> Complex<T>;
}

pub struct Holomorphic<F>(F);

impl<F> Holomorphic<F> {
    #[inline(always)]
    fn new(slopes: F) -> Self {
        Self(slopes)
    }
}

impl<F: Slopes> Reads for Holomorphic<F> {
    type Form = Curved;
}

#[inline(always)]
fn number<T: Float>(at: &impl At<T>, operand: usize) -> Complex<T> {
    Complex::new(at.floats(operand)[0], at.floats(operand)[1])
}

impl<T: Scalar + Float, F: Slopes> Rule<T> for Holomorphic<F> {
    #[inline]
    fn push(&self, at: &impl At<T>, _: usize, tangent: &[T], out: &mut [T]) {
        let slope = self.0.first(number(at, 0), number(at, RESULT));
        of_factor([slope.re, slope.im], 2, |output, input, partial| {
            out[output] += math::times(tangent[input], partial)
        });
    }

    #[inline]
    fn pull(&self, at: &impl At<T>, _: usize, seed: &[T], shadow: &mut [T]) {
        let slope = self.0.first(number(at, 0), number(at, RESULT));
        of_factor([slope.re, slope.im], 2, |output, input, partial| {
            shadow[input] += math::times(seed[output], partial)
        });
    }

    fn bend(&self, [at, dots]: [&impl At<T>; 2], _: usize, seed: &[T], shadow: &mut [T], guard: Guard) {
        let change = self.0.second(number(at, 0), number(at, RESULT)) * number(dots, 0);
        of_factor([change.re, change.im], 2, |output, input, change| {
            shadow[input] += guard.apply(seed[output], change)
        });
    }
}

pub struct Power(i32);

/// `factor * z^exponent`, which is zero for a zero factor even at the origin.
fn monomial<T: Float>(factor: T, z: Complex<T>, exponent: i32) -> Complex<T> {
    if factor.is_zero() { factor.into() } else { z.powi(exponent) * factor }
}

impl Slopes for Power {
    fn first<T: Float>(&self, z: Complex<T>, _: Complex<T>) -> Complex<T> {
        monomial(T::from(self.0).unwrap_or_else(T::nan), z, self.0.saturating_sub(1))
    }

    fn second<T: Float>(&self, z: Complex<T>, _: Complex<T>) -> Complex<T> {
        let exponent = T::from(self.0).unwrap_or_else(T::nan);
        monomial(exponent * (exponent - T::one()), z, self.0.saturating_sub(2))
    }
}

macro_rules! functions {
    (|$z:ident, $w:ident, $one:ident| $($method:ident $name:ident: $first:expr, $second:expr;)*) => {
        $(
            pub struct $name;

            #[allow(unused_variables)]
            impl Slopes for $name {
                #[inline]
                fn first<T: Float>(&self, $z: Complex<T>, $w: Complex<T>) -> Complex<T> {
                    let $one = Complex::from(T::one());
                    $first
                }

                fn second<T: Float>(&self, $z: Complex<T>, $w: Complex<T>) -> Complex<T> {
                    let $one = Complex::from(T::one());
                    $second
                }
            }
        )*

        #[primitives(ComplexFunctions, T)]
        impl<T: Scalar + Float> Complex<T> {
            $(fn $method(self) -> Self { Holomorphic::<$name>::new($name) })*
        }
    };
}

// An inverse function's slopes are written with its value, so that they are those of the branch that was taken.
functions! {
    |z, w, one|
    exp Exp: w, w;
    ln Ln: z.finv(), -z.finv().powi(2);
    sqrt Sqrt: (w + w).finv(), -(w + w).finv().powi(2) * w.finv();
    cbrt Cbrt: (w * (w + w + w)).finv(), -(one + one) * (w * (w + w + w)).finv().powi(2) * w.finv();
    finv Reciprocal: -w * w, (w + w) * w * w;
    sin Sin: z.cos(), -w;
    cos Cos: -z.sin(), -w;
    tan Tan: z.cos().finv().powi(2), (w + w) * z.cos().finv().powi(2);
    sinh Sinh: z.cosh(), w;
    cosh Cosh: z.sinh(), w;
    tanh Tanh: z.cosh().finv().powi(2), -(w + w) * z.cosh().finv().powi(2);
    asin Asin: w.cos().finv(), z * w.cos().finv().powi(3);
    acos Acos: -w.sin().finv(), -z * w.sin().finv().powi(3);
    atan Atan: (one + z * z).finv(), -(z + z) * (one + z * z).finv().powi(2);
    asinh Asinh: w.cosh().finv(), -z * w.cosh().finv().powi(3);
    acosh Acosh: w.sinh().finv(), -z * w.sinh().finv().powi(3);
    atanh Atanh: (one - z * z).finv(), (z + z) * (one - z * z).finv().powi(2);
}

#[primitives(ComplexMethods, T)]
impl<T: Scalar + Float> Complex<T> {
    fn new(re: T, im: T) -> Self {
        Joined
    }
    fn conj(&self) -> Self {
        Conjugate::<true>
    }
    fn norm(self) -> T {
        Length
    }
    fn norm_sqr(&self) -> T {
        SquaredLength
    }
    fn scale(&self, factor: T) -> Self {
        Product
    }
    fn unscale(&self, divisor: T) -> Self {
        Quotient
    }
    fn inv(&self) -> Self {
        Holomorphic::<Reciprocal>::new(Reciprocal)
    }
    fn powi(&self, exponent: i32) -> Self {
        Holomorphic::<Power>::new(Power(exponent))
    }
    fn powu(&self, exponent: u32) -> Self {
        Holomorphic::<Power>::new(Power(exponent.try_into().unwrap_or(i32::MAX)))
    }
}

#[autodiff(crate = crate, order = 2, __extension = ComplexFormulas)]
impl<T: Float> Complex<T> {
    #[inline]
    fn arg(self) -> T {
        T::atan2(self.im, self.re)
    }

    #[inline]
    fn to_polar(self) -> (T, T) {
        (self.norm(), T::atan2(self.im, self.re))
    }

    #[inline]
    fn from_polar(length: T, angle: T) -> Self {
        Self::new(length * angle.cos(), length * angle.sin())
    }

    #[inline]
    fn cis(angle: T) -> Self {
        Self::new(angle.cos(), angle.sin())
    }

    #[inline]
    fn powf(self, exponent: T) -> Self {
        Modelled::of(constant(self.powf(exponent)), (self.ln() * exponent).exp())
    }

    #[inline]
    fn powc(self, exponent: Self) -> Self {
        Modelled::of(constant(self.powc(exponent)), (self.ln() * exponent).exp())
    }
}
