//! The plain `index_mut` would run, and could change the floats.
use cotangent::prelude::*;
use std::collections::VecDeque;

#[autodiff]
fn rename(rows: &mut VecDeque<(f64, String)>) -> f64 {
    rows[0].1.push('a');
    rows[0].0
}

fn main() {}
