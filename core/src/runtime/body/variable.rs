//! The type of a variable's shadow, and where that shadow lives.

use crate::runtime::flag::{And, Flag, Inert};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{
    AsIs, Keep, Pullback, Real, Shadow, Shadowed, accumulate, add, keep, load, overwrite, release, restore, withdraw,
};
use crate::runtime::witness::{Witness, witness};

/// What is known of a value's type: the shadow that it has when active, or that it has none of its own.
pub trait Kind<Initial> {
    type Shadow<Active: Flag>;
    type Full;
}

pub struct Canonical<S>(pub Witness<S>);

/// The kind of a closure, an iterator, or a type without a derive. It keeps the shadow that it starts with.
pub struct Uncanonical;

impl<S: Shadow, Initial> Kind<Initial> for Canonical<S> {
    type Shadow<Active: Flag> = Keep<And<S::Live, Active>, S>;
    type Full = S;
}

impl<Initial> Kind<Initial> for Uncanonical {
    type Shadow<Active: Flag> = Initial;
    type Full = Initial;
}

// Method lookup prefers this to the trait below, where its bound holds.
impl<T: Shadowed> Witness<T> {
    #[inline]
    pub fn kind<M: Mode>(self, _: Witness<M>) -> Canonical<T::Shadow<M>> {
        Canonical(witness())
    }
}

pub trait AnyKind {
    #[inline]
    fn kind<M>(&self, _: Witness<M>) -> Uncanonical {
        Uncanonical
    }
}

impl<T: ?Sized> AnyKind for Witness<T> {}

/// Settles the type of a variable's shadow.
#[inline]
pub fn declare<K: Kind<Initial>, Active: Flag, Initial>(_: Ptr<K::Shadow<Active>>, _: K, _: Active, _: &Initial) {}

/// The shadow that a value has as a part of a tuple, where a constant has room for a derivative too.
#[inline]
pub fn component<K: Kind<Initial, Full: Shadow>, Initial>(_: K, _: &Initial) -> K::Full {
    Shadow::ZERO
}

/// The kind of a tuple, from its components.
#[inline]
pub fn tuple_of<S: Shadow>(_: S) -> Canonical<S> {
    Canonical(witness())
}

/// The kind of an array, from its elements'.
#[inline]
pub fn array_kind<S, T, const N: usize>(_: Canonical<S>, _: &[T; N]) -> Canonical<[S; N]> {
    Canonical(witness())
}

#[inline]
pub fn live<S: ?Sized>(_: Ptr<S>) -> <Ptr<S> as Shadow>::Live
where
    Ptr<S>: Shadow,
{
    Default::default()
}

/// A parameter's shadow as its body sees it: that of a constant, if its type holds no float.
#[inline]
pub fn collapse<S: Shadow>(shadow: S) -> Keep<S::Live, S> {
    keep::<S::Live, S>(shadow)
}

/// The reverse of [`collapse`].
#[inline]
pub fn expand<S: Shadow>(seed: Keep<S::Live, S>) -> S {
    restore::<S::Live, S>(seed)
}

/// Assigns to a variable's own shadow. The pointer comes second, so that it is made after the shadow was read.
#[inline]
pub fn assign<M, S: Shadow>(shadow: S, variable: Ptr<S>, tape: &mut Tape<M>) {
    variable.update(|cell| overwrite(tape, cell, shadow));
}

/// Adds to a variable's adjoint.
#[inline]
pub fn gather<S: Shadow>(seed: S, variable: Ptr<S>) {
    accumulate(variable, seed);
}

/// These two are [`assign`] and [`gather`] for a shadow that is a local variable.
#[inline]
pub fn set<M, S: Shadow>(shadow: S, variable: &mut S, tape: &mut Tape<M>) {
    overwrite(tape, variable, shadow);
}

#[inline]
pub fn add_to<S: Shadow>(seed: S, variable: &mut S) {
    add(variable, seed);
}

/// Ends a variable, so that its buffers can be used again.
#[inline]
pub fn end<M, S: Shadow>(variable: Ptr<S>, tape: &mut Tape<M>) {
    if S::OWNS {
        release(tape, load(variable));
    }
}

#[inline]
pub fn keep_if<F: Flag, S: Shadow>(_: F, shadow: S) -> Keep<And<S::Live, F>, S> {
    keep::<And<S::Live, F>, S>(shadow)
}

#[inline]
pub fn float_kind<M: Mode>(_: Witness<M>) -> Canonical<Real<M>> {
    Canonical(witness())
}

/// Hands the buffers of a field back to the struct that an update was based on.
#[inline]
pub fn give_back<A: Shadow, B: Shadow>(from: Ptr<A>, to: Ptr<B>) {
    if A::OWNS && B::OWNS {
        to.update(|to| load(from).offer(to));
    }
}

/// The shadow of `[value; N]`, which is given that of the value.
#[inline]
#[allow(clippy::type_complexity)]
pub fn array_of<M, T, S: Shadow, const N: usize>(
    _: &mut Tape<M>,
    (array,): ([T; N],),
    (shadow,): (S,),
) -> ([T; N], Keep<S::Live, [S; N]>, impl Pullback<M, Keep<S::Live, [S; N]>, (S,)> + use<M, T, S, N>) {
    let pullback = |_: &mut Tape<M>, seeds| {
        let mut sum = S::ZERO;
        restore::<S::Live, [S; N]>(seeds).into_iter().for_each(|seed| add(&mut sum, seed));
        (sum,)
    };
    (array, keep::<S::Live, _>([shadow; N]), pullback)
}

/// Where a variable's shadow lives. A pointer to it that `escapes` may be on the tape after its function has returned,
/// so then it lives on the tape too.
#[inline]
pub fn home<M: Mode, Escapes: Flag, Runs: Flag, Pulls: Flag, S: Shadow>(
    tape: &mut Tape<M>,
    _: (Escapes, Runs, Pulls),
    _: &S,
) -> Escapes::If<Ptr<S>> {
    Escapes::wrap(|| {
        let cell = if M::REVERSE && Runs::SET && !Pulls::SET { tape.reserve(1).start() } else { Ptr::NULL };
        cell.set(S::ZERO);
        cell
    })
}

/// The pointer to a variable's shadow: its [`home`], or else `local`.
#[inline]
pub fn locate<M: Mode, Escapes: Flag, Runs: Flag, Pulls: Flag, S>(
    _: Witness<M>,
    _: (Escapes, Runs, Pulls),
    home: Escapes::If<Ptr<S>>,
    local: &mut S,
) -> Ptr<S> {
    Escapes::unwrap(home).filter(|_| M::REVERSE && Runs::SET != Pulls::SET).unwrap_or(Ptr::to(local))
}

/// The reverse of [`home`].
#[inline]
pub fn leave<M, Escapes: Flag, Runs: Flag, Pulls: Flag, S>(tape: &mut Tape<M>, _: (Escapes, Runs, Pulls), _: Ptr<S>) {
    if Escapes::SET && !Runs::SET {
        tape.vacate::<S>(1);
    }
}

/// Gives a `move` closure its own cell for a capture, which lasts until the sweep ends.
#[inline]
pub fn capture<M: Mode, S: Shadow>(
    tape: &mut Tape<M>,
    shadow: S,
) -> (Ptr<S>, impl Pullback<M, Inert, (S,)> + use<M, S>) {
    // The type is its own, so the cell is never one that was released.
    let cell = tape.allocate::<core::cell::Cell<S>>(1).cast::<S>().start();
    cell.set(shadow);
    (cell, move |_: &mut Tape<M>, _| (withdraw(cell),))
}

/// The shadow inside an iterator parameter's.
#[inline]
pub fn as_it_is<S>(shadow: AsIs<S>) -> S {
    shadow.0
}
