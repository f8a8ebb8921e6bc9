use cotangent::prelude::*;

#[autodiff]
trait Quantise {
    fn quantise(self) -> f64;
}

#[autodiff]
impl Quantise for f64 {
    fn quantise(self) -> f64 {
        self.round()
    }

    #[frule(quantise, self = Active)]
    fn quantise_frule(self, d_self: f64) -> (f64, f64) {
        (self.round(), d_self)
    }
}

fn main() {}
