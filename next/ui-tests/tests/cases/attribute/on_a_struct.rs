use cotangent::prelude::*;

#[autodiff]
struct Point {
    x: f64,
}

fn main() {
    println!("{}", Point { x: 1.0 }.x);
}
