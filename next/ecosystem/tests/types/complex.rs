use cotangent::check;
use cotangent::prelude::*;
use num_complex::{Complex, Complex64};

#[test]
fn a_gradient_holds_the_partials_of_the_two_parts() {
    #[autodiff]
    fn real_square(z: Complex64) -> f64 {
        (z * z).re
    }

    assert_eq!(real_square::grad(Complex::new(3.0, 4.0)), Complex::new(6.0, -8.0));
}

#[test]
fn arithmetic_with_complex_and_real_operands() {
    #[autodiff(order = 2)]
    fn all(a: Complex64, b: &Complex64, t: f64) -> Vec<Complex64> {
        let mut c = Complex::new(t, a.im);
        c *= b;
        c += t;
        c /= a;
        c -= Complex64::from(t);
        let total: Complex64 = [a, *b].iter().sum();
        vec![a + b, a - t, t - a, -a, t * b, a / t, t / a, c, total, a.conj(), a.scale(t), a.unscale(t)]
    }

    check!(all(Complex::new(0.7, -1.1), &Complex::new(-0.4, 0.9), 1.3)).unwrap();
}

#[test]
fn functions_follow_the_branch_that_was_taken() {
    #[autodiff(order = 2)]
    fn all(z: Complex64, t: f64) -> Vec<Complex64> {
        let (length, angle) = z.to_polar();
        let mut out = vec![z.exp(), z.ln(), z.sqrt(), z.cbrt(), z.inv(), z.finv(), z.powi(-3), z.powu(2), z.powf(t)];
        out.extend([z.sin(), z.cos(), z.tan(), z.sinh(), z.cosh(), z.tanh(), z.powc(z)]);
        out.extend([z.asin(), z.acos(), z.atan(), z.asinh(), z.acosh(), z.atanh()]);
        out.extend([
            Complex::from_polar(length, t * angle),
            Complex::cis(z.arg()),
            Complex::new(z.norm(), z.norm_sqr()),
        ]);
        out
    }

    for (re, im) in [(0.6, 0.3), (-1.4, 0.5), (-0.3, -1.6)] {
        check!(all(Complex::new(re, im), 1.7)).unwrap();
    }
}

#[test]
fn slopes_on_the_real_axis_and_at_the_origin() {
    #[autodiff]
    fn parts(z: Complex<f32>) -> (Complex<f32>, f32, Complex<f32>) {
        ((z + 4.0).sqrt(), z.norm(), z.powi(0))
    }

    let (_, slopes) = parts::forward(Duplicated(Complex::new(0.0, 0.0), Complex::new(0.0, 1.0)));
    assert_eq!(slopes, (Complex::new(0.0, 0.25), 0.0, Complex::new(0.0, 0.0)));
}
