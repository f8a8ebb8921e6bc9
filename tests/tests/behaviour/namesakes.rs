//! A name that means something else than it seems to gives the right derivative, or a panic that says so.

use cotangent::prelude::*;
use std::collections::BTreeMap;

trait Real: Copy + std::ops::Mul<Output = Self> {
    fn exp(self) -> Self;
    fn sin(self) -> Self;
}

impl Real for f64 {
    fn exp(self) -> f64 {
        1.0 + self
    }

    fn sin(self) -> f64 {
        f64::sin(self)
    }
}

#[test]
fn a_generic_floats_method_that_is_stds_has_its_derivative() {
    #[autodiff]
    fn f<T: Real>(x: T) -> T {
        x.sin() * T::sin(x)
    }
    assert_eq!(f::<f64>::grad(0.5), 2.0 * 0.5_f64.sin() * 0.5_f64.cos());
}

#[test]
#[should_panic = "this `exp` has no derivative"]
fn a_generic_floats_own_method_is_refused() {
    #[autodiff]
    fn f<T: Real>(x: T) -> T {
        x.exp()
    }
    f::<f64>::grad(0.5);
}

#[derive(Differentiable)]
enum Side {
    Left(f64),
    Right(f64),
    Both { left: Box<Side>, scale: f64 },
}

#[test]
fn imported_variants_are_matched() {
    use Side::{Both, Left, Right};
    #[autodiff]
    fn value(side: &Side) -> f64 {
        match side {
            Left(v) | Right(v) => *v,
            Both { left, scale } => value(left) * scale,
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let Some(Both { left, scale }) = Some(Both { left: Box::new(Left(x[0])), scale: x[1] }) else { return 0.0 };
        if let (Right(v), n @ 1..) = (Right(scale), x.len()) { v * value(&left) * n as f64 } else { 0.0 }
    }
    assert_derivatives!(f, [0.3, 1.2]);
}

#[test]
#[should_panic = "imported under the name of another"]
fn a_pattern_with_swapped_names_is_refused() {
    use Side::Left as Right;
    #[autodiff]
    fn f(side: &Side) -> f64 {
        if let Right(v) = side { *v } else { 0.0 }
    }
    f::grad(&Side::Left(1.0));
}

#[test]
#[should_panic = "imported under the name of another"]
fn a_constructor_with_swapped_names_is_refused() {
    use Side::Left as Right;
    #[autodiff]
    fn f(x: f64) -> f64 {
        if let Side::Left(v) = Right(x) { v } else { 0.0 }
    }
    f::grad(1.0);
}

#[test]
fn no_key_is_dropped_after_what_it_borrows() {
    use std::cell::Cell;
    thread_local!(static IS_ALIVE: Cell<bool> = const { Cell::new(false) });
    struct Owner(u8);
    impl Drop for Owner {
        fn drop(&mut self) {
            IS_ALIVE.set(false);
        }
    }
    #[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
    struct Key<'a>(&'a u8);
    impl Drop for Key<'_> {
        fn drop(&mut self) {
            assert!(IS_ALIVE.get());
        }
    }
    #[autodiff]
    fn f(x: f64) -> f64 {
        IS_ALIVE.set(true);
        let owner = Owner(1);
        let mut map = BTreeMap::new();
        map.insert(Key(&owner.0), x * x);
        map.values().sum()
    }
    assert_eq!(f::grad(3.0), 6.0);
}

mod own_drop {
    use cotangent::prelude::*;

    #[autodiff]
    fn drop(seconds: f64) -> f64 {
        5.0 * seconds * seconds
    }

    #[autodiff]
    fn fall(seconds: f64) -> f64 {
        drop(seconds) + seconds
    }

    #[test]
    fn is_not_the_preludes() {
        assert_eq!(fall::grad(2.0), 21.0);
    }
}

#[test]
fn an_annotated_method_of_a_generic_type_may_hide_a_traits() {
    #[derive(Clone, Differentiable)]
    struct Gain<T: Copy>(f64, T);
    #[autodiff]
    trait Apply {
        fn apply(&self, step: impl Fn(f64) -> f64) -> f64;
    }
    #[autodiff]
    impl<T: Copy> Apply for Gain<T> {
        fn apply(&self, step: impl Fn(f64) -> f64) -> f64 {
            step(self.0)
        }
    }
    #[autodiff]
    impl<T: Copy> Gain<T> {
        fn apply(&self, step: impl Fn(f64) -> f64) -> f64 {
            2.0 * step(self.0)
        }

        fn clone(&self) -> Self {
            Gain(3.0 * self.0, self.1)
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let gain = Gain(x[0], x[1]).clone();
        gain.apply(|value| value * x[1]) * Apply::apply(&gain, f64::sin)
    }
    assert_derivatives!(f, [0.3, 0.5]);
}

#[test]
fn an_annotated_method_may_hide_a_generic_iterators() {
    #[derive(Differentiable)]
    struct Halves<T>(f64, T);

    #[autodiff]
    impl<T> Iterator for Halves<T> {
        type Item = f64;

        fn next(&mut self) -> Option<f64> {
            self.0 *= 0.5;
            Some(self.0)
        }
    }

    #[autodiff]
    impl<T> Halves<T> {
        fn sum(self) -> f64 {
            self.0
        }

        fn map(self, step: impl Fn(f64) -> f64) -> Self {
            Halves(step(self.0), self.1)
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        Halves(x[0], x[1]).map(|value| value * x[1]).sum() * Halves(x[1], x[0]).take(2).sum::<f64>()
    }
    assert_derivatives!(f, [0.3, 0.5]);
}

#[test]
fn an_annotated_method_may_hide_a_traits_for_some_arguments() {
    #[autodiff]
    trait Kernel {
        fn eval(&self, x: f64) -> f64;
    }

    #[derive(Differentiable)]
    struct Wrap<K>(K, f64);

    #[autodiff]
    impl<K> Kernel for Wrap<K> {
        fn eval(&self, x: f64) -> f64 {
            self.1 * x
        }
    }

    #[autodiff]
    impl Wrap<f64> {
        fn eval(&self, x: f64) -> f64 {
            self.0 * x.sin()
        }
    }

    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        Wrap(x[0], x[1]).eval(x[1]) * Wrap([x[0]], x[1]).eval(x[0])
    }
    assert_derivatives!(f, [0.3, 0.5]);
}

#[test]
fn a_trait_that_is_found_on_a_reference_to_a_float_must_agree_with_std() {
    trait Rough {
        fn abs(&self) -> f64;
        fn tanh(&self) -> f64;
    }
    impl Rough for f64 {
        fn abs(&self) -> f64 {
            f64::abs(*self)
        }
        fn tanh(&self) -> f64 {
            self.clamp(-1.0, 1.0)
        }
    }
    #[autodiff]
    fn length(x: &[f64]) -> f64 {
        x.iter().map(|v| v.abs()).sum()
    }
    #[autodiff]
    fn squash(x: &f64) -> f64 {
        x.tanh()
    }
    assert_eq!(length::grad(&[-2.0, 3.0]), [-1.0, 1.0]);
    let panic = std::panic::catch_unwind(|| squash::grad(&0.5)).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("a trait's `tanh` is called on a reference"));
}
