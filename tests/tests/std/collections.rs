//! `VecDeque` and maps.

use crate::weigh;
use cotangent::prelude::*;
use std::collections::{BTreeMap, HashMap, VecDeque};

#[autodiff]
fn rate(named: &HashMap<String, f64>, recent: &VecDeque<f64>) -> f64 {
    named["gain"] * named["level"].sin() * recent[1]
}

#[test]
fn collections_are_arguments() {
    let named = HashMap::from([("level".to_string(), 0.3), ("gain".to_string(), 2.0), ("spare".to_string(), 1.0)]);
    let recent = VecDeque::from([1.0, 3.0]);
    let (d_named, d_recent) = rate::grad(&named, &recent);
    assert_eq!((d_named["gain"], d_named["spare"], d_recent[0]), (3.0 * 0.3_f64.sin(), 0.0, 0.0));
    cotangent::check!(rate(&named, &recent)).unwrap();
}

#[autodiff]
fn sliding_window(x: &[f64]) -> f64 {
    let (mut window, mut total) = (VecDeque::new(), 0.0);
    for i in 0..60 {
        window.push_back(x[i % 5] * x[i % 3]);
        if window.len() > 3 {
            total += window.pop_front().unwrap() * window[1];
        }
        total += window.iter().sum::<f64>().sin();
    }
    total
}

#[autodiff]
fn both_ends(x: &[f64]) -> f64 {
    let mut queue: VecDeque<f64> = x.iter().map(|v| v * v).collect();
    queue.push_front(x[0]);
    queue.insert(1, x[1]);
    queue.insert(5, x[2]);
    *queue.back_mut().unwrap() *= x[3];
    queue[2] *= x[4];
    queue.rotate_left(2);
    queue.rotate_right(1);
    queue.swap(0, 3);
    let gone = queue.remove(1).unwrap() * queue.pop_back().unwrap();
    for v in &mut queue {
        *v *= x[0];
    }
    gone * weigh(queue.make_contiguous())
}

#[autodiff]
fn runs_of_a_deque(x: &[f64]) -> f64 {
    let (mut queue, mut more) = (VecDeque::from(x.to_vec()), VecDeque::from([x[0] * x[1], 2.0]));
    queue.pop_front();
    queue.append(&mut more);
    queue.extend(x.iter().map(|v| v.sin()));
    queue.retain(|v| *v > 0.0);
    let drained: Vec<f64> = queue.drain(1..3).collect();
    queue.truncate(4);
    queue.resize(6, x[2]);
    weigh(&drained) * weigh(&Vec::from(queue))
}

#[autodiff]
fn named_values(x: &[f64]) -> f64 {
    let mut map = HashMap::new();
    map.insert("a", x[0]);
    map.insert("b", x[1]);
    let old = map.insert("a", x[2] * x[3]).unwrap();
    *map.entry("b").or_insert(1.0) *= old;
    *map.entry("c").or_default() += x[4];
    map.entry("c").and_modify(|v| *v *= x[0]).or_insert(0.0);
    let mut copy = map.clone();
    *copy.get_mut("a").unwrap() *= x[1];
    copy.insert("d", x[3]);
    map.remove("b").unwrap() * map["c"] + map["a"] * copy["a"] * copy.get("d").unwrap()
}

#[autodiff]
fn ordered_values(x: &[f64]) -> f64 {
    let mut map: BTreeMap<usize, f64> = x.iter().enumerate().map(|(i, v)| (7 * i % 5, v * v)).collect();
    for v in map.values_mut() {
        *v *= x[0];
    }
    map.retain(|key, _| *key != 2);
    let mut total = map.pop_first().unwrap().1 * map.last_key_value().unwrap().1 * map.range(2..).next().unwrap().1;
    for (key, v) in &map {
        total += v.powi(*key as i32);
    }
    total * weigh(&map.into_values().collect::<Vec<_>>())
}

checked! {
    sliding_window both_ends runs_of_a_deque named_values ordered_values
}
