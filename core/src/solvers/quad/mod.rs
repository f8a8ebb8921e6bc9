//! Integration in one dimension.

mod kronrod;
mod options;

#[doc(hidden)]
use alloc::vec::Vec;
pub use kronrod::integrate;
pub use options::QuadOptions;

use crate::closures::{CapturesGradient, ForwardFn, Layout, ReverseFn};
use crate::{autodiff, frule, rrule};

/// The integral of `f` from `a` to `b` and an estimate of its error, by adaptive Gauss–Kronrod quadrature.
///
/// The bounds may be infinite or reversed, and `f` may have an integrable singularity at either.
/// If the budget or the precision of `f64` runs out first, the estimate exceeds the tolerance.
///
/// The integral has derivatives with respect to the captures of `f` and to finite bounds. They are
/// integrated in a second run with the same options, so they meet the tolerance too; the error estimate
/// is that of the value, and counts as a constant. A jump in `f` whose position depends on a capture adds
/// nothing: split the integral there. Reverse mode also evaluates `f` at each finite bound.
///
/// ```
/// use cotangent::quad::{QuadOptions, quadgk};
///
/// let (integral, error) = quadgk(|x| (-x * x).exp(), f64::NEG_INFINITY, f64::INFINITY, QuadOptions::default());
/// assert!((integral - std::f64::consts::PI.sqrt()).abs() <= error);
/// ```
#[autodiff(opaque, options = Const, crate = crate)]
pub fn quadgk(f: impl Fn(f64) -> f64, a: f64, b: f64, options: QuadOptions) -> (f64, f64) {
    let mut integrand = |x, values: &mut Vec<f64>| {
        values.clear();
        values.push(f(x));
    };
    let (integrals, error) = kronrod::integrate(&mut integrand, a, b, &options);
    (integrals.first().copied().unwrap_or(0.0), error)
}

#[rrule(quadgk, f = Active, a = Active, b = Active, options = Const, crate = crate)]
fn quadgk_rrule(
    f: ReverseFn<f64, f64>,
    a: f64,
    b: f64,
    options: QuadOptions,
) -> ((f64, f64), impl FnOnce((f64, f64)) -> (CapturesGradient, f64, f64)) {
    let result = quadgk(|x| f.call(x), a, b, options);
    let mut layout = Layout::default();
    // The value comes first, and draws the nodes to wherever the integrand has its mass.
    let mut integrand = |x, values: &mut Vec<f64>| {
        let (y, pullback) = f.vjp(x);
        values.clear();
        values.push(y);
        values.extend(layout.flatten(pullback(1.0).0));
    };
    let integrals = if f.is_active() { kronrod::integrate(&mut integrand, a, b, &options).0 } else { Vec::new() };
    let captures = layout.unflatten(integrals.get(1..).unwrap_or_default());
    let [at_a, at_b] = [a, b].map(|bound| if bound.is_infinite() { 0.0 } else { f.call(bound) });
    (result, move |(seed, _)| {
        let scaled = |slope: f64| if seed == 0.0 { 0.0 } else { seed * slope };
        (captures * seed, scaled(-at_a), scaled(at_b))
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
    let result = quadgk(|x| f.call(x), a, b, options);
    let mut integrand = |x, values: &mut Vec<f64>| {
        values.clear();
        values.extend(<[f64; 2]>::from(f.jvp(x, 0.0)));
    };
    let integrals = if f.is_active() { kronrod::integrate(&mut integrand, a, b, &options).0 } else { Vec::new() };
    let moved = |bound: f64, step: f64| match step {
        0.0 => 0.0,
        _ if bound.is_infinite() && !step.is_nan() => 0.0,
        _ => step * f.call(bound),
    };
    (result, (integrals.get(1).unwrap_or(&0.0) + moved(b, db) - moved(a, da), 0.0))
}
