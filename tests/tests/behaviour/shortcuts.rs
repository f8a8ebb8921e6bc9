//! An exact test of an active float takes the slope of its other side, if that gives the same values.

use cotangent::prelude::*;
use num_traits::Float;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

#[track_caller]
fn assert_loud<T>(derivative: impl FnOnce() -> T) {
    let panic = catch_unwind(AssertUnwindSafe(derivative)).err().expect("it panics");
    assert!(panic.downcast_ref::<String>().unwrap().contains("`constant(..)`"));
}

#[autodiff]
fn odd(x: f64) -> Result<f64, String> {
    if x.is_nan() {
        return Err(format!("{x} is no number"));
    }
    if x == 0.0 {
        return Ok(0.0);
    }
    let square = |t: f64| t * t;
    Ok(x * (2.0 - square(x)).checked()?)
}

#[autodiff]
trait Checked: Sized {
    fn checked(self) -> Result<Self, String>;
}

#[autodiff]
impl Checked for f64 {
    fn checked(self) -> Result<f64, String> {
        if self > 0.0 { Ok(self) } else { Err("negative".into()) }
    }
}

#[autodiff]
fn expressions(x: &[f64]) -> f64 {
    let power = if x[1] != 1.0 { x[2].powf(x[1]) } else { x[2] };
    let is_zero = x[0] == 0.0;
    let scaled = if is_zero { 0.0 } else { 3.0 * x[0] };
    let matched = match x[1] {
        1.0 => 1.0,
        other => other.sqrt(),
    };
    let paired = match (x[0], x[2]) {
        (0.0, y) => y,
        (a, y) if a > 5.0 => y,
        (a, y) => y * a.exp(),
    };
    #[allow(clippy::needless_late_init)]
    let assigned;
    if x[0] == 0.0 || x[2] < 0.0 {
        assigned = 1.0;
    } else {
        assigned = x[0].cos() + x[0];
    }
    let mapped: f64 = x.iter().map(|&w| if w == 0.0 { 0.0 } else { w * (1.0 + w) }).sum();
    power + scaled + matched + paired + assigned + mapped + odd(x[0]).unwrap()
}

#[test]
fn a_side_in_an_expression() {
    assert_derivatives!(expressions, [0.0, 1.0, 1.7], [0.3, 1.2, 1.7]);
}

#[autodiff]
fn axpy(y: &mut [f64], weight: f64, x: &[f64]) {
    if weight == 0.0 {
        return;
    }
    for (y, x) in y.iter_mut().zip(x) {
        *y += weight * x;
    }
}

#[derive(Differentiable)]
struct Body {
    position: Vec<f64>,
    drag: f64,
    #[activity(Const)]
    mode: f64,
    moves: usize,
}

#[autodiff]
impl Body {
    fn step(&mut self, speed: f64) {
        for position in self.position.iter_mut() {
            if self.drag == 0.0 {
                *position += speed;
            } else {
                *position += speed * (-self.drag).exp();
            }
        }
        if speed == 0.0 {
            return;
        }
        self.moves += 1;
        self.position[0] += speed;
    }

    fn either(&self, x: f64) -> f64 {
        if self.mode == 0.0 { x } else { 2.0 * x }
    }
}

#[autodiff]
fn writes(x: &[f64]) -> f64 {
    let (mut out, mut skipped, mut list) = (vec![1.0, x[2]], 0, Vec::new());
    axpy(&mut out, x[0], &[x[2], 2.0]);
    for i in 0..2 {
        let cell = &mut out[i];
        if x[i] == 0.0 {
            skipped += 1;
            continue;
        }
        *cell += x[i] * x[2];
    }
    if x[1] == 0.0 {
        list.push(1.0);
    } else {
        list.push(x[1].exp());
    }
    let mut body = Body { position: out, drag: x[0], mode: 0.0, moves: 0 };
    body.step(x[2]);
    body.step(x[1]);
    assert_eq!((skipped, body.moves), (x.iter().filter(|it| **it == 0.0).count(), 1 + usize::from(x[1] != 0.0)));
    body.position[0] * body.position[1] * list[0] + body.either(x[0])
}

#[test]
fn a_side_that_writes() {
    assert_derivatives!(writes, [0.0, 0.0, 1.7], [0.0, 0.4, 1.7], [0.3, 1.2, 1.7]);
}

#[autodiff]
fn leaves_loops(x: &[f64]) -> f64 {
    let (mut term, mut series) = (1.0, 1.0);
    for k in 1..30 {
        term *= x[0] / k as f64;
        if term == 0.0 {
            break;
        }
        series += term;
    }
    let mut root = 1.0;
    loop {
        let next = 0.5 * (root + x[1] / root);
        if next == root {
            break;
        }
        root = next;
    }
    series * root + table(&[0.0, 1.0, 2.0], &[0.0, 3.0, 6.0], x[1])
}

#[autodiff(knots = Const, values = Const)]
fn table(knots: &[f64], values: &[f64], t: f64) -> f64 {
    for (knot, value) in knots.iter().zip(values) {
        if t == *knot {
            return *value;
        }
    }
    3.0 * t
}

#[test]
fn a_side_that_leaves_a_loop() {
    assert_derivatives!(leaves_loops, [0.0, 1.0], [0.3, 1.5]);
    assert!((leaves_loops::hessian(&[0.0, 1.0])[(0, 0)] - 1.0).abs() < 1e-12);
}

#[autodiff]
fn generic<T: Float>(x: T, y: T) -> T {
    if x.is_zero() { y } else { x * y + y }
}

#[test]
fn generic_code_and_closures() {
    assert_eq!(generic::grad(0.0_f32, 2.0), (2.0, 1.0));
    assert_eq!(differentiable!(|x: f64| if x == 0.0 { 0.0 } else { x.sin() }).grad(0.0), 1.0);
}

#[autodiff]
fn positive_log(x: f64) -> f64 {
    assert!(x > 0.0);
    x.ln()
}

#[autodiff]
fn guards(x: f64, y: f64) -> f64 {
    let root = if x == 0.0 { 0.0 } else { x.sqrt() };
    let entropy = if x == 0.0 { 0.0 } else { x * positive_log(x) };
    let both = if x != 0.0 && y < 0.0 { x * y } else { 0.0 };
    let stepped = if y.floor() == 2.0 { y } else { y * y - 2.0 };
    root + entropy + both + stepped
}

#[autodiff]
fn by_mode(x: f64, mode: f64) -> f64 {
    if mode == 0.0 { x } else { x * x }
}

#[autodiff]
fn with_constant_mode(x: f64) -> f64 {
    by_mode(x, 0.0)
}

#[test]
fn a_guard_keeps_its_slope() {
    assert_eq!(guards::grad(0.0, 2.0), (0.0, 1.0));
    assert_eq!(guards::forward(Duplicated(0.0, 1.0), Duplicated(2.0, 1.0)), (2.0, 1.0));
    assert_eq!(with_constant_mode::grad(1.0), 1.0);
}

static CALLS: AtomicUsize = AtomicUsize::new(0);

#[autodiff]
fn counted(x: f64) -> f64 {
    CALLS.fetch_add(1, Ordering::Relaxed);
    x.sin()
}

#[autodiff(calls = Const)]
fn acts(x: &[f64], calls: &Cell<usize>) -> f64 {
    let first = if x[0] == 0.0 { 0.0 } else { counted(x[0]) };
    let second = if x[1] == 0.0 {
        0.0
    } else {
        calls.set(calls.get() + 1);
        x[1]
    };
    let third = if x[2] == 0.0 { counted(0.0 * x[2]) } else { x[2] };
    first + second + third
}

#[autodiff]
fn first(out: &mut [f64]) -> &mut f64 {
    &mut out[0]
}

#[autodiff]
fn add(to: &mut f64, term: f64) {
    *to += term;
}

#[autodiff]
fn through_a_loan(x: f64) -> f64 {
    let (mut out, mut sum) = ([x], 0.0);
    let loan = first(&mut out);
    if x != 0.0 {
        add(loan, 1.0);
        sum += x;
    }
    out[0] + sum
}

#[autodiff]
fn factorial(n: f64) -> f64 {
    if n == 0.0 { 1.0 } else { n * factorial(n - 1.0) }
}

#[autodiff]
fn width(f: impl Fn(f64) -> f64, a: f64, b: f64) -> f64 {
    if a == b {
        return 0.0;
    }
    (b - a) * f(a)
}

#[autodiff]
fn area(a: f64) -> f64 {
    width(|t| t * t, a, 1.0)
}

#[test]
fn a_side_that_cannot_be_tried_is_loud() {
    let calls = Cell::new(0);
    assert_loud(|| acts::grad(&[0.0, 1.0, 1.0], &calls));
    assert_eq!(CALLS.load(Ordering::Relaxed), 0);
    assert_loud(|| acts::grad(&[1.0, 0.0, 1.0], &calls));
    assert_eq!((calls.get(), CALLS.load(Ordering::Relaxed)), (0, 1));
    assert_eq!(acts::grad(&[1.0, 1.0, 0.0], &calls)[2], 1.0);
    assert_eq!((calls.get(), CALLS.load(Ordering::Relaxed)), (1, 3));
    assert_loud(|| factorial::grad(3.0));
    assert_loud(|| through_a_loan::grad(0.0));
    assert_loud(|| area::grad(1.0));
    assert_eq!(area::grad(0.5), 0.25);
}

#[autodiff(opaque)]
fn cube(x: f64) -> f64 {
    x * x * x
}

#[rrule(cube, x = Active)]
fn cube_rrule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (cube(x), move |seed| seed * 3.0 * x * x)
}

#[autodiff(reverse)]
fn doubled(x: f64) -> f64 {
    2.0 * x
}

#[autodiff]
fn through_a_rule(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { cube(x) + x }
}

#[autodiff]
fn through_one_mode(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { doubled(x) }
}

#[test]
fn a_side_with_a_rule_is_not_tried() {
    assert_eq!(through_a_rule::grad(2.0), 13.0);
    assert_loud(|| through_a_rule::grad(0.0));
}

#[test]
fn a_side_may_call_a_function_of_one_mode() {
    assert_eq!(through_one_mode::grad(0.0), 2.0);
}
