use cotangent::prelude::*;

#[autodiff]
fn pairs(x: &[f64], y: &[f64]) -> f64 {
    let mut drawn = 0;
    let counted = x.iter().map(|v| {
        drawn += 1;
        v * v
    });
    let total: f64 = counted.zip(y.iter().peekable()).map(|(a, b)| a * b).sum();
    total * f64::from(drawn)
}

fn main() {}
