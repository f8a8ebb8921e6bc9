//! The adaptor for `levenberg-marquardt`.

use super::shapes::Unary;
use crate::{AddScaled, Matrix, flat};
use core::convert::Infallible;
use levenberg_marquardt::LeastSquaresProblem;
use nalgebra::storage::{Owned, RawStorage};
use nalgebra::{DMatrix, DVector, Dim, Dyn, Vector};
use std::borrow::Borrow;
use std::cell::Cell;
use std::fmt;

type Parameters<F> = <<F as Unary>::Input as ToOwned>::Owned;

/// A closure that computes residuals, as a `LeastSquaresProblem` for `levenberg-marquardt`.
///
/// The closure takes the parameters by shared reference: a slice, or any type that is `Differentiable` and `Clone`
/// and owns its floats. It returns a `Vec<f64>`, an array or a vector of nalgebra, perhaps in a `Result`. An error
/// ends the run with `TerminationReason::User`, and [`Self::take_error`] then returns it.
///
/// ```
/// use cotangent::{differentiable, solvers::LeastSquares};
/// use levenberg_marquardt::LevenbergMarquardt;
///
/// let residuals = differentiable!(|p: &[f64]| [p[0] * p[1] - 6.0, p[0] - 2.0]);
/// let (fit, report) = LevenbergMarquardt::new().minimize(LeastSquares::new(residuals, vec![1.0, 1.0]));
/// assert!(report.termination.was_successful());
/// assert!((fit.parameters()[1] - 3.0).abs() < 1e-12);
/// ```
pub struct LeastSquares<F: Unary<Input: ToOwned, Output: Residuals>> {
    residuals: F,
    parameters: Parameters<F>,
    /// The last parameters before these that the solver accepted.
    accepted: Option<Parameters<F>>,
    verdict: Cell<Verdict>,
    error: Cell<Option<<F::Output as Residuals>::Error>>,
}

/// What is known of the parameters that were set last.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Open,
    /// The solver asks for a Jacobian at each point that improves the fit, and at no other.
    Accepted,
    Failed,
}

impl<F: Unary<Input: ToOwned<Owned: AddScaled + Clone>, Output: Residuals>> LeastSquares<F> {
    /// Takes the value of a `differentiable!`, and the parameters to start from: a `Vec` if it takes a slice.
    pub fn new(residuals: F, initial: Parameters<F>) -> Self {
        Self {
            residuals,
            parameters: initial,
            accepted: None,
            verdict: Cell::new(Verdict::Open),
            error: Cell::new(None),
        }
    }

    /// The fit. If an error ended the run, it is the best before that, and `params()` has the point that failed.
    pub fn parameters(&self) -> &Parameters<F> {
        self.accepted.as_ref().filter(|_| self.verdict.get() == Verdict::Failed).unwrap_or(&self.parameters)
    }

    /// Removes and returns the last error that the closure returned.
    pub fn take_error(&self) -> Option<<F::Output as Residuals>::Error> {
        self.error.take()
    }

    /// The solver learns only that there was an error, so it is kept here.
    fn keep_error(&self, result: F::Output) -> Option<Vec<f64>> {
        let keep = |error| {
            self.error.set(Some(error));
            self.verdict.set(Verdict::Failed);
        };
        result.into_result().map_err(keep).ok()
    }
}

impl<F: Unary<Input: ToOwned<Owned: fmt::Debug>, Output: Residuals>> fmt::Debug for LeastSquares<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LeastSquares").field("parameters", &self.parameters).finish_non_exhaustive()
    }
}

impl<F> LeastSquaresProblem<f64, Dyn, Dyn> for LeastSquares<F>
where
    F: Unary<Input: ToOwned<Owned: AddScaled + Clone>, Output: Residuals>,
{
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    #[track_caller]
    fn set_params(&mut self, x: &DVector<f64>) {
        let accepted = (self.verdict.get() == Verdict::Accepted).then(|| self.parameters.clone());
        if let Err(flat::LengthError { expected, given }) = flat::assign(&mut self.parameters, x.as_slice()) {
            panic!("the problem has {expected} parameters, but was given {given}");
        }
        self.verdict.set(Verdict::Open);
        self.accepted = accepted.or(self.accepted.take());
    }

    fn params(&self) -> DVector<f64> {
        DVector::from_vec(flat::to_vec(&self.parameters))
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        self.keep_error(self.residuals.value_by_forward(self.parameters.borrow())).map(DVector::from_vec)
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        let mut jacobian = Matrix::default();
        self.keep_error(self.residuals.fill_jacobian(self.parameters.borrow(), &mut jacobian))?;
        self.verdict.set(Verdict::Accepted);
        Some(DMatrix::from_row_slice(jacobian.rows(), jacobian.cols(), jacobian.as_slice()))
    }
}

/// A vector of residuals, or an error.
#[diagnostic::on_unimplemented(
    message = "a least-squares problem needs a closure that returns its residuals",
    label = "this returns `{Self}`",
    note = "return a `Vec<f64>`, a `[f64; N]` or a vector of nalgebra, perhaps in a `Result`; the solver squares them"
)]
pub trait Residuals {
    type Error;
    fn into_result(self) -> Result<Vec<f64>, Self::Error>;
}

impl Residuals for Vec<f64> {
    type Error = Infallible;

    fn into_result(self) -> Result<Vec<f64>, Infallible> {
        Ok(self)
    }
}

impl<const N: usize> Residuals for [f64; N] {
    type Error = Infallible;

    fn into_result(self) -> Result<Vec<f64>, Infallible> {
        Ok(self.to_vec())
    }
}

impl<D: Dim, S: RawStorage<f64, D>> Residuals for Vector<f64, D, S> {
    type Error = Infallible;

    fn into_result(self) -> Result<Vec<f64>, Infallible> {
        Ok(self.iter().copied().collect())
    }
}

impl<T: Residuals<Error = Infallible>, E> Residuals for Result<T, E> {
    type Error = E;

    fn into_result(self) -> Result<Vec<f64>, E> {
        let Ok(residuals) = self?.into_result();
        Ok(residuals)
    }
}
