//! Traits that slices implement, which need no option and can still be used as `dyn`.

use crate::fixtures::POINTS;
use cotangent::prelude::*;

#[autodiff]
trait Energy {
    fn energy(&self, weights: &[f64]) -> f64;

    fn damp(&mut self, factor: f64);

    fn doubled(&self, weights: &[f64]) -> f64 {
        2.0 * Self::energy(self, weights)
    }

    fn offset(&self) -> f64 {
        1.0
    }
}

#[autodiff]
impl Energy for [f64] {
    fn energy(&self, weights: &[f64]) -> f64 {
        self.iter().zip(weights).map(|(x, w)| w * x * x).sum()
    }

    fn damp(&mut self, factor: f64) {
        self.iter_mut().for_each(|x| *x *= factor);
    }

    fn offset(&self) -> f64 {
        self[0].sin()
    }
}

#[autodiff]
impl Energy for f64 {
    fn energy(&self, weights: &[f64]) -> f64 {
        weights[0] * self.cos()
    }

    fn damp(&mut self, factor: f64) {
        *self /= factor;
    }
}

#[autodiff]
fn damped<T: Energy + ?Sized>(state: &mut T, x: &[f64]) -> f64 {
    state.damp(x[1]);
    state.doubled(x) + state.offset()
}

#[autodiff]
fn total(x: &[f64]) -> f64 {
    let (mut many, mut one) = (x.to_vec(), x[2]);
    many.damp(x[0]);
    let by_path = <[f64] as Energy>::energy(x, &many) + <f64 as Energy>::doubled(&one, x);
    damped(&mut many[1..], x) * damped(&mut one, x) + [x[0], x[1]].offset() + by_path
}

#[test]
fn required_default_and_overridden_methods() {
    assert_derivatives!(total, POINTS[0], POINTS[1]);
}

#[test]
fn the_trait_can_be_an_object() {
    let object: Box<dyn Energy> = Box::new(0.0);
    assert_eq!(object.doubled(&[3.0]), 6.0);
}

#[test]
fn jacobians_and_hessians() {
    #[autodiff]
    fn cubes(x: &[f64]) -> f64 {
        x.energy(x)
    }
    assert_eq!(cubes::jacobian(&[1.0, 2.0]).as_slice(), [3.0, 12.0]);
    assert_eq!(cubes::hessian(&[1.0, 2.0]).as_slice(), [6.0, 0.0, 0.0, 12.0]);
}

#[test]
fn a_generic_method_needs_no_option() {
    #[autodiff]
    trait Summed {
        fn summed(&self, term: impl Fn(f64) -> f64) -> f64;

        fn plain_sum(&self) -> f64 {
            self.summed(|x| x)
        }
    }
    #[autodiff]
    impl Summed for [f64] {
        fn summed(&self, term: impl Fn(f64) -> f64) -> f64 {
            self.iter().map(|x| term(*x)).sum()
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.summed(|v| v * x[0]) * x.plain_sum()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn a_blanket_impl_serves_sized_types_and_slices() {
    #[autodiff]
    trait Root {
        fn root(&self, _weights: &[f64]) -> f64 {
            0.0
        }
    }
    #[autodiff]
    impl<T: Energy + ?Sized> Root for T {
        fn root(&self, weights: &[f64]) -> f64 {
            self.energy(weights).abs().sqrt()
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.root(x) + x[1].root(x)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn the_option_lets_a_default_have_any_supertrait() {
    #[autodiff(slices)]
    trait Scaled: Energy {
        fn scaled(&self, weights: &[f64]) -> f64 {
            weights[1] * self.energy(weights)
        }
    }
    #[autodiff]
    impl Scaled for [f64] {}
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.scaled(x)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
#[should_panic(expected = "whose `impl` has no derivative")]
fn a_plain_impl_is_not_taken_for_the_default() {
    #[autodiff]
    trait First {
        fn head(&self) -> f64 {
            0.0
        }
    }
    impl First for [f64] {
        fn head(&self) -> f64 {
            self[0]
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.head()
    }
    f::grad(&[1.0]);
}
