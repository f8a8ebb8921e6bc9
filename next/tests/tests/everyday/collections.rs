//! The methods of std's collections, `Option` and `Result`.

use crate::fixtures::*;
use cotangent::prelude::*;
use std::collections::*;

#[test]
fn map_in_a_field() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut s = sample(x);
        s.m.insert(7, x[5]);
        *s.m.entry(1).or_insert(0.0) += x[2];
        s.m.get(&7).copied().unwrap_or(0.0) * s.m[&1] + s.m.remove(&4).unwrap()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn consumed_map() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut m = BTreeMap::new();
        m.insert(1, x[0]);
        m.insert(2, x[1]);
        let a: f64 = m.clone().into_values().sum();
        let mut t = a;
        for (k, v) in m {
            t *= v + k as f64;
        }
        t
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn entry_and_modify() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut m: BTreeMap<usize, f64> = BTreeMap::new();
        for (i, &v) in x.iter().enumerate() {
            m.entry(i % 2).and_modify(|e| *e *= v).or_insert(v);
        }
        m[&0] + m[&1]
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn map_range() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut m: BTreeMap<usize, f64> = x.iter().copied().enumerate().collect();
        let a = *m.range(..3).next_back().unwrap().1;
        let b = m.first_key_value().unwrap().1 * a;
        m.retain(|_, v| *v > 0.8);
        b + m.pop_last().unwrap().1 + m.values().sum::<f64>()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn map_of_vectors() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut m: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
        for (i, &v) in x.iter().enumerate() {
            m.entry(i % 2).or_default().push(v);
        }
        m.values().map(|g| weigh(g)).sum()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn concat() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let a = [&x[..2], &x[3..]].concat();
        let s = sample(x);
        weigh(&a) + weigh(&s.g.concat())
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn dedup() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        v.push(v[5]);
        v.dedup();
        v.dedup_by(|a, b| (*a - *b).abs() < 0.36);
        weigh(&v)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn drain() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let d: Vec<f64> = v.drain(1..3).collect();
        let e: f64 = v.drain(..1).sum();
        weigh(&v) * weigh(&d) + e
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn split_off_and_append() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let mut t = v.split_off(2);
        t.append(&mut v);
        weigh(&t)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn retain() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut s = sample(x);
        s.v.retain(|v| *v > 0.8);
        s.v.retain_mut(|v| {
            *v *= 2.0;
            *v < 4.0
        });
        weigh(&s.v)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn sort_and_select() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        v.sort_by(f64::total_cmp);
        let (_, m, _) = v.select_nth_unstable_by(2, |a, b| a.total_cmp(b));
        let m = *m;
        m * v[0]
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn slice_into_array() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let a: [f64; 3] = x[..3].try_into().unwrap();
        let b = <[f64; 2]>::try_from(&x[3..5]).unwrap();
        weigh(&a) * b[1]
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn rchunks_and_split() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        x.rchunks(4).map(|c| weigh(c)).product::<f64>() + x.split(|v| *v > 1.5).map(|c| weigh(c)).sum::<f64>()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn first_chunk() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let [a, b] = *x.first_chunk::<2>().unwrap();
        let (h, t) = x.split_first_chunk::<3>().unwrap();
        a * b + weigh(h) * weigh(t)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn swap_with_slice() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut a = x.to_vec();
        let (l, r) = a.split_at_mut(3);
        l.swap_with_slice(r);
        a.fill_with(|| x[0]);
        a.resize_with(8, || x[1]);
        a.extend_from_within(..2);
        weigh(&a) + weigh(&x.repeat(2))
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn conversions() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let v: Vec<f64> = x.into();
        let b: Box<[f64]> = v.clone().into();
        let u: Vec<f64> = [x[0], x[1]].into();
        weigh(&v) * b[1] + weigh(&u)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn option_combinators() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let s = sample(x);
        let a = s.o.zip(opt(x[0])).map(|(a, b)| a * b).unwrap();
        let b = s.o.xor(None).and(Some(x[1])).or(Some(1.0)).unwrap();
        a * b + Some(s.o).flatten().unwrap()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn option_insertion() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut s = sample(x);
        s.o = None;
        *s.o.get_or_insert(x[0]) *= x[1];
        let mut c: Option<f64> = None;
        let r = *c.get_or_insert_with(|| x[2] * x[2]);
        if let Some(v) = s.o.as_mut() {
            *v += r;
        }
        s.o.take().unwrap()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn result_combinators() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        res(x[0]).map(|v| v * v).unwrap()
            + res(x[1]).and_then(res).unwrap_or(2.0)
            + res(x[2]).map_err(|e| e.len()).unwrap_or_else(|_| 0.0)
            + Some(res(x[3])).transpose().unwrap().unwrap()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn deque() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut s = sample(x);
        s.q.push_front(x[0]);
        s.q.extend(x.iter().copied());
        s.q.rotate_left(1);
        s.q.truncate(5);
        let a = s.q.front().unwrap() * s.q.back().unwrap();
        s.q.swap(0, 1);
        a + s.q.iter().rev().fold(0.0, |a, v| a * 0.5 + v) + s.q.get(1).unwrap()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn nested_arrays() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let m = [[x[0], x[1]], [x[2], x[3]]];
        weigh(m.as_flattened()) + m.concat()[1] + m.each_ref().map(|r| r[0])[1]
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn reference_counts() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let r = std::rc::Rc::new(x.to_vec());
        let c = std::rc::Rc::clone(&r);
        c[0] * r[1] + weigh(&r)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn clone_from() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut s = sample(x);
        let t = s.g[0].clone();
        s.v.clone_from(&t);
        x.clone_into(&mut s.g[1]);
        s.v.clear();
        s.v.reserve(3);
        s.v.extend_from_slice(&t);
        weigh(&s.v) * weigh(&s.g[1])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn boxes() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut b = Box::new(V::new(x[0], x[1]));
        b.x *= x[2];
        let c = b.as_ref().norm();
        let d: &mut V = b.as_mut();
        d.y *= c;
        b.norm()
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}
