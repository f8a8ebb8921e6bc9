use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

use std::collections::{BTreeMap, HashSet};

#[autodiff]
fn shortest(edges: &[(usize, usize, f64)], from: usize, to: usize) -> Option<f64> {
    let mut best = BTreeMap::from([(from, 0.0)]);
    let mut done = HashSet::new();
    loop {
        let (&node, &cost) = best.iter().filter(|(n, _)| !done.contains(*n)).min_by(|a, b| f64::total_cmp(a.1, b.1))?;
        if node == to { return Some(cost); }
        done.insert(node);
        for &(_, next, w) in edges.iter().filter(|e| e.0 == node) {
            let entry = best.entry(next).or_insert(f64::INFINITY);
            if cost + w < *entry { *entry = cost + w; }
        }
    }
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let edges = [(0, 1, x[0]), (0, 2, x[1]), (1, 2, x[3] * x[0]), (1, 3, x[2] * x[2]), (2, 3, x[4]), (3, 4, x[5])];
    shortest(&edges, 0, 4).map(f64::ln).unwrap_or_default()
}
