//! A million steps on a state of a thousand floats.

use crate::measure::{assert_agree, header, peak_kib, seconds};
use cotangent::prelude::*;
use std::hint::black_box;

const STEPS: usize = 1_000_000;

#[autodiff]
fn step(state: &mut [f64], rates: &[f64]) {
    for (y, rate) in state.iter_mut().zip(rates) {
        *y += 1e-6 * (rate - *y * *y);
    }
}

#[autodiff]
fn by_default(rates: &[f64]) -> f64 {
    let mut state = vec![0.5; rates.len()];
    #[checkpoint]
    for _ in 0..STEPS {
        step(&mut state, rates);
    }
    state.iter().sum()
}

#[autodiff]
fn within(rates: &[f64], budget: usize) -> f64 {
    let mut state = vec![0.5; rates.len()];
    #[checkpoint(snapshots = budget)]
    for _ in 0..STEPS {
        step(&mut state, rates);
    }
    state.iter().sum()
}

pub fn run() {
    let rates: Vec<f64> = (0..1000).map(|i| 1.0 + f64::from(i) / 1000.0).collect();
    // Each component depends on its own rate alone.
    let slope = by_default::forward(Duplicated(&rates[..1], &[1.0])).1;
    let plain =
        (0..3).map(|_| seconds(1, || _ = black_box(by_default(black_box(&rates))))).fold(f64::INFINITY, f64::min);
    header(&["Snapshots"], &["Gradient ÷ function", "KiB"]);
    for budget in [Some(20), None, Some(2000)] {
        let (mut time, mut gradient) = (0.0, Vec::new());
        let take = || budget.map_or_else(|| by_default::grad(&rates), |budget| within::grad(&rates, budget));
        let kib = peak_kib(|| time = seconds(1, || gradient = take()));
        assert_agree(&gradient[..1], &[slope]);
        println!(
            "| {} | {:.1} | {kib:.0} |",
            budget.map_or("the default, 256".to_owned(), |budget| budget.to_string()),
            time / plain
        );
    }
}
