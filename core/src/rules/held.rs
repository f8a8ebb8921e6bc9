//! What a rule that records its steps can do with a [`Held`], closures' calls included.

use super::cells::{copy_of, duplicate};
use super::define::prelude::*;
use crate::runtime::call::{Parcels, ask};
use crate::runtime::shadow::{Erased, Fallible};
use core::any::Any;

/// The shadow of an `Option` or a `Result`, which has the layout of that of its contents.
pub trait Wrapper: Shadow {
    type Inner: Shadow;

    fn wrap(inner: Self::Inner) -> Self;
    fn unwrap(self) -> Self::Inner;
}

macro_rules! wrappers {
    ($($Wrapper:ident)*) => {$(
        impl<S: Shadow> Wrapper for $Wrapper<S> {
            type Inner = S;

            #[inline]
            fn wrap(inner: S) -> Self {
                $Wrapper(inner)
            }

            #[inline]
            fn unwrap(self) -> S {
                self.0
            }
        }
    )*};
}

wrappers!(Maybe Fallible);

#[inline]
pub fn inner<W: Wrapper>(held: Held<W>) -> Held<W::Inner> {
    Held { shadow: held.shadow.unwrap(), cell: held.cell.field(0) }
}

#[inline]
pub fn wrapped<W: Wrapper>(held: Held<W::Inner>) -> Held<W> {
    Held { shadow: W::wrap(held.shadow), cell: held.cell.field(0) }
}

/// The shadow of `()`, of a `None`, or of anything else that holds nothing.
#[inline]
pub fn nothing<S: Shadow>() -> Held<S> {
    Held::bare(S::ZERO)
}

/// An optional value and its shadow, from an optional pair of the two.
#[inline]
pub fn optional<T, S: Shadow>(pair: Option<(T, Held<S>)>) -> (Option<T>, Held<Maybe<S>>) {
    let (value, held) = pair.unzip();
    (value, held.map_or_else(nothing, wrapped))
}

#[inline]
pub fn join<M: Mode, A: Shadow, B: Shadow>(tape: &mut Tape<M>, a: Held<A>, b: Held<B>) -> Held<(A, B)> {
    let cells = (a.cell, b.cell);
    if a.cell.is_null() && b.cell.is_null() {
        return Held::bare((a.shadow, b.shadow));
    }
    hold(tape, (a.shadow, b.shadow), move |_, seed| {
        accumulate(cells.0, seed.0);
        accumulate(cells.1, seed.1);
    })
}

/// The shadow of a copy of `value`, which lives at `place`.
#[inline]
pub fn copied<M: Mode, T, S: ZeroOf<T>>(tape: &mut Tape<M>, value: &T, place: Ptr<S>) -> Held<S> {
    let copy = copy_of(tape, value, place);
    hold(tape, copy, move |_, seed| accumulate(place, seed))
}

/// A second owner of the same shadow. The adjoints of the two gather in one cell.
#[inline]
pub fn twin<M: Mode, S: Shadow>(tape: &mut Tape<M>, held: Held<S>) -> Held<S> {
    Held { shadow: duplicate(tape, held.shadow), cell: held.cell }
}

/// Moves a shadow to a place: one on the tape if there is a reverse sweep, and else `local`.
#[inline]
pub fn lodge<M: Mode, S: Shadow>(tape: &mut Tape<M>, Held { shadow, cell }: Held<S>, local: Ptr<S>) -> Ptr<S> {
    let place = if M::REVERSE { hold(tape, S::ZERO, move |_, seed| accumulate(cell, seed)).cell } else { local };
    store(tape, place, shadow);
    place
}

/// Puts a shadow in a place for the time of `borrow`, which may change it there.
#[inline]
pub fn lend<M: Mode, S: Shadow, R>(
    tape: &mut Tape<M>,
    held: &mut Held<S>,
    borrow: impl FnOnce(&mut Tape<M>, Ptr<S>) -> R,
) -> R {
    let mut local = S::ZERO;
    let place = lodge(tape, *held, Ptr::to(&mut local));
    let result = borrow(tape, place);
    // Nothing else reaches the place any more, so the adjoint can gather there.
    *held = Held { shadow: load(place), cell: if M::REVERSE { place } else { Ptr::NULL } };
    result
}

/// Gives the shadow of `value` another type, which differs at most in which parts of a tuple are constants.
/// It records steps if the new type has buffers.
#[inline]
pub fn widen<M: Mode, T, From: Shadow, To: ZeroOf<T>>(tape: &mut Tape<M>, value: &T, mut shadow: From) -> To {
    (&shadow as &dyn Any).downcast_ref().copied().unwrap_or_else(|| {
        let mut wide = To::zero_of(tape, value);
        graft(&mut shadow, &mut wide);
        wide
    })
}

/// The reverse of [`widen`].
#[inline]
pub fn narrow<From: Shadow, To: Shadow>(mut seed: To) -> From {
    (&seed as &dyn Any).downcast_ref().copied().unwrap_or_else(|| {
        let mut narrow = From::ZERO;
        // A pointer that was coerced has no adjoint, and cannot be coerced back.
        if narrow.component(0).is_some() {
            graft(&mut seed, &mut narrow);
        }
        narrow
    })
}

/// [`widen`], with its reverse recorded.
#[inline]
pub fn convert<M: Mode, T, From: Shadow, To: ZeroOf<T>>(tape: &mut Tape<M>, value: &T, held: Held<From>) -> Held<To> {
    if let Some(&same) = (&held as &dyn Any).downcast_ref() {
        return same;
    }
    let (shadow, cell) = (widen(tape, value, held.shadow), held.cell);
    if cell.is_null() || !From::Live::SET {
        return Held::bare(shadow);
    }
    hold(tape, shadow, move |_, seed| accumulate(cell, narrow(seed)))
}

/// Copies the parts that are live in both.
#[inline(always)]
fn graft<From: Shadow, To: Shadow>(from: &mut From, to: &mut To) {
    /// LLVM folds no loop or recursion here, so two levels of pairs are spelt out.
    macro_rules! pairs {
        ($from:ident, $to:ident, $($below:tt)*) => {
            if has_parts($from, $to) {
                if let (Some($from), Some($to)) = ($from.part(0), $to.part(0)) { $($below)* }
                if let (Some($from), Some($to)) = ($from.part(1), $to.part(1)) { $($below)* }
                if $from.part(2).is_some() {
                    graft_parts($from, $to, 2);
                }
            }
        };
    }
    let (from, to): (&mut dyn Erased, &mut dyn Erased) = (from, to);
    // Most instances are for one type, and never run. They stay small.
    if const { From::Live::SET && size_of::<From>() != size_of::<To>() } {
        pairs!(from, to, pairs!(from, to, graft_any(from, to)));
    } else {
        graft_any(from, to);
    }
}

/// Copies a shadow that fits as a whole, and says whether it has to go part by part instead.
#[inline(always)]
fn has_parts(from: &mut dyn Erased, to: &mut dyn Erased) -> bool {
    let differs = from.is_live() && to.is_live() && !from.offer_to(to);
    assert!(!differs || from.part(0).is_some(), "cotangent: an item's shadow does not fit its type");
    differs
}

#[inline(always)]
fn graft_any(from: &mut dyn Erased, to: &mut dyn Erased) {
    if has_parts(from, to) {
        graft_parts(from, to, 0);
    }
}

fn graft_parts(from: &mut dyn Erased, to: &mut dyn Erased, first: usize) {
    for index in first.. {
        let Some((from, to)) = from.part(index).zip(to.part(index)) else { break };
        graft_any(from, to);
    }
}

/// The shadow `S` of a value, from its own or from that of a reference to it. It must own no buffer in the second case.
#[inline]
pub fn owned<M: Mode, From: Shadow, S: Shadow>(tape: &mut Tape<M>, held: Held<From>) -> Held<S> {
    if let Some(&same) = (&held as &dyn Any).downcast_ref() {
        return same;
    }
    Held::<Ptr<S>>::from_parcel(&held).map_or_else(nothing, |place| Held::read(tape, place.shadow))
}

/// The place that a receiver's shadow leads to, through any number of pointers. It is null for a constant.
#[inline]
pub fn lent<From: Shadow, S: Shadow>(receiver: Held<From>) -> Ptr<S> {
    Held::from_parcel(&receiver).map_or(Ptr::NULL, |place| place.shadow)
}

/// The shadow of a reference, which may be a constant.
pub trait Pointer: Shadow {
    type Target: Shadow;

    fn place(self) -> Ptr<Self::Target>;
}

impl Pointer for Inert {
    type Target = Inert;

    #[inline]
    fn place(self) -> Ptr<Inert> {
        Ptr::NULL
    }
}

impl<S: Shadow> Pointer for Ptr<S> {
    type Target = S;

    #[inline]
    fn place(self) -> Self {
        self
    }
}

/// Calls a closure, and gives the shadow of its result.
#[inline]
#[track_caller]
pub fn apply<M: Mode, R, S: ZeroOf<R>>(
    tape: &mut Tape<M>,
    arguments: impl Parcels,
    call: impl FnOnce() -> R,
) -> (R, Held<S>) {
    let (value, held) = ask(tape, arguments, call);
    let held = held.unwrap_or_else(|| Held::constant(tape, &value));
    (value, held)
}

/// Calls a closure whose result is only tested or compared, so that a plain one will do.
#[inline]
pub fn consult<M: Mode, R>(tape: &mut Tape<M>, arguments: impl Parcels, call: impl FnOnce() -> R) -> R {
    arguments.post(tape, call, |_, result| result)
}

/// [`consult`] on a reference to a value that is in no place.
#[inline]
pub fn examine<M: Mode, S: Shadow, R>(tape: &mut Tape<M>, held: &mut Held<S>, call: impl FnOnce() -> R) -> R {
    lend(tape, held, |tape, place| consult(tape, (Held::bare(place),), call))
}
