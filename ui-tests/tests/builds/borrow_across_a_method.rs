//! A borrow through a `&` field outlives a change of the field.
use cotangent::prelude::*;

#[derive(Differentiable)]
struct Reader<'a>(&'a [f64]);

macro_rules! skipper {
    ($name:ident) => {
        #[autodiff]
        impl Reader<'_> {
            fn $name(&mut self) {
                self.0 = &self.0[2..];
            }
        }
    };
}
skipper!(advance);

#[autodiff]
fn product(x: &[f64]) -> f64 {
    let mut reader = Reader(x);
    let head = &reader.0[..2];
    reader.advance();
    head[0] * reader.0[0]
}

fn main() {
    assert_eq!(product::grad(&[2.0, 3.0, 5.0]), [5.0, 0.0, 2.0]);
}
