use cotangent::prelude::*;

#[autodiff]
trait Weigh: PartialEq {
    fn total(&self) -> f64;

    fn twice(&self) -> f64 {
        2.0 * self.total()
    }
}

#[autodiff]
impl Weigh for [f64] {
    fn total(&self) -> f64 {
        self.iter().sum()
    }
}

fn main() {}
