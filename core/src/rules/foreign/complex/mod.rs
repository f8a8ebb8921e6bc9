//! `num-complex`. A complex number is a pair of reals.

mod slopes;

use self::slopes::*;
use super::dense::prelude::*;
use crate::runtime::scalar::rules::{cos, hypot, sin};
use num_complex::Complex;
use num_traits::Float as Arithmetic;

impl<T: Float> Dense for Complex<T> {
    type Float = T;

    #[inline]
    fn shape(&self) -> Shape {
        [2, 1]
    }

    #[inline]
    fn floats(&self) -> impl Iterator<Item = T> {
        [self.re, self.im].into_iter()
    }
}

impl<T: Float> Exposed for Complex<T> {
    fn enter(&self, index: usize, walker: &mut impl Walker) {
        walker.enter(Label::Field(["re", "im"][index]));
    }

    #[inline]
    fn assign(&mut self, floats: &[T]) {
        *self = Complex::new(floats[0], floats[1]);
    }
}

impl<T: Float> Shadowed for Complex<T> {
    type Shadow<M: Mode> = Fixed<M, 2, 1>;
}

differentiable!([T: Element] Complex<T> => Self, |self| Complex::new(T::narrow(0.0), T::narrow(0.0)), packed T: true;);

impl<T: Element> AddScaled for Complex<T> {}
summed!([T: Float,] Complex<T>);

/// The kind of a complex number.
pub struct Plane;

terms!([T: Float] Complex<T> => Plane;);
conversions!([] f32 => Complex<f32>; [] f64 => Complex<f64>; [T: Float,] Complex<T> => Complex<T>;);
algebra!(linear Plane);
algebra! {
    Plane, Add Scalar => Plus;
    Scalar, Add Plane => Plus;
    Plane, Sub Scalar => Minus;
    Scalar, Sub Plane => Minus;
    Plane, Mul Plane => Multiplied;
    Plane, Div Plane => Divided;
    Scalar, Div Plane => Divided;
}

library! {
    impl<T: Float> Complex<T> {
        fn new(re: T, im: T) -> Self { joined() }
    }

    impl<T: Float + Arithmetic> Complex<T> {
        fn conj(&self) -> Self { Mirror }
        fn scale(&self, factor: T) -> Self { bilinear(rules::Mul) }
        fn unscale(&self, divisor: T) -> Self { curved(rules::Div) }
        fn norm(self) -> T { Length }
        fn norm_sqr(&self) -> T { SquaredLength }
        fn arg(self) -> T { Argument }
        fn from_polar(length: T, angle: T) -> Self { FromPolar }
        fn cis(angle: T) -> Self { PlanarRotation }
        fn inv(&self) -> Self { Reciprocal }
        fn finv(self) -> Self { Reciprocal }
        fn exp(self) -> Self { Exp }
        fn ln(self) -> Self { Ln }
        fn sqrt(self) -> Self { Sqrt }
        fn cbrt(self) -> Self { Cbrt }
        fn powi(&self, exponent: i32) -> Self { WholePower(exponent.into()) }
        fn powu(&self, exponent: u32) -> Self { WholePower(exponent.into()) }
        fn powf(self, exponent: T) -> Self { Power }
        fn powc(self, exponent: Self) -> Self { Power }
        fn sin(self) -> Self { Sin }
        fn cos(self) -> Self { Cos }
        fn tan(self) -> Self { Tan }
        fn sinh(self) -> Self { Sinh }
        fn cosh(self) -> Self { Cosh }
        fn tanh(self) -> Self { Tanh }
        fn asin(self) -> Self { Asin }
        fn acos(self) -> Self { Acos }
        fn atan(self) -> Self { Atan }
        fn asinh(self) -> Self { Asinh }
        fn acosh(self) -> Self { Acosh }
        fn atanh(self) -> Self { Atanh }
        #[recorded]
        fn to_polar(self) -> (T, T) where T: Shadowed<Shadow<M> = Real<M>> {
            let (polar, shadow, back) = compute(tape, ToPolar, (this,), (d_this.shadow,), |(z,)| <[T; 2]>::from(z.to_polar()));
            let pullback = move |tape: &mut Tape<M>, seed: (Real<M>, Real<M>)| {
                accumulate(d_this.cell, back(tape, <[Real<M>; 2]>::from(seed)).0);
            };
            (polar.into(), hold(tape, shadow.into(), pullback))
        }
    }
}

observers!([T] Complex<T>: __std_is_nan __std_is_infinite __std_is_finite __std_is_normal;);

closed! {
    Mirror[[re, im]; 2] => [re, -im];
    Argument[[re, im]; 2] => [atan2(im, re)];
    ToPolar[[re, im]; 2] => [hypot(re, im), atan2(im, re)];
    FromPolar[[length, angle]; 2] => [length * cos(angle), length * sin(angle)];
}
