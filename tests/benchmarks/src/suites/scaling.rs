//! How the time and memory of a gradient grow with ten times the work.

use crate::measure::{best, header, peak_kib};
use crate::workloads::*;
use cotangent::{Const, Duplicated};
use std::hint::black_box;

/// `$grow` makes the inputs of the larger size ten times the work.
macro_rules! measure {
    ($($name:ident, $what:literal, |$x:pat_param, $data:pat_param| $grow:expr;)*) => {$({
        let (small, mut large) = ($name::setup(1), $name::setup(1));
        let ($x, $data) = &mut large;
        $grow;
        let [mut first, mut second] = [&small, &large].map(|(x, data)| {
            let mut shadow = vec![0.0; x.len()];
            move || _ = black_box($name::f::reverse(Duplicated(black_box(x), &mut shadow), Const(data), 1.0))
        });
        let [mut first_plain, mut second_plain] = [&small, &large].map(|(x, data)| move || _ = black_box($name::f(black_box(x), data)));
        let kib = [peak_kib(&mut first), peak_kib(&mut second)];
        let times = best([&mut first_plain, &mut second_plain, &mut first, &mut second]);
        let (plain, gradient) = (times[1] / times[0], times[3] / times[2]);
        println!("| {} | {} | {plain:.1} | {gradient:.1} | {:.0} | {:.0} |", stringify!($name), $what, kib[0], kib[1]);
    })*};
}

pub fn run() {
    header(
        &["Workload", "Ten times the"],
        &["Function's time grows", "Gradient's time grows", "KiB before", "KiB after"],
    );
    measure! {
        ba, "observations", |x, data| {
            let seen = &data.observations;
            *x = [&x[..], &x[x.len() - seen.len()..].repeat(9)].concat();
            data.observations = (0..10).flat_map(|_| seen).map(|one| ba::Observation { ..*one }).collect();
        };
        gmm, "points", |_, data| data.points = data.points.repeat(10);
        heat, "steps", |_, data| data.steps *= 10;
        llsq, "samples", |_, data| data.samples *= 10;
        lse, "elements", |x, data| (*x, data.n) = (x.repeat(10), data.n * 10);
        lstm, "characters", |_, data| data.text = data.text.repeat(10);
        nbody, "pairs", |x, data| {
            let bodies = (data.masses.len() as f64 * 10_f64.sqrt()) as usize;
            (*x, data.masses) = (x.repeat(4)[..3 * bodies].to_vec(), data.masses.repeat(4)[..bodies].to_vec());
        };
        ode, "components", |x, data| (*x, data.initial) = (x.repeat(10), data.initial.repeat(10));
        rosenbrock, "dimensions", |x, _| *x = x.repeat(10);
    }
}
