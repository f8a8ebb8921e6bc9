//! The adaptor for `nuts-rs`.

use super::shapes::{Flat, Score, Unary};
use nuts_rs::rand::Rng;
use nuts_rs::{CpuLogpFunc, CpuMathError, HasDims, LogpError};
use std::collections::HashMap;
use std::error::Error;
use std::fmt;

/// A closure that computes a log density, as a `CpuLogpFunc` for `nuts-rs`.
///
/// The closure takes a `&[f64]` or a `&[f64; N]`, and returns `f64` or `Result<f64, E>` where `E` is a `LogpError`. A
/// recoverable error counts as a divergence, and any other ends the chain. The gradient is written straight into the
/// sampler's buffer. The settings that adapt a flow are not supported.
///
/// nuts-rs refuses to start where an entry of the gradient is exactly zero, as at a mode: `set_position` returns
/// "Invalid initial point". Start a little way off, and give a prior to a parameter that the density ignores.
///
/// ```
/// use cotangent::{differentiable, solvers::LogDensity};
/// use nuts_rs::{Chain, CpuMath, DiagNutsSettings, Settings, rand};
///
/// let normal = LogDensity::new(differentiable!(|x: &[f64]| -0.5 * (x[0] - 3.0).powi(2)), 1);
/// let mut chain = DiagNutsSettings::default().new_chain(0, CpuMath::new(normal), &mut rand::rng())?;
/// chain.set_position(&[0.0])?;
/// let (position, _) = chain.draw()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct LogDensity<F> {
    density: F,
    dim: usize,
}

impl<F> LogDensity<F> {
    /// Takes the value of a `differentiable!`, and the length of its parameter.
    ///
    /// # Panics
    /// If the closure takes an array of another length.
    pub fn new(density: F, dim: usize) -> Self
    where
        F: Unary<Input: Flat, Output: Density>,
    {
        F::Input::lend("a position", &vec![0.0; dim]);
        Self { density, dim }
    }
}

impl<F> fmt::Debug for LogDensity<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LogDensity").field("dim", &self.dim).finish_non_exhaustive()
    }
}

impl<F> HasDims for LogDensity<F> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        // A trace stores the sampler's statistics along the first, and a `Vec` of draws along the second.
        ["unconstrained_parameter", "dim"].map(|name| (name.to_owned(), self.dim as u64)).into()
    }
}

impl<F, X> CpuLogpFunc for LogDensity<F>
where
    F: Unary<Input = X, Output: Density>,
    X: Flat + ?Sized,
{
    type LogpError = <F::Output as Density>::LogpError;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        self.dim
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Self::LogpError> {
        for (name, len) in [("position", position.len()), ("gradient", gradient.len())] {
            assert!(len == self.dim, "the density has {} dimensions, but the {name} has length {len}", self.dim);
        }
        gradient.fill(0.0);
        let shadow = X::lend_mut("a position", gradient);
        self.density.add_gradient(X::lend("a position", position), shadow).into_logp()
    }

    fn expand_vector<R: Rng + ?Sized>(&mut self, _: &mut R, position: &[f64]) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}

/// A log density, or an error that the sampler can classify.
#[diagnostic::on_unimplemented(
    message = "nuts-rs needs a closure that returns `f64`, or `Result<f64, E>` where `E` implements `LogpError`",
    label = "this returns `{Self}`"
)]
pub trait Density: Score {
    type LogpError: LogpError + Sync + 'static;
    fn into_logp(self) -> Result<f64, Self::LogpError>;
}

impl Density for f64 {
    type LogpError = Never;

    #[inline]
    fn into_logp(self) -> Result<f64, Never> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<E: LogpError + Sync + 'static> Density for Result<f64, E> {
    type LogpError = E;

    fn into_logp(self) -> Self {
        self
    }
}

/// Stands for `Infallible`, which is not a `LogpError`.
#[derive(Debug)]
pub enum Never {}

impl fmt::Display for Never {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

impl Error for Never {}

impl LogpError for Never {
    fn is_recoverable(&self) -> bool {
        match *self {}
    }
}
