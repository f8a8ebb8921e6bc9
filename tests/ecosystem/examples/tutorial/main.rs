//! The program of the book's tutorial: how a patient absorbs and eliminates a drug.
//!
//! The pages in `book/src/tutorial/` include the parts between the anchors.

#[cfg(test)]
mod plot;

// ANCHOR: share
use cotangent::prelude::*;

/// The share of a tablet that is in the blood, `time` hours after it was taken.
#[autodiff]
fn share(absorption: f64, elimination: f64, time: f64) -> f64 {
    let rise_and_fall = (-elimination * time).exp() - (-absorption * time).exp();
    absorption / (absorption - elimination) * rise_and_fall
}
// ANCHOR_END: share

// ANCHOR: first_gradient
fn first_gradient() {
    assert_near(share(1.0, 0.2, 2.0), 0.6687);

    let (d_absorption, d_elimination, d_time) = share::grad(1.0, 0.2, 2.0);
    assert_near(d_absorption, 0.1712);
    assert_near(d_elimination, -0.8399);
    assert_near(d_time, 0.001589);
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-3 * expected.abs(), "{found} is not {expected}");
}
// ANCHOR_END: first_gradient

// ANCHOR: amount
const DOSES: &[f64] = &[300.0, 200.0, 200.0];

/// The milligrams in the blood, if a dose is taken every eight hours.
#[autodiff]
fn amount(doses: &[f64], absorption: f64, elimination: f64, time: f64) -> f64 {
    let mut total = 0.0;
    for (i, &dose) in doses.iter().enumerate() {
        let elapsed = time - 8.0 * i as f64;
        if elapsed <= 0.0 {
            break;
        }
        total += dose * share(absorption, elimination, elapsed);
    }
    total
}
// ANCHOR_END: amount

// ANCHOR: loops
fn loops() {
    let (milligrams, (d_doses, _, _, d_time)) = amount::value_and_grad(DOSES, 1.0, 0.2, 12.0);
    assert_near(milligrams, 141.8);
    assert_near(d_doses[0], 0.1134);
    assert_near(d_doses[1], 0.5388);
    assert_eq!(d_doses[2], 0.0);
    assert_near(d_time, -24.69);
}
// ANCHOR_END: loops

// ANCHOR: forward
fn one_direction() {
    let hour = Duplicated(12.0, 1.0);
    let (_, per_hour) = amount::forward(Const(DOSES), Const(1.0), Const(0.2), hour);
    assert_near(per_hour, -24.69);
}
// ANCHOR_END: forward

// ANCHOR: misfit
/// Hours since the first dose, and the level in mg/L.
#[rustfmt::skip]
const SAMPLES: &[(f64, f64)] = &[
    (0.5, 4.3), (1.0, 6.5), (2.0, 7.3), (4.0, 6.3), (7.0, 4.3), (9.0, 7.3),
    (11.0, 7.3), (15.0, 3.6), (17.0, 7.2), (19.0, 6.6), (24.0, 3.1), (30.0, 1.3),
];

#[autodiff(samples = Const)]
fn misfit(absorption: f64, elimination: f64, volume: f64, samples: &[(f64, f64)]) -> f64 {
    samples
        .iter()
        .map(|&(time, measured)| amount(DOSES, absorption, elimination, time) / volume - measured)
        .map(|residual| residual * residual)
        .sum()
}

fn const_data() {
    let (d_absorption, d_elimination, d_volume) = misfit::grad(1.0, 0.2, 40.0, SAMPLES);
    assert_near(d_absorption, -30.66);
    assert_near(d_elimination, 610.1);
    assert_near(d_volume, 4.694);
}
// ANCHOR_END: misfit

// ANCHOR: patient
#[derive(Clone, Debug, Differentiable)]
struct Patient {
    absorption: f64,
    elimination: f64,
    volume: f64,
    #[activity(Const)]
    doses: Vec<f64>,
}

#[autodiff]
impl Patient {
    fn level(&self, time: f64) -> f64 {
        amount(&self.doses, self.absorption, self.elimination, time) / self.volume
    }
}

#[autodiff(samples = Const)]
fn loss(patient: &Patient, samples: &[(f64, f64)]) -> f64 {
    samples.iter().map(|&(time, measured)| (patient.level(time) - measured).powi(2)).sum()
}
// ANCHOR_END: patient

// ANCHOR: descent
fn guess() -> Patient {
    Patient { absorption: 1.0, elimination: 0.2, volume: 40.0, doses: DOSES.to_vec() }
}

fn descent() {
    let mut patient = guess();
    let (before, gradient) = loss::value_and_grad(&patient, SAMPLES);
    assert_near(before, 61.59);
    assert_near(gradient.elimination, 610.1);

    patient.add_scaled(&gradient, -1e-4);
    assert_near(loss(&patient, SAMPLES), 25.16);
}
// ANCHOR_END: descent

// ANCHOR: solver
use cotangent::solvers::LeastSquares;
use levenberg_marquardt::LevenbergMarquardt;

#[autodiff(samples = Const)]
fn residuals(patient: &Patient, samples: &[(f64, f64)]) -> Vec<f64> {
    samples.iter().map(|&(time, measured)| patient.level(time) - measured).collect()
}

fn fit(samples: &[(f64, f64)]) -> Patient {
    let model = differentiable!(|patient: &Patient| residuals(patient, samples));
    let (problem, report) = LevenbergMarquardt::new().minimize(LeastSquares::new(model, guess()));
    assert!(report.termination.was_successful());
    problem.parameters().clone()
}
// ANCHOR_END: solver

// ANCHOR: fitting
fn fitting() {
    let patient = fit(SAMPLES);
    assert_near(patient.absorption, 1.137);
    assert_near(patient.elimination, 0.1561);
    assert_near(patient.volume, 28.89);
    assert_near(loss(&patient, SAMPLES), 0.4361);
}
// ANCHOR_END: fitting

// ANCHOR: wears_off
#[derive(Clone, Copy, Keywords)]
struct Search {
    #[activity(Active)]
    threshold: f64,
    window: (f64, f64),
    tolerance: f64,
}

const SEARCH: Search = Search { threshold: 2.0, window: (20.0, 72.0), tolerance: 1e-12 };

/// The hour at which the level falls through the threshold.
#[autodiff(opaque)]
fn wears_off(patient: &Patient, search: Search) -> f64 {
    let (mut early, mut late) = search.window;
    while late - early > search.tolerance {
        let middle = 0.5 * (early + late);
        if patient.level(middle) > search.threshold {
            early = middle;
        } else {
            late = middle;
        }
    }
    early
}
// ANCHOR_END: wears_off

// ANCHOR: rule
#[rrule(wears_off, patient = Duplicated, search = Active)]
fn wears_off_rrule(
    patient: &Patient,
    search: Search,
) -> (f64, impl FnOnce(f64, Option<&mut Tangent<Patient>>) -> Tangent<Search>) {
    let time = wears_off(patient, search);
    let curve = differentiable!(|p: &Patient, t: f64| p.level(t));
    let (d_level, slope) = curve.grad(patient, time);

    (time, move |seed, shadow| {
        if let Some(shadow) = shadow {
            shadow.add_scaled(&d_level, -seed / slope);
        }
        let mut d_search = search.zero_tangent();
        d_search.threshold = seed / slope;
        d_search
    })
}
// ANCHOR_END: rule

// ANCHOR: using_the_rule
fn using_the_rule() {
    let (hour, (d_patient, d_search)) = wears_off::value_and_grad(&fit(SAMPLES), SEARCH);
    assert_near(hour, 27.10);
    assert_near(d_patient.elimination, -83.99);
    assert_near(d_search.threshold, -3.203);
}
// ANCHOR_END: using_the_rule

// ANCHOR: check
fn checking() {
    let patient = fit(SAMPLES);
    cotangent::check!(wears_off(&patient, SEARCH)).unwrap();
}
// ANCHOR_END: check

// ANCHOR: mistake
use std::f64::consts::LN_2;

#[autodiff(partials(elimination = LN_2 / (elimination * elimination)))]
fn half_life(elimination: f64) -> f64 {
    LN_2 / elimination
}

fn a_mistake() {
    assert_eq!(
        cotangent::check!(half_life(0.5), reverse).unwrap_err().to_string(),
        "reverse mode: the derivative of the result with respect to `elimination` \
         is 2.772588722239781, but finite differences give -2.77258872"
    );
}
// ANCHOR_END: mistake

// ANCHOR: explain
#[autodiff(explain, reverse, samples = Const)]
fn tuned_loss(patient: &Patient, samples: &[(f64, f64)]) -> f64 {
    let mut total = 0.0;
    for &(time, measured) in samples {
        let predicted: f64 = patient.level(time);
        total += (predicted - measured).powi(2);
    }
    total
}

fn explaining() {
    assert!(tuned_loss::EXPLAIN.contains("samples: Const"));
    assert!(tuned_loss::EXPLAIN.contains("reversed one iteration at a time"));
}
// ANCHOR_END: explain

// ANCHOR: in_place
fn in_place() {
    let mut patient = guess();
    let mut gradient = patient.zero_tangent();
    for _ in 0..10 {
        tuned_loss::grad_into(&patient, SAMPLES, &mut gradient);
        patient.add_scaled(&gradient, -1e-5);
    }
    assert!(loss(&patient, SAMPLES) < loss(&guess(), SAMPLES));
}
// ANCHOR_END: in_place

// ANCHOR: checkpoint
#[autodiff(reverse, time = Const)]
fn simulated_share(absorption: f64, elimination: f64, time: f64, steps: usize) -> f64 {
    let step = time / steps as f64;
    let mut gut = 1.0;
    let mut blood = 0.0;
    #[checkpoint(snapshots = 20)]
    for _ in 0..steps {
        let absorbed = step * absorption * gut;
        gut -= absorbed;
        blood += absorbed - step * elimination * blood;
    }
    blood
}

fn long_loop() {
    let (d_absorption, d_elimination) = simulated_share::grad(1.0, 0.2, 2.0, 10_000);
    assert_near(d_absorption, 0.1712);
    assert_near(d_elimination, -0.8399);
}
// ANCHOR_END: checkpoint

// ANCHOR: product
#[autodiff(explain)]
fn product(x: &[f64]) -> f64 {
    let mut p = 1.0;
    for &v in x {
        p *= v;
    }
    p
}
// ANCHOR_END: product

// ANCHOR: by_hand
fn product_gradient(x: &[f64]) -> Vec<f64> {
    let mut p = 1.0;
    let mut tape = Vec::new();
    for &v in x {
        tape.push(p);
        p *= v;
    }

    let mut d_p = 1.0;
    let mut d_x = vec![0.0; x.len()];
    for k in (0..x.len()).rev() {
        d_x[k] += d_p * tape[k];
        d_p *= x[k];
    }
    d_x
}

fn by_hand() {
    assert_eq!(product_gradient(&[0.5, 0.75, 0.25]), [0.1875, 0.125, 0.375]);
    assert_eq!(product_gradient(&[0.5, 0.0, 0.25]), [0.0, 0.125, 0.0]);
}
// ANCHOR_END: by_hand

// ANCHOR: same_choices
fn same_choices() {
    assert_eq!(product::grad(&[0.5, 0.0, 0.25]), product_gradient(&[0.5, 0.0, 0.25]));
    assert!(product::EXPLAIN.contains("stored in each iteration: `p`"));
    assert!(product::EXPLAIN.contains("read again: `v`"));
}
// ANCHOR_END: same_choices

fn main() {
    first_gradient();
    loops();
    one_direction();
    const_data();
    descent();
    fitting();
    using_the_rule();
    checking();
    a_mistake();
    explaining();
    in_place();
    long_loop();
    by_hand();
    same_choices();
    println!("{:#.3?}", fit(SAMPLES));
}

#[test]
fn every_step_holds() {
    main();
}
