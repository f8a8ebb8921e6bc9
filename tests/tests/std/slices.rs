//! Slices and arrays.

use crate::weigh;
use cotangent::prelude::*;

#[autodiff]
fn ends(x: &[f64]) -> f64 {
    let ((head, tail), (last, init)) = (x.split_first().unwrap(), x.split_last().unwrap());
    head * tail[1] + last * init[1] + x.first().unwrap() * x.last().unwrap()
}

#[autodiff]
fn get_and_split(x: &[f64]) -> f64 {
    let (a, b) = x.split_at(2);
    a[1] * b[0] * x.get(3).unwrap() + x.get(1..3).unwrap()[1].sin() + x.get(9).copied().unwrap_or(x[0])
}

#[autodiff]
fn mutable_views(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    *v.first_mut().unwrap() *= x[1];
    *v.last_mut().unwrap() *= x[2];
    *v.get_mut(2).unwrap() += x[0].exp();
    let (a, b) = v.split_at_mut(2);
    a[1] *= b[1];
    let [p, q] = v.get_disjoint_mut([3, 0]).unwrap();
    *p *= *q;
    weigh(&v)
}

#[autodiff]
fn chunks_as_arrays(x: &[f64]) -> f64 {
    let (pairs, rest) = x.as_chunks::<2>();
    let rows = [[x[0], x[1]], [x[2], x[3]]];
    x.first_chunk::<2>().unwrap()[1] * x.last_chunk::<2>().unwrap()[0]
        + pairs[1][0] * rest[0]
        + weigh(rows.as_flattened())
}

#[autodiff]
fn reorder(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    v.swap(0, 3);
    v.swap(1, 1);
    v[0] *= v[1];
    v.reverse();
    v.rotate_left(2);
    v[1] *= v[2];
    v.rotate_right(1);
    weigh(&v)
}

#[autodiff]
fn overwrite(x: &[f64]) -> f64 {
    let (mut v, mut w) = (x.to_vec(), vec![1.0; 5]);
    v[..2].fill(x[3] * x[4]);
    w[1..3].copy_from_slice(&v[1..3]);
    w[3..].clone_from_slice(&[4.0, 5.0]);
    v.copy_within(1..4, 2);
    v.copy_within(2..5, 1);
    v[..2].swap_with_slice(&mut w[2..4]);
    weigh(&v) * weigh(&w)
}

#[autodiff]
fn fill_with_a_closure(x: &[f64]) -> f64 {
    let (mut v, mut level) = (vec![0.0; 3], x[0]);
    v.fill_with(|| {
        level *= x[1];
        level
    });
    weigh(&v)
}

#[autodiff]
fn concat_and_repeat(x: &[f64]) -> f64 {
    let rows = vec![x[..2].to_vec(), vec![2.0], x[3..].repeat(2)];
    weigh(&rows.concat()) * weigh(&[&x[..1], &x[2..]].concat())
}

#[autodiff]
fn sorts(x: &[f64]) -> f64 {
    let (mut a, mut b, mut c) = (x.to_vec(), x.to_vec(), x.to_vec());
    a.sort_by(|p, q| p.total_cmp(q));
    b.sort_unstable_by(|p, q| q.partial_cmp(p).unwrap());
    let (_, median, _) = c.select_nth_unstable_by(2, f64::total_cmp);
    *median * weigh(&a) * weigh(&b)
}

#[autodiff]
fn unstable_ties(x: &[f64]) -> f64 {
    let mut records = Vec::new();
    for i in 0..100_usize {
        records.push((i * i % 7, x[i % 5] + i as f64));
    }
    records.sort_unstable_by_key(|record| record.0);
    let mut total = 0.0;
    for (rank, record) in records.iter().enumerate() {
        total += record.1 / (1.0 + rank as f64);
    }
    total
}

#[autodiff]
fn indices_sorted_by_active_values(x: &[f64]) -> f64 {
    let mut order = vec![0_usize, 1, 2, 3, 4];
    order.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
    order.retain(|&i| x[i] > 0.0);
    x[order[0]] * x[order[2]]
}

#[autodiff]
fn searches(x: &[f64]) -> f64 {
    let knots = [x[2], x[0], x[1], x[3]];
    let (a, b) =
        (knots.partition_point(|k| *k < x[4]), knots.binary_search_by(|k| k.total_cmp(&x[4])).unwrap_or_else(|i| i));
    knots[a] * knots[b - 1]
}

#[autodiff]
fn splits(x: &[f64]) -> f64 {
    let mut total = 0.0;
    for run in x.split(|v| *v < 0.0) {
        total = total * 2.0 + weigh(run);
    }
    for run in x.chunk_by(|a, b| a < b) {
        total *= weigh(run);
    }
    total
}

#[autodiff]
fn arrays(x: &[f64]) -> f64 {
    let squares = [x[0], x[1], x[2]].map(|v| v * v * x[3]);
    let steps: [f64; 3] = std::array::from_fn(|i| x[i + 1] - x[i]);
    let [a, _, c] = squares.each_ref();
    weigh(&squares) * weigh(steps.as_slice()) + a * c
}

#[autodiff]
fn conversions(x: &[f64]) -> f64 {
    let head: [f64; 2] = x[..2].try_into().unwrap();
    let (a, b): (f64, f64) = head.into();
    let (v, w): (Vec<f64>, Vec<f64>) = (Vec::from(head), x[2..].into());
    let tail: [f64; 3] = w.try_into().unwrap();
    a * b.sin() + weigh(&v) * weigh(&tail)
}

checked! {
    ends get_and_split mutable_views chunks_as_arrays reorder overwrite fill_with_a_closure concat_and_repeat sorts
    unstable_ties indices_sorted_by_active_values searches splits arrays conversions
}
