//! One rule serves both modes, and a rule that runs again does so on copies.

use cotangent::check;
use cotangent::prelude::*;
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[autodiff]
fn quantise(x: f64) -> f64 {
    x.round()
}

#[rrule(quantise, x = Active)]
fn quantise_rrule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (quantise(x), |seed| seed)
}

#[autodiff]
fn coarse_product(a: f64, b: f32) -> f64 {
    (a * f64::from(b)).floor()
}

#[frule(coarse_product, a = Active, b = Active)]
fn coarse_product_frule(a: f64, da: f64, b: f32, db: f32) -> (f64, f64) {
    (coarse_product(a, b), da * f64::from(b) + a * f64::from(db))
}

#[test]
fn the_body_is_not_used_in_the_other_mode() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        5.0 * quantise(x[0]) + coarse_product(x[1], x[2] as f32)
    }
    let x = [0.3, 2.5, 3.0];
    assert_eq!(f::value_and_grad(&x), (7.0, vec![5.0, 3.0, 2.5]));
    assert_eq!(f::jacobian(&x).as_slice(), [5.0, 3.0, 2.5]);
    assert_eq!(f::forward(Duplicated(&x, &[1.0, 10.0, 100.0])), (7.0, 285.0));
}

#[test]
fn an_option_asks_for_the_body() {
    #[autodiff(fallback)]
    fn double(x: f64) -> f64 {
        2.0 * x
    }
    #[frule(double, x = Active)]
    fn double_frule(x: f64, dx: f64) -> (f64, f64) {
        (double(x), 7.0 * dx)
    }
    assert_eq!((double::forward(Duplicated(1.0, 1.0)).1, double::grad(1.0)), (7.0, 2.0));
}

#[derive(Clone, Differentiable)]
struct Gain {
    factor: f64,
    offsets: Vec<f64>,
}

/// Appends the sum of `state`, then maps each entry `s` to `factor * s² + offset`.
fn advance(gain: &Gain, state: &mut Vec<f64>, weights: Vec<f64>) -> (Option<f64>, Vec<f64>) {
    let old = state.clone();
    state.push(old.iter().sum());
    state.iter_mut().zip(&gain.offsets).for_each(|(s, offset)| *s = gain.factor * *s * *s + offset);
    (Some(old[0] * weights[0]), weights.iter().map(|w| w * gain.factor).collect())
}

type Outputs = (Option<f64>, Vec<f64>);

#[autodiff(opaque)]
fn pushed(gain: &Gain, state: &mut Vec<f64>, weights: Vec<f64>) -> Outputs {
    advance(gain, state, weights)
}

#[frule(pushed, gain = Duplicated, state = Duplicated, weights = Active)]
fn pushed_frule(
    gain: &Gain,
    d_gain: Option<&GainTangent>,
    state: &mut Vec<f64>,
    d_state: &mut Vec<f64>,
    weights: Vec<f64>,
    d_weights: Vec<f64>,
) -> (Outputs, Outputs) {
    let d_gain = d_gain.cloned().unwrap_or_else(|| gain.zero_tangent());
    let first = d_state[0] * weights[0] + state[0] * d_weights[0];
    let scaled = weights.iter().zip(d_weights).map(|(w, d)| d * gain.factor + w * d_gain.factor).collect();
    d_state.push(d_state.iter().sum());
    let extended = state.iter().copied().chain([state.iter().sum()]);
    for ((d, s), offset) in d_state.iter_mut().zip(extended).zip(d_gain.offsets) {
        *d = d_gain.factor * s * s + 2.0 * gain.factor * s * *d + offset;
    }
    (pushed(gain, state, weights), (Some(first), scaled))
}

#[autodiff(opaque)]
fn pulled(gain: &Gain, state: &mut Vec<f64>, weights: Vec<f64>) -> Outputs {
    advance(gain, state, weights)
}

#[rrule(pulled, gain = Duplicated, state = Duplicated, weights = Active, keep(gain, state))]
fn pulled_rrule(
    gain: &Gain,
    state: &mut Vec<f64>,
    weights: Vec<f64>,
) -> (Outputs, impl FnOnce(Outputs, &Gain, &Vec<f64>, Option<&mut GainTangent>, &mut Vec<f64>) -> Vec<f64>) {
    (pulled(gain, state, weights.clone()), move |(first, scaled), gain, old, d_gain, d_state| {
        let (first, mut unused) = (first.unwrap_or(0.0), gain.zero_tangent());
        let d_gain = d_gain.unwrap_or(&mut unused);
        let extended = old.iter().copied().chain([old.iter().sum()]);
        for ((d, s), offset) in d_state.iter_mut().zip(extended).zip(&mut d_gain.offsets) {
            d_gain.factor += *d * s * s;
            *offset += *d;
            *d *= 2.0 * gain.factor * s;
        }
        let sum = d_state.pop().unwrap();
        d_state.iter_mut().for_each(|d| *d += sum);
        d_state[0] += first * weights[0];
        d_gain.factor += scaled.iter().zip(&weights).map(|(d, w)| d * w).sum::<f64>();
        let mut d_weights: Vec<f64> = scaled.iter().map(|d| d * gain.factor).collect();
        d_weights[0] += first * old[0];
        d_weights
    })
}

#[test]
fn structs_buffers_and_several_results_are_transposed() {
    #[autodiff(fixed = Const)]
    fn f(gain: &Gain, state: &mut Vec<f64>, fixed: &Gain) -> Vec<f64> {
        let (a, weights) = pushed(gain, state, vec![gain.factor, state[1]]);
        let (b, weights) = pulled(fixed, state, weights);
        let (c, weights) = pushed(fixed, state, weights);
        let (d, mut weights) = pulled(gain, state, weights);
        weights.push(a.unwrap() * b.unwrap() + c.unwrap() * d.unwrap());
        weights
    }
    let gain = Gain { factor: 0.7, offsets: vec![0.1, -0.2, 0.3, -0.4, 0.2, 0.1] };
    check!(f(&gain, &mut vec![0.5, -0.3], &gain)).unwrap();
    check!(pushed(&gain, &mut vec![0.5, -0.3], vec![2.0])).unwrap();
    check!(pulled(&gain, &mut vec![0.5, -0.3], vec![2.0])).unwrap();
}

#[autodiff(opaque, clock = Const, log = Const)]
fn tick(x: &[f64], clock: &Cell<f64>, log: &mut Vec<f64>) -> f64 {
    clock.set(clock.get() + 1.0);
    log.push(clock.get());
    x.iter().sum::<f64>() * clock.get()
}

#[frule(tick, x = Duplicated, clock = Const, log = Const)]
fn tick_frule(x: &[f64], dx: Option<&[f64]>, clock: &Cell<f64>, log: &mut Vec<f64>) -> (f64, f64) {
    (tick(x, clock, log), dx.into_iter().flatten().sum::<f64>() * clock.get())
}

#[test]
fn an_effect_on_an_argument_happens_once() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (clock, mut log) = (Cell::new(0.0), Vec::new());
        let sum = tick(x, &clock, &mut log) + tick(x, &clock, &mut log);
        sum * log.len() as f64
    }
    for x in [&[2.0][..], &[1.0, 1.0], &[0.4; 5]] {
        assert_eq!(f::value_and_grad(x), (12.0, vec![6.0; x.len()]));
        assert_eq!(f::jacobian(x).as_slice(), vec![6.0; x.len()]);
    }
}

#[test]
#[should_panic(expected = "gave different values for the same arguments")]
fn a_hidden_effect_is_loud() {
    static DRAWS: AtomicU32 = AtomicU32::new(1);
    #[autodiff(opaque)]
    fn noisy(a: f64, b: f64) -> f64 {
        a + b * f64::from(DRAWS.fetch_add(1, Relaxed))
    }
    #[frule(noisy, a = Active, b = Active)]
    fn noisy_frule(a: f64, da: f64, b: f64, db: f64) -> (f64, f64) {
        let draw = f64::from(DRAWS.fetch_add(1, Relaxed));
        (a + b * draw, da + db * draw)
    }
    noisy::grad(1.0, 2.0);
}

#[test]
fn a_value_may_depend_on_the_direction() {
    #[autodiff(opaque)]
    fn sum(a: f64, b: f64) -> f64 {
        a + b
    }
    #[frule(sum, a = Active, b = Active)]
    fn sum_frule(a: f64, da: f64, b: f64, db: f64) -> (f64, f64) {
        (a + b + 1e-12 * db, da + db)
    }
    assert_eq!(sum::grad(1.0, 2.0), (1.0, 1.0));
}
