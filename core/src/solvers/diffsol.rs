//! The adaptor for `diffsol`.

use super::shapes::Flat;
use crate::api::roles::{Lent, Shared, Value};
use crate::api::signature::Takes;
use crate::api::{Closure, Variant};
use crate::runtime::mode::{Forward, Reverse};
use crate::{Const, Duplicated};
use diffsol::op::{closure_with_sens::ClosureWithSens, constant_closure_with_sens::ConstantClosureWithSens};
use diffsol::{ClosureWithAdjoint, ConstantClosureWithAdjoint, Matrix, OdeBuilder};
use std::cell::{RefCell, RefMut};

/// A closure in one of the forms that diffsol's builder takes.
macro_rules! closure {
    (value) => { impl Fn(&[f64], &[f64], f64, &mut [f64]) };
    (product) => { impl Fn(&[f64], &[f64], f64, &[f64], &mut [f64]) };
    (initial value) => { impl Fn(&[f64], f64, &mut [f64]) };
    (initial product) => { impl Fn(&[f64], f64, &[f64], &mut [f64]) };
}

macro_rules! op {
    (forward) => { ClosureWithSens<M, closure!(value), closure!(product), closure!(product)> };
    (adjoint) => { ClosureWithAdjoint<M, closure!(value), closure!(product), closure!(product), closure!(product)> };
    (initial forward) => { ConstantClosureWithSens<M, closure!(initial value), closure!(initial product)> };
    (initial adjoint) => { ConstantClosureWithAdjoint<M, closure!(initial value), closure!(initial product)> };
}

/// Methods of diffsol's `OdeBuilder` that take a `differentiable!` in place of a function and its derivatives.
///
/// The `_forward` methods serve implicit solvers and forward sensitivities. The `_reverse` methods serve implicit
/// solvers and adjoint sensitivities. They work with any of diffsol's matrices of `f64`.
///
/// The closures have the parameters of diffsol's own, and return nothing. The buffer that they write to starts as
/// zeros. Any `[f64]` may be a `[f64; N]`, and then a solver's vector of another length panics, naming both lengths.
///
/// With a sparse matrix or `use_coloring`, diffsol detects the nonzero entries once, at the initial state. An entry
/// that is merely zero there is found, but one in a branch that is not taken there is missed.
///
/// ```
/// use cotangent::{differentiable, solvers::OdeBuilderExt};
/// use diffsol::{NalgebraMat, OdeBuilder};
///
/// let problem = OdeBuilder::<NalgebraMat<f64>>::new()
///     .p([0.5])
///     .rhs_forward(differentiable!(|y: &[f64], p: &[f64], _t: f64, dy: &mut [f64]| dy[0] = -p[0] * y[0]))
///     .init_forward(differentiable!(|_p: &[f64], _t: f64, y: &mut [f64]| y[0] = 1.0), 1)
///     .build()?;
/// let solver = problem.bdf_sens::<diffsol::NalgebraLU<f64>>()?;
/// # Ok::<(), diffsol::DiffsolError>(())
/// ```
#[allow(clippy::type_complexity, reason = "the types are diffsol's")]
pub trait OdeBuilderExt<M: Matrix<T = f64>, Rhs, Init, Mass, Root, Out, Reset>: Sealed {
    /// `rhs_sens_implicit`, for a closure `|y: &[f64], p: &[f64], t: f64, dy: &mut [f64]|`.
    fn rhs_forward<F: Equation>(self, rhs: F) -> OdeBuilder<M, op!(forward), Init, Mass, Root, Out, Reset>;

    /// `rhs_adjoint_implicit`, for a closure `|y: &[f64], p: &[f64], t: f64, dy: &mut [f64]|`.
    fn rhs_reverse<F: Equation>(self, rhs: F) -> OdeBuilder<M, op!(adjoint), Init, Mass, Root, Out, Reset>;

    /// `init_sens`, for a closure `|p: &[f64], t: f64, y: &mut [f64]|`.
    fn init_forward<F: Initial>(
        self,
        init: F,
        nstates: usize,
    ) -> OdeBuilder<M, Rhs, op!(initial forward), Mass, Root, Out, Reset>;

    /// `init_adjoint`, for a closure `|p: &[f64], t: f64, y: &mut [f64]|`.
    fn init_reverse<F: Initial>(
        self,
        init: F,
        nstates: usize,
    ) -> OdeBuilder<M, Rhs, op!(initial adjoint), Mass, Root, Out, Reset>;

    /// `out_sens_implicit`, for a closure `|y: &[f64], p: &[f64], t: f64, out: &mut [f64]|`.
    fn out_forward<F: Equation>(self, out: F, nout: usize)
    -> OdeBuilder<M, Rhs, Init, Mass, Root, op!(forward), Reset>;

    /// `out_adjoint_implicit`, for a closure `|y: &[f64], p: &[f64], t: f64, out: &mut [f64]|`.
    fn out_reverse<F: Equation>(self, out: F, nout: usize)
    -> OdeBuilder<M, Rhs, Init, Mass, Root, op!(adjoint), Reset>;
}

pub trait Sealed {}

impl<M: Matrix, Rhs, Init, Mass, Root, Out, Reset> Sealed for OdeBuilder<M, Rhs, Init, Mass, Root, Out, Reset> {}

impl<M: Matrix<T = f64>, Rhs, Init, Mass, Root, Out, Reset> OdeBuilderExt<M, Rhs, Init, Mass, Root, Out, Reset>
    for OdeBuilder<M, Rhs, Init, Mass, Root, Out, Reset>
{
    fn rhs_forward<F: Equation>(self, f: F) -> OdeBuilder<M, op!(forward), Init, Mass, Root, Out, Reset> {
        self.rhs_sens_implicit(value(f.clone()), product(f.clone(), By::State), product(f, By::Parameters))
    }

    fn rhs_reverse<F: Equation>(self, f: F) -> OdeBuilder<M, op!(adjoint), Init, Mass, Root, Out, Reset> {
        let (by_state, by_parameters) = (adjoint(f.clone(), By::State), adjoint(f.clone(), By::Parameters));
        self.rhs_adjoint_implicit(value(f.clone()), product(f, By::State), by_state, by_parameters)
    }

    fn init_forward<F: Initial>(
        self,
        init: F,
        nstates: usize,
    ) -> OdeBuilder<M, Rhs, op!(initial forward), Mass, Root, Out, Reset> {
        let f = Stateless(init);
        let (value, product) = (value(f.clone()), product(f, By::Parameters));
        self.init_sens(move |p, t, y| value(&[], p, t, y), move |p, t, v, y| product(&[], p, t, v, y), nstates)
    }

    fn init_reverse<F: Initial>(
        self,
        init: F,
        nstates: usize,
    ) -> OdeBuilder<M, Rhs, op!(initial adjoint), Mass, Root, Out, Reset> {
        let f = Stateless(init);
        let (value, adjoint) = (value(f.clone()), adjoint(f, By::Parameters));
        self.init_adjoint(move |p, t, y| value(&[], p, t, y), move |p, t, v, y| adjoint(&[], p, t, v, y), nstates)
    }

    fn out_forward<F: Equation>(self, f: F, nout: usize) -> OdeBuilder<M, Rhs, Init, Mass, Root, op!(forward), Reset> {
        self.out_sens_implicit(value(f.clone()), product(f.clone(), By::State), product(f, By::Parameters), nout)
    }

    fn out_reverse<F: Equation>(self, f: F, nout: usize) -> OdeBuilder<M, Rhs, Init, Mass, Root, op!(adjoint), Reset> {
        let (by_state, by_parameters) = (adjoint(f.clone(), By::State), adjoint(f.clone(), By::Parameters));
        self.out_adjoint_implicit(value(f.clone()), product(f, By::State), by_state, by_parameters, nout)
    }
}

/// The argument that a product differentiates by.
#[derive(Clone, Copy, PartialEq)]
enum By {
    State,
    Parameters,
}

/// A buffer that is kept between calls.
#[derive(Default)]
struct Scratch(RefCell<Vec<f64>>);

impl Scratch {
    #[inline]
    fn zeros(&self, len: usize) -> RefMut<'_, Vec<f64>> {
        let mut floats = self.0.borrow_mut();
        floats.clear();
        floats.resize(len, 0.0);
        floats
    }
}

fn value(f: impl Equation) -> closure!(value) {
    let (still, tangent) = <(Scratch, Scratch)>::default();
    move |y, p, t, out| {
        out.fill(0.0);
        let (still, mut tangent) = (still.zeros(y.len().max(p.len())), tangent.zeros(out.len()));
        f.push((y, &still[..y.len()]), (p, &still[..p.len()]), t, (out, &mut tangent));
    }
}

/// `J v`.
fn product(f: impl Equation, by: By) -> closure!(product) {
    let (still, value) = <(Scratch, Scratch)>::default();
    move |y, p, t, v, out| {
        out.fill(0.0);
        let still = &still.zeros(if by == By::State { p.len() } else { y.len() })[..];
        let (dy, dp) = if by == By::State { (v, still) } else { (still, v) };
        f.push((y, dy), (p, dp), t, (&mut value.zeros(out.len()), out));
    }
}

/// `−Jᵀ v`, which is the sign that diffsol expects.
fn adjoint(f: impl Equation, by: By) -> closure!(product) {
    let (value, seed, unwanted) = <(Scratch, Scratch, Scratch)>::default();
    move |y, p, t, v, out| {
        out.fill(0.0);
        let mut seed = seed.zeros(v.len());
        seed.iter_mut().zip(v).for_each(|(seed, v)| *seed = -v);
        let unwanted = &mut unwanted.zeros(if by == By::State { p.len() } else { y.len() })[..];
        let (dy, dp) = if by == By::State { (out, unwanted) } else { (unwanted, out) };
        f.pull((y, dy), (p, dp), t, (&mut value.zeros(v.len()), &mut seed));
    }
}

type Pushed<'a> = (&'a [f64], &'a [f64]);
type Pulled<'a> = (&'a [f64], &'a mut [f64]);
type Written<'a> = (&'a mut [f64], &'a mut [f64]);

const STATE: &str = "a state";
const PARAMETERS: &str = "a parameter vector";
const OUTPUT: &str = "an output";

fn pushed<'a, X: Flat + ?Sized>(name: &str, (value, tangent): Pushed<'a>) -> Duplicated<&'a X, &'a X> {
    Duplicated(X::lend(name, value), X::lend(name, tangent))
}

fn pulled<'a, X: Flat + ?Sized>(name: &str, (value, shadow): Pulled<'a>) -> Duplicated<&'a X, &'a mut X> {
    Duplicated(X::lend(name, value), X::lend_mut(name, shadow))
}

fn written<'a, X: Flat + ?Sized>(name: &str, (value, shadow): Written<'a>) -> Duplicated<&'a mut X, &'a mut X> {
    Duplicated(X::lend_mut(name, value), X::lend_mut(name, shadow))
}

/// The roles of the last three parameters, which both kinds of closure have.
type Roles = (Shared, (Value, (Lent, ())));

/// A function of the state, the parameters and the time.
#[diagnostic::on_unimplemented(
    message = "diffsol needs a closure `|y: &[f64], p: &[f64], t: f64, out: &mut [f64]|` that returns nothing",
    label = "this closure has another signature",
    note = "a `[f64]` may also be a `[f64; N]`"
)]
pub trait Equation: Clone {
    /// Forward mode. Each vector comes with its tangent.
    fn push(&self, y: Pushed<'_>, p: Pushed<'_>, t: f64, out: Written<'_>);
    /// Reverse mode. Each vector comes with its shadow.
    fn pull(&self, y: Pulled<'_>, p: Pulled<'_>, t: f64, out: Written<'_>);
}

#[diagnostic::do_not_recommend]
impl<F, Y, P, O> Equation for Closure<F, Takes<fn(&Y, &P, f64, &mut O), 4>, (Shared, Roles), 4>
where
    F: Variant<Forward> + Variant<Reverse> + Clone,
    Y: Flat + ?Sized,
    P: Flat + ?Sized,
    O: Flat + ?Sized,
{
    #[inline]
    fn push(&self, y: Pushed<'_>, p: Pushed<'_>, t: f64, out: Written<'_>) {
        self.forward(pushed::<Y>(STATE, y), pushed::<P>(PARAMETERS, p), Const(t), written::<O>(OUTPUT, out));
    }

    #[inline]
    fn pull(&self, y: Pulled<'_>, p: Pulled<'_>, t: f64, out: Written<'_>) {
        self.reverse(pulled::<Y>(STATE, y), pulled::<P>(PARAMETERS, p), Const(t), written::<O>(OUTPUT, out), ());
    }
}

/// Like [`Equation`], without a state.
#[diagnostic::on_unimplemented(
    message = "diffsol needs an initial state from a closure `|p: &[f64], t: f64, y: &mut [f64]|` that returns nothing",
    label = "this closure has another signature",
    note = "a `[f64]` may also be a `[f64; N]`"
)]
pub trait Initial: Clone {
    fn push(&self, p: Pushed<'_>, t: f64, y: Written<'_>);
    fn pull(&self, p: Pulled<'_>, t: f64, y: Written<'_>);
}

#[diagnostic::do_not_recommend]
impl<F, P, Y> Initial for Closure<F, Takes<fn(&P, f64, &mut Y), 3>, Roles, 3>
where
    F: Variant<Forward> + Variant<Reverse> + Clone,
    P: Flat + ?Sized,
    Y: Flat + ?Sized,
{
    fn push(&self, p: Pushed<'_>, t: f64, y: Written<'_>) {
        self.forward(pushed::<P>(PARAMETERS, p), Const(t), written::<Y>(STATE, y));
    }

    fn pull(&self, p: Pulled<'_>, t: f64, y: Written<'_>) {
        self.reverse(pulled::<P>(PARAMETERS, p), Const(t), written::<Y>(STATE, y), ());
    }
}

/// An initial state, as an equation that ignores its own.
#[derive(Clone)]
struct Stateless<F>(F);

impl<F: Initial> Equation for Stateless<F> {
    fn push(&self, _: Pushed<'_>, p: Pushed<'_>, t: f64, out: Written<'_>) {
        self.0.push(p, t, out);
    }

    fn pull(&self, _: Pulled<'_>, p: Pulled<'_>, t: f64, out: Written<'_>) {
        self.0.pull(p, t, out);
    }
}
