//! Traits, generics and functions as arguments.

use crate::fixtures::POINTS;
use cotangent::prelude::*;

#[test]
fn function_pointers_and_dyn_fn() {
    #[autodiff]
    fn simpson(g: &dyn Fn(f64) -> f64, a: f64, b: f64) -> f64 {
        (g(a) + 4.0 * g((a + b) / 2.0) + g(b)) * (b - a) / 6.0
    }
    #[autodiff]
    fn mid(g: fn(f64) -> f64, a: f64) -> f64 {
        g(a / 2.0)
    }
    #[autodiff]
    fn sq(x: f64) -> f64 {
        x * x
    }
    #[autodiff]
    fn twice<F: Fn(f64) -> f64>(g: &F, a: f64) -> f64 {
        g(g(a))
    }
    #[autodiff]
    fn rec<F: Fn(f64) -> f64>(g: &F, a: f64, n: u32) -> f64 {
        if n == 0 { twice(g, a) } else { rec(g, a * 0.5, n - 1) + g(a) }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        simpson(&|t| t * x[0], x[1], x[2])
            + mid(sq, x[3])
            + mid(f64::sin, x[4])
            + mid(|t| t.exp(), x[5])
            + rec(&|t: f64| t * x[1], x[0], 2)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn trait_on_a_slice() {
    #[autodiff]
    pub trait Stats {
        fn mean(&self) -> f64;
        fn center(&mut self);
        fn var(&self) -> f64 {
            self.mean().powi(2)
        }
    }
    #[autodiff]
    impl Stats for [f64] {
        fn mean(&self) -> f64 {
            self.iter().sum::<f64>() / self.len() as f64
        }
        fn center(&mut self) {
            let m = self.mean();
            for v in self.iter_mut() {
                *v -= m;
            }
        }
    }
    #[derive(Differentiable)]
    struct D {
        v: Vec<f64>,
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut d = D { v: x.to_vec() };
        d.v.center();
        let mut u = x.to_vec();
        u[1..].center();
        x.mean() * x[2..].var() + d.v[0] * u.mean() + u[2]
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn as_ref_parameter() {
    #[autodiff]
    fn norm(v: impl AsRef<[f64]>) -> f64 {
        v.as_ref().iter().map(|a| a * a).sum()
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        norm(x) + norm([x[0], x[1]])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn own_float_trait() {
    use std::ops::*;
    trait Real: Copy + Add<Output = Self> + Mul<Output = Self> + num_traits::Float {}
    impl Real for f64 {}
    trait Number: num_traits::Float + num_traits::FromPrimitive {}
    impl Number for f64 {}
    #[autodiff]
    fn g<T: Real>(a: T) -> T {
        a.sin() * a
    }
    #[autodiff]
    fn h<T: Number>(a: T) -> T {
        a.sin() * a + T::from_f64(2.0).unwrap()
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        g(x[0]) * h(x[1])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn operator_by_path() {
    use std::ops::{Add, Mul, Neg};
    #[derive(Differentiable, Clone, Copy)]
    struct V(f64);
    #[autodiff]
    impl Add for V {
        type Output = V;
        fn add(self, o: V) -> V {
            V(self.0.add(o.0))
        }
    }
    #[autodiff]
    impl Mul<f64> for V {
        type Output = V;
        fn mul(self, o: f64) -> V {
            V(self.0 * o)
        }
    }
    #[autodiff]
    impl Neg for V {
        type Output = V;
        fn neg(self) -> V {
            V(-self.0)
        }
    }
    #[autodiff]
    impl V {
        fn lerp(self, o: V, t: f64) -> V {
            self.mul(1.0 - t).add(o.mul(t)).neg()
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.iter().map(|&v| V(v)).fold(V(0.0), Add::add).lerp(V(x[0]), x[1]).0 + x.iter().copied().fold(1.0, f64::mul)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn index_that_chooses_a_field() {
    #[derive(Clone, Copy, Differentiable)]
    struct Axes {
        x: f64,
        y: f64,
        rest: [f64; 2],
    }
    #[autodiff]
    impl std::ops::Index<usize> for Axes {
        type Output = f64;
        fn index(&self, axis: usize) -> &f64 {
            match axis {
                0 => &self.x,
                1 => &self.y,
                2 | 3 => {
                    if axis == 2 {
                        &self.rest[1]
                    } else {
                        &self.rest[axis - 3]
                    }
                }
                _ => panic!("there is no axis {axis}"),
            }
        }
    }
    #[autodiff]
    impl std::ops::IndexMut<usize> for Axes {
        fn index_mut(&mut self, axis: usize) -> &mut f64 {
            match axis {
                0 => &mut self.x,
                1 => &mut self.y,
                _ => &mut self.rest[3 - axis],
            }
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut axes = Axes { x: x[0], y: x[1], rest: [x[2], x[0] * x[1]] };
        for axis in 1..4 {
            axes[axis] *= axes[axis - 1].sin();
        }
        axes[0] + 2.0 * axes[1] + 3.0 * axes.rest[0] + 4.0 * axes[2]
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn an_impl_for_a_reference_takes_self_by_value() {
    #[autodiff]
    trait Lift {
        fn lift(self, other: Self) -> f64;
    }
    #[autodiff]
    impl Lift for &f64 {
        fn lift(self, other: Self) -> f64 {
            self * other * other
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.iter().map(|v| v.lift(&x[0])).sum()
    }
    assert_derivatives!(f, [0.3, 1.5]);
}
