//! Each form of a `foreign` declaration. The module `other` stands for a crate that knows nothing of cotangent.

use cotangent::check;
use cotangent::prelude::*;
use other::{Gain, Special, cube};

mod other {
    pub fn cube(x: f64) -> f64 {
        x * x * x
    }
    pub fn scale(out: &mut [f64], x: f64) {
        out.iter_mut().for_each(|o| *o *= x)
    }
    pub trait Special {
        fn twice(self) -> Self;
    }
    impl Special for f64 {
        fn twice(self) -> f64 {
            2.0 * self
        }
    }
    #[derive(Clone, Copy)]
    pub struct Gain(pub f64);
    impl Gain {
        pub fn by_value(self, x: f64) -> f64 {
            self.0 * x
        }
        pub fn fivefold(x: f64) -> f64 {
            5.0 * x
        }
        pub fn bump(&mut self, x: f64) -> f64 {
            self.0 += 1.0;
            self.0 * x
        }
    }
}
mod declarations {
    use super::other::{self, Gain};
    use cotangent::prelude::*;
    #[autodiff(foreign = other::cube, order = 2, partials(x = 3.0 * x * x))]
    fn cube(x: f64) -> f64;
    #[autodiff(foreign = <f64 as other::Special>::twice, partials(x = 2.0))]
    fn twice(x: f64) -> f64;
    #[autodiff(foreign = Gain::by_value, this = Const, partials(x = this.0))]
    fn by_value(this: Gain, x: f64) -> f64;
    #[autodiff(foreign = Gain::fivefold, partials(x = 5.0))]
    fn fivefold(x: f64) -> f64;
    #[autodiff(foreign = Gain::bump, this = Const, partials(x = this.0 + 1.0))]
    fn bump(this: &mut Gain, x: f64) -> f64;
    #[autodiff(foreign = other::scale)]
    fn scale(out: &mut [f64], x: f64);
    #[rrule(scale, out = Duplicated, x = Active, keep(out))]
    fn scale_rrule(out: &mut [f64], x: f64) -> ((), impl FnOnce((), &[f64], &mut [f64]) -> f64) {
        (scale(out, x), move |(), old, d| {
            let g = old.iter().zip(&*d).map(|(a, b)| a * b).sum();
            d.iter_mut().for_each(|d| *d *= x);
            g
        })
    }
}

#[test]
fn functions_and_methods_are_called_as_they_are() {
    #[autodiff(gain = Const)]
    fn f(x: f64, gain: &Gain) -> f64 {
        let (mut own, mut v) = (*gain, [x, 1.0]);
        other::scale(&mut v, x);
        let methods = other::cube(x).twice() + gain.by_value(x) + Gain::fivefold(x) + own.bump(x);
        methods + v[0] * v[1] + v.iter().copied().map(cube).sum::<f64>()
    }
    check!(f(0.7, &Gain(2.0))).unwrap();
}

#[test]
fn partials_have_second_derivatives() {
    #[autodiff]
    fn f(x: f64) -> f64 {
        cube(x * x)
    }
    assert_eq!(f::hvp(1.0, 1.0), 30.0);
}
