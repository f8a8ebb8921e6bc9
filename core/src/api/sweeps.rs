//! The entry points that run a function once.

use super::arguments::{Arguments, Parameter};
use super::lists::{Bundle, Bundled};
use super::roles::Kind;
use super::variant::{Back, Variant, invoke, invoke_both};
use crate::runtime::call::{Advice, advice};
use crate::runtime::flag::Yes;
use crate::runtime::memory::{Ptr, Running, Scratch, Tape};
use crate::runtime::mode::{Forward, Mode, Reverse, Second};
use crate::runtime::scalar::{Float, Lanes, Num, Series};
use crate::runtime::shadow::{Real, Shadow, ShadowOf, accumulate, alias, take, withdraw};
use crate::tangent::Differentiable;
use crate::tangent::cells::{Cells, Inputs, Runs};
use crate::tangent::transfer::{
    Adjoint, AdjointLane, Build, Channel, Fill, Lane, Measure, drain, export, import, measure,
};
use crate::tangent::walk::Side;
use alloc::boxed::Box;
use core::cell::Cell;
use core::mem::{ManuallyDrop, needs_drop};

/// A result that is a float alone.
#[diagnostic::on_unimplemented(
    message = "this call needs a function that returns a float",
    label = "this returns something else",
    note = "for several floats, call `jacobian`, or `vjp` with a seed",
    note = "for a `Result`, make the call on `differentiable!(|x: &[f64]| f(x).unwrap())`"
)]
pub trait Objective {}

#[diagnostic::do_not_recommend]
impl<F: Float> Objective for F {}

/// The memory of a sweep that ends before its entry point returns.
///
/// It is made before the list of tangents. LLVM would forget which of those are absent, across the calls in `new`.
pub struct Workspace<M> {
    owner: Tape<M>,
    scratch: Scratch,
    _running: Running,
}

impl<M> Workspace<M> {
    #[inline]
    pub(super) fn new() -> Self {
        Workspace { _running: Running::start(), owner: Tape::default(), scratch: Scratch::default() }
    }

    /// Its one tape, which starts on the call stack. The workspace must not move while that is in use.
    #[inline]
    pub(super) fn tape(&mut self) -> ManuallyDrop<Tape<M>> {
        self.owner.branch(&mut self.scratch)
    }
}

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
pub(super) fn check_seed<R: Differentiable>(result: &R, seed: &R::Tangent) {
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
    workspace: &mut Workspace<Forward<Lanes<N>>>,
    (mut list, mut tangents): (L, L::Tangents<'_, N>),
) -> (R, [R::Tangent; N]) {
    check_shapes(F::NAMES, &list, &mut tangents);
    let mut shadows = Shadow::ZERO;
    let (tape, shadows) = (&mut *workspace.tape(), Ptr::to(&mut shadows));
    for lane in 0..N {
        let build = &mut Build::first(tape, import(Lane(lane)));
        list.walk((&mut tangents, lane), shadows, build, |build, it| {
            enter::<Forward<Lanes<N>>>(&mut build.in_place, it)
        });
    }
    let (value, mut shadow, _) = invoke(function, tape, list.pass(), alias(shadows), advice(L::Stable::default()));
    let slopes = core::array::from_fn(|lane| {
        let mut slope = R::zero_tangent(&value);
        let export = &mut export::<Forward<Lanes<N>>, _>(Lane(lane));
        R::ad_walk(Side::Read(&value), Side::Write(&mut slope), Ptr::to(&mut shadow), export);
        list.walk((&mut tangents, lane), shadows, export, |_, parameter| parameter.kind == Kind::Lent);
        slope
    });
    (value, slopes)
}

/// The value, and its derivatives along a line.
#[track_caller]
pub fn derivatives<F: Variant<Forward<Series<N>>>, L: Arguments, R: Float, const N: usize>(
    function: &F,
    mut list: L,
    directions: L::Directions<'_>,
) -> [R; N] {
    const { assert!(N > 0, "the first of the `derivatives` is the value, so there is at least one") };
    let (mut workspace, mut shadows, mut directions) = (Workspace::new(), Shadow::ZERO, L::directions(directions));
    check_shapes(F::NAMES, &list, &mut directions);
    let (tape, shadows) = (&mut *workspace.tape(), Ptr::to(&mut shadows));
    let build = &mut Build::first(tape, import::<Forward<Series<N>>, _>(Lane(0)));
    list.walk((&mut directions, 0), shadows, build, |_, _| true);
    let (value, shadow, _): (R, Real<Forward<Series<N>>>, _) =
        invoke(function, tape, list.pass(), alias(shadows), advice(()));
    let factorial = |k: usize| (1..=k).map(|factor| factor as f64).product::<f64>();
    core::array::from_fn(|k| if k == 0 { value } else { R::narrow(shadow.jet.0[k] * factorial(k) + 0.0) })
}

/// Builds the shadows of the arguments, and notes the cells whose adjoints go to `gradients`.
#[inline]
pub(super) fn prepare<M: Mode, L: Arguments, const N: usize>(
    tape: &mut Tape<M>,
    list: &L,
    gradients: &mut L::Tangents<'_, 1>,
    shadows: Ptr<L::Shadows<M>>,
) -> Runs<M, N> {
    let mut build = Build::first(tape, Runs::default());
    list.walk((gradients, 0), shadows, &mut build, |build, parameter| {
        build.walker.is_open = parameter.is_collected::<M>();
        enter::<M>(&mut build.in_place, parameter)
    });
    build.walker
}

impl<M: Mode, const N: usize> Runs<M, N> {
    /// Adds what has gathered in the cells to `gradients`. That of a `&mut` was a seed, and is overwritten.
    #[inline]
    pub(super) fn collect<L: Arguments>(&self, channel: impl Channel<M>, gradients: &mut L::Tangents<'_, 1>) {
        L::walk_tangents(gradients, &mut self.along(drain(channel)), |along, parameter| {
            along.walker.overwrites = parameter.kind == Kind::Lent;
            parameter.is_collected::<M>()
        });
    }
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
    workspace: &mut Workspace<Reverse>,
    mut list: L,
    gradients: &mut L::Tangents<'_, 1>,
    seed: f64,
) -> R {
    let mut shadows = Shadow::ZERO;
    let (tape, shadows) = (&mut *workspace.tape(), Ptr::to(&mut shadows));
    let cells: Inputs<_> = prepare(tape, &list, gradients, shadows);
    let value = joint(function, tape, &mut list, shadows, seed);
    cells.collect::<L>(Adjoint, gradients);
    value
}

#[inline]
pub fn value_and_grad<L: Arguments<Gradients: Bundle>, R>(
    function: &impl Variant<Reverse>,
    list: L,
) -> (R, Bundled<L::Gradients>) {
    let (mut workspace, mut gradients) = (Workspace::new(), list.zeros());
    (add_gradient(function, &mut workspace, list, &mut gradients, 1.0), L::gradients(gradients).bundle())
}

#[inline]
#[track_caller]
pub fn grad_into<F: Variant<Reverse>, L: Arguments, R>(function: &F, list: L, outs: L::Outs<'_>) -> R {
    let (mut workspace, mut gradients) = (Workspace::new(), L::outs(outs));
    check_shapes(F::NAMES, &list, &mut gradients);
    L::walk_tangents(&mut gradients, &mut Fill(0.0), |_, _| true);
    add_gradient(function, &mut workspace, list, &mut gradients, 1.0)
}

#[inline]
#[track_caller]
pub fn reverse<F: Variant<Reverse>, L: Arguments<Returned: Bundle>, R: Differentiable>(
    function: &F,
    workspace: &mut Workspace<Reverse>,
    (mut list, mut gradients): (L, L::Tangents<'_, 1>),
    seed: R::Tangent,
) -> (R, Bundled<L::Returned>) {
    check_shapes(F::NAMES, &list, &mut gradients);
    if const { R::AD_IS_FLOAT && L::LENT == 0 } {
        let seed = &seed as &dyn core::any::Any;
        let seed = seed.downcast_ref().copied().or(seed.downcast_ref().map(|&narrow: &f32| narrow.into()));
        let value = add_gradient(function, workspace, list, &mut gradients, seed.expect("the result is a float"));
        return (value, L::returned(gradients).bundle());
    }
    let mut shadows = Shadow::ZERO;
    let (tape, shadows) = (&mut *workspace.tape(), Ptr::to(&mut shadows));
    let cells: Inputs<_> = prepare(tape, &list, &mut gradients, shadows);
    let (value, mut shadow, back): (R, ShadowOf<R, Reverse>, _) =
        invoke(function, tape, list.pass(), alias(shadows), advice(L::Stable::default()));
    check_seed(&value, &seed);
    let import = &mut import::<Reverse, _>(Adjoint);
    R::ad_walk(Side::Read(&value), Side::Read(&seed), Ptr::to(&mut shadow), import);
    list.walk((&mut gradients, 0), shadows, import, |_, it| it.kind == Kind::Lent && !it.is_lent_in_place::<Reverse>());
    accumulate(shadows, back(tape, take(&mut shadow)));
    cells.collect::<L>(Adjoint, &mut gradients);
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
    gradients: Ptr<Tangents>,
    finish: fn(&Cells<Reverse>, &mut Tangents) -> Gradient,
}

impl<Seed, Result: Shadow, Shadows: Shadow, Tangents: 'static, Gradient: 'static>
    Pending<Seed, Result, Shadows, Tangents, Gradient>
where
    Seed: Differentiable<Tangent = Seed> + 'static,
{
    /// An `impl FnOnce` would be taken to borrow the arguments.
    #[inline]
    fn boxed(mut self) -> Box<dyn FnOnce(Seed) -> Gradient> {
        Box::new(move |seed| {
            let _running = Running::start();
            let (shape, cells) = &self.outputs;
            check_seed(shape, &seed);
            Seed::ad_walk(Side::Read(shape), Side::Read(&seed), Ptr::NULL, &mut cells.along(import(Adjoint)));
            accumulate(self.shadows, (self.back)(&mut self.tape, withdraw(self.result)));
            self.gradients
                .update(|gradients| (self.finish)(&self.inputs, gradients))
                .expect("a pinned value has a place")
        })
    }
}

/// Gives `value` an address that lasts as long as `tape`, whose sweep has not started.
#[inline]
pub(super) fn pinned<T>(tape: &mut Tape<Reverse>, value: T) -> Ptr<T> {
    if needs_drop::<T>() || align_of::<T>() > align_of::<u64>() {
        let kept = tape.keep(value);
        return tape.find(kept);
    }
    let place = tape.reserve::<u64>(size_of::<T>().div_ceil(size_of::<u64>())).start().field(0);
    place.set(value);
    place
}

#[inline]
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
        (pinned(&mut tape, Shadow::ZERO), pinned(&mut tape, Shadow::ZERO), pinned(&mut tape, list.zeros()));
    let inputs = gradients.update(|gradients| prepare(&mut tape, &list, gradients, shadows));
    let (value, shadow, back) = invoke(function, &mut tape, list.pass(), alias(shadows), advice(()));
    result.set(shadow);
    let mut cells = Cells::default();
    R::ad_walk(Side::Read(&value), Side::Absent, result, &mut cells);
    let finish: fn(&Cells<Reverse>, &mut _) -> _ = |inputs, gradients| {
        inputs.collect::<L>(Adjoint, gradients);
        L::gradients(core::mem::take(gradients)).bundle()
    };
    let (outputs, inputs) = ((R::zero_tangent(&value), cells), inputs.expect("a pinned value has a place"));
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
    let (mut workspace, mut shadows) = (Workspace::new(), Shadow::ZERO);
    let (mut directions, mut products) = (L::directions(directions), list.zeros());
    check_shapes(F::NAMES, &list, &mut directions);
    let (tape, shadows) = (&mut *workspace.tape(), Ptr::to(&mut shadows));
    let cells: Inputs<_> = prepare(tape, &list, &mut products, shadows);
    list.walk((&mut directions, 0), shadows, &mut import::<Second, _>(Lane(0)), |_, _| true);
    let value = joint(function, tape, &mut list, shadows, 1.0);
    cells.collect::<L>(AdjointLane(0), &mut products);
    gradients.into_iter().for_each(|gradients| cells.collect::<L>(Adjoint, gradients));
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
