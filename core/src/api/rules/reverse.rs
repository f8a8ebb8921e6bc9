//! The arguments and the result of an rrule.

use super::again::{Outcome, further};
use super::forward::{Returned, check_shape, is_constant, result, unit};
use super::matrix::{Captures, Matrix, add_slope, flatten};
use crate::api::roles::Role;
use crate::runtime::call::Held;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::{Forward, Mode, Reverse};
use crate::runtime::scalar::Float;
use crate::runtime::shadow::{Real, Shadow, withdraw};
use crate::tangent::cells::Cells;
use crate::tangent::transfer::{Adjoint, AdjointLane, Channel, Lane, Nudge, drain, import};
use crate::tangent::walk::{Run, Side, Walker};
use crate::tangent::{Differentiable, Tangent};
use alloc::vec::Vec;

const ACTIVE: &str = "only a `&` can be a constant";

/// One run of a pullback: on the adjoints, or on a unit seed for a row of the matrix, in whose order its ports are used.
#[derive(Default)]
pub struct Row {
    one: Option<Nudge>,
    entries: Vec<f64>,
    captures: Captures,
}

impl Row {
    #[inline]
    fn unit(index: usize) -> Self {
        Row { one: Some(Nudge(Some(index), 1.0)), ..Row::default() }
    }

    #[inline]
    pub(super) fn add_captures(&mut self, slopes: impl Iterator<Item = (Ptr<Real<Reverse>>, f64)>) {
        match self.one {
            Some(_) => self.captures.extend(slopes),
            None => slopes.for_each(|(cell, slope)| add_slope(cell, slope)),
        }
    }
}

/// The way to the adjoints of a value, for a pullback that runs when the value is gone.
pub struct Port<D, M: Mode> {
    /// A tangent in the value's shape. A reference to a constant has none.
    pub(super) zero: Option<D>,
    pub(super) cells: Cells<M>,
}

impl<D: Differentiable<Tangent = D> + Clone, M: Mode> Port<D, M> {
    #[inline]
    pub fn new<K: Role<A, Subject: Differentiable<Tangent = D>>, A>(argument: &A, place: Ptr<K::Shadow<M>>) -> Self {
        let mut cells = Cells::default();
        if is_constant::<K, A, M>(argument, place) {
            return Port { zero: None, cells };
        }
        K::walk(argument, Side::Absent, place, &mut cells);
        Port { zero: Some(K::subject(argument).zero_tangent()), cells }
    }

    /// A shadow for the pullback to add to.
    #[inline]
    pub fn zero(&self) -> Option<D> {
        self.zero.clone()
    }

    #[inline]
    fn read(&self, channel: impl Channel<M>) -> D {
        let mut tangent = self.zero().expect(ACTIVE);
        D::ad_walk(Side::Write(&mut tangent), Side::Absent, Ptr::NULL, &mut self.cells.along(drain(channel)));
        tangent
    }

    /// Takes the adjoints out.
    #[inline]
    pub fn take(&self) -> D {
        let seed = self.read(Adjoint);
        self.cells.each().for_each(|cell| _ = withdraw(cell));
        seed
    }

    /// The same at second order, with their tangents.
    pub fn take_pair(&self) -> (D, D) {
        let tangent = self.read(AdjointLane(0));
        (self.take(), tangent)
    }

    /// Adds a gradient, and the terms of its tangent.
    pub fn add_second(&self, what: &str, gradient: &D, terms: [&D; 2]) {
        self.put(what, Some(gradient), Adjoint);
        terms.into_iter().for_each(|term| self.put(what, Some(term), AdjointLane(0)));
    }

    /// Makes its floats the next columns of the rule's matrix, if that is used.
    #[inline]
    pub fn input(self, matrix: &mut Matrix<M>) -> Self {
        if matrix.is_used {
            matrix.add_inputs(self.cells.each());
        }
        self
    }

    /// The same for the next rows.
    #[inline]
    pub fn output(self, matrix: &mut Matrix<M>) -> Self {
        if matrix.is_used {
            matrix.add_outputs(self.cells.each());
        }
        self
    }

    /// What the pullback starts from: the adjoints, or this output's part of a unit vector.
    #[inline]
    pub fn seed(&self, row: &mut Row) -> D {
        row.one.as_mut().map_or_else(|| self.take(), |one| unit(self.zero().expect(ACTIVE), one))
    }

    /// Adds a gradient to the adjoints, or else to the row. `what` names the value.
    #[inline]
    pub fn add(&self, what: &str, gradient: Option<&impl Returned<D>>, row: &mut Row) {
        let gradient = gradient.map(|gradient| gradient.borrow());
        if row.one.is_none() {
            self.put(what, gradient, Adjoint);
        } else if let (Some(zero), Some(gradient)) = (&self.zero, gradient) {
            check_shape(what, zero, gradient);
            flatten(zero, gradient, |slope| row.entries.push(slope));
        }
    }

    #[inline]
    fn put(&self, what: &str, gradient: Option<&D>, channel: impl Channel<M>) {
        if let (Some(zero), Some(gradient)) = (&self.zero, gradient) {
            check_shape(what, zero, gradient);
            D::ad_walk(Side::Read(zero), Side::Read(gradient), Ptr::NULL, &mut self.cells.along(import(channel)));
        }
    }
}

/// A seed at which no pullback takes a short cut, as one may at zero, at one, or where two floats are equal.
pub fn ordinary<D: Differentiable>(mut tangent: D) -> D {
    struct Spread(f64);

    impl Walker for Spread {
        type Mode = Forward;
        const READS_VALUES: bool = true;
        const CHANGES_VALUES: bool = true;

        fn floats<F: Float>(&mut self, run: Run<F, Forward>) {
            for float in run.values.iter() {
                // Steps of the golden ratio never come back.
                self.0 = (self.0 + 0.618_033_988_749_895) % 1.0;
                float.set(F::narrow(0.5 + 0.4 * self.0));
            }
        }
    }

    D::ad_walk(Side::Write(&mut tangent), Side::Absent, Ptr::NULL, &mut Spread(0.0));
    tangent
}

/// Proves that a value borrows nothing, so that the tape can hold it.
#[inline]
pub fn owned<T: 'static>(value: T) -> T {
    value
}

/// Gives the result a shadow, with a `tangent` at second order, and records `reverse`, which gets the way to its seed.
#[inline]
pub fn pullback<R: Differentiable, M: Mode, S: Shadow>(
    tape: &mut Tape<M>,
    value: &R,
    tangent: Option<&R::Tangent>,
    reverse: impl FnOnce(Port<Tangent<R>, M>),
) -> Held<S> {
    result(tape, value, |tape, place, cells| {
        if let Some(tangent) = tangent {
            R::ad_walk(Side::Read(value), Side::Read(tangent), place, &mut import::<M, _>(Lane(0)));
        }
        let port = Port { zero: Some(value.zero_tangent()), cells };
        let kept = tape.keep(move || reverse(port));
        tape.push_step(move |tape| tape.take(kept)());
    })
}

/// Gives the result its shadow, from a pullback for each output. `first` calls that of the run that gave `value`,
/// and `again` runs the rule for a new one.
#[inline]
pub fn transposed<R: Differentiable, M: Mode, S: Shadow>(
    tape: &mut Tape<M>,
    (value, outcome, mut matrix): (&R, Option<Outcome>, Matrix<M>),
    first: impl FnOnce(&Port<Tangent<R>, M>, &mut Row),
    mut again: impl FnMut(&Port<Tangent<R>, M>, &mut Row) -> Outcome,
) -> Held<S> {
    result(tape, value, |tape, _, cells| {
        let (port, mut row) = (Port { zero: Some(value.zero_tangent()), cells }.output(&mut matrix), Row::unit(0));
        first(&port, &mut row);
        let others = further(matrix.rows(), outcome, |index| {
            let mut row = Row::unit(index);
            (again(&port, &mut row), row)
        });
        for row in core::iter::once(row).chain(others) {
            matrix.entries.extend(row.entries);
            matrix.captures.extend(M::REVERSE.then_some(row.captures));
        }
        matrix.apply(tape);
    })
}
