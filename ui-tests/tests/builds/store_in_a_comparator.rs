//! What a comparator stores keeps its derivative.
use cotangent::prelude::*;

#[autodiff]
fn last_compared(x: &[f64]) -> f64 {
    let (mut sorted, mut last) = (x.to_vec(), 0.0);
    sorted.sort_by(|a, b| {
        last = *a;
        a.total_cmp(b)
    });
    last
}

fn main() {
    let x = [2.0, 3.0, 1.0];
    assert_eq!(last_compared::grad(&x), x.map(|v| f64::from(v == last_compared(&x))));
}
