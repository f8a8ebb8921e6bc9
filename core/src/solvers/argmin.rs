//! The adaptor for `argmin`.

use super::shapes::{OfOne, Score, Unary};
use crate::api::{Caller, Closure, Variant, invoke};
use crate::runtime::call::advice;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Second;
use crate::runtime::shadow::{Pointee, Real, Shadow, ShadowOf};
use crate::tangent::Target;
use crate::tangent::walk::Side;
use crate::{Differentiable, Matrix, Tangent};
use argmin::core::{CostFunction, Error, Gradient, Hessian};
use std::any::Any;
use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;

/// A closure as a problem for `argmin`: a `CostFunction`, a `Gradient` and a `Hessian`.
///
/// The closure takes one shared reference, and returns `f64` or `Result<f64, E>`. An error ends the run, and can be
/// recovered from argmin's with `downcast`.
///
/// | The closure takes | `Param` | `Gradient` | `Hessian` |
/// |---|---|---|---|
/// | `&[f64]` or `&Vec<f64>` | `Vec<f64>` | `Vec<f64>` | `Vec<Vec<f64>>` |
/// | a vector of nalgebra, by reference | that vector | that vector | the square matrix |
/// | any other `&T` that is `Differentiable` and `Clone` | `T` | `Tangent<T>` | none |
///
/// ```
/// use argmin::core::{Executor, State};
/// use argmin::solver::{linesearch::MoreThuenteLineSearch, quasinewton::LBFGS};
/// use cotangent::{differentiable, solvers::Objective};
///
/// let bowl = Objective::new(differentiable!(|x: &[f64]| (x[0] - 1.0).powi(2) + (x[1] - x[0]).powi(2)));
/// let solver = LBFGS::new(MoreThuenteLineSearch::new(), 5);
/// let result = Executor::new(bowl, solver).configure(|state| state.param(vec![4.0, -3.0]).max_iters(20)).run()?;
/// assert!(result.state.get_best_cost() < 1e-12);
/// # Ok::<(), argmin::core::Error>(())
/// ```
#[derive(Clone)]
pub struct Objective<F>(F);

impl<F> Objective<F> {
    /// Takes the value of a `differentiable!`.
    pub fn new(cost: F) -> Self
    where
        F: Unary<Output: Score<Error: Failure>>,
    {
        Self(cost)
    }
}

impl<F> fmt::Debug for Objective<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Objective").finish_non_exhaustive()
    }
}

impl<F: Unary<Input: ToOwned, Output: Score<Error: Failure>>> CostFunction for Objective<F> {
    type Param = <F::Input as ToOwned>::Owned;
    type Output = f64;

    fn cost(&self, param: &Self::Param) -> Result<f64, Error> {
        self.0.value_by_reverse(param.borrow()).into_result().map_err(Failure::into_error)
    }
}

impl<F: Unary<Input: ToOwned, Output: Score<Error: Failure>>> Gradient for Objective<F> {
    type Param = <F::Input as ToOwned>::Owned;
    type Gradient = Tangent<F::Input>;

    fn gradient(&self, param: &Self::Param) -> Result<Self::Gradient, Error> {
        let x: &F::Input = param.borrow();
        let mut gradient = x.zero_tangent();
        let Side::Write(shadow) = F::Input::view(Side::Write(&mut gradient)) else {
            unreachable!("a view is writable")
        };
        self.0.add_gradient(x, shadow).into_result().map_err(Failure::into_error)?;
        Ok(gradient)
    }
}

impl<F: Unary<Input: ToOwned<Owned: Square>, Output: Score<Error: Failure>>> Hessian for Objective<F> {
    type Param = <F::Input as ToOwned>::Owned;
    type Hessian = <Self::Param as Square>::Matrix;

    fn hessian(&self, param: &Self::Param) -> Result<Self::Hessian, Error> {
        // An error has no tangent to seed.
        self.cost(param)?;
        let cost: OfOne<_, F::Input, f64> = Closure(Unwrapped(&self.0), PhantomData);
        Ok(Self::Param::square(&cost.hessian(param.borrow())))
    }
}

/// A closure that is known to succeed, as one that returns the float itself.
struct Unwrapped<'f, F>(&'f F);

impl<F: Unary<Output: Score>> Variant<Second> for Unwrapped<'_, F> {
    fn visit<C: Caller<Second>>(&self, caller: C) -> C::Output {
        type Shadows<X> = (<X as Pointee>::Borrowed<Second>,);
        caller.call(self.0.variants(), |variants, tape, (x,): (&F::Input,), (shadow,): Shadows<F::Input>, _| {
            let (value, mut result, back): (F::Output, ShadowOf<F::Output, Second>, _) =
                invoke(variants, tape, (x, ()), (shadow, ()), advice(()));
            let float = F::Output::float(Ptr::to(&mut result)).get().unwrap_or(Real::ZERO);
            let pullback = move |tape: &mut Tape<Second>, seed| {
                let mut whole = Shadow::ZERO;
                F::Output::float(Ptr::to(&mut whole)).set(seed);
                (back(tape, whole).0,)
            };
            (value.into_result().unwrap_or(f64::NAN), float, pullback)
        })
    }
}

/// An error that argmin can carry. Asking for `std::error::Error` would shut out `String` and boxed errors.
#[diagnostic::on_unimplemented(
    message = "argmin cannot carry an error of type `{Self}`",
    note = "it must be `Display`, `Debug`, `Send`, `Sync` and `'static`, as `Box<dyn Error + Send + Sync>` is"
)]
pub trait Failure {
    fn into_error(self) -> Error;
}

#[diagnostic::do_not_recommend]
impl<E: fmt::Display + fmt::Debug + Send + Sync + 'static> Failure for E {
    fn into_error(self) -> Error {
        // Wrapping argmin's own error again would hide its contents from `downcast`.
        let mut error = Some(self);
        let own = (&mut error as &mut dyn Any).downcast_mut::<Option<Error>>().and_then(Option::take);
        own.or_else(|| error.map(Error::msg)).expect("one of the two holds the error")
    }
}

/// A vector, with the type of matrix that argmin multiplies it by.
#[diagnostic::on_unimplemented(
    message = "argmin has no type for the Hessian of a `{Self}`",
    note = "let the closure take a `&[f64]`, or a vector of nalgebra"
)]
pub trait Square {
    type Matrix;
    fn square(matrix: &Matrix) -> Self::Matrix;
}

impl Square for Vec<f64> {
    type Matrix = Vec<Vec<f64>>;

    fn square(matrix: &Matrix) -> Vec<Vec<f64>> {
        (0..matrix.rows()).map(|row| matrix.row(row).to_vec()).collect()
    }
}

#[cfg(feature = "nalgebra")]
impl<D: nalgebra::Dim, S> Square for nalgebra::Vector<f64, D, S>
where
    nalgebra::DefaultAllocator: nalgebra::allocator::Allocator<D, D>,
{
    type Matrix = nalgebra::OMatrix<f64, D, D>;

    fn square(matrix: &Matrix) -> Self::Matrix {
        let size = D::from_usize(matrix.rows());
        Self::Matrix::from_row_slice_generic(size, size, matrix.as_slice())
    }
}
