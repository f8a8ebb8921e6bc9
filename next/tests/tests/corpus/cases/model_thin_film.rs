use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable, Clone, Copy, Default)]
struct Complex<T> { re: T, im: T }

#[autodiff]
impl<T: num_traits::Float> std::ops::Mul for Complex<T> { type Output = Self; fn mul(self, o: Self) -> Self { Complex { re: self.re * o.re - self.im * o.im, im: self.re * o.im + self.im * o.re } } }

#[autodiff]
impl<T: num_traits::Float> std::ops::Add for Complex<T> { type Output = Self; fn add(self, o: Self) -> Self { Complex { re: self.re + o.re, im: self.im + o.im } } }

#[autodiff]
impl<T: num_traits::Float> Complex<T> {
    fn real(re: T) -> Self { Complex { re, im: T::zero() } }
    fn imaginary(im: T) -> Self { Complex { re: T::zero(), im } }
    fn norm_sqr(&self) -> T { self.re.powi(2) + self.im.powi(2) }
}
type C = Complex<f64>;

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let (mut b, mut c) = (C::real(1.0), C::real(1.52));
    for layer in x.chunks(2).rev() {
        let &[index, thickness] = layer else { unreachable!() };
        let n = 1.0 + index;
        let (sin, cos) = (n * thickness).sin_cos();
        (b, c) = (C::real(cos) * b + C::imaginary(sin / n) * c, C::imaginary(n * sin) * b + C::real(cos) * c);
    }
    (b + c * C::real(-1.0)).norm_sqr() / (b + c).norm_sqr()
}
