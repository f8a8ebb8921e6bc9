//! Roots of a function of one variable.

mod second;

use crate::closures::{CapturesGradient, ForwardFn, ReverseFn};
use crate::{NoTangent, autodiff, frule, rrule};
use core::fmt;

/// When [`find_root()`] stops: once it knows the root `x` to within `xtol + rtol * x.abs()`.
///
/// ```
/// use cotangent::roots::{RootOptions, find_root};
///
/// let options = RootOptions { xtol: 1e-3, ..Default::default() };
/// let root = find_root(f64::cos, 0.0, 3.0, options).unwrap();
/// assert!((root - std::f64::consts::FRAC_PI_2).abs() <= 1e-3);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RootOptions {
    /// The absolute tolerance. The default is [`f64::MIN_POSITIVE`], so that tiny roots keep their digits.
    pub xtol: f64,
    /// The relative tolerance. The default is four times [`f64::EPSILON`].
    pub rtol: f64,
    /// The most evaluations of the function, though those at the two bounds always run. The default is 5000.
    pub max_evals: usize,
}

impl Default for RootOptions {
    fn default() -> Self {
        Self { xtol: f64::MIN_POSITIVE, rtol: 4.0 * f64::EPSILON, max_evals: 5000 }
    }
}

/// Why [`find_root()`] found no root.
///
/// ```
/// use cotangent::roots::{RootError, RootOptions, find_root};
///
/// assert_eq!(find_root(f64::exp, 0.0, 1.0, RootOptions::default()), Err(RootError::NoSignChange));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RootError {
    /// The function has the same sign at both bounds.
    NoSignChange,
    /// A bound is infinite or NaN.
    NonFiniteBound,
    /// The function returned NaN.
    NotANumber,
    /// [`RootOptions::max_evals`] ran out before the tolerance was met.
    BudgetExhausted,
}

impl fmt::Display for RootError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::NoSignChange => "the function has the same sign at both bounds",
            Self::NonFiniteBound => "a bound is infinite or NaN",
            Self::NotANumber => "the function returned NaN",
            Self::BudgetExhausted => "`max_evals` ran out before the tolerance was met",
        })
    }
}

impl core::error::Error for RootError {}

/// A point between `lo` and `hi` where `f` changes sign, by Brent's method.
///
/// The bounds may come in either order. Where `f` is not continuous, the point may be a jump or a pole.
///
/// The root has first and second derivatives with respect to the captures of `f`, by the implicit function theorem. **They
/// are NaN at a flat root, a jump or a pole**, where that does not hold: solve an equation whose root is
/// simple, such as `x - a` for `(x - a)³`. The bounds have slope zero.
///
/// # Errors
/// If the bounds are not finite or bracket no change of sign, if `f` returns NaN, or if the budget runs out.
///
/// ```
/// use cotangent::roots::{RootOptions, find_root};
///
/// let root = find_root(|x| x * x - 2.0, 0.0, 2.0, RootOptions::default())?;
/// assert!((root - 2.0_f64.sqrt()).abs() < 2e-15);
/// # Ok::<(), cotangent::roots::RootError>(())
/// ```
#[autodiff(opaque, options = Const, crate = crate)]
pub fn find_root(f: impl Fn(f64) -> f64, lo: f64, hi: f64, options: RootOptions) -> Result<f64, RootError> {
    if !(lo.is_finite() && hi.is_finite()) {
        return Err(RootError::NonFiniteBound);
    }
    let sample = |x| match f(x) {
        y if y.is_nan() => Err(RootError::NotANumber),
        y => Ok(Point { x, y }),
    };
    let mut search = Search::new(sample(lo)?, sample(hi)?)?;
    let mut evals = 2;
    while let Some(x) = search.propose(&options) {
        if evals >= options.max_evals {
            return Err(RootError::BudgetExhausted);
        }
        evals += 1;
        search.accept(sample(x)?);
    }
    Ok(search.best.x)
}

#[rrule(find_root, f = Active, lo = Active, hi = Active, options = Const, __second_order = second::root, crate = crate)]
fn find_root_rrule(
    f: ReverseFn<f64, f64>,
    lo: f64,
    hi: f64,
    options: RootOptions,
) -> (Result<f64, RootError>, impl FnOnce(Result<f64, NoTangent>) -> (CapturesGradient, f64, f64)) {
    let root = find_root(|x| f.call(x), lo, hi, options);
    let linear = root.ok().map(|x| {
        let (y, pullback) = f.frozen().vjp(x);
        let slope = pullback(1.0).1;
        let is_simple = is_simple(&|x| f.call(x), Point { x, y }, slope, [lo, hi], &options);
        (f.vjp_captures(x).1, if is_simple { -1.0 / slope } else { f64::NAN })
    });
    (root, move |seed: Result<f64, NoTangent>| {
        let seeded = linear.zip(seed.ok().filter(|seed| *seed != 0.0));
        (seeded.map(|((pullback, factor), seed)| pullback(seed * factor)).unwrap_or_default(), 0.0, 0.0)
    })
}

#[frule(find_root, f = Active, lo = Active, hi = Active, options = Const, crate = crate)]
fn find_root_frule(
    f: ForwardFn<f64, f64>,
    lo: f64,
    _d_lo: f64,
    hi: f64,
    _d_hi: f64,
    options: RootOptions,
) -> (Result<f64, RootError>, Result<f64, NoTangent>) {
    let root = find_root(|x| f.call(x), lo, hi, options);
    let tangent = root.map(|x| {
        let ((y, shift), slope) = (f.jvp(x, 0.0), f.frozen().jvp(x, 1.0).1);
        if is_simple(&|x| f.call(x), Point { x, y }, slope, [lo, hi], &options) {
            return -shift / slope;
        }
        // At a flat root the shift may vanish although the captures move, which then shows elsewhere.
        if shift == 0.0 && [lo, hi].iter().all(|&bound| f.jvp(bound, 0.0).1 == 0.0) { 0.0 } else { f64::NAN }
    });
    (root, tangent.map_err(|_| NoTangent))
}

/// Whether `f` crosses zero at `root` as a line of this `slope` does, which the implicit function theorem needs.
///
/// The search stops near a flat root, where the slope is tiny but seldom zero. So a secant must confirm the slope.
/// The shortest may show only rounding, and longer ones are tried in turn.
fn is_simple(f: &dyn Fn(f64) -> f64, root: Point, slope: f64, [lo, hi]: [f64; 2], options: &RootOptions) -> bool {
    let (x, width, miss) = (root.x, (hi - lo).abs().min(f64::MAX), (root.y / slope).abs());
    // A miss beyond the tolerance, and beyond the noise of an inner solver, is a jump.
    let is_met = miss <= 4.0 * (options.xtol + options.rtol * x.abs()) + 1e-6 * x.abs().max(width.min(1.0));
    let at = |offset: f64| match (x + offset).clamp(lo.min(hi), lo.max(hi)) {
        x if x == root.x => root,
        x => Point { x, y: f(x) },
    };
    let confirms =
        |a: Point, b: Point| (b.y - a.y).is_normal() && ((b.y - a.y) / (b.x - a.x) / slope - 1.0).abs() < 0.1;
    let shortest = (256.0 * f64::EPSILON * if x == 0.0 { width.min(1.0) } else { x.abs() }).max(2.0 * miss);
    let longer = |step: &f64| (*step < width).then_some(16.0 * step);
    let mut steps = core::iter::successors(Some(shortest.max(f64::MIN_POSITIVE)), longer);
    // Beside a kink, the slope is that of one side. On it, it is their mean.
    let is_confirmed = |step: f64| {
        let (left, right) = (at(-step), at(step));
        confirms(left, root) || confirms(root, right) || confirms(left, right)
    };
    is_met && (slope.is_infinite() || width == 0.0 || steps.any(is_confirmed))
}

#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
}

impl Point {
    /// Compares signs, since a product could underflow.
    fn is_on_side_of(self, other: Self) -> bool {
        (self.y > 0.0 && other.y > 0.0) || (self.y < 0.0 && other.y < 0.0)
    }
}

/// The root lies between `best` and `opposite`.
struct Search {
    best: Point,
    opposite: Point,
    previous: Point,
    step: f64,
    earlier_step: f64,
}

impl Search {
    fn new(lo: Point, hi: Point) -> Result<Self, RootError> {
        if lo.is_on_side_of(hi) {
            return Err(RootError::NoSignChange);
        }
        Ok(Self { best: hi, opposite: lo, previous: lo, step: hi.x - lo.x, earlier_step: hi.x - lo.x })
    }

    /// Where to look next, or `None` if `best` is close enough.
    fn propose(&mut self, options: &RootOptions) -> Option<f64> {
        if self.opposite.y.abs() < self.best.y.abs() {
            (self.previous, self.best, self.opposite) = (self.best, self.opposite, self.best);
        }
        let x = self.best.x;
        // A smaller step would not move `x`.
        let spacing = x.abs().next_up() - x.abs();
        let least = (0.5 * (options.xtol + options.rtol * x.abs())).max(spacing.min(f64::EPSILON * f64::MAX));
        let half = 0.5 * self.opposite.x - 0.5 * x;
        if self.best.y == 0.0 || half.abs() <= least {
            return None;
        }
        // An interpolated step must stay well inside the bracket, and shrink as fast as bisection would.
        let guess = self.interpolate();
        let trusted = self.earlier_step.abs() >= least
            && self.best.y.abs() < self.previous.y.abs()
            && (0.0..1.5 - 0.5 * least / half.abs()).contains(&(guess / half))
            && guess.abs() < 0.5 * self.earlier_step.abs();
        (self.earlier_step, self.step) = if trusted { (self.step, guess) } else { (half, half) };
        Some(x + if self.step.abs() > least { self.step } else { least.copysign(half) })
    }

    /// The step to the root of the inverse quadratic through the three points, or of the secant through two.
    fn interpolate(&self) -> f64 {
        let (a, b, c) = (self.previous, self.best, self.opposite);
        let s = b.y / a.y;
        if a.x == c.x {
            return (b.x - a.x) * s / (1.0 - s);
        }
        let (q, r) = (a.y / c.y, b.y / c.y);
        s * ((b.x - a.x) * (r - 1.0) - (c.x - b.x) * q * (q - r)) / ((q - 1.0) * (r - 1.0) * (s - 1.0))
    }

    fn accept(&mut self, point: Point) {
        self.previous = core::mem::replace(&mut self.best, point);
        if point.is_on_side_of(self.opposite) {
            self.opposite = self.previous;
            self.step = point.x - self.previous.x;
            self.earlier_step = self.step;
        }
    }
}
