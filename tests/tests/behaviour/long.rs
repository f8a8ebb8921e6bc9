//! A long function keeps most of its cells and slots in groups.

use cotangent::{check, prelude::*};

#[autodiff]
fn bend(a: f64, b: f64) -> f64 {
    a * b.cos()
}

macro_rules! long_function {
    ($($i:literal)*) => {
        #[autodiff]
        fn long(x: &[f64], trace: &mut [f64]) -> f64 {
            let v = bend(x[0], x[1]);
            $(let v: f64 = v + 0.01 * (v * x[$i]).sin() / (1.0 + v * v);)*
            trace[0] *= v;
            if v > 0.0 { bend(v, x[2]) } else { v * v }
        }
    };
}

long_function! {
    0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3
    0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3
    0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3
}

#[test]
fn both_modes_agree_with_differences() {
    check!(long(&[0.7, 0.2, -0.4, 1.1], &mut [1.5])).unwrap();
    check!(long(&[-0.7, 0.2, -0.4, 1.1], &mut [1.5])).unwrap();
}

#[derive(Differentiable)]
struct Ring {
    cells: Vec<f64>,
}

macro_rules! long_loop {
    ($($i:literal)*) => {
        #[autodiff]
        fn stirred(x: &[f64]) -> f64 {
            let mut ring = Ring { cells: x.to_vec() };
            for turn in 0..2 {
                $(if turn + $i != 2 { ring.cells[$i] += 0.1 * ring.cells[($i + 1) % 4] * ring.cells[turn].sin(); })*
            }
            ring.cells[0]
        }
    };
}

long_loop! { 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 }

#[test]
fn a_long_loop_on_values_of_unwritten_types() {
    check!(stirred(&[0.7, 0.2, -0.4, 1.1])).unwrap();
}

macro_rules! long_closure {
    ($($i:literal)*) => {
        #[autodiff]
        fn folded(x: &[f64]) -> f64 {
            let ring = x.iter().try_fold(Ring { cells: x.to_vec() }, |mut ring, v| {
                $(ring.cells[$i] += 0.1 * ring.cells[($i + 1) % 4] * v;)*
                Some(ring)
            });
            ring.map_or(0.0, |ring| ring.cells[0])
        }
    };
}

long_closure! { 0 1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 }

#[test]
fn a_long_closure_keeps_its_groups_to_itself() {
    check!(folded(&[0.7, 0.2, -0.4, 1.1])).unwrap();
}
