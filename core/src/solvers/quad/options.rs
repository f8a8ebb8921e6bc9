//! The tolerances and the budget.

/// When [`quadgk()`](super::quadgk()) stops refining.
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
        Self { rtol: 1.0 / f64::from(1 << 26), atol: 0.0, max_evals: 100_000 }
    }
}
