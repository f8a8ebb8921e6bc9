//! Fits a Gaussian mixture to synthetic points by following the generated gradient.
//!
//! Run it with `cargo run --release --example fit`.

use std::f64::consts::TAU;
use std::hint::black_box;
use std::time::Instant;

use cotangent::{flat, prelude::*};

const POINTS: usize = 3000;
const STEPS: i32 = 300;

/// The parameters of a component, none of which is bounded.
#[derive(Differentiable)]
struct Gaussian {
    logit: f64,
    mean: [f64; 2],
    ln_deviation: [f64; 2],
}

#[autodiff]
#[inline]
fn log_sum_exp(v: &[f64]) -> f64 {
    let max = v.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    max + v.iter().map(|a| (a - max).exp()).sum::<f64>().ln()
}

/// The mean negative log-likelihood of `points`.
#[autodiff(points = Const)]
fn loss(mixture: &[Gaussian], points: &[[f64; 2]]) -> f64 {
    let logits: Vec<f64> = mixture.iter().map(|g| g.logit).collect();
    let x_scales: Vec<f64> = mixture.iter().map(|g| (-g.ln_deviation[0]).exp()).collect();
    let y_scales: Vec<f64> = mixture.iter().map(|g| (-g.ln_deviation[1]).exp()).collect();

    let mut log_densities = vec![0.0; logits.len()];
    let mut likelihood = 0.0;
    for point in points {
        for (c, g) in mixture.iter().enumerate() {
            let u = (point[0] - g.mean[0]) * x_scales[c];
            let v = (point[1] - g.mean[1]) * y_scales[c];
            log_densities[c] = g.logit - g.ln_deviation[0] - g.ln_deviation[1] - 0.5 * (u * u + v * v);
        }
        likelihood += log_sum_exp(&log_densities);
    }
    log_sum_exp(&logits) + TAU.ln() - likelihood / points.len() as f64
}

struct Component {
    weight: f64,
    mean: [f64; 2],
    deviation: [f64; 2],
}

const TRUTH: [Component; 3] = [
    Component { weight: 0.5, mean: [-2.0, 0.0], deviation: [0.6, 1.2] },
    Component { weight: 0.3, mean: [2.0, 1.5], deviation: [1.0, 0.5] },
    Component { weight: 0.2, mean: [1.0, -2.0], deviation: [0.4, 0.7] },
];

fn main() {
    let mut rng = Rng(2024);
    let points: Vec<[f64; 2]> = (0..POINTS).map(|_| rng.point()).collect();
    println!("Fitting {} Gaussians to {POINTS} points with Adam\n", TRUTH.len());
    let mixture = fit(&points);
    compare(&mixture);
    measure(&mixture, &points);
}

fn fit(points: &[[f64; 2]]) -> Vec<Gaussian> {
    // Equal components would stay equal, so the means start spread over a circle.
    let angles = (0..TRUTH.len()).map(|c| TAU * (c as f64 + 0.5) / TRUTH.len() as f64);
    let mut mixture: Vec<Gaussian> =
        angles.map(|angle| Gaussian { logit: 0.0, mean: [angle.cos(), angle.sin()], ln_deviation: [0.0; 2] }).collect();
    let mut gradient = mixture.zero_tangent();
    let mut moments = vec![(0.0, 0.0); flat::len(&mixture)];

    println!("step      loss  |gradient|");
    for step in 1..=STEPS {
        let value = loss::grad_into(&mixture, points, &mut gradient[..]);
        if step == 1 || step % 30 == 0 {
            println!("{step:4}  {value:8.5}  {:10.1e}", flat::dot(&gradient, &gradient).sqrt());
        }
        flat::update(&mut mixture, &gradient, |index, float, slope| *float -= adam(slope, &mut moments[index], step));
    }
    mixture
}

/// The step of one parameter, from its slope and the moments of its earlier slopes.
fn adam(slope: f64, (first, second): &mut (f64, f64), step: i32) -> f64 {
    const RATE: f64 = 0.05;
    const DECAY: (f64, f64) = (0.9, 0.999);

    *first += (1.0 - DECAY.0) * (slope - *first);
    *second += (1.0 - DECAY.1) * (slope * slope - *second);
    let mean = *first / (1.0 - DECAY.0.powi(step));
    let mean_square = *second / (1.0 - DECAY.1.powi(step));
    RATE * mean / (mean_square.sqrt() + 1e-8)
}

/// Prints each true component above the fitted one that is nearest to it.
fn compare(mixture: &[Gaussian]) {
    let total: f64 = mixture.iter().map(|g| g.logit.exp()).sum();
    let fitted: Vec<Component> = mixture
        .iter()
        .map(|g| Component { weight: g.logit.exp() / total, mean: g.mean, deviation: g.ln_deviation.map(f64::exp) })
        .collect();

    println!("\n        weight            mean     deviation");
    for truth in &TRUTH {
        let distance = |c: &Component| (c.mean[0] - truth.mean[0]).hypot(c.mean[1] - truth.mean[1]);
        let nearest = fitted.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("a component");
        for (label, Component { weight, mean: [x, y], deviation: [sx, sy] }) in [("true", truth), ("fitted", nearest)] {
            println!("{label:6}  {weight:6.2}  ({x:5.2}, {y:5.2})  ({sx:4.2}, {sy:4.2})");
        }
        println!();
    }
}

/// Takes the best of interleaved runs, so that other load on the machine favours neither side.
fn measure(mixture: &[Gaussian], points: &[[f64; 2]]) {
    let mut out = mixture.zero_tangent();
    let (mut function, mut gradient) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..200 {
        function = function.min(microseconds(|| loss(black_box(mixture), black_box(points))));
        gradient = gradient
            .min(microseconds(|| loss::grad_into(black_box(mixture), black_box(points), black_box(&mut out[..]))));
    }
    println!("The function takes {function:.0} µs, and with all {} derivatives {gradient:.0} µs.", flat::len(mixture));
    println!("The gradient costs {:.2}× the function.", gradient / function);
    if cfg!(debug_assertions) {
        println!("This is a debug build; pass --release for meaningful times.");
    }
}

fn microseconds(call: impl FnOnce() -> f64) -> f64 {
    let start = Instant::now();
    black_box(call());
    start.elapsed().as_secs_f64() * 1e6
}

/// A linear congruential generator, so that every run sees the same points.
struct Rng(u64);

impl Rng {
    /// In `(0, 1]`, so that its logarithm is finite.
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((self.0 >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }

    /// By the Box–Muller transform.
    fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (TAU * self.uniform()).cos()
    }

    /// Draws from the true mixture.
    fn point(&mut self) -> [f64; 2] {
        let mut rest = self.uniform();
        let chosen = TRUTH.iter().find(|component| {
            rest -= component.weight;
            rest <= 0.0
        });
        let Component { mean, deviation, .. } = chosen.unwrap_or(&TRUTH[0]);
        [0, 1].map(|axis| mean[axis] + deviation[axis] * self.normal())
    }
}
