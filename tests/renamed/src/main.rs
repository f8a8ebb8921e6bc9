//! Every macro, where the dependency has another name.

use ad::prelude::*;

#[derive(Differentiable)]
#[cotangent(crate = ad)]
struct Spring {
    stiffness: f64,
}

#[derive(Keywords)]
#[cotangent(crate = ad)]
struct Options {
    power: i32,
    #[activity(Active)]
    scale: f64,
}

#[autodiff(crate = ad)]
impl Spring {
    #[autodiff(opaque)]
    fn force(&self, x: f64) -> f64 {
        self.stiffness * x
    }

    #[rrule(force, self = Duplicated, x = Active)]
    fn force_rrule(&self, x: f64) -> (f64, impl FnOnce(f64, Option<&mut Tangent<Self>>) -> f64) {
        let stiffness = self.stiffness;
        (self.force(x), move |seed, shadow| {
            shadow.into_iter().for_each(|shadow| shadow.stiffness += seed * x);
            seed * stiffness
        })
    }
}

#[autodiff(crate = ad, opaque)]
fn cube(x: f64) -> f64 {
    x * x * x
}

#[rrule(cube, x = Active, crate = ad)]
fn cube_rrule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (cube(x), move |seed| 3.0 * x * x * seed)
}

#[frule(cube, x = Active, crate = ad)]
fn cube_frule(x: f64, dx: f64) -> (f64, f64) {
    (cube(x), 3.0 * x * x * dx)
}

#[autodiff(crate = ad)]
fn total(x: &[f64], options: Options) -> f64 {
    let mut sum = 0.0;
    #[checkpoint]
    for i in 0..x.len() {
        sum += cube(x[i]).powi(2) * constant(2.0);
    }
    sum * options.scale.powi(options.power)
}

fn main() {
    ad::check!(cube(2.0)).unwrap();
    let (dx, d_options) = total::grad(&[1.0], Options { power: 2, scale: 3.0 });
    assert_eq!((dx, d_options.scale), (vec![108.0], 12.0));
    let spring = Spring { stiffness: 5.0 };
    assert_eq!(differentiable!(|x: f64| x * spring.stiffness).grad(1.0), 5.0);
}
