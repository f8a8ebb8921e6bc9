//! The parameters and results that solvers accept, and the closures of one parameter.

use crate::api::roles::Shared;
use crate::api::signature::Takes;
use crate::api::{Closure, Variant};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::{Forward, Mode, Reverse, Second, Wide};
use crate::runtime::shadow::{Fallible, Real, ShadowOf};
use crate::tangent::Target;
use crate::{Const, Differentiable, Duplicated, Matrix, NoTangent};
use core::convert::Infallible;

/// A view of a solver's own buffer.
#[diagnostic::on_unimplemented(
    message = "this solver cannot lend its vectors as `{Self}`",
    note = "use `[f64]` or `[f64; N]` in the closure's parameters"
)]
pub trait Flat: Target<View = Self> + 'static {
    fn lend<'a>(name: &str, floats: &'a [f64]) -> &'a Self;
    fn lend_mut<'a>(name: &str, floats: &'a mut [f64]) -> &'a mut Self;
}

impl Flat for [f64] {
    #[inline]
    fn lend<'a>(_: &str, floats: &'a [f64]) -> &'a Self {
        floats
    }

    #[inline]
    fn lend_mut<'a>(_: &str, floats: &'a mut [f64]) -> &'a mut Self {
        floats
    }
}

impl<const N: usize> Flat for [f64; N] {
    #[inline]
    fn lend<'a>(name: &str, floats: &'a [f64]) -> &'a Self {
        floats.try_into().unwrap_or_else(|_| wrong_length(name, N, floats.len()))
    }

    #[inline]
    fn lend_mut<'a>(name: &str, floats: &'a mut [f64]) -> &'a mut Self {
        let len = floats.len();
        floats.try_into().unwrap_or_else(|_| wrong_length(name, N, len))
    }
}

#[cold]
fn wrong_length(name: &str, closure: usize, solver: usize) -> ! {
    panic!("the closure takes {name} of length {closure}, but the solver's has length {solver}")
}

/// A result that has a gradient.
#[diagnostic::on_unimplemented(
    message = "this solver needs a closure that returns `f64` or `Result<f64, E>`",
    label = "this returns `{Self}`"
)]
pub trait Score: Differentiable {
    type Error;
    const SEED: Self::Tangent;
    fn into_result(self) -> Result<f64, Self::Error>;
    /// The shadow of the float, in that of the result.
    fn float<M: Mode>(shadow: Ptr<ShadowOf<Self, M>>) -> Ptr<Real<M>>;
}

impl Score for f64 {
    type Error = Infallible;
    const SEED: f64 = 1.0;

    #[inline]
    fn into_result(self) -> Result<f64, Infallible> {
        Ok(self)
    }

    fn float<M: Mode>(shadow: Ptr<Real<M>>) -> Ptr<Real<M>> {
        shadow
    }
}

impl<E> Score for Result<f64, E> {
    type Error = E;
    const SEED: Result<f64, NoTangent> = Ok(1.0);

    fn into_result(self) -> Self {
        self
    }

    fn float<M: Mode>(shadow: Ptr<Fallible<Real<M>>>) -> Ptr<Real<M>> {
        shadow.field(0)
    }
}

/// A `differentiable!` that takes one shared reference.
///
/// Each method runs one mode, so that a solver needs only the modes that it uses.
#[diagnostic::on_unimplemented(
    message = "this solver needs a closure with one parameter, a shared reference",
    label = "this closure has other parameters",
    note = "write `differentiable!(|x: &[f64]| ..)`, and capture everything else"
)]
pub trait Unary {
    type Input: Target + ?Sized;
    type Output: Differentiable;
    type Variants: Variant<Second>;

    fn variants(&self) -> &Self::Variants;
    fn value_by_forward(&self, x: &Self::Input) -> Self::Output;
    fn value_by_reverse(&self, x: &Self::Input) -> Self::Output;
    /// Adds the gradient to `shadow`. That of an error is zero.
    fn add_gradient(&self, x: &Self::Input, shadow: &mut <Self::Input as Target>::View) -> Self::Output
    where
        Self::Output: Score;
    fn fill_jacobian(&self, x: &Self::Input, out: &mut Matrix) -> Self::Output;
}

/// The type of `differentiable!(|x: &X| -> R { .. })`.
pub type OfOne<F, X, R> = Closure<F, Takes<fn(&X) -> R, 1>, (Shared, ()), 1>;

#[diagnostic::do_not_recommend]
impl<F, X: Target + ?Sized, R: Differentiable> Unary for OfOne<F, X, R>
where
    F: Variant<Forward> + Variant<Wide> + Variant<Reverse> + Variant<Second>,
{
    type Input = X;
    type Output = R;
    type Variants = F;

    fn variants(&self) -> &F {
        &self.0
    }

    #[inline]
    fn value_by_forward(&self, x: &X) -> R {
        self.forward(Const(x)).0
    }

    #[inline]
    fn value_by_reverse(&self, x: &X) -> R {
        self.vjp(x).0
    }

    #[inline]
    fn add_gradient(&self, x: &X, shadow: &mut X::View) -> R
    where
        R: Score,
    {
        self.reverse(Duplicated(x, shadow), R::SEED).0
    }

    fn fill_jacobian(&self, x: &X, out: &mut Matrix) -> R {
        self.jacobian_into(x, out)
    }
}
