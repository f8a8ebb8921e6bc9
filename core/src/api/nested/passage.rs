//! The ways of floats into an inner derivative, and out of it. Both sides list their cells in the order of a walk.

use super::outer::{Graph, Outer};
use crate::api::arguments::{Arguments, Parameter};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Float;
use crate::runtime::shadow::{Real, Shadow, ShadowOf, ZeroOf, accumulate, alias, release, withdraw};
use crate::tangent::Differentiable;
use crate::tangent::transfer::{Build, each_run};
use crate::tangent::walk::{Run, Side, Walker};
use alloc::vec::Vec;

/// The cell of each float, which is null for a constant.
pub struct Floats<M: Mode>(pub Vec<Ptr<Real<M>>>);

impl<M: Mode> Walker for Floats<M> {
    type Mode = M;

    fn floats<F: Float>(&mut self, run: Run<F, M>) {
        self.0.extend((0..run.len).map(|index| run.cells.at(index)));
    }
}

impl<M: Mode> Floats<M> {
    pub fn of<T: Differentiable>(value: &T, shadow: Ptr<ShadowOf<T, M>>) -> Self {
        let mut floats = Floats(Vec::new());
        T::ad_walk(Side::Read(value), Side::Absent, shadow, &mut floats);
        floats
    }

    /// Those of the arguments that `is_listed`.
    pub fn of_list<L: Arguments>(
        list: &L,
        tangents: &mut L::Tangents<'_, 1>,
        shadows: Ptr<L::Shadows<M>>,
        is_listed: impl Fn(Parameter) -> bool,
    ) -> Self {
        let mut floats = Floats(Vec::new());
        list.walk((tangents, 0), shadows, &mut floats, |_, parameter| is_listed(parameter));
        floats
    }

    /// Lets `put` give each of these cells the jet of the same float in the outer mode.
    pub fn enter<O: Mode>(&self, graph: Ptr<Graph<O>>, outer: &Floats<O>, put: impl Fn(&mut M::Jet, Outer<O>)) {
        assert_eq!(self.0.len(), outer.0.len(), "cotangent: a tangent does not have the shape of its value");
        for (inner, outer) in self.0.iter().zip(&outer.0) {
            inner.update(|real| put(&mut real.jet, Outer::input(graph, *outer)));
        }
    }

    pub fn reals(&self) -> impl Iterator<Item = Real<M>> {
        self.0.iter().map(|cell| cell.get().unwrap_or(Real::ZERO))
    }
}

/// Gives a zero shadow the shape of `value`, behind references too.
pub fn shape<M: Mode, T: Differentiable>(tape: &mut Tape<M>, value: &T, shadow: Ptr<ShadowOf<T, M>>) {
    T::ad_walk(Side::Read(value), Side::Absent, shadow, &mut Build::new(tape, each_run(|_| ())));
}

/// The forward sweep of a derivative. `inner` takes it, and gives the jets of the floats in its result.
pub fn nest<M: Mode, D: Shadow, R: Differentiable>(
    tape: &mut Tape<M>,
    mut shadows: D,
    inner: impl FnOnce(Ptr<D>, Ptr<Graph<M>>) -> (R, Vec<Outer<M>>),
) -> (R, ShadowOf<R, M>) {
    let (whole, mut shadow) = (shadows, ShadowOf::<R, M>::ZERO);
    let (mut inputs, mut output, mut graph) = (Ptr::to(&mut shadows), Ptr::to(&mut shadow), Ptr::NULL);
    if M::REVERSE {
        let kept = tape.keep(Graph::<M>::default());
        (graph, inputs, output) = (tape.find(kept), tape.reserve(1).start(), tape.reserve(1).start());
        inputs.set(whole);
        tape.push_fence();
    }
    let (value, jets) = inner(inputs, graph);
    output.set(ShadowOf::<R, M>::zero_of(tape, &value));
    shape(tape, &value, output);
    let cells = Floats::<M>::of(&value, output).0;
    assert_eq!(cells.len(), jets.len(), "cotangent: a derivative does not have the shape of its value");
    cells.into_iter().zip(jets).for_each(|(cell, jet)| jet.output(cell));
    let shadow = alias(output);
    release(tape, whole);
    if M::REVERSE {
        tape.push((graph, output));
    }
    (value, shadow)
}

/// The reverse of [`nest`].
pub fn pull<M: Mode, R: Differentiable, D: Shadow>(tape: &mut Tape<M>, seed: ShadowOf<R, M>) -> D {
    let (graph, output): (Ptr<Graph<M>>, Ptr<ShadowOf<R, M>>) = tape.pop();
    accumulate(output, seed);
    graph.update(core::mem::take).into_iter().for_each(Graph::pull);
    tape.unwind();
    tape.vacate::<ShadowOf<R, M>>(1);
    withdraw(tape.vacate::<D>(1).start())
}
