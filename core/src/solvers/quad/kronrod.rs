//! Adaptive Gauss–Kronrod quadrature, with 7 and 15 points, of a vector-valued integrand.

use super::options::QuadOptions;
use alloc::vec::Vec;

/// The non-negative nodes on `[-1, 1]`, each with its Kronrod weight and its Gauss weight.
const RULE: [(f64, f64, f64); 8] = [
    (0.991_455_371_120_812_6, 0.022_935_322_010_529_224, 0.0),
    (0.949_107_912_342_758_5, 0.063_092_092_629_978_56, 0.129_484_966_168_869_7),
    (0.864_864_423_359_769_1, 0.104_790_010_322_250_19, 0.0),
    (0.741_531_185_599_394_5, 0.140_653_259_715_525_92, 0.279_705_391_489_276_64),
    (0.586_087_235_467_691_1, 0.169_004_726_639_267_9, 0.0),
    (0.405_845_151_377_397_2, 0.190_350_578_064_785_42, 0.381_830_050_505_118_9),
    (0.207_784_955_007_898_48, 0.204_432_940_075_298_89, 0.0),
    (0.0, 0.209_482_141_084_727_82, 0.417_959_183_673_469_4),
];
pub(super) const POINTS: usize = 2 * RULE.len() - 1;

/// The error, relative to the integral of the absolute value, that rounding alone can explain.
const ROUNDOFF: f64 = 50.0 * f64::EPSILON;

/// A round splits the segments that are at least this share as bad as the worst. Splitting many at
/// once keeps the cost of summing them from growing with the square of their number.
const BATCH: f64 = 0.25;

/// The most by which the error at a singular end is taken to exceed that of its last segment.
const LONGEST_TAIL: f64 = 1e3;

/// The integral of each component from `a` to `b`.
///
/// `integrand` clears and fills the vector; components that it leaves out are zero, as are those
/// missing from the result. A component that is infinite or NaN asks for no further refinement.
/// The relative tolerance applies to a component's entry in `scales`, if that is larger than its integral.
pub fn integrate(
    integrand: &mut dyn FnMut(f64, &mut Vec<f64>),
    [a, b]: [f64; 2],
    options: &QuadOptions,
    scales: &[f64],
) -> Vec<Estimate> {
    if a == b {
        return Vec::new();
    }
    let (sign, (domain, lo, hi)) = if a > b { (-1.0, Domain::of(b, a)) } else { (1.0, Domain::of(a, b)) };
    let mut sampler = Sampler { integrand, domain, values: Vec::new() };
    let mut segments = vec![sampler.segment(lo, hi)];
    let mut splits_left = options.max_evals.saturating_sub(POINTS) / (2 * POINTS);
    loop {
        let mut totals = sum(segments.iter());
        totals.iter_mut().zip(scales).for_each(|(total, &scale)| total.scale = scale);
        let mut chosen = worst(&segments, &totals, options);
        chosen.truncate(splits_left);
        if chosen.is_empty() {
            return totals.into_iter().map(|total| Estimate { integral: sign * total.integral, ..total }).collect();
        }
        splits_left -= chosen.len();
        for index in chosen {
            let whole = &segments[index];
            let middle = whole.lo.midpoint(whole.hi);
            let [left, right] = [(whole.lo, middle), (middle, whole.hi)].map(|(from, to)| {
                let mut half = sampler.segment(from, to);
                if (from == lo || to == hi) && !half.can_split() {
                    half.add_tail(whole);
                }
                half
            });
            segments[index] = left;
            segments.push(right);
        }
    }
}

/// The positions of the segments to split next, worst first.
fn worst(segments: &[Segment], totals: &[Estimate], options: &QuadOptions) -> Vec<usize> {
    // Error that no split can reduce must not use up the budget.
    let reducible = sum(segments.iter().filter(|segment| segment.can_split()));
    let unmet: Vec<(usize, f64)> = (totals.iter().zip(&reducible).enumerate())
        .filter(|(_, (total, reducible))| total.integral.is_finite() && reducible.error > total.tolerance(options))
        .map(|(component, (total, _))| (component, total.tolerance(options)))
        .collect();
    let badness = |segment: &Segment| {
        let ratios = unmet.iter().filter_map(|&(k, tolerance)| Some(segment.estimates.get(k)?.error / tolerance));
        if segment.can_split() { ratios.fold(0.0, f64::max) } else { 0.0 }
    };
    let mut ranked: Vec<(usize, f64)> = segments.iter().map(badness).enumerate().collect();
    let threshold = BATCH * ranked.iter().map(|&(_, badness)| badness).fold(0.0, f64::max);
    ranked.retain(|&(_, badness)| badness > 0.0 && badness >= threshold);
    ranked.sort_by(|left, right| right.1.total_cmp(&left.1));
    ranked.into_iter().map(|(index, _)| index).collect()
}

fn sum<'a>(segments: impl Iterator<Item = &'a Segment>) -> Vec<Estimate> {
    let mut totals = Vec::new();
    for segment in segments {
        totals.resize(totals.len().max(segment.estimates.len()), Estimate::default());
        for (total, part) in totals.iter_mut().zip(&segment.estimates) {
            total.integral += part.integral;
            total.error += part.error;
            total.magnitude += part.magnitude;
        }
    }
    totals
}

/// One component over some interval.
#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    /// The integral.
    pub integral: f64,
    /// How far that may be off.
    pub error: f64,
    /// The integral of the absolute value.
    pub magnitude: f64,
    scale: f64,
}

impl Estimate {
    pub(super) fn tolerance(&self, options: &QuadOptions) -> f64 {
        let floor = (ROUNDOFF * self.magnitude).max(f64::MIN_POSITIVE);
        floor.max(options.atol).max(options.rtol * self.integral.abs().max(self.scale))
    }
}

struct Segment {
    lo: f64,
    hi: f64,
    estimates: Vec<Estimate>,
}

impl Segment {
    /// Whether the nodes of both halves would stay clear of the ends, where a singularity may be.
    fn can_split(&self) -> bool {
        let spacing = (f64::EPSILON * self.lo.abs().max(self.hi.abs())).max(f64::MIN_POSITIVE);
        (self.hi - self.lo) / 4.0 * (1.0 - RULE[0].0) > 2.0 * spacing
    }

    /// Adds the error that the nodes cannot see. Towards a singularity, each further split would find a like share of
    /// what the last one did, and those shares form a geometric series.
    fn add_tail(&mut self, parent: &Self) {
        for (estimate, whole) in self.estimates.iter_mut().zip(&parent.estimates) {
            let series = estimate.magnitude / (whole.magnitude - estimate.magnitude).max(f64::MIN_POSITIVE);
            estimate.error *= series.clamp(1.0, LONGEST_TAIL);
        }
    }
}

/// A change of variable that makes the interval finite.
#[derive(Clone, Copy)]
enum Domain {
    Finite,
    /// From this point to either infinity.
    HalfLine(f64),
    Line,
}

impl Domain {
    /// The domain from `a` up to `b`, and its bounds in the new variable.
    fn of(a: f64, b: f64) -> (Self, f64, f64) {
        match (a == f64::NEG_INFINITY, b == f64::INFINITY) {
            (true, true) => (Self::Line, -1.0, 1.0),
            (true, false) if b.is_finite() => (Self::HalfLine(b), -1.0, 0.0),
            (false, true) if a.is_finite() => (Self::HalfLine(a), 0.0, 1.0),
            _ => (Self::Finite, a, b),
        }
    }

    /// The point that `t` stands for, and its derivative.
    fn point(self, t: f64) -> (f64, f64) {
        match self {
            Self::Finite => (t, 1.0),
            Self::HalfLine(end) => {
                let stretch = 1.0 / (1.0 - t.abs());
                (end + t * stretch, stretch * stretch)
            }
            Self::Line => {
                let stretch = 1.0 / ((1.0 - t) * (1.0 + t));
                (t * stretch, (1.0 + t * t) * stretch * stretch)
            }
        }
    }
}

struct Sampler<'a> {
    integrand: &'a mut dyn FnMut(f64, &mut Vec<f64>),
    domain: Domain,
    values: Vec<f64>,
}

impl Sampler<'_> {
    fn segment(&mut self, lo: f64, hi: f64) -> Segment {
        let (centre, radius) = (lo.midpoint(hi), 0.5 * hi - 0.5 * lo);
        let mirrored = RULE[..RULE.len() - 1].iter().map(|&(node, kronrod, gauss)| (-node, kronrod, gauss));
        let mut estimates = Vec::new();
        for (node, kronrod, gauss) in mirrored.chain(RULE.into_iter().rev()) {
            let (x, slope) = self.domain.point(centre + radius * node);
            (self.integrand)(x, &mut self.values);
            estimates.resize(estimates.len().max(self.values.len()), Estimate::default());
            for (estimate, value) in estimates.iter_mut().zip(&self.values) {
                let value = value * (slope * radius);
                estimate.integral += kronrod * value;
                estimate.error += (kronrod - gauss) * value;
                estimate.magnitude += kronrod * value.abs();
            }
        }
        for estimate in &mut estimates {
            estimate.error = estimate.error.abs();
        }
        Segment { lo, hi, estimates }
    }
}
