//! Impls of a trait that have type parameters of their own.

use crate::fixtures::POINTS;
use cotangent::prelude::*;

#[autodiff]
trait Kernel {
    fn eval(&self, at: f64) -> f64;

    fn squared(&self, at: f64) -> f64 {
        self.eval(at).powi(2)
    }
}

#[derive(Differentiable)]
struct Line(f64);

#[derive(Differentiable)]
struct Scaled<K>(K, f64);

#[derive(Differentiable)]
struct Both<A, B>(A, Vec<B>);

#[autodiff]
impl Kernel for Line {
    fn eval(&self, at: f64) -> f64 {
        self.0 * at
    }
}

#[autodiff]
impl<K: Kernel> Kernel for Scaled<K> {
    fn eval(&self, at: f64) -> f64 {
        let Self(inner, scale) = self;
        inner.eval(at * scale).sin()
    }
}

#[autodiff]
impl<A, B> Kernel for Both<A, B>
where
    A: Kernel,
    B: Kernel,
{
    fn eval(&self, at: f64) -> f64 {
        self.1.iter().map(|part| part.squared(at)).sum::<f64>() * self.0.eval(at)
    }
}

#[test]
fn an_impl_calls_the_methods_of_its_parameters() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let parts = vec![Scaled(Line(x[1]), x[2]), Scaled(Line(x[3]), 2.0)];
        Scaled(Both(Line(x[0]), parts), x[4]).squared(x[5])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
    let object: &dyn Kernel = &Scaled(Line(0.0), 1.0);
    assert_eq!(object.eval(1.0), 0.0);
}

#[test]
fn an_impl_is_generic_over_a_float() {
    #[autodiff]
    trait Shape<T: num_traits::Float> {
        fn area(&self, scale: T) -> T;
    }
    #[derive(Differentiable)]
    struct Square<T>(T);
    #[autodiff]
    impl<T: num_traits::Float> Shape<T> for Square<T> {
        fn area(&self, scale: T) -> T {
            (self.0 * scale).powi(2) + self.0.sin()
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        Square(x[0]).area(x[1])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn an_annotated_inherent_method_wins_over_the_traits() {
    #[derive(Differentiable)]
    struct Twice<K>(K);
    #[autodiff]
    impl<K: Kernel> Twice<K> {
        fn eval(&self, at: f64) -> f64 {
            self.0.eval(self.0.eval(at))
        }
    }
    #[autodiff]
    impl<K: Kernel> Kernel for Twice<K> {
        fn eval(&self, at: f64) -> f64 {
            at
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        Twice(Line(x[0])).eval(x[1]) * Twice(Line(x[0])).squared(x[2])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn a_parameter_may_be_a_slice() {
    #[autodiff]
    trait Norm {
        fn norm(&self) -> f64;
    }
    #[autodiff]
    impl Norm for f64 {
        fn norm(&self) -> f64 {
            self * self
        }
    }
    #[autodiff]
    impl<T: Norm> Norm for [T] {
        fn norm(&self) -> f64 {
            self.iter().map(|item| item.norm()).sum()
        }
    }
    #[autodiff]
    fn root<T: Norm + ?Sized>(value: &T) -> f64 {
        value.norm().sqrt()
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        root(x) * root(&x[1])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}
