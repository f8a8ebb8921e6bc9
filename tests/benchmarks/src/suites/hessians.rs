//! The product of a Hessian with a vector, beside the gradient.

use crate::measure::{best, geometric_mean, header};
use crate::workloads;
use std::hint::black_box;

/// Panics unless a product is close to the central difference of the gradient along `direction`.
fn assert_is_product(product: &[f64], x: &[f64], direction: &[f64], gradient: impl Fn(&[f64]) -> Vec<f64>) {
    const STEP: f64 = 1e-6;
    let moved = |step: f64| gradient(&x.iter().zip(direction).map(|(x, v)| x + step * v).collect::<Vec<_>>());
    let (up, down) = (moved(STEP), moved(-STEP));
    let largest = product.iter().chain(&up).fold(0.0_f64, |most, entry| most.max(entry.abs()));
    let differences = up.iter().zip(&down).map(|(up, down)| (up - down) / (2.0 * STEP));
    assert!(differences.zip(product).all(|(a, b)| (a - b).abs() <= 1e-5 * largest), "two derivatives disagree");
}

macro_rules! measure {
    ($($name:ident),*) => {[$([0, 1].map(|size| {
        use workloads::$name::{SIZES, f, setup};
        let (x, data) = setup(size);
        // A workload may branch on an input that is zero.
        let direction: Vec<f64> = x.iter().zip(0..).map(|(x, i)| x * f64::from(i).sin()).collect();
        assert_is_product(&f::hvp(&x, &data, &direction), &x, &direction, |x| f::grad(x, &data));
        let [plain, gradient, product] = best([
            &mut || _ = black_box(f(black_box(&x), black_box(&data))),
            &mut || _ = black_box(f::grad(black_box(&x), black_box(&data))),
            &mut || _ = black_box(f::hvp(black_box(&x), black_box(&data), black_box(&direction))),
        ]);
        let (name, size, ratio) = (stringify!($name), SIZES[size], product / gradient);
        println!("| {name} | {size} | {:.2} | {:.2} | {ratio:.2} |", gradient / plain, product / plain);
        ratio
    })),*]};
}

pub fn run() {
    header(&["Workload", "Size"], &["`grad`", "`hvp`", "`hvp` ÷ `grad`"]);
    let ratios = measure!(ba, det, gmm, heat, llsq, lse, lstm, nbody, ode, rosenbrock);
    println!("\n`hvp` ÷ `grad`: geometric mean {:.2}.", geometric_mean(ratios.as_flattened().iter().copied()));
}
