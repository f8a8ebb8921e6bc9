//! The arguments and the result of an frule, which runs once for each lane.

use crate::api::repeat::Repeatable;
use crate::api::roles::Role;
use crate::api::variant::same;
use crate::runtime::call::Held;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Jet;
use crate::runtime::shadow::{Shadow, ShadowOf, ZeroOf};
use crate::tangent::transfer::{Build, Lane, each_run, export, import, measure};
use crate::tangent::walk::Side;
use crate::tangent::{Differentiable, Tangent, Target};
use alloc::boxed::Box;
use core::borrow::Borrow;

/// The lanes of a forward mode.
pub trait Lanes: Mode {
    const LAST: usize = {
        assert!(Self::Jet::ORDER <= 1, "an frule has no derivative of its own");
        Self::Jet::WIDTH.saturating_sub(1)
    };
}

impl<M: Mode> Lanes for M {}

/// `D` itself, with a message for a rule that returns something else.
#[diagnostic::on_unimplemented(
    message = "this rule returns `{Self}` for a derivative of type `{D}`",
    label = "wrong type of derivative",
    note = "return `{D}` in its place"
)]
pub trait Returned<D>: Borrow<D> {}

impl<D> Returned<D> for D {}

/// Whether a shadow is that of a constant, and so has floats but no cells.
#[inline]
pub(super) fn is_constant<K: Role<A>, A, M: Mode>(argument: &A, place: Ptr<K::Shadow<M>>) -> bool {
    let (mut has_floats, mut has_cells) = (false, false);
    let walker = &mut each_run::<M, _>(|run| (has_floats, has_cells) = (true, has_cells || !run.is_null()));
    K::walk(argument, Side::Absent, place, walker);
    has_floats && !has_cells
}

/// The tangent of an argument in a lane, and whether the argument is active.
#[inline]
pub fn tangent<K: Role<A>, A, M: Mode>(
    argument: &A,
    place: Ptr<K::Shadow<M>>,
    lane: usize,
) -> Option<Tangent<K::Subject>> {
    if K::KIND == crate::api::roles::Kind::Shared && is_constant::<K, A, M>(argument, place) {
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
    T::renew(tape, value, place);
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

/// The shadow of the result, from its tangent in each lane.
#[inline]
pub fn output<R: Differentiable, M: Mode, S: Shadow>(
    tape: &mut Tape<M>,
    value: &R,
    tangents: impl Iterator<Item = impl Returned<R::Tangent>>,
) -> Held<S> {
    let mut shadow = ShadowOf::<R, M>::zero_of(tape, value);
    for (lane, tangent) in tangents.enumerate() {
        let tangent = tangent.borrow();
        check_shape("the result", value, tangent);
        let build = &mut Build::new(tape, import(Lane(lane)));
        R::ad_walk(Side::Read(value), Side::Read(tangent), Ptr::to(&mut shadow), build);
    }
    Held::bare(same(shadow))
}

/// Copies an argument for a lane that is not the last. Method lookup prefers the inherent method, where it can.
pub struct Again<'a, T: ?Sized>(pub &'a T);

impl<T: Repeatable + ?Sized> Again<'_, T> {
    pub fn __again(self) -> Box<T> {
        self.0.saved()
    }
}

pub trait CannotRepeat<T: ?Sized> {
    fn __again(&self) -> Box<T> {
        let ty = core::any::type_name::<T>();
        panic!(
            "an frule runs once for each lane, and its argument `{ty}` cannot be copied; add `#[derive(Clone)]` to it"
        )
    }
}

impl<T: ?Sized> CannotRepeat<T> for Again<'_, T> {}

/// A tangent in the form in which a rule borrows it.
#[inline]
pub fn view<T: Target + ?Sized>(tangent: &mut T::Tangent) -> &mut T::View {
    let Side::Write(view) = T::view(Side::Write(tangent)) else { unreachable!("a view keeps its side") };
    view
}
