use cotangent::prelude::*;

#[autodiff]
fn area(sides: &[f64]) -> f64 {
    sides[0] * sides[1]
}

#[autodiff]
fn first_slope(sides: &[f64]) -> f64 {
    let mut slopes = [0.0; 2];
    area::reverse(Duplicated(sides, &mut slopes[..]), 1.0);
    slopes[0]
}

fn main() {}
