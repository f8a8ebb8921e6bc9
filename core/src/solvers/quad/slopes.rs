//! The derivatives of an integral by Leibniz's rule, for both modes.
//!
//! A singularity at a bound may move with a capture, as that of `1 / (h - x).sqrt()` does. The partial by `h` then has
//! no integral. But `∂f/∂h + c ∂(w f)/∂x` has one, where `c` is the speed of the singularity and the window `w` falls
//! from one at the bound to zero nearby. What that adds is `c` times the bound's own slope, which the rules take off.

use super::kronrod::{Estimate, integrate};
use super::{QuadOptions, estimate, times};
use alloc::vec::Vec;

/// The relative difference that rounding inside the integrand may explain.
pub const NOISE: f64 = 1e-9;

/// The relative error to accept in any case, since the spacing of floats near a singularity allows little better.
const ATTAINABLE: f64 = 1e-6;

/// How many floats from a bound the rounding of a distance from it stops to matter.
const CLEARANCE: f64 = 256.0;

/// The distances of some probes from a bound, relative to the nearest.
const SPREAD: [f64; 4] = [1.0, 16.0, 256.0, 4096.0];

/// The share of the interval that a window covers. It is small, since a jump inside it would be missed.
const WINDOW: f64 = 1.0 / 64.0;

/// The integrand at one point.
pub struct Sample {
    pub value: f64,
    /// The partial by the point.
    pub slope: f64,
    /// The partials by the captures. Those that are missing are zero.
    pub captures: Vec<f64>,
}

/// Takes the point, and whether [`Sample::slope`] will be read.
type Sampler<'a> = &'a mut dyn FnMut(f64, bool) -> Sample;

/// An integral, and what its derivatives are made of.
pub struct Slopes {
    pub value: Estimate,
    /// The slope by each capture, if the bounds move at their [`End::speeds`]. It is NaN unless it has converged.
    pub captures: Vec<f64>,
    pub ends: [End; 2],
}

impl Slopes {
    pub fn of(f: &dyn Fn(f64) -> f64, sample: Sampler<'_>, a: f64, b: f64, mut options: QuadOptions) -> Self {
        let value = estimate(f, a, b, &options);
        let ends = [(a, b, -1.0), (b, a, 1.0)].map(|end| End::probe(f, sample, end, value.magnitude));
        // Towards a pole that moves, rounding soon takes over. So a slope is asked for no more digits than the value
        // has, even if it is the small difference of large terms.
        let mut scales = vec![0.0];
        for end in ends.iter().filter(|end| end.is_moving_pole()) {
            options.rtol = options.rtol.max(0.1 * ATTAINABLE);
            scales.resize(scales.len().max(1 + end.speeds.len()), 0.0);
            scales[1..].iter_mut().zip(&end.speeds).for_each(|(scale, speed)| *scale += end.mean * speed.abs());
        }
        // The value comes first, and draws the nodes to wherever the integrand has its mass.
        let mut integrand = |x, values: &mut Vec<f64>| {
            let near = ends.iter().find(|end| !end.speeds.is_empty() && (x - end.bound) / end.window < 1.0);
            let mut at = sample(x, near.is_some());
            near.into_iter().for_each(|end| end.follow(x, &mut at));
            values.clear();
            values.push(at.value);
            values.append(&mut at.captures);
        };
        let integrals = integrate(&mut integrand, [a, b], &options, &scales);
        let has_converged = |it: &Estimate| it.error <= it.tolerance(&options).max(ATTAINABLE * it.magnitude);
        let captures = integrals.iter().skip(1).map(|it| if has_converged(it) { it.integral } else { f64::NAN });
        Slopes { value, captures: captures.collect(), ends }
    }
}

/// What the integrand does towards a bound.
#[derive(Default)]
pub struct End {
    bound: f64,
    /// From the bound to where its window closes.
    window: f64,
    /// The mean of the integrand's absolute value.
    mean: f64,
    /// The sign with which the height counts.
    pub outward: f64,
    /// The integrand's limit, which is NaN if it has none, and zero at infinity.
    pub height: f64,
    /// The last finite value towards the bound, within the precision of the interval.
    pub nearest: f64,
    /// How fast a singularity here moves with each capture. It is empty if there is none that moves.
    pub speeds: Vec<f64>,
}

impl End {
    /// `magnitude` is the integral of the absolute value.
    fn probe(
        f: &dyn Fn(f64) -> f64,
        sample: Sampler<'_>,
        (bound, other, outward): (f64, f64, f64),
        magnitude: f64,
    ) -> Self {
        if bound.is_infinite() {
            return Self::default();
        }
        let span = if other.is_infinite() { bound.abs().max(1.0).copysign(other) } else { other - bound };
        let mean = if span == 0.0 { 0.0 } else { magnitude / span.abs() };
        let mut end = End { bound, window: WINDOW * span, mean, outward, ..Self::default() };
        let probe = |step: f64, rank: usize| bound + (step * SPREAD[rank]).min(0.5 * span.abs()).copysign(span);
        // The first probes stay clear of the bound even if the integrand rescales the interval, as a histogram does.
        // Closer ones tell a steep integrand, such as `1 / (x + 1e-20)`, from a singular one.
        let (first, last) = (CLEARANCE * spacing(bound.abs().max(span.abs())), spacing(bound.abs()));
        let finest = if bound == 0.0 { spacing(span.abs().min(1.0)) } else { last };
        let closer = |step: &f64| (*step > last).then(|| last.max(step / (CLEARANCE * CLEARANCE)));
        for step in core::iter::successors(Some(first), closer) {
            let [a, b, c] = [0, 1, 2].map(|rank| f(probe(step, rank)));
            end.height = extrapolated(a, b);
            if a.is_finite() && (end.height - extrapolated(b, c)).abs() <= NOISE * (mean + a.abs()) {
                return end;
            }
            if a.is_finite() && step >= finest {
                end.nearest = a;
            }
        }
        // The second try is for an integrand that cancels, such as `1 / (x.cos() - bound.cos()).sqrt()`.
        for step in [CLEARANCE * finest, CLEARANCE * CLEARANCE * finest] {
            end.height = limit([0, 1, 2, 3].map(|rank| f(probe(step, rank))), mean);
            if !end.height.is_nan() {
                end.speeds = speeds(sample(probe(step, 0), true), sample(probe(step, 1), true));
                break;
            }
        }
        end
    }

    pub fn is_moving_pole(&self) -> bool {
        self.height.is_infinite() && !self.speeds.is_empty()
    }

    /// Adds `c ∂(w f)/∂x` to the partials at `x`. The window is flat at the bound, so it adds no singularity.
    fn follow(&self, x: f64, at: &mut Sample) {
        let depth = (x - self.bound) / self.window;
        let rest = 1.0 - depth * depth;
        let change = rest * rest * (rest * at.slope - 6.0 * depth * at.value / self.window);
        at.captures.resize(at.captures.len().max(self.speeds.len()), 0.0);
        at.captures.iter_mut().zip(&self.speeds).for_each(|(partial, &speed)| *partial += times(speed, change));
    }
}

/// The distance to the next float, or else one that is not subnormal.
fn spacing(float: f64) -> f64 {
    (float.next_up() - float).max(f64::MIN_POSITIVE)
}

/// The value at the bound of the line through those at two neighbouring probes.
fn extrapolated(near: f64, far: f64) -> f64 {
    near - (far - near) / (SPREAD[1] - 1.0)
}

/// The limit of the values at the probes. Aitken's formula is exact for a power of the distance.
fn limit([a, b, c, d]: [f64; 4], mean: f64) -> f64 {
    let aitken = |a: f64, b: f64, c: f64| a - (b - a) / ((c - b) / (b - a) - 1.0);
    let (slack, growth) = (ATTAINABLE * (mean + a.abs()), (a - b) / (b - c));
    if growth.abs() < 1.0 && (aitken(a, b, c) - aitken(b, c, d)).abs() <= slack {
        aitken(a, b, c)
    } else if (a - b).abs() <= slack {
        a
    } else if growth > 0.98 && (growth * (c - d) / (b - c) - 1.0).abs() < 0.02 {
        // The steps keep their ratio and do not shrink, as those of a pole or a logarithm.
        (a - b) * f64::INFINITY
    } else {
        f64::NAN
    }
}

/// The speeds of the integrand's contours. Those that vanish towards the bound belong to a singularity that stays.
fn speeds(near: Sample, far: Sample) -> Vec<f64> {
    let pairs = near.captures.iter().zip(&far.captures).map(|(a, b)| (-a / near.slope, -b / far.slope));
    let speeds: Vec<_> =
        pairs.map(|(a, b)| if (a - b).abs() < ATTAINABLE * a.abs() { extrapolated(a, b) } else { 0.0 }).collect();
    if speeds.iter().all(|speed| *speed == 0.0) { Vec::new() } else { speeds }
}
