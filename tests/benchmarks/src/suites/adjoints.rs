//! Generated derivatives beside the hand-written adjoints.

use crate::measure::{assert_agree, best, geometric_mean, header, peak_kib};
use crate::{chart, workloads};
use cotangent::{Const, Duplicated};
use std::hint::black_box;

/// Multiples of the function's own time.
struct Costs {
    label: String,
    by_hand: f64,
    reverse: f64,
    forward: f64,
}

macro_rules! measure {
    ($($name:ident),*) => {[$([0, 1].map(|size| {
        use workloads::$name::{SIZES, by_hand, f, setup};
        let (x, data) = setup(size);
        let (x, data, direction) = (&x[..], &data, vec![1.0; x.len()]);
        let (mut expected, mut found) = (vec![0.0; x.len()], vec![0.0; x.len()]);
        let hand = |dx: &mut [f64]| _ = black_box(by_hand(black_box(x), black_box(data), black_box(dx)));
        let reverse = |dx: &mut [f64]| _ = black_box(f::reverse(Duplicated(black_box(x), black_box(dx)), Const(black_box(data)), 1.0));
        let (hand_kib, reverse_kib) = (peak_kib(|| hand(&mut expected)), peak_kib(|| reverse(&mut found)));
        assert_agree(&found, &expected);
        let [plain, by_hand, reverse, forward] = best([
            &mut || _ = black_box(f(black_box(x), black_box(data))),
            &mut || hand(&mut expected),
            &mut || reverse(&mut found),
            &mut || _ = black_box(f::forward(Duplicated(black_box(x), black_box(&direction[..])), Const(black_box(data)))),
        ]);
        let (name, size, micros) = (stringify!($name), SIZES[size], plain * 1e6);
        let (by_hand, reverse, forward, ratio) = (by_hand / plain, reverse / plain, forward / plain, reverse / by_hand);
        println!("| {name} | {size} | {micros:.0} | {by_hand:.2} | {reverse:.2} | {ratio:.2} | {forward:.2} | {hand_kib:.0} | {reverse_kib:.0} |");
        Costs { label: format!("{name}, {size}"), by_hand, reverse, forward }
    })),*]};
}

pub fn run() {
    let figures =
        ["Function, µs", "Hand-written gradient", "Generated gradient", "Generated ÷ hand-written", "Forward mode"];
    header(&["Workload", "Size"], &[&figures[..], &["Hand-written KiB", "Generated KiB"]].concat());
    let all = measure!(ba, det, gmm, heat, llsq, lse, lstm, nbody, ode, rosenbrock);
    let all = all.as_flattened();
    let ratios = || all.iter().map(|costs| costs.reverse / costs.by_hand);
    let (mean, worst) = (geometric_mean(ratios()), ratios().fold(0.0, f64::max));
    let forward = geometric_mean(all.iter().map(|costs| costs.forward));
    println!(
        "\nGenerated ÷ hand-written: geometric mean {mean:.2}, worst {worst:.2}. Forward mode: geometric mean {forward:.2}."
    );
    if let Some(path) = std::env::var_os("CHART") {
        let rows: Vec<_> = all.iter().map(|costs| (costs.label.clone(), [costs.by_hand, costs.reverse])).collect();
        let chart = chart::bars(["hand-written", "generated"], "gradient's time ÷ function's time", &rows);
        std::fs::write(path, chart).expect("`CHART` names a file that can be written");
    }
}
