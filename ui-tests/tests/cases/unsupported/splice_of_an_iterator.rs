use cotangent::prelude::*;

#[autodiff]
fn replace(mut values: Vec<f64>, x: &[f64]) -> f64 {
    let removed = values.splice(..1, x.iter().inspect(|_| println!("second")).copied());
    println!("first");
    removed.sum()
}

fn main() {}
