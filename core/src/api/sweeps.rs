//! The entry points that run a function once.

use super::arguments::{Arguments, Parameter};
use super::lists::{Bundle, Bundled};
use super::roles::Kind;
use super::variant::{Back, Variant, invoke, invoke_both};
use crate::runtime::call::{Advice, advice};
use crate::runtime::flag::Yes;
use crate::runtime::memory::{Kept, Ptr, Running, Tape};
use crate::runtime::mode::{Forward, Mode, Reverse, Second};
use crate::runtime::scalar::{Float, Lanes, Num};
use crate::runtime::shadow::{Real, Shadow, ShadowOf, accumulate, alias, take, withdraw};
use crate::tangent::Differentiable;
use crate::tangent::cells::Cells;
use crate::tangent::transfer::{
    Adjoint, AdjointLane, Build, Channel, Fill, Lane, Measure, drain, export, import, lasting, measure,
};
use crate::tangent::walk::Side;
use alloc::boxed::Box;
use core::cell::Cell;

/// A result that has a gradient.
#[diagnostic::on_unimplemented(
    message = "a gradient needs a function that returns a float",
    label = "this returns something else",
    note = "for several floats, call `jacobian`, or `vjp` with a seed",
    note = "for a `Result`, take the gradient of `differentiable!(|x: &[f64]| f(x).unwrap())`"
)]
pub trait Objective {}

#[diagnostic::do_not_recommend]
impl<F: Float> Objective for F {}

/// Panics unless each tangent has the shape of its argument.
#[inline]
#[track_caller]
fn check_shapes<L: Arguments, const N: usize>(
    names: &'static [&'static str],
    list: &L,
    tangents: &mut L::Tangents<'_, N>,
) {
    let (mut measure, last) = (Measure::default(), Cell::new(None));
    for lane in 0..N {
        list.walk((tangents, lane), Ptr::NULL, &mut measure, |measure, parameter| {
            let enters = parameter.has_tangent && measure.mismatch.is_none();
            last.set(if enters { Some(parameter) } else { last.get() });
            enters
        });
    }
    if let (Some((value, shadow)), Some(parameter)) = (measure.mismatch, last.get()) {
        panic!("`{}` has length {value}, but its shadow has length {shadow}", parameter.name(names));
    }
}

/// Panics unless a seed has the shape of `result`, which may be the result's tangent.
#[inline]
#[track_caller]
fn check_seed<R: Differentiable>(result: &R, seed: &R::Tangent) {
    let Measure { floats, matched, mismatch } = measure(result, Some(seed));
    if let Some((expected, found)) = mismatch.or((matched != floats).then_some((floats, matched))) {
        panic!("the result has length {expected}, but the seed has length {found}");
    }
}

/// Decides how an argument gets its shadow. A reference that is Const for this call keeps a null one.
#[inline]
fn enter<M: Mode>(in_place: &mut bool, parameter: Parameter) -> bool {
    *in_place = parameter.kind == Kind::Shared || parameter.is_lent_in_place::<M>();
    parameter.has_tangent || parameter.kind != Kind::Shared
}

#[inline]
#[track_caller]
pub fn forward<F: Variant<Forward<Lanes<N>>>, L: Arguments, R: Differentiable, const N: usize>(
    function: &F,
    (mut list, mut tangents): (L, L::Tangents<'_, N>),
) -> (R, [R::Tangent; N]) {
    check_shapes(F::NAMES, &list, &mut tangents);
    let _running = Running::start();
    let (mut tape, mut shadows) = (Tape::default(), Shadow::ZERO);
    let shadows = Ptr::to(&mut shadows);
    for lane in 0..N {
        let build = &mut Build::new(&mut tape, import(Lane(lane)));
        list.walk((&mut tangents, lane), shadows, build, |build, it| {
            enter::<Forward<Lanes<N>>>(&mut build.in_place, it)
        });
    }
    let (value, mut shadow, _) = invoke(function, &mut tape, list.pass(), alias(shadows), advice(L::Stable::default()));
    let slopes = core::array::from_fn(|lane| {
        let mut slope = R::zero_tangent(&value);
        let export = &mut export::<Forward<Lanes<N>>, _>(Lane(lane));
        R::ad_walk(Side::Read(&value), Side::Write(&mut slope), Ptr::to(&mut shadow), export);
        list.walk((&mut tangents, lane), shadows, export, |_, parameter| parameter.kind == Kind::Lent);
        slope
    });
    (value, slopes)
}

/// Builds the shadows of the arguments, and notes the cells whose adjoints go to `gradients`.
#[inline]
fn prepare<M: Mode, L: Arguments>(
    tape: &mut Tape<M>,
    list: &L,
    gradients: &mut L::Tangents<'_, 1>,
    shadows: Ptr<L::Shadows<M>>,
) -> Cells<M> {
    let mut build = Build::new(tape, Cells::default());
    list.walk((gradients, 0), shadows, &mut build, |build, parameter| {
        build.walker.is_open = parameter.has_tangent;
        enter::<M>(&mut build.in_place, parameter)
    });
    build.walker
}

/// Adds what has gathered in the cells to `gradients`. That of a `&mut` was a seed, and is overwritten.
#[inline]
fn collect<M: Mode, L: Arguments>(cells: &Cells<M>, channel: impl Channel<M>, gradients: &mut L::Tangents<'_, 1>) {
    L::walk_tangents(gradients, &mut cells.along(drain(channel)), |along, parameter| {
        along.walker.overwrites = parameter.kind == Kind::Lent;
        true
    });
}

/// Runs both sweeps of a function that returns a float.
#[inline]
pub(super) fn joint<M: Mode, L: Arguments, R>(
    function: &impl Variant<M>,
    tape: &mut Tape<M>,
    list: &mut L,
    shadows: Ptr<L::Shadows<M>>,
    seed: f64,
) -> R {
    let seed = Real::from_adjoint(Num::constant(seed));
    let advice = Advice { seed, facts: (L::Stable::default(), Yes) };
    let (value, adjoints) = invoke_both(function, tape, list.pass(), alias(shadows), advice);
    accumulate(shadows, adjoints);
    // The value outlasts the calls that follow. LLVM would otherwise keep it in memory throughout the loop that sums it.
    core::hint::black_box(value)
}

#[inline]
fn add_gradient<L: Arguments, R>(
    function: &impl Variant<Reverse>,
    mut list: L,
    gradients: &mut L::Tangents<'_, 1>,
    seed: f64,
) -> R {
    let _running = Running::start();
    let (mut tape, mut shadows) = (Tape::default(), Shadow::ZERO);
    let shadows = Ptr::to(&mut shadows);
    let cells = prepare(&mut tape, &list, gradients, shadows);
    let value = joint(function, &mut tape, &mut list, shadows, seed);
    collect::<_, L>(&cells, Adjoint, gradients);
    value
}

#[inline]
pub fn value_and_grad<L: Arguments<Gradients: Bundle>, R>(
    function: &impl Variant<Reverse>,
    list: L,
) -> (R, Bundled<L::Gradients>) {
    let mut gradients = list.zeros();
    (add_gradient(function, list, &mut gradients, 1.0), L::gradients(gradients).bundle())
}

#[inline]
#[track_caller]
pub fn grad_into<F: Variant<Reverse>, L: Arguments, R>(function: &F, list: L, outs: L::Outs<'_>) -> R {
    let mut gradients = L::outs(outs);
    check_shapes(F::NAMES, &list, &mut gradients);
    L::walk_tangents(&mut gradients, &mut Fill(0.0), |_, _| true);
    add_gradient(function, list, &mut gradients, 1.0)
}

#[inline]
#[track_caller]
pub fn reverse<F: Variant<Reverse>, L: Arguments<Returned: Bundle>, R: Differentiable>(
    function: &F,
    (mut list, mut gradients): (L, L::Tangents<'_, 1>),
    seed: R::Tangent,
) -> (R, Bundled<L::Returned>) {
    check_shapes(F::NAMES, &list, &mut gradients);
    if const { R::AD_IS_FLOAT && L::LENT == 0 } {
        let seed = &seed as &dyn core::any::Any;
        let seed = seed.downcast_ref().copied().or(seed.downcast_ref().map(|&narrow: &f32| narrow.into()));
        let value = add_gradient(function, list, &mut gradients, seed.expect("the result is a float"));
        return (value, L::returned(gradients).bundle());
    }
    let _running = Running::start();
    let (mut tape, mut shadows) = (Tape::default(), Shadow::ZERO);
    let shadows = Ptr::to(&mut shadows);
    let cells = prepare(&mut tape, &list, &mut gradients, shadows);
    let (value, mut shadow, back): (R, ShadowOf<R, Reverse>, _) =
        invoke(function, &mut tape, list.pass(), alias(shadows), advice(L::Stable::default()));
    check_seed(&value, &seed);
    let import = &mut import::<Reverse, _>(Adjoint);
    R::ad_walk(Side::Read(&value), Side::Read(&seed), Ptr::to(&mut shadow), import);
    list.walk((&mut gradients, 0), shadows, import, |_, it| it.kind == Kind::Lent && !it.is_lent_in_place::<Reverse>());
    accumulate(shadows, back(&mut tape, take(&mut shadow)));
    collect::<_, L>(&cells, Adjoint, &mut gradients);
    (value, L::returned(gradients).bundle())
}

/// The reverse sweep of `vjp`, waiting for its seed.
struct Pending<Seed, Result, Shadows, Tangents, Gradient> {
    tape: Tape<Reverse>,
    /// A zero in the shape of the result, and the cells of its floats.
    outputs: (Seed, Cells<Reverse>),
    result: Ptr<Result>,
    back: Back<Reverse, Result, Shadows>,
    shadows: Ptr<Shadows>,
    inputs: Cells<Reverse>,
    gradients: Kept<Tangents>,
    finish: fn(&Cells<Reverse>, &mut Tangents) -> Gradient,
}

impl<Seed, Result: Shadow, Shadows: Shadow, Tangents: 'static, Gradient: 'static>
    Pending<Seed, Result, Shadows, Tangents, Gradient>
where
    Seed: Differentiable<Tangent = Seed> + 'static,
{
    /// An `impl FnOnce` would be taken to borrow the arguments.
    fn boxed(mut self) -> Box<dyn FnOnce(Seed) -> Gradient> {
        Box::new(move |seed| {
            let _running = Running::start();
            let (shape, cells) = &self.outputs;
            check_seed(shape, &seed);
            Seed::ad_walk(Side::Read(shape), Side::Read(&seed), Ptr::NULL, &mut cells.along(import(Adjoint)));
            accumulate(self.shadows, (self.back)(&mut self.tape, withdraw(self.result)));
            let gradients = self.tape.find(self.gradients);
            gradients.update(|gradients| (self.finish)(&self.inputs, gradients)).expect("a kept value has a place")
        })
    }
}

#[allow(clippy::type_complexity)]
pub fn vjp<L: Arguments<Gradients: Bundle<Bundle: 'static>>, R: Differentiable>(
    function: &impl Variant<Reverse>,
    mut list: L,
) -> (R, Box<dyn FnOnce(R::Tangent) -> Bundled<L::Gradients>>) {
    const { assert!(L::LENT == 0, "`vjp` takes no Duplicated `&mut` argument; call `reverse`") };
    let _running = Running::start();
    // Whatever a shadow may point to goes on the tape, where it keeps its address.
    let mut tape = Tape::default();
    let (shadows, result, gradients) =
        (lasting(&mut tape, 1).start(), lasting(&mut tape, 1).start(), tape.keep(list.zeros()));
    let inputs = tape.find(gradients).update(|gradients| prepare(&mut tape, &list, gradients, shadows));
    let (value, shadow, back) = invoke(function, &mut tape, list.pass(), alias(shadows), advice(()));
    result.set(shadow);
    let mut cells = Cells::default();
    R::ad_walk(Side::Read(&value), Side::Absent, result, &mut cells);
    let finish: fn(&_, &mut _) -> _ = |inputs, gradients| {
        collect::<_, L>(inputs, Adjoint, gradients);
        L::gradients(core::mem::take(gradients)).bundle()
    };
    let (outputs, inputs) = ((R::zero_tangent(&value), cells), inputs.expect("a kept value has a place"));
    (value, Pending { tape, outputs, result, back, shadows, inputs, gradients, finish }.boxed())
}

#[inline]
#[track_caller]
pub fn hvp<F: Variant<Second>, L: Arguments<Gradients: Bundle>, R>(
    function: &F,
    mut list: L,
    directions: L::Directions<'_>,
    gradients: Option<&mut L::Tangents<'_, 1>>,
) -> (R, Bundled<L::Gradients>) {
    let (mut directions, mut products) = (L::directions(directions), list.zeros());
    check_shapes(F::NAMES, &list, &mut directions);
    let _running = Running::start();
    let (mut tape, mut shadows) = (Tape::default(), Shadow::ZERO);
    let shadows = Ptr::to(&mut shadows);
    let cells = prepare(&mut tape, &list, &mut products, shadows);
    list.walk((&mut directions, 0), shadows, &mut import::<Second, _>(Lane(0)), |_, _| true);
    let value = joint(function, &mut tape, &mut list, shadows, 1.0);
    collect::<_, L>(&cells, AdjointLane(0), &mut products);
    gradients.into_iter().for_each(|gradients| collect::<_, L>(&cells, Adjoint, gradients));
    (value, L::gradients(products).bundle())
}

#[inline]
#[track_caller]
pub fn value_grad_and_hvp<L: Arguments<Gradients: Bundle>, R>(
    function: &impl Variant<Second>,
    list: L,
    directions: L::Directions<'_>,
) -> (R, Bundled<L::Gradients>, Bundled<L::Gradients>) {
    let mut gradients = list.zeros();
    let (value, products) = hvp(function, list, directions, Some(&mut gradients));
    (value, L::gradients(gradients).bundle(), products)
}
