//! The results that have a gradient: a float, a `Result` of one, and a pair that starts with one.

use super::arguments::Arguments;
use super::lists::{Bundle, Bundled};
use super::sweeps::{self, Workspace, prepare};
use super::variant::{Variant, invoke};
use crate::runtime::call::advice;
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Reverse;
use crate::runtime::scalar::{Float, Num};
use crate::runtime::shadow::{Real, Shadow, ShadowOf, accumulate, alias, take};
use crate::tangent::Differentiable;
use crate::tangent::cells::Inputs;
use crate::tangent::transfer::{Adjoint, each_run};
use crate::tangent::walk::Side;

#[diagnostic::on_unimplemented(
    message = "a gradient needs a function that returns a float",
    label = "this returns something else",
    note = "the float may be in a `Result`, or first in a pair",
    note = "for several floats, call `jacobian`, or `vjp` with a seed"
)]
pub trait Loss: Sized {
    /// The value without its error, and what holds a `T` in place of that value.
    type Value;
    type With<T>;

    fn with<T>(self, change: impl FnOnce(Self::Value) -> T) -> Self::With<T>;
    fn sweep<L: Arguments<Gradients: Bundle>>(
        function: &impl Variant<Reverse>,
        list: L,
    ) -> (Self, Bundled<L::Gradients>);
}

#[diagnostic::do_not_recommend]
impl<F: Float> Loss for F {
    type Value = F;
    type With<T> = T;

    #[inline]
    fn with<T>(self, change: impl FnOnce(F) -> T) -> T {
        change(self)
    }

    #[inline]
    fn sweep<L: Arguments<Gradients: Bundle>>(function: &impl Variant<Reverse>, list: L) -> (F, Bundled<L::Gradients>) {
        sweeps::value_and_grad(function, list)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Loss<Value = T> + Differentiable, E> Loss for Result<T, E> {
    type Value = T;
    type With<U> = Result<U, E>;

    fn with<U>(self, change: impl FnOnce(T) -> U) -> Result<U, E> {
        self.map(change)
    }

    fn sweep<L: Arguments<Gradients: Bundle>>(
        function: &impl Variant<Reverse>,
        list: L,
    ) -> (Self, Bundled<L::Gradients>) {
        of_first_float(function, list)
    }
}

#[diagnostic::do_not_recommend]
impl<F: Float + Differentiable, Rest: Differentiable> Loss for (F, Rest) {
    type Value = Self;
    type With<T> = T;

    fn with<T>(self, change: impl FnOnce(Self) -> T) -> T {
        change(self)
    }

    fn sweep<L: Arguments<Gradients: Bundle>>(
        function: &impl Variant<Reverse>,
        list: L,
    ) -> (Self, Bundled<L::Gradients>) {
        of_first_float(function, list)
    }
}

fn of_first_float<L: Arguments<Gradients: Bundle>, R: Differentiable>(
    function: &impl Variant<Reverse>,
    mut list: L,
) -> (R, Bundled<L::Gradients>) {
    let (mut workspace, mut gradients, mut shadows) = (Workspace::new(), list.zeros(), Shadow::ZERO);
    let (tape, shadows) = (&mut *workspace.tape(), Ptr::to(&mut shadows));
    let cells: Inputs<_> = prepare(tape, &list, &mut gradients, shadows);
    let (value, mut shadow, back): (R, ShadowOf<R, Reverse>, _) =
        invoke(function, tape, list.pass(), alias(shadows), advice(L::Stable::default()));
    let mut first = None;
    let mut find = each_run::<Reverse, _>(|run| first = first.or(Some(run.start())));
    R::ad_walk(Side::Read(&value), Side::Absent, Ptr::to(&mut shadow), &mut find);
    first.into_iter().for_each(|cell| accumulate(cell, Real::from_adjoint(Num::constant(1.0))));
    accumulate(shadows, back(tape, take(&mut shadow)));
    cells.collect::<L>(Adjoint, &mut gradients);
    (value, L::gradients(gradients).bundle())
}
