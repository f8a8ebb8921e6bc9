//! The inner derivative, in either mode.

use super::outer::{Graph, InnerForward, InnerReverse, Outer};
use super::passage::{Floats, shape};
use crate::api::arguments::{Arguments, Parameter};
use crate::api::matrices::inputs;
use crate::api::variant::{Variant, invoke};
use crate::runtime::call::{Advice, Callee, advice};
use crate::runtime::flag::Flag;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::{Forward, Mode};
use crate::runtime::scalar::{Float, Num};
use crate::runtime::shadow::{Real, Shadow, ShadowOf, accumulate, alias, take};
use crate::tangent::Differentiable;
use crate::tangent::transfer::{Build, Lane, import, lasting};
use crate::tangent::walk::{Run, Side, Walker};
use alloc::vec::Vec;

/// A function or a closure.
pub trait Captures {
    type Captures: Differentiable;

    fn captures(&self) -> &Self::Captures;
}

/// One that returns an `R`, and has a variant in the mode `N` once its captures have shadows.
pub trait Inner<N: Mode, R>: Captures {
    fn bound(&self, captures: Ptr<ShadowOf<Self::Captures, N>>) -> impl Variant<N>;
}

impl<B, R, W, L, S> Captures for Callee<B, R, W, L, S> {
    type Captures = ();

    fn captures(&self) -> &() {
        &()
    }
}

impl<N: Mode, Result, B: Variant<N> + Default, R: Default, W, L, S> Inner<N, Result> for Callee<B, R, W, L, S> {
    fn bound(&self, _: Ptr<()>) -> impl Variant<N> {
        Self::default()
    }
}

/// The outer mode's side of a call.
pub struct Outside<M: Mode> {
    pub graph: Ptr<Graph<M>>,
    pub captures: Floats<M>,
    pub values: Floats<M>,
    /// Those of the tangents in forward mode, and of the seed in reverse.
    pub directions: Floats<M>,
}

impl<M: Mode> Outside<M> {
    /// Gives the captures and the arguments their outer jets, and returns the variant.
    pub fn enter<'f, N: Mode, F: Inner<N, R>, R>(
        &self,
        (tape, function): (&mut Tape<N>, &'f F),
        arguments: &Floats<N>,
        put: fn(&mut N::Jet, Outer<M>),
    ) -> impl Variant<N> + use<'f, M, N, F, R> {
        let captures = lasting(tape, 1).start();
        shape(tape, function.captures(), captures);
        Floats::of(function.captures(), captures).enter(self.graph, &self.captures, put);
        arguments.enter(self.graph, &self.values, put);
        function.bound(captures)
    }
}

/// Sets the floats of a zero tangent, and adds their jets to `jets`.
pub fn fill<T: Differentiable, J: Copy>(mut tangent: T, floats: impl Iterator<Item = Num<J>>, jets: &mut Vec<J>) -> T {
    struct Fill<I>(I);
    impl<I: Iterator<Item = f64>> Walker for Fill<I> {
        type Mode = Forward;
        const READS_VALUES: bool = true;
        const CHANGES_VALUES: bool = true;

        fn floats<F: Float>(&mut self, run: Run<F, Forward>) {
            // Inside a sweep, zero is negative.
            run.values.iter().zip(&mut self.0).for_each(|(float, value)| float.set(F::narrow(value + 0.0)));
        }
    }
    let values = floats.inspect(|float| jets.push(float.jet)).map(|float| float.value);
    T::ad_walk(Side::Write(&mut tangent), Side::Absent, Ptr::NULL, &mut Fill(values));
    tangent
}

#[allow(clippy::type_complexity)]
pub fn forward<M: Mode, L: Arguments, R: Differentiable>(
    function: &impl Inner<InnerForward<M>, R>,
    (mut list, mut tangents): (L, L::Tangents<'_, 1>),
    outside: Outside<M>,
) -> ((R, R::Tangent), Vec<Outer<M>>) {
    let (mut tape, mut shadows) = (Tape::<InnerForward<M>>::default(), Shadow::ZERO);
    let shadows = Ptr::to(&mut shadows);
    list.walk((&mut tangents, 0), shadows, &mut Build::new(&mut tape, import(Lane(0))), |_, _| true);
    let arguments = Floats::<InnerForward<M>>::of_list(&list, &mut tangents, shadows, |_| true);
    let function = outside.enter((&mut tape, function), &arguments, |jet, outer| jet.inner = outer);
    arguments.enter(outside.graph, &outside.directions, |jet, outer| jet.lanes[0].jet = outer);
    let (value, mut shadow, _) = invoke(&function, &mut tape, list.pass(), alias(shadows), advice(()));
    let results = Floats::<InnerForward<M>>::of::<R>(&value, Ptr::to(&mut shadow));
    let mut jets = results.reals().map(|real| real.jet.inner).collect();
    let slope = fill(value.zero_tangent(), results.reals().map(|real| real.jet.lanes[0]), &mut jets);
    ((value, slope), jets)
}

/// The adjoints of an inner reverse sweep.
pub type Adjoints<M> = alloc::vec::IntoIter<Num<Outer<M>>>;

/// Gives the value, its jets, and the adjoints of the arguments that `is_returned`. Those are zero without a tangent in
/// `gradients`. The result is a float if the sweep is `Seeded`.
pub fn reverse<M: Mode, L: Arguments, R: Differentiable, Seeded: Flag>(
    function: &impl Inner<InnerReverse<M>, R>,
    (mut list, gradients, is_returned): (L, &mut L::Tangents<'_, 1>, fn(Parameter) -> bool),
    (seed, outside): (Vec<f64>, Outside<M>),
) -> (R, Vec<Outer<M>>, Adjoints<M>) {
    let (mut tape, mut shadows) = (Tape::<InnerReverse<M>>::default(), Shadow::ZERO);
    let shadows = Ptr::to(&mut shadows);
    inputs(&mut tape, &list, shadows, |_| false);
    let mut listed =
        |filter: &dyn Fn(Parameter) -> bool| Floats::<InnerReverse<M>>::of_list(&list, gradients, shadows, filter);
    let (arguments, mut returned) = (listed(&|_| true), Floats(Vec::new()));
    for later in (0..L::LEN).rev() {
        let is_active = !listed(&|it| it.later == later && it.has_tangent).0.is_empty();
        let cells = listed(&|it| it.later == later && is_returned(it)).0;
        returned.0.extend(cells.into_iter().map(|cell| if is_active { cell } else { Ptr::NULL }));
    }
    let function = outside.enter((&mut tape, function), &arguments, |jet, outer| *jet = outer);
    let jets = outside.directions.0.iter().map(|&cell| Outer::input(outside.graph, cell));
    let seeds: Vec<_> = seed.into_iter().zip(jets).map(|(value, jet)| Real::from_adjoint(Num { value, jet })).collect();
    let advice = Advice { seed: seeds.first().copied().unwrap_or(Real::ZERO), facts: ((), Seeded::default()) };
    let (value, mut shadow, back) = invoke(&function, &mut tape, list.pass(), alias(shadows), advice);
    let results = Floats::<InnerReverse<M>>::of::<R>(&value, Ptr::to(&mut shadow));
    let (expected, found) = (results.0.len(), seeds.len());
    assert!(expected == found, "the result has length {expected}, but the seed has length {found}");
    let jets = results.reals().map(|real| real.jet).collect();
    results.0.iter().zip(seeds).for_each(|(&cell, seed)| accumulate(cell, seed));
    accumulate(shadows, back(&mut tape, take(&mut shadow)));
    (value, jets, returned.reals().map(Real::seed).collect::<Vec<_>>().into_iter())
}
