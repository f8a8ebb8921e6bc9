//! What needs neither `std` nor `libm`. Nothing of `alloc` is imported, so generated code cannot lean on it.

use cotangent::prelude::*;

#[autodiff(order = 2)]
fn product(x: &[f64]) -> f64 {
    let mut product = 1.0;
    for factor in x {
        product *= factor;
    }
    product
}

/// The loop is not counted, so its tape grows.
#[autodiff]
fn compound(rate: f64) -> f64 {
    let mut balance = 1.0;
    while balance < 1e30 {
        balance *= rate;
    }
    balance
}

#[autodiff]
fn checkpointed(mut x: f64) -> f64 {
    #[checkpoint(snapshots = 2)]
    for _ in 0..4 {
        x *= x;
    }
    x
}

#[autodiff]
fn power(x: f64, n: u32) -> f64 {
    if n == 0 { 1.0 } else { x * power(x, n - 1) }
}

#[autodiff]
fn differences(x: &[f64]) -> alloc::vec::Vec<f64> {
    let queue: alloc::collections::VecDeque<f64> = x.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    alloc::vec![queue[0], queue[1]]
}

/// Its body has slope 0, and its rules say 1.
#[autodiff]
fn snap(x: f64) -> f64 {
    f64::from(x as i32)
}

#[rrule(snap, x = Active)]
fn snap_rrule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (snap(x), |seed| seed)
}

#[frule(snap, x = Active)]
fn snap_frule(x: f64, dx: f64) -> (f64, f64) {
    (snap(x), dx)
}

#[derive(Clone, Differentiable)]
struct Spring {
    stiffness: f64,
    #[activity(Const)]
    rest: f64,
}

#[autodiff]
impl Spring {
    fn force(&self, x: f64) -> f64 {
        self.stiffness * (snap(x) - self.rest)
    }
}

pub fn run() {
    let x = [2.0, 3.0, 5.0];
    assert_eq!(product::grad(&x), [15.0, 10.0, 6.0]);
    assert_eq!(product::forward(Duplicated(&x, &[0.0, 1.0, 0.0])), (30.0, 10.0));
    assert_eq!(product::hessian(&x).as_slice(), [0.0, 5.0, 3.0, 5.0, 0.0, 2.0, 3.0, 2.0, 0.0]);

    // Pullbacks may end in any order.
    let ((_, first), (_, second)) = (product::vjp(&x), product::vjp(&x[1..]));
    assert_eq!(first(1.0), [15.0, 10.0, 6.0]);
    assert_eq!(second(2.0), [10.0, 6.0]);

    let (balance, slope) = compound::value_and_grad(2.0);
    assert_eq!(slope, 100.0 * balance / 2.0);
    assert_eq!(checkpointed::grad(2.0), 16.0 * 32768.0);
    assert_eq!(power::grad(2.0, 3), 12.0);
    assert_eq!(differences::jacobian(&x).as_slice(), [-1.0, 1.0, 0.0, 0.0, -1.0, 1.0]);
    cotangent::check!(differences(&x)).unwrap();

    let spring = Spring { stiffness: 4.0, rest: 0.5 };
    let force = differentiable!(|spring: &Spring, x: f64| spring.force(x));
    let (d_spring, d_x) = force.grad(&spring, 2.25);
    assert_eq!((d_spring.stiffness, d_x), (1.5, 4.0));
    assert_eq!(force.forward(Const(&spring), Duplicated(2.25, 1.0)), (6.0, 4.0));
}
