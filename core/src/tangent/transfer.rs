//! The walks that carry derivatives between tangents and shadows.

use super::walk::{Differentiable, Fit, Run, Side, Walker};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::{Forward, Mode};
use crate::runtime::scalar::{Float, Jet, Num};
use crate::runtime::shadow::{Real, Shadow};
use core::cell::Cell;
use core::marker::PhantomData;

/// One of the numbers in a float's shadow.
pub trait Channel<M: Mode>: Copy {
    fn get(self, cell: Real<M>) -> f64;
    /// Sets a tangent, or adds to an adjoint.
    fn put(self, cell: &mut Real<M>, number: f64);
}

/// The tangent in a lane.
#[derive(Clone, Copy)]
pub struct Lane(pub usize);

#[derive(Clone, Copy)]
pub struct Adjoint;

/// The tangent of the adjoint in a lane.
#[derive(Clone, Copy)]
pub struct AdjointLane(pub usize);

impl<M: Mode> Channel<M> for Lane {
    #[inline]
    fn get(self, mut cell: Real<M>) -> f64 {
        *cell.jet.lane(self.0)
    }

    #[inline]
    fn put(self, cell: &mut Real<M>, number: f64) {
        *cell.jet.lane(self.0) = number;
    }
}

impl<M: Mode> Channel<M> for Adjoint {
    #[inline]
    fn get(self, cell: Real<M>) -> f64 {
        cell.seed().value
    }

    #[inline]
    fn put(self, cell: &mut Real<M>, number: f64) {
        cell.adjoint = M::store(cell.seed() + Num::constant(number));
    }
}

impl<M: Mode> Channel<M> for AdjointLane {
    #[inline]
    fn get(self, cell: Real<M>) -> f64 {
        *cell.seed().jet.lane(self.0)
    }

    #[inline]
    fn put(self, cell: &mut Real<M>, number: f64) {
        let mut adjoint = cell.seed();
        *adjoint.jet.lane(self.0) += number;
        cell.adjoint = M::store(adjoint);
    }
}

/// Zeroed shadows that last until the sweep ends.
#[inline]
pub fn lasting<M, S: Shadow>(tape: &mut Tape<M>, len: usize) -> Ptr<[S]> {
    // Nothing of this type is ever released, so the memory has had no earlier owner.
    let cells = tape.allocate::<Cell<S>>(len).cast::<S>().part(0, len);
    cells.fill(S::ZERO);
    cells
}

/// The bytes above which a shadow is worth the arena's alignment.
const SMALL: usize = 512;

/// Gives a shadow whatever it lacks of its value's shape, and then lets `walker` see it.
pub struct Build<'t, W: Walker> {
    tape: &'t mut Tape<W::Mode>,
    pub walker: W,
    /// Whether a tangent may serve as the shadow.
    pub in_place: bool,
    is_first: bool,
}

impl<'t, W: Walker> Build<'t, W> {
    #[inline]
    pub fn new(tape: &'t mut Tape<W::Mode>, walker: W) -> Self {
        Build { tape, walker, in_place: false, is_first: false }
    }

    /// For a sweep that has not started. Nothing will pop the bottom of its tape, so small shadows can lie there.
    #[inline]
    pub fn first(tape: &'t mut Tape<W::Mode>, walker: W) -> Self {
        Build { is_first: true, ..Self::new(tape, walker) }
    }
}

impl<W: Walker> Walker for Build<'_, W> {
    type Mode = W::Mode;
    const FIT: Fit = W::FIT;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, W::Mode>) {
        self.walker.floats(run);
    }

    #[inline]
    fn room<S: Shadow>(&mut self, len: usize) -> Option<Ptr<[S]>> {
        if !self.is_first || size_of::<S>().saturating_mul(len) > SMALL {
            return Some(lasting(self.tape, len));
        }
        let cells = self.tape.reserve(len);
        cells.fill(S::ZERO);
        Some(cells)
    }

    #[inline]
    fn adopts(&mut self, floats: usize) -> bool {
        if self.in_place {
            self.walker.skip(floats);
        }
        self.in_place
    }
}

/// Puts the tangent into a channel of the shadow.
pub struct Import<M, C>(C, PhantomData<M>);

#[inline]
pub fn import<M: Mode, C: Channel<M>>(channel: C) -> Import<M, C> {
    Import(channel, PhantomData)
}

impl<M: Mode, C: Channel<M>> Walker for Import<M, C> {
    type Mode = M;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, M>) {
        run.cells.zip_with(run.tangents, |cell, tangent| self.0.put(cell, tangent.widen()));
    }
}

/// Overwrites the tangent with a channel of the shadow.
pub struct Export<M, C>(C, PhantomData<M>);

#[inline]
pub fn export<M: Mode, C: Channel<M>>(channel: C) -> Export<M, C> {
    Export(channel, PhantomData)
}

impl<M: Mode, C: Channel<M>> Walker for Export<M, C> {
    type Mode = M;
    const FIT: Fit = Fit::Exactly;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, M>) {
        if run.cells.is_null() {
            run.tangents.fill(F::narrow(0.0));
        }
        // Inside a sweep, zero is negative.
        run.tangents.zip_with(run.cells, |tangent, cell| *tangent = F::narrow(self.0.get(cell) + 0.0));
    }
}

/// Adds a channel of the shadow to a tangent that is walked as a value.
pub struct Drain<M, C> {
    channel: C,
    /// Whether it overwrites instead. A tangent that was its own shadow then only loses its negative zeros.
    pub overwrites: bool,
    mode: PhantomData<M>,
}

#[inline]
pub fn drain<M: Mode, C: Channel<M>>(channel: C) -> Drain<M, C> {
    Drain { channel, overwrites: false, mode: PhantomData }
}

impl<M: Mode, C: Channel<M>> Walker for Drain<M, C> {
    type Mode = M;
    const READS_VALUES: bool = true;
    const CHANGES_VALUES: bool = true;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, M>) {
        if self.overwrites && run.cells.is_null() {
            run.values.update(|floats| floats.iter_mut().for_each(|float| *float = F::narrow(float.widen() + 0.0)));
        }
        run.values.zip_with(run.cells, |float, cell| {
            *float = F::narrow(self.channel.get(cell) + if self.overwrites { 0.0 } else { float.widen() });
        });
    }
}

/// Sets each float of a tangent that is walked as a value.
pub struct Fill(pub f64);

impl Walker for Fill {
    type Mode = Forward;
    const READS_VALUES: bool = true;
    const CHANGES_VALUES: bool = true;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, Forward>) {
        run.values.update(|floats| floats.fill(F::narrow(self.0)));
    }
}

/// Moves the float at a position by a step. The position then counts from the next value that is walked.
pub struct Nudge(pub Option<usize>, pub f64);

impl Walker for Nudge {
    type Mode = Forward;
    const READS_VALUES: bool = true;
    const CHANGES_VALUES: bool = true;

    fn floats<F: Float>(&mut self, run: Run<F, Forward>) {
        if let Some(position) = self.0.filter(|&position| position < run.len) {
            run.values.at(position).update(|float| *float = F::narrow(float.widen() + self.1));
        }
        self.0 = self.0.and_then(|position| position.checked_sub(run.len));
    }
}

/// Counts the floats of a value and those that its tangent has beside them, and finds where their lengths differ.
#[derive(Default)]
pub struct Measure {
    pub floats: usize,
    pub matched: usize,
    /// The lengths of the first collection that differs from its tangent, and of that tangent.
    pub mismatch: Option<(usize, usize)>,
}

impl Walker for Measure {
    type Mode = Forward;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, Forward>) {
        self.floats += run.len;
        self.matched += if run.tangents.is_null() { 0 } else { run.len };
    }

    #[inline]
    fn differ(&mut self, value: usize, tangent: usize) {
        self.mismatch.get_or_insert((value, tangent));
    }
}

#[inline]
pub fn measure<T: Differentiable + ?Sized>(value: &T, tangent: Option<&T::Tangent>) -> Measure {
    let mut measure = Measure::default();
    T::ad_walk(Side::Read(value), tangent.map_or(Side::Absent, Side::Read), Ptr::NULL, &mut measure);
    measure
}

/// Shows a closure each run of cells.
pub struct EachRun<M, V>(V, PhantomData<M>);

#[inline]
pub fn each_run<M: Mode, V: FnMut(Ptr<[Real<M>]>)>(visit: V) -> EachRun<M, V> {
    EachRun(visit, PhantomData)
}

impl<M: Mode, V: FnMut(Ptr<[Real<M>]>)> Walker for EachRun<M, V> {
    type Mode = M;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, M>) {
        self.0(run.cells);
    }
}

/// Shows a closure each float of a value, and the precision of its type.
pub struct EachValue<V>(V);

#[inline]
pub fn each_value<V: FnMut(f64, f64)>(visit: V) -> EachValue<V> {
    EachValue(visit)
}

impl<V: FnMut(f64, f64)> Walker for EachValue<V> {
    type Mode = Forward;
    const READS_VALUES: bool = true;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, Forward>) {
        let epsilon = if size_of::<F>() == size_of::<f32>() { f32::EPSILON.into() } else { f64::EPSILON };
        run.values.iter().filter_map(Ptr::get).for_each(|float| self.0(float.widen(), epsilon));
    }
}
