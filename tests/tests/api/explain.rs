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
