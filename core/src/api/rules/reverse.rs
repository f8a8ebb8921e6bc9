//! The arguments and the result of an rrule.

use super::again::{Outcome, further};
use super::forward::{Returned, check_shape, is_constant, result, unit};
use super::matrix::{Matrix, flatten};
use crate::api::repeat::Repeatable;
use crate::api::roles::Role;
use crate::runtime::call::Held;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Shadow, withdraw};
use crate::tangent::cells::Cells;
use crate::tangent::transfer::{Adjoint, AdjointLane, Channel, Fill, Lane, Nudge, drain, import};
use crate::tangent::walk::Side;
use crate::tangent::{Differentiable, Tangent};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::ops::Deref;

const ACTIVE: &str = "only a `&` can be a constant";

/// One run of a pullback in a forward mode. Its ports are used in the order of the matrix.
pub struct Row {
    one: Nudge,
    entries: Vec<f64>,
}

impl Row {
    #[inline]
    pub fn new(index: usize) -> Self {
        Row { one: Nudge(Some(index), 1.0), entries: Vec::new() }
    }
}

/// The way to the adjoints of a value, for a pullback that runs when the value is gone.
pub struct Port<D, M: Mode> {
    /// A tangent in the value's shape. A reference to a constant has none.
    zero: Option<D>,
    cells: Cells<M>,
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

    /// In a forward mode, makes its floats the next columns of the rule's matrix.
    #[inline]
    pub fn input(self, matrix: &mut Matrix<M>) -> Self {
        if !M::REVERSE {
            matrix.add_inputs(self.cells.each());
        }
        self
    }

    /// The same for the next rows.
    #[inline]
    pub fn output(self, matrix: &mut Matrix<M>) -> Self {
        if !M::REVERSE {
            matrix.add_outputs(self.cells.each());
        }
        self
    }

    /// What the pullback starts from: the adjoints, or in a forward mode this output's part of a unit vector.
    #[inline]
    pub fn seed(&self, row: &mut Row) -> D {
        if M::REVERSE { self.take() } else { unit(self.zero().expect(ACTIVE), &mut row.one) }
    }

    /// Adds a gradient to the adjoints, or in a forward mode to the row. `what` names the value.
    #[inline]
    pub fn add(&self, what: &str, gradient: Option<&impl Returned<D>>, row: &mut Row) {
        let gradient = gradient.map(|gradient| gradient.borrow());
        if M::REVERSE {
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

pub fn ones<D: Differentiable>(mut tangent: D) -> D {
    D::ad_walk(Side::Write(&mut tangent), Side::Absent, Ptr::NULL, &mut Fill(1.0));
    tangent
}

/// Proves that a value borrows nothing, so that the tape can hold it.
#[inline]
pub fn owned<T: 'static>(value: T) -> T {
    value
}

/// An argument as it was at the call.
pub enum Kept<'a, T: ?Sized> {
    Borrowed(&'a T),
    Copied(Box<T>),
}

impl<T: ?Sized> Deref for Kept<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Self::Borrowed(value) => value,
            Self::Copied(value) => value,
        }
    }
}

/// Copies an argument, unless it is sure to stay as it is. Any other type may hold a `Cell`.
#[inline]
pub fn keep<'k, T: Repeatable + ?Sized + 'static>(value: &T, is_stable: bool) -> Kept<'k, T> {
    let frozen = [TypeId::of::<[f64]>(), TypeId::of::<[f32]>(), TypeId::of::<Vec<f64>>(), TypeId::of::<[usize]>()];
    if is_stable && frozen.contains(&TypeId::of::<T>()) {
        Kept::Borrowed(crate::runtime::memory::relabel(value))
    } else {
        Kept::Copied(value.saved())
    }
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

/// Gives the result its tangents, from a pullback for each output. `first` calls that of the run that gave `value`,
/// and `again` runs the rule for a new one.
#[inline]
pub fn transposed<R: Differentiable, M: Mode, S: Shadow>(
    tape: &mut Tape<M>,
    (value, outcome, mut matrix): (&R, Option<Outcome>, Matrix<M>),
    first: impl FnOnce(&Port<Tangent<R>, M>, &mut Row),
    mut again: impl FnMut(&Port<Tangent<R>, M>, &mut Row) -> Outcome,
) -> Held<S> {
    result(tape, value, |tape, _, cells| {
        let (port, mut row) = (Port { zero: Some(value.zero_tangent()), cells }.output(&mut matrix), Row::new(0));
        first(&port, &mut row);
        let others = further(matrix.rows(), outcome, |index| {
            let mut row = Row::new(index);
            (again(&port, &mut row), row.entries)
        });
        matrix.entries = row.entries;
        matrix.entries.extend(others.into_iter().flatten());
        matrix.apply(tape);
    })
}
