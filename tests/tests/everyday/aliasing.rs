//! Writes that reach a variable indirectly.

use crate::fixtures::*;
use cotangent::prelude::*;
use std::collections::BTreeMap;

#[test]
fn write_through_as_mut() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut s = sample(x);
        if let Some(v) = s.o.as_mut() {
            *v += x[2];
        }
        s.o.take().unwrap()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn copy_out_of_a_loan() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut s = sample(x);
        let r = s.v.first_mut().unwrap();
        let mut v = *r;
        v *= x[2];
        v * s.v[0]
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn write_through_unwrapped_as_mut() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut s = sample(x);
        let r = x[2] * x[2];
        if let Some(v) = s.o.as_mut() {
            *v += r;
        }
        *s.o.as_mut().unwrap() *= r;
        s.o.unwrap()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn write_through_try_into() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut a = [x[0], x[1], x[2]];
        let r: &mut [f64; 2] = (&mut a[..2]).try_into().unwrap();
        r[0] *= x[3];
        weigh(&a)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn chosen_loan_becomes_active_in_a_loop() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut v = 0.0_f64;
        let mut acc = 0.0;
        let r = if v < -0.2 + v { &mut v } else { &mut v };
        for i in 0..3 {
            *r = *r * 0.5 + x[i];
            acc += (*r).powi(2).cos();
            acc += (-1.19 * ((*r) * (*r))).atan();
        }
        acc
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn lent_temporary_becomes_active_in_a_loop() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let s = &mut 1.0;
        let weigh = &mut vec![1.0; 2];
        for v in x {
            *s = *s * v;
            weigh[0] = weigh[0] * v;
        }
        *s + weigh[0]
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn returned_loans_become_active_in_a_loop() {
    #[autodiff]
    fn first(v: &mut [f64]) -> &mut f64 {
        &mut v[0]
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut weigh = vec![1.0; 2];
        let mut u = vec![1.0; 4];
        let mut o = Some(1.0);
        let r = first(&mut weigh);
        let (lo, hi) = u.split_at_mut(2);
        let q = o.as_mut().unwrap();
        for v in x {
            *r = *r * v;
            lo[0] = hi[0] * lo[0] + v;
            hi[0] = hi[0] * v;
            *q = *q * v;
        }
        weigh[0] + u[0] + u[2] + o.unwrap()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn store_in_a_predicate() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut c = 0.0;
        if x.iter().any(|v| {
            c += v;
            c > 2.0
        }) {
            c * x[1]
        } else {
            0.0
        }
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn store_in_a_condition() {
    #[autodiff]
    #[allow(unused_assignments)]
    fn f(x: &[f64]) -> f64 {
        let mut c = 0.0;
        if {
            c = x[0] * 2.0;
            c > 0.0
        } {
            c * x[1]
        } else {
            0.0
        }
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn insert_in_a_condition() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut m = BTreeMap::new();
        if m.insert(1, x[0]).is_none() { m[&1] * x[1] } else { 0.0 }
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn insert_in_an_assertion() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut m = BTreeMap::new();
        assert!(m.insert(1, x[0]).is_none());
        m[&1] * x[1]
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn call_in_a_condition() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut c = 0.0;
        while put(&mut c, x[0]) && c < 1.0 {}
        match put(&mut c, x[2]) {
            true => c * x[1],
            false => 0.0,
        }
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn plain_and_annotated_calls_in_conditions() {
    struct Rng(u64);
    impl Rng {
        fn accept(&mut self, p: f64) -> bool {
            self.0 += 1;
            p > 0.5
        }
    }
    fn flip(rng: &mut Rng, p: f64) -> bool {
        rng.accept(p)
    }
    #[derive(Default, Differentiable)]
    struct Best(f64);
    #[autodiff]
    impl Best {
        fn offer(&mut self, v: f64) -> bool {
            let better = v > self.0;
            if better {
                self.0 = v;
            }
            better
        }
    }
    #[autodiff]
    fn twice<F: Fn(f64) -> f64>(g: F, a: f64) -> f64 {
        g(g(a))
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut rng = Rng(0);
        let mut b = Best::default();
        let mut t = 0.0;
        let mut n = 0;
        let mut log = Vec::new();
        let g = |v: f64| v * x[0];
        for &v in x {
            if rng.accept(v) && flip(&mut rng, v) {
                t += v;
            }
            if b.offer(v * v) {
                n += 1;
            }
            log.push(format!("{v}"));
            assert!(x.iter().all(|v| {
                n += 0;
                *v > 0.0
            }));
        }
        t * b.0 * n as f64 + twice(&g, x[1]) + twice(g, x[2])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn copy_from_a_mutable_half() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let (low, high) = v.split_at_mut(2);
        high[..2].copy_from_slice(low);
        weigh(&v)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn a_borrow_outlives_a_field_that_is_declared_in_another_file() {
    use crate::fixtures::Reader;

    #[autodiff]
    fn by_path(x: &[f64]) -> f64 {
        let mut reader = Reader { unread: x };
        let head = &reader.unread[..2];
        Reader::skip_two(&mut reader);
        head[0] + 10.0 * reader.unread[0]
    }
    #[autodiff]
    fn in_a_loop(x: &[f64]) -> f64 {
        let (mut reader, mut sum) = (Reader { unread: x }, 0.0);
        let head = &reader.unread[..2];
        for _ in 0..2 {
            sum += head[1] * reader.peek_one();
            (&mut reader).skip_two();
        }
        sum
    }
    #[autodiff]
    fn swapped(x: &[f64]) -> f64 {
        let mut readers = (Reader { unread: x }, 0);
        let head = &readers.0.unread[..2];
        readers.0 = Reader { unread: &x[2..] };
        head[0] + 10.0 * readers.0.unread[0]
    }
    #[autodiff]
    fn ended_before(x: &[f64]) -> f64 {
        let mut reader = Reader { unread: x };
        let head = &reader.unread[..2];
        if reader.peek_one() > 0.0 {
            reader.skip_two();
            return reader.peek_one();
        }
        head[1]
    }
    assert_eq!(by_path::grad(&[1.0, 2.0, 3.0, 4.0]), [1.0, 0.0, 10.0, 0.0]);
    assert_derivatives!(in_a_loop, [1.0, 2.0, 3.0, 4.0]);
    assert_derivatives!(swapped, [1.0, 2.0, 3.0, 4.0]);
    assert_derivatives!(ended_before, [1.0, 2.0, 3.0, 4.0], [-1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn a_borrow_through_a_field_outlives_a_change_of_the_field() {
    #[derive(Differentiable)]
    struct Reader<'a>(&'a [f64]);

    macro_rules! skipper {
        ($name:ident) => {
            #[autodiff]
            impl Reader<'_> {
                fn $name(&mut self) {
                    self.0 = &self.0[2..];
                }
            }
        };
    }
    skipper!(advance);

    #[autodiff]
    fn product(x: &[f64]) -> f64 {
        let mut reader = Reader(x);
        let head = &reader.0[..2];
        reader.advance();
        head[0] * reader.0[0]
    }
    assert_eq!(product::grad(&[2.0, 3.0, 5.0]), [5.0, 0.0, 2.0]);
}

#[test]
fn a_write_through_a_field_reaches_what_it_borrows() {
    #[derive(Differentiable)]
    struct State<'a> {
        values: &'a mut [f64],
    }

    #[autodiff]
    fn scaled(x: f64) -> f64 {
        let mut values = [x, 1.0];
        let state = State { values: &mut values };
        state.values[0] *= x;
        values[0]
    }
    assert_eq!(scaled::value_and_grad(3.0), (9.0, 6.0));
    assert_eq!(scaled::forward(Duplicated(3.0, 1.0)), (9.0, 6.0));
}

#[test]
fn a_chosen_reference_may_update_a_constant() {
    #[autodiff]
    fn halve(target: &mut f64) {
        *target *= 0.5;
    }

    #[autodiff]
    fn halved(x: f64, is_first: bool) -> f64 {
        let (mut active, mut fixed, mut actives, mut fixeds) = (x, 8.0, vec![x], vec![4.0]);
        halve(if is_first { &mut active } else { &mut fixed });
        let chosen = if is_first { actives.get_mut(0) } else { fixeds.get_mut(0) };
        *chosen.unwrap() *= 0.25;
        let (mut copy, mut spare) = (x, 2.0);
        *(if is_first { &mut copy } else { &mut spare }) *= 0.5;
        active * fixed + actives[0] * fixeds[0] + copy * spare
    }
    assert_eq!(halved::value_and_grad(3.0, false), (18.0, 6.0));
    assert_eq!(halved::value_and_grad(3.0, true), (18.0, 6.0));
}

#[test]
fn a_reference_that_is_pointed_at_a_constant() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (mut active, mut first, mut second) = (x[0], 0.5_f64, 0.25_f64);
        let mut at = &mut active;
        *at *= 3.0;
        if x[1] > 0.0 {
            at = &mut first;
        }
        *at *= 2.0;
        let mut pair = [&mut active];
        pair[0] = &mut second;
        *pair[0] = pair[0].cos();
        active * first * second * x[1]
    }
    assert_derivatives!(f, [0.3, 0.5]);
    assert_derivatives!(f, [0.3, -0.5]);
}
