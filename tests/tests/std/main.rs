//! The derivatives of std's functions and methods, against finite differences and the plain functions' values.
// The functions are written to reach one rule each, not to be idiomatic.
#![allow(clippy::all)]

use cotangent::prelude::*;

const POINT: &[f64] = &[0.7, 1.3, -0.4, 2.1, 0.9];

/// A sum that tells every position from the others, and has a curvature.
#[autodiff]
pub fn weigh(values: &[f64]) -> f64 {
    let mut total = 0.0;
    for i in 0..values.len() {
        total += (values[i] + i as f64).sin() * (1.0 + i as f64);
    }
    total
}

/// Makes a test of each function, which checks every mode at [`POINT`].
macro_rules! checked {
    ($($name:ident)*) => {
        mod checked {
            $(#[test]
            fn $name() {
                cotangent::check!(super::$name(crate::POINT)).unwrap();
            })*
        }
    };
}

mod collections;
mod effects;
mod floats;
mod fused;
mod idle;
mod iterators;
mod options;
mod slices;
mod vecs;
