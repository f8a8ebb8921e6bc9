//! What a solver's rule needs: kept arguments, closures of any signature, and the activity of a call.

use cotangent::check;
use cotangent::closures::{CapturesGradient, ForwardFn, ReverseFn};
use cotangent::prelude::*;
use cotangent::roots::{RootOptions, find_root};
use std::cell::Cell;

thread_local! {
    /// How often a rule has run.
    static RUNS: Cell<usize> = const { Cell::new(0) };
}

fn runs_in<R>(call: impl FnOnce() -> R) -> (R, usize) {
    RUNS.set(0);
    (call(), RUNS.get())
}

#[autodiff(opaque)]
fn apply(f: impl Fn(f64, &[f64], &mut [f64]), t: f64, x: &[f64]) -> Vec<f64> {
    let mut y = vec![0.0; x.len()];
    f(t, x, &mut y);
    y
}

#[rrule(apply, f = Active, t = Active, x = Duplicated, keep(f, x))]
fn apply_rrule(
    f: ReverseFn<dyn Fn(f64, &[f64], &mut [f64])>,
    t: f64,
    x: &[f64],
) -> (
    Vec<f64>,
    impl FnOnce(
        Vec<f64>,
        &ReverseFn<dyn Fn(f64, &[f64], &mut [f64])>,
        &[f64],
        Option<&mut [f64]>,
    ) -> (CapturesGradient, f64),
) {
    RUNS.set(RUNS.get() + 1);
    (apply(&*f, t, x), move |seed, f, x, dx| {
        let (mut y, mut captures, mut shadows) = (vec![0.0; x.len()], Vec::new(), (0.0, vec![0.0; x.len()], seed));
        f.reverse((t, x, &mut y[..]), &mut shadows, (), &mut captures);
        assert_eq!(captures.len(), f.count_captures((t, x, &mut y[..])));
        dx.into_iter().flatten().zip(shadows.1).for_each(|(sum, term)| *sum += term);
        (f.gradient(&captures), shadows.0)
    })
}

#[frule(apply, f = Active, t = Active, x = Duplicated)]
fn apply_frule(
    f: ForwardFn<dyn Fn(f64, &[f64], &mut [f64])>,
    t: f64,
    dt: f64,
    x: &[f64],
    dx: Option<&[f64]>,
) -> (Vec<f64>, Vec<f64>) {
    let mut y = vec![0.0; x.len()];
    let mut tangents = (dt, dx.map_or_else(|| y.clone(), <[f64]>::to_vec), y.clone());
    f.forward((t, x, &mut y[..]), &mut tangents);
    (y, tangents.2)
}

#[autodiff]
fn pass_on(f: impl Fn(f64, &[f64], &mut [f64]), x: &[f64]) -> Vec<f64> {
    apply(f, 0.5, x)
}

#[derive(Clone, Differentiable)]
struct Field {
    gains: Vec<f64>,
}

#[autodiff]
impl Field {
    fn act(&self, x: &[f64]) -> Vec<f64> {
        apply(|t, x, y| (0..2).for_each(|i| y[i] = t * self.gains[i] * x[1 - i]), 2.0, x)
    }
}

#[test]
fn a_closure_that_lasts_is_called_in_the_reverse_sweep() {
    #[autodiff]
    fn inner(p: &[f64], field: &Field) -> Vec<f64> {
        let (k, n) = (p[0].sin(), p.len());
        let y = apply(|t, x, y| (0..n).for_each(|i| y[i] = k * t * p[i] * x[i]), p[1], p);
        let named = |t: f64, x: &[f64], y: &mut [f64]| (0..n).for_each(|i| y[i] = (t * x[i] * p[0]).cos());
        let mut y = pass_on(named, &y);
        for round in [0, 1] {
            let own: Vec<f64> = vec![y[0] * k, p[round]];
            y = apply(move |_, x, y| (0..2).for_each(|i| y[i] = own[i] * x[i]), 0.0, &y);
        }
        field.act(&y)
    }

    #[autodiff]
    fn f(p: &[f64], field: &Field) -> f64 {
        inner(p, field).iter().map(|y| y * y).sum()
    }

    let field = Field { gains: vec![1.5, -0.5] };
    check!(f(&[0.7, 1.2], &field)).unwrap();
    assert_eq!(runs_in(|| f::grad(&[0.7, 1.2], &field)).1, 5);
    // The arguments of `vjp` may be gone before its pullback runs.
    let late = f::vjp(&[0.7, 1.2], &field.clone()).1;
    assert!((late(1.0).0[0] - f::grad(&[0.7, 1.2], &field).0[0]).abs() < 1e-14);
    let (forward, reverse) = (inner::jacobian(&[0.7, 1.2], &field), inner::jacobian_reverse(&[0.7, 1.2], &field));
    assert!(forward.as_slice().iter().zip(reverse.as_slice()).all(|(a, b)| (a - b).abs() < 1e-14));
}

#[test]
fn a_kept_closure_has_the_captures_of_its_call() {
    #[autodiff]
    fn shrink(w: &[f64]) -> Vec<f64> {
        apply(|_, x, y| (0..2).for_each(|i| y[i] = w[i] * w[0] * x[i]), 0.0, w)
    }

    #[autodiff(gain = Const)]
    fn f(a: f64, gain: &Cell<f64>) -> f64 {
        let mut w = vec![a, a * a];
        gain.set(1.0);
        for _ in 0..2 {
            w = apply(|_, x, y| (0..2).for_each(|i| y[i] = w[1 - i].sin() * x[i]), 0.0, &w);
            w = apply(|_, x, y| (0..2).for_each(|i| y[i] = a * gain.get() * x[i]), 0.0, &w);
            w = shrink(&w);
            gain.set(gain.get() + 1.0);
        }
        w[0] + w[1]
    }
    check!(f(1.1, &Cell::new(0.0))).unwrap();
}

#[autodiff(opaque)]
fn refill(f: impl Fn(Vec<f64>, &mut Vec<f64>) -> f64, x: f64) -> f64 {
    let mut out = vec![0.0; 2];
    f(vec![x, x], &mut out) + out[0] + out[1]
}

#[rrule(refill, f = Active, x = Active)]
fn refill_rrule(
    f: ReverseFn<dyn Fn(Vec<f64>, &mut Vec<f64>) -> f64>,
    x: f64,
) -> (f64, impl FnOnce(f64) -> (CapturesGradient, f64)) {
    let (mut shadows, mut captures) = ((vec![0.0; 2], vec![1.0; 2]), Vec::new());
    f.reverse((vec![x, x], &mut vec![0.0; 2]), &mut shadows, 1.0, &mut captures);
    let (captures, slope) = (f.gradient(&captures), shadows.0[0] + shadows.0[1]);
    (refill(&*f, x), move |seed| (captures * seed, slope * seed))
}

#[frule(refill, f = Active, x = Active)]
fn refill_frule(f: ForwardFn<dyn Fn(Vec<f64>, &mut Vec<f64>) -> f64>, x: f64, dx: f64) -> (f64, f64) {
    let mut tangents = (vec![dx, dx], vec![0.0; 2]);
    let slope = f.forward((vec![x, x], &mut vec![0.0; 2]), &mut tangents).1;
    assert_eq!(tangents.0, [dx, dx]);
    (refill(&*f, x), slope + tangents.1[0] + tangents.1[1])
}

#[test]
fn a_closure_may_replace_the_buffer_that_it_is_lent() {
    #[autodiff]
    fn f(a: f64, x: f64, len: usize) -> f64 {
        let step = |mut v: Vec<f64>, out: &mut Vec<f64>| {
            v[0] *= a;
            *out = vec![v[0] * v[1]; len];
            v[0].sin()
        };
        refill(step, x)
    }
    check!(f(0.3, 1.4, 2)).unwrap();
    let message = std::panic::catch_unwind(|| f::grad(0.3, 1.4, 3)).unwrap_err();
    assert!(message.downcast_ref::<&str>().unwrap().contains("changes the length"));
}

trait Scaling {
    fn factor(&self) -> f64;
}

/// It borrows, and cannot be cloned.
struct First<'a>(&'a [f64]);

impl Scaling for First<'_> {
    fn factor(&self) -> f64 {
        self.0[0]
    }
}

#[autodiff(opaque, by = Const, then = Const, last = Const)]
fn scale<S: Scaling, F: Fn(f64) -> f64>(x: &mut [f64], by: &S, then: F, last: &dyn Fn(f64) -> f64) {
    x.iter_mut().for_each(|x| *x = last(then(by.factor() * *x)));
}

#[rrule(scale, x = Duplicated, by = Const, then = Const, last = Const, keep(by, then, last))]
fn scale_rrule<S: Scaling, F: Fn(f64) -> f64>(
    x: &mut [f64],
    by: &S,
    then: F,
    last: &dyn Fn(f64) -> f64,
) -> ((), impl FnOnce((), &S, &F, &dyn Fn(f64) -> f64, &mut [f64])) {
    (scale(x, by, then, last), |(), by, then, last, dx| scale(dx, by, then, last))
}

#[test]
fn constants_of_any_kind_are_kept() {
    #[autodiff(reverse)]
    fn f(a: f64) -> f64 {
        let (mut x, mut factors) = ([a, a * a], vec![2.0, 3.0]);
        scale(&mut x, &First(&factors), |v| v * factors[1], &|v| v * factors[0]);
        factors.fill(0.0);
        x[0] + x[1]
    }
    assert_eq!(f::value_and_grad(2.0), (72.0, 60.0));
}

#[derive(Clone, Keywords)]
struct Settings<'a, P> {
    #[activity(Active)]
    gain: f64,
    weights: &'a [f64],
    shape: P,
    last: &'a dyn Fn(f64) -> f64,
}

#[autodiff(opaque)]
fn weigh<P: Fn(f64) -> f64 + Clone>(x: f64, settings: Settings<'_, P>) -> f64 {
    settings.gain * x * (settings.last)((settings.shape)(settings.weights[0]))
}

#[rrule(weigh, x = Active, settings = Active, keep(settings))]
fn weigh_rrule<P: Fn(f64) -> f64 + Clone>(
    x: f64,
    settings: Settings<'_, P>,
) -> (f64, impl FnOnce(f64, &Settings<'_, P>) -> (f64, SettingsTangent)) {
    (weigh(x, settings), move |seed, settings| {
        let (mut gradient, factor) = (settings.zero_tangent(), (settings.last)((settings.shape)(settings.weights[0])));
        gradient.gain = seed * x * factor;
        (seed * settings.gain * factor, gradient)
    })
}

#[test]
fn keywords_may_borrow_and_hold_closures() {
    #[autodiff(weights = Const)]
    fn f(x: f64, gain: f64, weights: &[f64]) -> f64 {
        weigh(x, Settings { gain, weights, shape: |w: f64| w * w, last: &|w| w + 0.5 * weights[0] })
    }

    #[autodiff]
    fn named(x: f64) -> f64 {
        let double = |w: f64| 2.0 * w;
        weigh(x, Settings { gain: x, weights: &[1.0], shape: double, last: &double })
    }

    assert_eq!(named::grad(3.0), 24.0);
    assert_eq!(f::grad(2.0, 3.0, &[2.0]), (15.0, 10.0));
    assert_eq!(f::forward(Duplicated(2.0, 1.0), Duplicated(3.0, 1.0), Const(&[2.0])), (30.0, 25.0));
}

thread_local! {
    static SEEN: Cell<[bool; 3]> = const { Cell::new([false; 3]) };
}

#[autodiff(opaque)]
fn sum(a: f64, b: f64, c: &f64) -> f64 {
    a + b + c
}

#[rrule(sum, a = Active, b = Active, c = Duplicated)]
fn sum_rrule(
    a: f64,
    b: f64,
    c: &f64,
    a_is_active: bool,
    b_is_active: bool,
    c_is_active: bool,
) -> (f64, impl FnOnce(f64, Option<&mut f64>) -> (f64, f64)) {
    SEEN.set([a_is_active, b_is_active, c_is_active]);
    (sum(a, b, c), |seed, dc| {
        dc.into_iter().for_each(|dc| *dc += seed);
        (seed, seed)
    })
}

#[test]
fn a_rule_sees_which_arguments_are_active() {
    #[autodiff]
    fn middle(a: f64, b: f64) -> f64 {
        sum(a, 2.0 * b, &1.0)
    }

    #[autodiff]
    fn f(x: f64) -> f64 {
        middle(1.0, x)
    }

    assert_eq!((f::grad(1.0), SEEN.get()), (2.0, [false, true, false]));
    assert_eq!((middle::grad(1.0, 1.0), SEEN.get()), ((1.0, 2.0), [true, true, false]));
    assert_eq!((sum::grad(1.0, 1.0, &1.0), SEEN.get()), ((1.0, 1.0, 1.0), [true; 3]));
}

#[autodiff(opaque)]
fn product(a: &[f64], b: &[f64], field: &Field, i: usize) -> f64 {
    a[i] * b[i] * field.gains[i]
}

#[rrule(product, a = Duplicated, b = Duplicated, field = Duplicated, i = Const)]
fn product_rrule(
    a: &[f64],
    b: &[f64],
    field: &Field,
    i: usize,
) -> (f64, impl FnOnce(f64, Option<&mut [f64]>, Option<&mut [f64]>, Option<&mut FieldTangent>)) {
    let (a, b, gain) = (a[i], b[i], field.gains[i]);
    (a * b * gain, move |seed, da, db, d_field| {
        da.into_iter().for_each(|da| da[i] += seed * b * gain);
        db.into_iter().for_each(|db| db[i] += seed * a * gain);
        d_field.into_iter().for_each(|d| d.gains[i] += seed * a * b);
    })
}

#[frule(product, a = Duplicated, b = Duplicated, field = Duplicated, i = Const)]
fn product_frule(
    a: &[f64],
    da: Option<&[f64]>,
    b: &[f64],
    db: Option<&[f64]>,
    field: &Field,
    d_field: Option<&FieldTangent>,
    i: usize,
) -> (f64, f64) {
    let ([da, db], d_gain) = ([da, db].map(|d| d.map_or(0.0, |d| d[i])), d_field.map_or(0.0, |d| d.gains[i]));
    (product(a, b, field, i), (da * b[i] + a[i] * db) * field.gains[i] + a[i] * b[i] * d_gain)
}

#[test]
fn calls_share_the_shadows_of_long_arguments() {
    #[autodiff]
    fn f(x: &[f64], field: &Field) -> f64 {
        let (mut own, mut total) = (field.clone(), 0.0);
        for i in 0..3 {
            total += product(x, &x[1..], field, i) + product(&x[..70], &x[70..], &own, i).sin();
            own.gains[i + 1] *= total;
            own.gains.push(x[i]);
        }
        total
    }
    let x: Vec<f64> = (0..140).map(|i| f64::from(i).cos()).collect();
    let field = Field { gains: x[..70].to_vec() };
    check!(f(&x, &field)).unwrap();
    let (forward, reverse) = (f::jacobian(&x, &field), f::jacobian_reverse(&x, &field));
    assert!(forward.as_slice().iter().zip(reverse.as_slice()).all(|(a, b)| (a - b).abs() < 1e-14));
}

#[test]
fn a_lookup_costs_nothing_for_the_rest_of_its_table() {
    #[autodiff]
    fn f(x: &[f64], field: &Field) -> f64 {
        (0..x.len()).map(|i| product(x, &[2.0; 1][..], field, 0) + product(x, &field.gains, field, i)).sum()
    }
    // A pass over the table for each lookup would take minutes.
    let (x, field) = (vec![3.0; 100_000], Field { gains: vec![0.5; 100_000] });
    let (dx, d_field) = f::grad(&x, &field);
    assert_eq!([dx[0], dx[7], d_field.gains[0], d_field.gains[7]], [100_000.25, 0.25, 600_003.0, 3.0]);
    assert_eq!(f::forward(Duplicated(&x, &x), Duplicated(&field, &FieldTangent { gains: x.clone() })).1, 3_075_000.0);
}

#[autodiff]
trait Activation {
    fn apply(&self, x: f64) -> f64;
}

#[derive(Clone, Differentiable)]
struct Step(f64);

#[autodiff]
impl Activation for Step {
    #[autodiff(opaque)]
    fn apply(&self, x: f64) -> f64 {
        self.0 * x.signum()
    }

    #[rrule(apply, self = Duplicated, x = Active)]
    fn apply_rrule(&self, x: f64) -> (f64, impl FnOnce(f64, Option<&mut Tangent<Self>>) -> f64) {
        (self.apply(x), move |seed, shadow| {
            shadow.into_iter().for_each(|shadow| shadow.0 += seed * x.signum());
            0.5 * seed
        })
    }
}

#[autodiff]
impl std::ops::Mul<f64> for Step {
    type Output = f64;

    fn mul(self, x: f64) -> Self::Output {
        (self.0 * x).round()
    }

    #[frule(mul, self = Active, x = Active)]
    fn mul_frule(self, d_self: Tangent<Self>, x: f64, dx: f64) -> (Self::Output, f64) {
        let slope = d_self.0 * x + self.0 * dx;
        (self * x, slope)
    }
}

#[test]
fn a_method_of_a_trait_has_rules() {
    #[autodiff]
    fn unit(activation: &impl Activation, x: f64) -> f64 {
        activation.apply(3.0 * x)
    }

    #[autodiff]
    fn f(height: f64, x: f64) -> f64 {
        unit(&Step(height), x) + Step(height) * x
    }
    assert_eq!(f::value_and_grad(2.0, 4.0), (10.0, (5.0, 3.5)));
    assert_eq!(f::forward(Duplicated(2.0, 1.0), Duplicated(4.0, 1.0)), (10.0, 8.5));
}

unsafe extern "C" {
    #[autodiff(partials(x = 1.0 / (1.0 + x)))]
    safe fn log1p(x: f64) -> f64;
    #[autodiff(opaque)]
    safe fn ldexp(x: f64, exponent: i32) -> f64;
}

#[rrule(ldexp, x = Active, exponent = Const)]
fn ldexp_rrule(x: f64, exponent: i32) -> (f64, impl FnOnce(f64) -> f64) {
    (ldexp(x, exponent), move |seed| seed * f64::from(exponent).exp2())
}

#[test]
fn a_function_of_c_has_partials_or_rules() {
    #[autodiff]
    fn f(x: f64) -> f64 {
        ldexp(log1p(x), 1) + [x].iter().map(|&x| log1p(x)).sum::<f64>()
    }
    assert_eq!((f::grad(1.0), f::forward(Duplicated(1.0, 1.0)).1), (1.5, 1.5));
}

#[autodiff(opaque, order = 2, clock = Const)]
fn tick(x: f64, clock: &Cell<f64>, step: f64) -> f64 {
    clock.set(clock.get() + step);
    x * x * clock.get()
}

#[rrule(tick, x = Active, clock = Const, step = Active)]
fn tick_rrule(x: f64, clock: &Cell<f64>, step: f64) -> (f64, impl FnOnce(f64) -> (f64, f64)) {
    let y = tick(x, clock, constant(step));
    let slope = 2.0 * x * clock.get();
    (y, move |seed| (if seed == 1.0 { slope } else { seed * slope }, 0.0))
}

#[test]
fn second_order_neither_repeats_an_effect_nor_takes_a_short_cut() {
    #[autodiff]
    fn f(x: f64) -> f64 {
        let clock = Cell::new(0.0);
        (tick(x, &clock, 1.0) + tick(x, &clock, 1.0)).powi(2)
    }
    assert_eq!(f::value_grad_and_hvp(1.0, 1.0), (9.0, 36.0, 108.0));
}

#[test]
#[should_panic = "gave different values"]
fn second_order_notices_hidden_state() {
    fn count() -> f64 {
        RUNS.replace(RUNS.get() + 1) as f64
    }

    #[autodiff(opaque, order = 2)]
    fn drift(x: f64) -> f64 {
        x * count()
    }

    #[rrule(drift, x = Active)]
    fn drift_rrule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
        let factor = count();
        (x * factor, move |seed| seed * factor)
    }
    drift::hvp(1.0, 1.0);
}

#[test]
fn a_root_has_second_derivatives() {
    #[autodiff(order = 2)]
    fn f(p: &[f64]) -> f64 {
        let root = find_root(|x| p[0] * x * x * x + (p[1] * x).sin() - p[2], 0.0, 9.0, RootOptions::default());
        root.map_or(p[0].powi(3), |x| x * x * p[1])
    }
    check!(f(&[1.5, 0.4, 3.0])).unwrap();
    assert_eq!(f::hessian(&[1.5, 0.4, -3.0])[(0, 0)], 9.0);

    #[autodiff]
    fn flat(a: f64) -> f64 {
        find_root(|x| (x - a).powi(3), 0.0, 9.0, RootOptions::default()).unwrap()
    }
    assert!(flat::hvp(2.0, 1.0).is_nan());
}
