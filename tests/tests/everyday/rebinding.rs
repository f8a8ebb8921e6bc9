//! A borrow through a `&` keeps its derivative when that `&` is replaced.

// A `Vec` of references is one of the cases.
#![allow(clippy::useless_vec)]

use cotangent::prelude::*;

#[autodiff]
fn view(x: &[f64]) -> f64 {
    let mut a = x;
    let h = &a[..2];
    a = &a[2..];
    h[0] + 10.0 * a[0]
}

#[autodiff]
fn split(mut x: &[f64]) -> f64 {
    let mut s = 0.0;
    while x.len() >= 2 {
        let (h, t) = x.split_at(2);
        x = t;
        s += h[0] * h[1];
    }
    s
}

#[autodiff]
fn split_late(mut x: &[f64]) -> f64 {
    let mut s = 0.0;
    while x.len() >= 2 {
        let (h, t) = x.split_at(2);
        s += h[0] * h[1];
        x = t;
    }
    s
}

#[autodiff]
fn pattern(mut x: &[f64]) -> f64 {
    let mut s = 0.0;
    while let [p, rest @ ..] = x {
        x = rest;
        s += p * p;
    }
    s
}

#[autodiff]
fn first(mut x: &[f64]) -> f64 {
    let mut s = 0.0;
    while let Some((p, rest)) = x.split_first() {
        x = rest;
        s += p * p;
    }
    s
}

#[autodiff]
fn scalar(x: &[f64]) -> f64 {
    let mut r = &x[0];
    let old = r;
    r = &x[1];
    old + 10.0 * r
}

#[autodiff]
fn prev(x: &[f64]) -> f64 {
    let mut a = &x[..2];
    let old = a;
    a = &x[2..];
    old[0] + 10.0 * a[0]
}

#[derive(Differentiable)]
struct Cur<'a> {
    rest: &'a [f64],
}

#[autodiff]
fn field(x: &[f64]) -> f64 {
    let mut c = Cur { rest: x };
    let h = &c.rest[..2];
    c.rest = &c.rest[2..];
    h[0] + 10.0 * c.rest[0]
}

#[autodiff]
fn helper(x: &[f64]) -> f64 {
    let mut a = x;
    let h = head(a);
    a = &a[2..];
    h[0] + 10.0 * a[0]
}

#[autodiff]
fn head(x: &[f64]) -> &[f64] {
    &x[..2]
}

#[autodiff]
fn option(x: &[f64]) -> f64 {
    let mut o = Some(&x[0]);
    let mut s = 0.0;
    if let Some(p) = o {
        o = Some(&x[1]);
        s += p;
    }
    s + 10.0 * o.unwrap()
}

#[autodiff]
fn rows(x: &[f64]) -> f64 {
    let mut m = vec![&x[..2], &x[2..]];
    let r = m[0];
    m.swap(0, 1);
    r[0] + 10.0 * m[0][0]
}

#[autodiff]
fn closure(x: &[f64]) -> f64 {
    let mut a = x;
    let c = move |i: usize| a[i];
    a = &a[2..];
    c(0) + 10.0 * a[0]
}

#[autodiff]
fn iterator(x: &[f64]) -> f64 {
    let mut a = &x[..2];
    let it = a.iter();
    a = &x[2..];
    it.sum::<f64>() + 10.0 * a[0]
}

#[autodiff]
fn in_its_own_loop(x: &[f64]) -> f64 {
    let (mut a, mut s) = (x, 0.0);
    for v in a {
        s += v * a[0];
        a = &a[1..];
    }
    s
}

#[autodiff]
fn swapped(x: &[f64]) -> f64 {
    let (mut a, mut b) = (&x[..2], &x[2..]);
    let mut s = 0.0;
    for w in x.windows(2) {
        let old = &a[1..];
        (a, b) = (b, a);
        s += w[0] * old[0] * a[0];
    }
    s
}

#[autodiff]
fn windows(x: &[f64]) -> f64 {
    let (mut a, mut s) = (x, 0.0);
    for w in a.windows(2) {
        a = &a[1..];
        s += w[0] * w[1] * a[0];
    }
    s
}

#[autodiff]
impl Cur<'_> {
    fn advance(&mut self) {
        self.rest = &self.rest[2..];
    }
}

#[autodiff]
fn method(x: &[f64]) -> f64 {
    let mut c = Cur { rest: x };
    let h = &c.rest[..2];
    c.advance();
    h[0] + 10.0 * c.rest[0]
}

macro_rules! assert_right {
    ($($f:ident)*) => {$(
        let x = [1.0, 2.0, 3.0, 4.0];
        assert_eq!($f::value_and_grad(&x).0, $f(&x), stringify!($f));
        cotangent::check!($f(&x)).expect(stringify!($f));
    )*};
}

#[test]
fn a_borrow_outlives_the_reference_that_it_was_taken_through() {
    assert_right!(view split split_late pattern first scalar prev field helper option rows closure method iterator in_its_own_loop swapped windows);
    assert_eq!(split::grad(&[1.0, 2.0, 3.0, 4.0]), [2.0, 1.0, 4.0, 3.0]);
}
