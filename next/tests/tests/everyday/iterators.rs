//! Iterators that are held, passed and returned.

use crate::fixtures::*;
use cotangent::prelude::*;
use std::collections::VecDeque;

#[test]
fn peekable() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut it = x.iter().peekable();
        let mut t = 0.0;
        while let Some(a) = it.next() {
            if let Some(&&b) = it.peek() {
                t += a * b;
            }
        }
        t
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn cycle() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.iter().zip(x.iter().cycle().skip(1)).map(|(a, b)| a * b).sum()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn remainder() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let c = x.chunks_exact(4);
        let r = c.remainder();
        let mut t = weigh(r);
        for k in c {
            t *= weigh(k);
        }
        t
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn reversed_chain() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.iter().map(|v| v * v).enumerate().skip(1).rev().fold(0.0, |a, (i, v)| a * 0.5 + v * i as f64)
            + x.to_vec().into_iter().rev().fold(0.0, |a, v| a * x[0] + v)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn consumers_from_the_back() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.iter().rfold(0.0, |a, v| a * 0.3 + v)
            + x[x.iter().rposition(|v| *v > 1.0).unwrap()]
            + x.iter().rfind(|v| **v > 1.0).unwrap()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn try_for_each() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut t = 0.0;
        let r: Result<(), String> = x.iter().try_for_each(|&v| {
            t += res(v)?;
            Ok(())
        });
        r.unwrap();
        t
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn sum_into_option() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.iter().map(|&v| opt(v)).sum::<Option<f64>>().unwrap()
            + x.iter().map(|&v| res(v)).sum::<Result<f64, String>>().unwrap()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn cloned_chain() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let it = x.iter().map(|v| v * v);
        let n = it.clone().count() as f64;
        let m = it.clone().sum::<f64>() / n;
        it.map(|v| (v - m).powi(2)).sum()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn from_iter() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let v = Vec::from_iter(x.iter().map(|v| v * v));
        let b: Box<[f64]> = x.iter().copied().collect();
        let q = VecDeque::from(v.clone());
        weigh(&v) * b[1] + q[2]
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn passed_and_returned() {
    #[derive(Differentiable, Clone)]
    struct Poly {
        p: Vec<(f64, f64)>,
    }
    #[autodiff]
    impl Poly {
        fn edges(&self) -> impl Iterator<Item = ((f64, f64), (f64, f64))> + '_ {
            self.p.iter().copied().zip(self.p.iter().copied().cycle().skip(1))
        }
        fn xs(&self) -> impl Iterator<Item = f64> + '_ {
            self.p.iter().map(|p| p.0)
        }
        fn iter(&self) -> std::slice::Iter<'_, (f64, f64)> {
            self.p.iter()
        }
        fn area(&self) -> f64 {
            self.edges().map(|(a, b)| a.0 * b.1 - a.1 * b.0).sum()
        }
        fn far(&self) -> f64 {
            let mut m = 0.0_f64;
            for (a, b) in self.edges() {
                m = m.max(a.0 - b.1);
            }
            m + self.iter().map(|p| p.1).fold(0.0, f64::max) + self.xs().count() as f64
        }
    }
    #[autodiff]
    impl IntoIterator for Poly {
        type Item = (f64, f64);
        type IntoIter = std::vec::IntoIter<(f64, f64)>;
        fn into_iter(self) -> Self::IntoIter {
            self.p.into_iter()
        }
    }
    #[autodiff]
    fn mean<'a, I>(it: I) -> f64
    where
        I: IntoIterator<Item = &'a f64>,
    {
        let (s, n) = it.into_iter().fold((0.0, 0), |(s, n), v| (s + v, n + 1));
        s / n as f64
    }
    #[autodiff]
    fn wsum(mut it: impl Iterator<Item = f64>, k: f64) -> f64 {
        let a = it.next().unwrap_or(0.0);
        a + it.map(|v| v * k).sum::<f64>()
    }
    #[autodiff]
    fn pick(ids: impl Iterator<Item = usize>, x: &[f64]) -> f64 {
        ids.map(|i| x[i] * x[i]).sum()
    }
    #[derive(Differentiable)]
    struct Geo {
        a: f64,
        r: f64,
    }
    #[autodiff]
    impl Iterator for Geo {
        type Item = f64;
        fn next(&mut self) -> Option<f64> {
            self.a *= self.r;
            (self.a > 0.01).then_some(self.a)
        }
    }
    #[autodiff]
    fn geo(a: f64) -> Geo {
        Geo { a, r: 0.5 }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let p = Poly { p: x.chunks(2).map(|c| (c[0], c[1])).collect() };
        let mut t = p.area()
            + p.far()
            + mean(x)
            + mean(x.iter().skip(1))
            + mean(&x.to_vec())
            + wsum(p.xs(), x[1])
            + wsum((0..3).map(|i| i as f64), x[2])
            + pick(0..3, x)
            + pick((0..6).step_by(2), x)
            + wsum(geo(x[0]), x[1]);
        for g in geo(x[2]) {
            t += g;
        }
        let scaled = geo(x[3]).map(|g| g * x[0]);
        t += scaled.take(2).sum::<f64>();
        let s: f64 = geo(x[4]).map(|g| g * g).sum();
        for (a, b) in p {
            t += a * b;
        }
        t + s
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn own_sum() {
    use std::iter::Sum;
    use std::ops::Add;
    #[derive(Differentiable, Clone, Copy)]
    struct V(f64, f64);
    #[autodiff]
    impl Add for V {
        type Output = V;
        fn add(self, o: V) -> V {
            V(self.0 + o.0, self.1 * 0.5 + o.1)
        }
    }
    #[autodiff]
    impl Sum for V {
        fn sum<I: Iterator<Item = V>>(it: I) -> V {
            it.fold(V(0.0, 0.0), |a, b| a + b)
        }
    }
    #[autodiff]
    impl<'a> Sum<&'a V> for V {
        fn sum<I: Iterator<Item = &'a Self>>(it: I) -> Self {
            it.fold(V(0.0, 0.0), |a, &b| Self::add(a, b))
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let ps: Vec<V> = x.chunks(2).map(|c| V(c[0], c[1])).collect();
        let a: V = ps.iter().sum();
        let b = ps.iter().map(|p| V(p.1, p.0 * p.0)).sum::<V>();
        a.0 * b.1 + a.1
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn imported_functions() {
    use std::iter::{repeat, zip};
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        zip(x, &x[1..]).zip(repeat(x[0])).map(|((a, b), c)| a * b * c).sum()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}
