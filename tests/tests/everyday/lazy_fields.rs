//! Closures and iterators in the fields of generic structs.

use crate::fixtures::POINTS;
use cotangent::prelude::*;

#[test]
fn a_closure_whose_bound_is_on_the_impl() {
    #[derive(Differentiable)]
    struct Curve<T, F> {
        origin: T,
        shape: F,
    }
    #[autodiff]
    impl<F: Fn(f64) -> f64> Curve<f64, F> {
        fn new(origin: f64, shape: F) -> Self {
            Curve { origin, shape }
        }

        fn at(&self, t: f64) -> f64 {
            (self.shape)(t - self.origin)
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let wave = Curve { origin: x[0], shape: |t: f64| (x[1] * t).sin() };
        let square = Curve { origin: x[2], shape: |t: f64| t * t };
        let nested = Curve::new(0.5, |t| wave.at(t) * x[3]);
        wave.at(x[4]) * square.at(x[5]) + nested.at(x[2])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn adaptors_of_the_users_own_nest() {
    #[derive(Differentiable)]
    struct Smooth<I> {
        source: I,
        blend: f64,
        held: f64,
    }
    #[autodiff]
    impl<I: Iterator<Item = f64>> Smooth<I> {
        fn new(source: I, blend: f64) -> Self {
            Self { source, blend, held: 0.0 }
        }
    }
    #[autodiff]
    impl<I: Iterator<Item = f64>> Iterator for Smooth<I> {
        type Item = f64;

        fn next(&mut self) -> Option<f64> {
            self.held += self.blend * (self.source.next()? - self.held);
            Some(self.held)
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let once = Smooth::new(x.iter().map(|v| v.sin()), x[0]);
        let mut twice = Smooth { source: once, blend: x[1], held: x[2] };
        let first = twice.next().unwrap();
        twice.source.blend *= first;
        let constants = Smooth { source: [1.0, 2.0].iter().map(|v: &f64| v * 2.0), blend: x[3], held: 0.0 };
        twice.map(|v| v * v).sum::<f64>() + constants.sum::<f64>()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}
