//! A rule's Jacobian at one call, which serves either mode.
//!
//! An frule gives a column for each unit tangent, and an rrule a row for each unit seed.

use super::partials::times;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::{Forward, Mode, Reverse};
use crate::runtime::scalar::{Float, Jet, Num};
use crate::runtime::shadow::{Real, accumulate, withdraw};
use crate::tangent::Differentiable;
use crate::tangent::walk::{Run, Side, Walker};
use alloc::vec::Vec;

pub struct Matrix<M: Mode> {
    /// The cell of each column, and its tangents at the call, since a cell may be an output too.
    inputs: Vec<(Ptr<Real<M>>, M::Jet)>,
    outputs: Vec<Ptr<Real<M>>>,
    /// Row after row.
    pub(super) entries: Vec<f64>,
    /// For each row, the slopes by the captures of closures.
    pub(super) captures: Vec<Captures>,
    /// Whether an rrule's pullback fills it, and does not wait for its seed.
    pub(super) is_used: bool,
}

pub(super) type Captures = Vec<(Ptr<Real<Reverse>>, f64)>;

#[inline]
pub(super) fn add_slope<M: Mode>(cell: Ptr<Real<M>>, slope: f64) {
    accumulate(cell, Real::from_adjoint(Num::constant(slope)));
}

impl<M: Mode> Matrix<M> {
    #[inline]
    pub fn new(is_used: bool) -> Self {
        Matrix { inputs: Vec::new(), outputs: Vec::new(), entries: Vec::new(), captures: Vec::new(), is_used }
    }

    pub(super) fn columns(&self) -> usize {
        self.inputs.len()
    }

    pub(super) fn rows(&self) -> usize {
        self.outputs.len()
    }

    pub(super) fn add_inputs(&mut self, cells: impl Iterator<Item = Ptr<Real<M>>>) {
        self.inputs.extend(cells.map(|cell| (cell, cell.get().map_or(Jet::ZERO, |real| real.jet))));
    }

    pub(super) fn add_outputs(&mut self, cells: impl Iterator<Item = Ptr<Real<M>>>) {
        self.outputs.extend(cells);
    }

    /// Sets the tangents of the outputs, or records the step that takes their adjoints to the inputs.
    pub(super) fn apply(self, tape: &mut Tape<M>) {
        if M::REVERSE {
            let kept = tape.keep(self);
            return tape.push_step(move |tape| tape.take(kept).pull());
        }
        for (output, row) in self.outputs.iter().zip(self.entries.chunks(self.columns().max(1))) {
            let mut sum = M::Jet::ZERO;
            for (&(_, mut jet), &slope) in self.inputs.iter().zip(row) {
                (0..M::Jet::WIDTH).for_each(|lane| *sum.lane(lane) += times(*jet.lane(lane), slope));
            }
            output.update(|real| real.jet = sum);
        }
    }

    fn pull(self) {
        let seeds: Vec<f64> = self.outputs.iter().map(|&cell| withdraw(cell).seed().value).collect();
        for (&seed, row) in seeds.iter().zip(self.entries.chunks(self.columns().max(1))) {
            self.inputs.iter().zip(row).for_each(|(&(cell, _), &slope)| add_slope(cell, times(seed, slope)));
        }
        for (&seed, row) in seeds.iter().zip(&self.captures) {
            row.iter().for_each(|&(cell, slope)| add_slope(cell, times(seed, slope)));
        }
    }
}

/// Gives `visit` a number for each float of `value`: that of the `tangent`, or zero for a variant that it leaves out.
pub(super) fn flatten<T: Differentiable + ?Sized>(value: &T, tangent: &T::Tangent, visit: impl FnMut(f64)) {
    struct Flatten<V>(V);

    impl<V: FnMut(f64)> Walker for Flatten<V> {
        type Mode = Forward;

        fn floats<F: Float>(&mut self, run: Run<F, Forward>) {
            (0..run.len).for_each(|index| self.0(run.tangents.at(index).get().map_or(0.0, |float| float.widen())));
        }
    }

    T::ad_walk(Side::Read(value), Side::Read(tangent), Ptr::NULL, &mut Flatten(visit));
}
