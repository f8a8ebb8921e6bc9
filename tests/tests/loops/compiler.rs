//! Programs that lean on one decision of the compiler. Each is checked with its sweeps run apart, and run together.

use cotangent::prelude::*;

const POINT: &[f64] = &[0.7, 1.3, -0.4, 2.1];

macro_rules! checked {
    ($($name:ident)*) => {
        mod checked {
            $(#[test]
            fn $name() {
                cotangent::check!(super::$name(super::POINT)).unwrap();
                let (_, pullback) = super::$name::vjp(super::POINT);
                for (apart, together) in pullback(1.0).into_iter().zip(super::$name::grad(super::POINT)) {
                    assert!((apart - together).abs() <= 1e-12 * apart.abs(), "{apart} and {together}");
                }
            })*
        }
    };
}

checked! {
    nested_sums last_call_on_a_local sum_then_overwrite sum_then_reassign sum_then_return sum_with_state
    buffer_in_each_term indices_from_counters capture_of_a_capture named_closure_fed_its_result
}

#[autodiff]
fn waves(x: &[f64]) -> f64 {
    x.iter().enumerate().map(|(i, v)| (v + i as f64).sin()).sum()
}

#[autodiff]
fn nested_sums(x: &[f64]) -> f64 {
    let mut total = 0.0;
    for v in x {
        if *v > 0.0 {
            total -= x.iter().map(|w| (v * w).sin()).sum::<f64>();
        }
    }
    let mut cost = -0.5 * total;
    cost += waves(x);
    cost
}

#[autodiff]
fn last_call_on_a_local(x: &[f64]) -> f64 {
    let squares: Vec<f64> = x.iter().map(|v| v * v).collect();
    waves(&squares)
}

#[autodiff]
fn sum_then_overwrite(x: &[f64]) -> f64 {
    let mut y = [x[0], x[1], x[2]];
    let mut total = waves(&y);
    for v in &y {
        total += v * v;
    }
    y[0] = x[3];
    total + y[0] * y[1]
}

#[autodiff]
fn sum_then_reassign(x: &[f64]) -> f64 {
    let mut scale = x[0];
    let total: f64 = x.iter().map(|v| v * scale).sum();
    scale = x[1] * x[1];
    total + scale
}

#[autodiff]
fn sum_then_return(x: &[f64]) -> f64 {
    let total: f64 = x.iter().map(|v| v * v).sum();
    if x[0] > 0.0 {
        return x[1] * x[2];
    }
    total
}

#[autodiff]
fn scaled(level: &mut f64, by: f64) -> f64 {
    *level *= by;
    *level
}

#[autodiff]
fn sum_with_state(x: &[f64]) -> f64 {
    let (mut level, mut total) = (x[0], 0.0);
    for &v in x {
        total += scaled(&mut level, v);
    }
    total
}

#[autodiff]
fn buffer_in_each_term(x: &[f64]) -> f64 {
    let mut total = 0.0;
    for &v in x {
        let mut row = vec![v; 3];
        row[1] *= x[0];
        row.push(v * v);
        total += waves(&row);
    }
    total
}

#[autodiff]
fn indices_from_counters(x: &[f64]) -> f64 {
    let (mut grid, mut shift) = (vec![1.0; 8], 0);
    for i in (1..=3).rev() {
        for j in 0..2 {
            grid[2 * i + j] *= x[i - j] * x[shift] * grid[i - 1 + j];
            shift = (shift + 3) % 4;
        }
    }
    waves(&grid).exp()
}

#[autodiff]
fn transposed(x: &[f64]) -> Box<[f64]> {
    (0..2).flat_map(|j| (0..2).map(move |i| x[2 * i + j])).collect()
}

#[autodiff]
fn capture_of_a_capture(x: &[f64]) -> f64 {
    waves(&transposed(x))
}

#[autodiff]
fn twice(f: impl Fn(f64) -> f64) -> f64 {
    f(f(2.0))
}

#[autodiff]
fn named_closure_fed_its_result(x: &[f64]) -> f64 {
    let stretch = |t: f64| x[0] * t + x[1];
    twice(stretch)
}
