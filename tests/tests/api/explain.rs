//! The report of `#[autodiff(explain)]`.

use cotangent::prelude::*;

#[autodiff(explain, scale = Const)]
fn decay(x: &[f64], rate: f64, scale: f64) -> f64 {
    let mut level = scale;
    for v in x {
        let growth = (rate * v).exp();
        level *= growth;
    }
    if level == 1.0 || x.len() == 7 { 0.0 } else { level }
}

#[test]
fn it_reports_activity_storage_comparisons_and_code() {
    let expected = [
        "scale: Const",
        "`growth` depends on `x` and `rate`",
        "stored in each iteration: `growth`",
        "read again: ",
        "`level == 1.0`",
        "d_growth",
    ];
    for text in expected {
        assert!(decay::EXPLAIN.contains(text), "no {text:?} in\n{}", decay::EXPLAIN);
    }
    assert!(!decay::EXPLAIN.contains("== 7`"));
}

#[test]
fn it_reports_a_table() {
    #[autodiff(explain)]
    fn iterate(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        for _ in 0..2 {
            let mut next = vec![0.0; 3];
            for i in 0..3 {
                for j in 0..3 {
                    next[i] += v[j] * x[(i + j) % 3];
                }
            }
            v = next;
        }
        v[0]
    }
    assert!(iterate::EXPLAIN.contains("stored in a table"), "{}", iterate::EXPLAIN);
}
