//! Integration in one dimension.

mod kronrod;
mod options;
mod slopes;

#[doc(hidden)]
pub use kronrod::integrate;
pub use options::QuadOptions;

use crate::closures::{CapturesGradient, ForwardFn, Layout, ReverseFn};
use crate::{autodiff, frule, rrule};
use alloc::vec::Vec;
use kronrod::Estimate;
use slopes::{NOISE, Sample, Slopes};

/// The integral of `f` from `a` to `b` and an estimate of its error, by adaptive Gauss–Kronrod quadrature.
///
/// The bounds may be infinite or reversed, and `f` may have an integrable singularity at either.
/// If the budget or the precision of `f64` runs out first, the estimate exceeds the tolerance.
///
/// The integral has derivatives with respect to the captures of `f` and to finite bounds. They are
/// integrated in a second run with the same options. **One that does not converge is NaN**: loosen the
/// tolerance, raise `max_evals`, or split the integral at a singularity that moves. Split it too at a jump
/// whose position depends on a capture, which otherwise adds nothing. The error estimate is that of the
/// value, and counts as a constant.
///
/// `f` is evaluated only between the bounds. If they are equal, a derivative evaluates it at that point.
///
/// ```
/// use cotangent::quad::{QuadOptions, quadgk};
///
/// let (integral, error) = quadgk(|x| (-x * x).exp(), f64::NEG_INFINITY, f64::INFINITY, QuadOptions::default());
/// assert!((integral - std::f64::consts::PI.sqrt()).abs() <= error);
/// ```
#[autodiff(opaque, options = Const, crate = crate)]
pub fn quadgk(f: impl Fn(f64) -> f64, a: f64, b: f64, options: QuadOptions) -> (f64, f64) {
    let Estimate { integral, error, .. } = estimate(&f, a, b, &options);
    (integral, error)
}

fn estimate(f: &dyn Fn(f64) -> f64, a: f64, b: f64, options: &QuadOptions) -> Estimate {
    let mut integrand = |x, values: &mut Vec<f64>| {
        values.clear();
        values.push(f(x));
    };
    integrate(&mut integrand, [a, b], options, &[]).first().copied().unwrap_or_default()
}

#[rrule(quadgk, f = Active, a = Active, b = Active, options = Const, crate = crate)]
fn quadgk_rrule(
    f: ReverseFn<f64, f64>,
    a: f64,
    b: f64,
    options: QuadOptions,
) -> ((f64, f64), impl FnOnce((f64, f64)) -> (CapturesGradient, f64, f64)) {
    let (mut layout, mut read, mut samples) = (Layout::default(), CapturesGradient::default(), 0);
    let mut sample = |x, needs_slope: bool| {
        // A gradient leaves out the captures whose partial is zero, which a NaN seed must reach too.
        if samples < kronrod::POINTS {
            read += f.vjp(x).1(f64::NAN).0;
        }
        samples += usize::from(!needs_slope);
        let (value, pullback) = f.vjp(x);
        let (captures, slope) = pullback(1.0);
        Sample { value, slope, captures: layout.flatten(captures) }
    };
    let Slopes { value, mut captures, ends } = Slopes::of(&|x| f.call(x), &mut sample, a, b, options);
    let [at_a, at_b] = ends.map(|end| {
        // If the bound moves with the singularity, their infinite slopes cancel, which only finite ones can.
        let slope = end.outward * if end.is_moving_pole() { end.nearest } else { end.height };
        captures.iter_mut().zip(&end.speeds).for_each(|(capture, &speed)| *capture -= times(speed, slope));
        slope
    });
    let captures = layout.unflatten(&captures);
    ((value.integral, value.error), move |(seed, _): (f64, f64)| {
        let captures = if seed.is_nan() { captures + read } else { captures };
        (captures * seed, times(seed, at_a), times(seed, at_b))
    })
}

#[frule(quadgk, f = Active, a = Active, b = Active, options = Const, crate = crate)]
fn quadgk_frule(
    f: ForwardFn<f64, f64>,
    a: f64,
    da: f64,
    b: f64,
    db: f64,
    options: QuadOptions,
) -> ((f64, f64), (f64, f64)) {
    let mut sample = |x, needs_slope| {
        let (value, tangent) = f.jvp(x, 0.0);
        Sample { value, slope: if needs_slope { f.frozen().jvp(x, 1.0).1 } else { 0.0 }, captures: vec![tangent] }
    };
    let Slopes { value, captures, ends } = Slopes::of(&|x| f.call(x), &mut sample, a, b, options);
    let moved = ends.iter().zip([da, db]).map(|(end, step)| {
        let lead = step - end.speeds.first().unwrap_or(&0.0);
        if lead.abs() < NOISE * step.abs() { 0.0 } else { times(lead, end.outward * end.height) }
    });
    ((value.integral, value.error), (captures.first().unwrap_or(&0.0) + moved.sum::<f64>(), 0.0))
}

/// A product that is zero for a zero seed, even if the slope is not finite.
fn times(seed: f64, slope: f64) -> f64 {
    if seed == 0.0 { 0.0 } else { seed * slope }
}
