//! Integration in one dimension.

mod kronrod;

/// When [`quadgk`] stops refining.
///
/// ```
/// use cotangent::quad::{QuadOptions, quadgk};
///
/// let options = QuadOptions { rtol: 1e-12, ..Default::default() };
/// let (integral, _) = quadgk(f64::sqrt, 0.0, 1.0, options);
/// assert!((integral - 2.0 / 3.0).abs() < 1e-12);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuadOptions {
    /// The error to accept, relative to the integral. The default is the square root of [`f64::EPSILON`].
    pub rtol: f64,
    /// The error to accept whatever the integral. The default is zero.
    pub atol: f64,
    /// The most evaluations of the integrand, though the first 15 always run. The default is 100 000.
    pub max_evals: usize,
}

impl Default for QuadOptions {
    fn default() -> Self {
        Self { rtol: f64::EPSILON.sqrt(), atol: 0.0, max_evals: 100_000 }
    }
}

/// The integral of `f` from `a` to `b` and an estimate of its error, by adaptive Gauss–Kronrod quadrature.
///
/// The bounds may be infinite or reversed, and `f` may have an integrable singularity at either.
/// If the budget or the precision of `f64` runs out first, the estimate exceeds the tolerance.
///
/// ```
/// use cotangent::quad::{QuadOptions, quadgk};
///
/// let (integral, error) = quadgk(|x| (-x * x).exp(), f64::NEG_INFINITY, f64::INFINITY, QuadOptions::default());
/// assert!((integral - std::f64::consts::PI.sqrt()).abs() <= error);
/// ```
pub fn quadgk(f: impl Fn(f64) -> f64, a: f64, b: f64, options: QuadOptions) -> (f64, f64) {
    let mut integrand = |x, values: &mut Vec<f64>| {
        values.clear();
        values.push(f(x));
    };
    let (integrals, error) = kronrod::integrate(&mut integrand, a, b, &options);
    (integrals.first().copied().unwrap_or(0.0), error)
}
