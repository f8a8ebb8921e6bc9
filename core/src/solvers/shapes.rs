//! The parameters and results that solvers accept, and the calls on a closure of one parameter.
//!
//! Each call runs the variants of one mode, so that a solver needs only the modes that it uses.

use crate::__private::jacobian::{Job, WIDTH, tangents};
use crate::__private::ops::WithTangent;
use crate::__private::{
    Batch, ByRef, Gone, Guard, Kind, No, Region, Shadow, Slot, Slots, Space, Unread, Variants, Yes, gone,
};
use crate::{Differentiable, Matrix, NoTangent};
use std::convert::Infallible;

/// A type that a closure can take by reference.
pub trait Parameter: Differentiable + 'static {
    type Region: Region + ?Sized;
    fn slot(tangent: &mut Self::Tangent) -> Slot<'_, Self::Region>;
}

impl<T: Differentiable + 'static> Parameter for T {
    type Region = Shadow<T>;

    #[inline]
    fn slot(tangent: &mut T::Tangent) -> Slot<'_, Shadow<T>> {
        Slot::Exact(tangent.ad_core_mut())
    }
}

impl<T: Differentiable + 'static> Parameter for [T] {
    type Region = [T::Tangent];

    #[inline]
    fn slot(tangent: &mut Vec<T::Tangent>) -> Slot<'_, [T::Tangent]> {
        Slot::Exact(tangent)
    }
}

/// A view of a solver's own buffer.
#[diagnostic::on_unimplemented(
    message = "this solver cannot lend its vectors as `{Self}`",
    note = "use `[f64]` or `[f64; N]` in the closure's parameters"
)]
pub trait Flat: Region {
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

/// The type in which a pullback takes a `&T` again.
pub trait Again<T: ?Sized> {
    type Type: Gone;
}

impl<T: ?Sized> Again<T> for No {
    type Type = Unread;
}

impl<T: ?Sized + 'static> Again<T> for Yes {
    type Type = Option<&'static T>;
}

/// A result that has a gradient.
#[diagnostic::on_unimplemented(
    message = "this solver needs a closure that returns `f64` or `Result<f64, E>`",
    label = "this returns `{Self}`"
)]
pub trait Score: Differentiable {
    type Error;
    const SEED: Shadow<Self>;
    fn into_result(self) -> Result<f64, Self::Error>;
    fn is_ok(&self) -> bool;
}

impl Score for f64 {
    type Error = Infallible;
    const SEED: f64 = 1.0;

    #[inline]
    fn into_result(self) -> Result<f64, Infallible> {
        Ok(self)
    }

    #[inline]
    fn is_ok(&self) -> bool {
        true
    }
}

impl<E> Score for Result<f64, E> {
    type Error = E;
    const SEED: Result<f64, NoTangent> = Ok(1.0);

    fn into_result(self) -> Self {
        self
    }

    fn is_ok(&self) -> bool {
        Result::is_ok(self)
    }
}

/// The variants of a closure that takes one shared reference.
#[diagnostic::on_unimplemented(
    message = "this solver needs a closure with one parameter, a shared reference",
    label = "this closure has other parameters",
    note = "write `differentiable!(|x: &[f64]| ..)`, and capture everything else"
)]
pub trait Unary {
    type Input: Parameter + ?Sized;
    type Output: Differentiable;

    fn value_by_forward(&self, x: &Self::Input) -> Self::Output;
    fn value_by_reverse(&self, x: &Self::Input) -> Self::Output;
    /// Adds the gradient to `shadow`, unless the result is an error.
    fn add_gradient(&self, x: &Self::Input, shadow: Slot<'_, <Self::Input as Parameter>::Region>) -> Self::Output
    where
        Self::Output: Score;
    fn jacobian(&self, x: &Self::Input, out: &mut Matrix) -> Self::Output;
    /// The result must not be an error.
    fn hessian(&self, x: &Self::Input, out: &mut Matrix) -> Self::Output
    where
        Self::Output: Score;
}

#[diagnostic::do_not_recommend]
impl<X, A, R, F, W, S, H, P> Unary for Variants<(ByRef<X, A>,), R, (F, W, S, H), P>
where
    X: Parameter + ?Sized,
    A: Again<X>,
    R: Differentiable,
    F: Fn(&X, Slots<'_, X::Region, 1>) -> (R, Batch<Shadow<R>, 1>),
    W: Fn(&X, Slots<'_, X::Region, WIDTH>) -> (R, Batch<Shadow<R>, WIDTH>),
    S: Fn(&X) -> (R, P, Kind<Shadow<R>>),
    H: Fn(
        &X,
        Slots<'_, X::Region, 1>,
        Shadow<R>,
        Slot<'_, X::Region>,
        Slot<'_, X::Region>,
        Slot<'_, Shadow<R>>,
        Guard,
    ) -> WithTangent<R, Shadow<R>>,
    P: FnOnce(Shadow<R>, (A::Type,), Slot<'_, X::Region>),
{
    type Input = X;
    type Output = R;

    #[inline]
    fn value_by_forward(&self, x: &X) -> R {
        (self.0.0)(x, Batch([Slot::Absent])).0
    }

    #[inline]
    fn value_by_reverse(&self, x: &X) -> R {
        (self.0.2)(x).0
    }

    #[inline]
    fn add_gradient(&self, x: &X, shadow: Slot<'_, X::Region>) -> R
    where
        R: Score,
    {
        let (value, pullback, _) = (self.0.2)(x);
        if value.is_ok() {
            pullback(R::SEED, (gone(),), shadow);
        }
        value
    }

    fn jacobian(&self, x: &X, out: &mut Matrix) -> R {
        let mut directions = tangents::<X, WIDTH>(x);
        Job::Columns(out).run::<R, WIDTH>(|sweep| {
            sweep.seed(x, &mut directions);
            let (value, images) = (self.0.1)(x, Batch(directions.0.each_mut().map(X::slot)));
            sweep.collect_result(&value, images);
            value
        })
    }

    fn hessian(&self, x: &X, out: &mut Matrix) -> R
    where
        R: Score,
    {
        let (mut direction, mut product) = (tangents::<X, 1>(x), tangents::<X, 1>(x));
        Job::Rows(out).run::<R, 1>(|sweep| {
            sweep.seed(x, &mut direction);
            sweep.zero(x, &mut product);
            let (direction, shadow) = (Batch([X::slot(&mut direction.0[0])]), X::slot(&mut product.0[0]));
            let (mut gradient, mut seed) = (x.zero_tangent(), R::SEED);
            let (twin, seed) = (X::slot(&mut gradient), Slot::Exact(&mut seed));
            let (value, ..) = (self.0.3)(x, direction, Space::ad_zero(), shadow, twin, seed, sweep.guard());
            sweep.collect(x, &mut product);
            value
        })
    }
}
