//! The arguments and the result of an frule, which runs once for each direction.

use super::matrix::{Matrix, flatten};
use crate::api::roles::{Kind, Role};
use crate::api::variant::same;
use crate::runtime::call::{Held, hold};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Jet;
use crate::runtime::shadow::{Shadow, ShadowOf, ZeroOf, alias};
use crate::tangent::cells::Cells;
use crate::tangent::transfer::{Build, Lane, Nudge, each_run, export, import, measure};
use crate::tangent::walk::Side;
use crate::tangent::{Differentiable, Tangent, Target};
use core::borrow::Borrow;

/// `D` itself, with a message for a rule that returns something else.
#[diagnostic::on_unimplemented(
    message = "this rule returns `{Self}` for a derivative of type `{D}`",
    label = "wrong type of derivative",
    note = "return `{D}` in its place"
)]
pub trait Returned<D>: Borrow<D> {}

impl<D> Returned<D> for D {}

/// Whether an argument is a `&` to a constant, and so has floats but no cells.
#[inline]
pub fn is_constant<K: Role<A>, A, M: Mode>(argument: &A, place: Ptr<K::Shadow<M>>) -> bool {
    if K::KIND != Kind::Shared {
        return false;
    }
    let (mut has_floats, mut has_cells) = (false, false);
    let walker = &mut each_run::<M, _>(|run| (has_floats, has_cells) = (true, has_cells || !run.is_null()));
    K::walk(argument, Side::Absent, place, walker);
    has_floats && !has_cells
}

/// The tangent of an argument in a lane, unless it is a constant.
#[inline]
pub fn tangent<K: Role<A>, A, M: Mode>(
    argument: &A,
    place: Ptr<K::Shadow<M>>,
    lane: usize,
) -> Option<Tangent<K::Subject>> {
    if is_constant::<K, A, M>(argument, place) {
        return None;
    }
    let mut tangent = K::subject(argument).zero_tangent();
    K::walk(argument, K::Subject::view(Side::Write(&mut tangent)), place, &mut export::<M, _>(Lane(lane)));
    Some(tangent)
}

/// Panics unless what a rule gave for `what` has the shape of `value`.
#[inline]
pub(super) fn check_shape<T: Differentiable + ?Sized>(what: &str, value: &T, given: &T::Tangent) {
    let measured = measure(value, Some(given));
    let stray =
        || Some((measured.floats, measure(given, None).floats)).filter(|(_, floats)| *floats != measured.matched);
    if let Some((expected, found)) = measured.mismatch.or_else(stray) {
        panic!("{what} has length {expected}, but the rule gives it a derivative of length {found}");
    }
}

/// Gives what a `&mut` argument holds after the call a new shadow, since its shape may have changed.
#[inline]
pub fn renew<T: Target + ?Sized, M: Mode>(tape: &mut Tape<M>, value: &T, place: Ptr<T::Borrowed<M>>) {
    // One step reverses the whole call. If an output had the old cells, they would be cleared after it.
    match M::REVERSE {
        true => tape.without_reuse(|tape| T::renew(tape, value, place)),
        false => T::renew(tape, value, place),
    }
    T::walk_borrowed(Side::Read(value), Side::Absent, place, &mut Build::new(tape, each_run(|_| ())));
}

/// Sets the tangent of a `&mut` argument in a lane.
#[inline]
pub fn write<T: Target + ?Sized, M: Mode>(
    what: &str,
    value: &T,
    place: Ptr<T::Borrowed<M>>,
    lane: usize,
    tangent: &T::Tangent,
) {
    check_shape(what, value, tangent);
    T::walk_borrowed(Side::Read(value), T::view(Side::Read(tangent)), place, &mut import::<M, _>(Lane(lane)));
}

/// Gives the result a shadow of zeros. `fill` gets its place, and the cells of its floats.
#[inline]
pub(super) fn result<R: Differentiable, M: Mode, S: Shadow>(
    tape: &mut Tape<M>,
    value: &R,
    fill: impl FnOnce(&mut Tape<M>, Ptr<ShadowOf<R, M>>, Cells<M>),
) -> Held<S> {
    let mut shadow = ShadowOf::<R, M>::zero_of(tape, value);
    let cell = hold(tape, shadow, |_, _| ()).cell;
    cell.set(shadow);
    let (place, mut build) = (if M::REVERSE { cell } else { Ptr::to(&mut shadow) }, Build::new(tape, Cells::default()));
    R::ad_walk(Side::Read(value), Side::Absent, place, &mut build);
    let cells = build.walker;
    fill(tape, place, cells);
    Held { shadow: same(alias(place)), cell: cell.field(0) }
}

/// The directions that an frule runs in: the lanes, or the inputs' unit vectors if those are fewer or it is transposed.
pub struct Directions<M: Mode> {
    matrix: Matrix<M>,
    /// The tangents of a closure's captures cannot be replaced.
    has_closures: bool,
}

impl<M: Mode> Directions<M> {
    #[inline]
    pub fn new(has_closures: bool) -> Self {
        Directions { matrix: Matrix::new(true), has_closures }
    }

    #[inline]
    fn may_be_units(&self) -> bool {
        M::REVERSE || (M::Jet::WIDTH > 1 && !self.has_closures)
    }

    #[inline]
    pub(super) fn are_units(&self) -> bool {
        self.may_be_units() && (M::REVERSE || self.matrix.columns() < M::Jet::WIDTH)
    }

    #[inline]
    pub fn count(&self) -> usize {
        if self.are_units() { self.matrix.columns() } else { M::Jet::WIDTH }
    }

    /// Notes an argument, and gives the number of floats before it.
    #[inline]
    pub fn input<K: Role<A>, A>(&mut self, argument: &A, place: Ptr<K::Shadow<M>>) -> usize {
        let first = self.matrix.columns();
        if self.may_be_units() && !is_constant::<K, A, M>(argument, place) {
            let most = if M::REVERSE { usize::MAX } else { M::Jet::WIDTH };
            let mut note = each_run(|run| self.matrix.add_inputs(run.iter().take(most - self.matrix.columns())));
            K::walk(argument, Side::Absent, place, &mut note);
        }
        first
    }

    /// The tangent of an argument that has `first` floats before it.
    #[inline]
    pub fn tangent<K: Role<A>, A>(
        &self,
        direction: usize,
        (argument, first): (&A, usize),
        place: Ptr<K::Shadow<M>>,
    ) -> Option<Tangent<K::Subject>> {
        if !self.are_units() {
            return tangent::<K, A, M>(argument, place, direction);
        }
        let zero = (!is_constant::<K, A, M>(argument, place)).then(|| K::subject(argument).zero_tangent());
        zero.map(|zero| unit(zero, &mut Nudge(direction.checked_sub(first), 1.0)))
    }

    /// Adds the rows of an output that has these `cells`, from its tangent in each direction.
    fn add_rows<'t, T: Differentiable + ?Sized>(
        &mut self,
        (what, value, cells): (&str, &T, Cells<M>),
        tangents: impl Iterator<Item = &'t T::Tangent>,
    ) {
        let matrix = &mut self.matrix;
        let (start, columns) = (matrix.entries.len(), matrix.columns());
        matrix.add_outputs(cells.each());
        matrix.entries.resize(matrix.rows() * columns, 0.0);
        for (column, tangent) in tangents.take(columns).enumerate() {
            check_shape(what, value, tangent);
            let mut entries = matrix.entries.iter_mut().skip(start + column).step_by(columns);
            flatten(value, tangent, |slope| *entries.next().expect("each float has a row") = slope);
        }
    }

    /// Takes the tangents of a `&mut` argument, one for each direction.
    #[inline]
    pub fn write<'t, T: Target + ?Sized>(
        &mut self,
        (what, value, place): (&str, &T, Ptr<T::Borrowed<M>>),
        tangents: impl Iterator<Item = &'t T::Tangent>,
    ) {
        if !self.are_units() {
            return tangents.enumerate().for_each(|(lane, tangent)| write::<T, M>(what, value, place, lane, tangent));
        }
        let mut cells = Cells::default();
        T::walk_borrowed(Side::Read(value), Side::Absent, place, &mut cells);
        self.add_rows((what, value, cells), tangents);
    }

    /// The shadow of the result, from its tangent in each direction.
    #[inline]
    pub fn output<'t, R: Differentiable, S: Shadow>(
        mut self,
        tape: &mut Tape<M>,
        value: &R,
        tangents: impl Iterator<Item = &'t (impl Returned<R::Tangent> + 't)>,
    ) -> Held<S> {
        let tangents = tangents.map(Borrow::borrow);
        result(tape, value, |tape, place, cells| {
            if self.are_units() {
                self.add_rows(("the result", value, cells), tangents);
                return self.matrix.apply(tape);
            }
            for (lane, tangent) in tangents.enumerate() {
                check_shape("the result", value, tangent);
                R::ad_walk(Side::Read(value), Side::Read(tangent), place, &mut import::<M, _>(Lane(lane)));
            }
        })
    }
}

pub(super) fn unit<D: Differentiable>(mut zero: D, one: &mut Nudge) -> D {
    D::ad_walk(Side::Write(&mut zero), Side::Absent, Ptr::NULL, one);
    zero
}

/// A tangent in the form in which a rule borrows it.
#[inline]
pub fn view<T: Target + ?Sized>(tangent: &mut T::Tangent) -> &mut T::View {
    let Side::Write(view) = T::view(Side::Write(tangent)) else { unreachable!("a view keeps its side") };
    view
}
