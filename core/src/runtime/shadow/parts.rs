//! The three things that a shadow is made of, and the moves between shadows.

use super::assume::{continuation, unmet};
use crate::runtime::flag::{Flag, Inert, No, Yes};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::{Jet, Num};
use core::any::Any;

/// A shadow is `Copy` so that it has no destructor. Its buffers are handed on by [`load`] and ended by [`release`].
pub trait Shadow: Copy + 'static {
    /// Whether it can carry a derivative at all.
    type Live: Liveness;
    /// Whether it may hold a float. A unit struct holds none, but is live so that it can be a type argument.
    type Holds: Liveness;
    /// No tangent, no adjoint and no shape.
    const ZERO: Self;
    /// Whether it has a buffer of its own.
    const OWNS: bool = false;

    /// Shows `visitor` each part of `self` beside the same part of `other`, without following pointers.
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit);

    /// Writes a pointer to this shadow, or to one that it dereferences to, into a `slot` of that type.
    #[inline]
    fn coerce(this: Ptr<Self>, slot: &mut dyn Any) -> bool {
        slot.downcast_mut().map(|slot| *slot = this).is_some()
    }

    /// Writes this shadow into a `slot` of its type, or of one that it coerces to.
    #[inline]
    fn offer(self, slot: &mut dyn Any) -> bool {
        slot.downcast_mut().map(|slot| *slot = self).is_some()
    }

    /// A component of a tuple.
    #[inline]
    fn component(&mut self, _index: usize) -> Option<&mut dyn Erased> {
        None
    }
}

/// A shadow whose type is only known at run time.
pub trait Erased: Any {
    fn is_live(&self) -> bool;
    fn offer_to(&self, slot: &mut dyn Any) -> bool;
    fn part(&mut self, index: usize) -> Option<&mut dyn Erased>;
}

impl<S: Shadow> Erased for S {
    #[inline]
    fn is_live(&self) -> bool {
        S::Live::SET
    }

    #[inline]
    fn offer_to(&self, slot: &mut dyn Any) -> bool {
        S::offer(*self, slot)
    }

    #[inline]
    fn part(&mut self, index: usize) -> Option<&mut dyn Erased> {
        self.component(index)
    }
}

/// Every shadow but that of a constant.
pub trait Live: Shadow<Live = Yes> {}

impl<S: Shadow<Live = Yes>> Live for S {}

/// The flag of a shadow. Generic code cannot prove that it is set, but can have it call a continuation if it is.
pub trait Liveness: Flag {
    type Either<L: Liveness>: Liveness;
    type Pick<IfSet: Shadow, Otherwise: Shadow>: Shadow;

    fn if_set<S: Shadow<Live = Self>, C: IfLive<S>>(_: C) -> C::Output {
        unmet()
    }
}

pub type Either<A, B> = <A as Liveness>::Either<B>;

impl Liveness for No {
    type Either<L: Liveness> = L;
    type Pick<IfSet: Shadow, Otherwise: Shadow> = Otherwise;
}

impl Liveness for Yes {
    type Either<L: Liveness> = Yes;
    type Pick<IfSet: Shadow, Otherwise: Shadow> = IfSet;

    #[inline]
    fn if_set<S: Live, C: IfLive<S>>(continuation: C) -> C::Output {
        continuation.then()
    }
}

continuation!(IfLive [S] where [S: Live]);

pub trait Visit {
    fn real<M: Mode>(&mut self, _this: &mut Real<M>, _other: &mut Real<M>) {}
    /// A pointer, or anything else that is plain data.
    fn link<P: Copy>(&mut self, _this: &mut P, _other: &mut P) {}
    #[inline]
    fn pointer<S: Shadow>(&mut self, this: &mut Ptr<S>, other: &mut Ptr<S>) {
        self.link(this, other);
    }
    #[inline]
    fn slice<S: Shadow>(&mut self, this: &mut Ptr<[S]>, other: &mut Ptr<[S]>) {
        self.link(this, other);
    }
    fn buffer<S: Shadow>(&mut self, _this: &mut Buf<S>, _other: &mut Buf<S>) {}
}

impl Shadow for Inert {
    type Live = No;
    type Holds = No;
    const ZERO: Self = Inert;

    #[inline]
    fn visit(&mut self, _: &mut Self, _: &mut impl Visit) {}
}

/// The shadow of a float. At first order it has the layout of an `f64`, so a caller's buffer serves as it is.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Real<M: Mode> {
    pub jet: M::Jet,
    pub adjoint: M::Adjoint,
}

impl<M: Mode> Real<M> {
    #[inline]
    pub fn from_jet(jet: M::Jet) -> Self {
        Real { jet, adjoint: M::NO_ADJOINT }
    }

    #[inline]
    pub fn from_adjoint(adjoint: Num<M::Jet>) -> Self {
        Real { jet: Jet::ZERO, adjoint: M::store(adjoint) }
    }

    #[inline]
    pub fn seed(self) -> Num<M::Jet> {
        M::adjoint(self.adjoint)
    }
}

impl<M: Mode> Shadow for Real<M> {
    type Live = Yes;
    type Holds = Yes;
    const ZERO: Self = Real { jet: Jet::ZERO, adjoint: M::NO_ADJOINT };

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        visitor.real(self, other);
    }
}

/// What a pointer's shadow may point to: a shadow, or a slice of them. The items are those of the pointer's [`Shadow`].
pub trait Referent: 'static {
    type Live: Liveness;
    type Holds: Liveness;
    const NOWHERE: Ptr<Self>;

    fn visit_pointer(this: &mut Ptr<Self>, other: &mut Ptr<Self>, visitor: &mut impl Visit);
    fn offer_pointer(this: Ptr<Self>, slot: &mut dyn Any) -> bool;
}

impl<S: Shadow> Referent for S {
    type Live = <S as Shadow>::Live;
    type Holds = <S as Shadow>::Holds;
    const NOWHERE: Ptr<S> = Ptr::NULL;

    #[inline]
    fn visit_pointer(this: &mut Ptr<S>, other: &mut Ptr<S>, visitor: &mut impl Visit) {
        visitor.pointer(this, other);
    }

    #[inline]
    fn offer_pointer(this: Ptr<S>, slot: &mut dyn Any) -> bool {
        S::coerce(this, slot)
    }
}

impl<S: Shadow> Referent for [S] {
    type Live = <S as Shadow>::Live;
    type Holds = <S as Shadow>::Holds;
    const NOWHERE: Ptr<[S]> = Ptr::EMPTY;

    #[inline]
    fn visit_pointer(this: &mut Ptr<[S]>, other: &mut Ptr<[S]>, visitor: &mut impl Visit) {
        visitor.slice(this, other);
    }

    #[inline]
    fn offer_pointer(this: Ptr<[S]>, slot: &mut dyn Any) -> bool {
        slot.downcast_mut().map(|slot| *slot = this).is_some()
    }
}

impl<S: Referent + ?Sized> Shadow for Ptr<S> {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = S::NOWHERE;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        S::visit_pointer(self, other, visitor);
    }

    #[inline]
    fn coerce(this: Ptr<Self>, slot: &mut dyn Any) -> bool {
        slot.downcast_mut().map(|slot| *slot = this).is_some() || this.get().unwrap_or(Self::ZERO).offer(slot)
    }

    #[inline]
    fn offer(self, slot: &mut dyn Any) -> bool {
        S::offer_pointer(self, slot)
    }
}

/// The shadow of a `Vec`.
#[derive(Clone, Copy)]
pub struct Buf<S> {
    items: Ptr<[S]>,
    /// Zero for memory that is not the arena's.
    capacity: usize,
}

impl<S: Shadow> Buf<S> {
    /// A buffer with room for `capacity` shadows, which holds `len` zeros. It records a step.
    pub fn with_room<M: Mode>(tape: &mut Tape<M>, len: usize, capacity: usize) -> Self {
        let room = tape.allocate::<S>(capacity);
        room.fill(S::ZERO);
        // The memory may have had an earlier owner, whose adjoints must start from zero.
        record(tape, move |_| room.fill(S::ZERO));
        Buf { items: room.part(0, len), capacity: room.len() }
    }

    /// A buffer of `len` zeros. It records a step.
    pub fn zeros<M: Mode>(tape: &mut Tape<M>, len: usize) -> Self {
        Self::with_room(tape, len, len)
    }

    /// A buffer in memory that someone else owns, and that outlives the sweep.
    #[inline]
    pub fn borrowed(items: Ptr<[S]>) -> Self {
        Buf { items, capacity: 0 }
    }

    #[inline]
    pub fn items(self) -> Ptr<[S]> {
        self.items
    }

    #[inline]
    pub fn has_room(self, len: usize) -> bool {
        len <= self.capacity.max(self.items.len())
    }

    /// Changes the length, within the room that there is. The cells that it adds hold no buffers.
    #[inline]
    pub fn set_len(&mut self, len: usize) {
        debug_assert!(self.has_room(len));
        self.items = self.items.start().run(len);
    }

    /// Moves the shadows to a buffer with room for `len` or more. It records steps.
    #[cold]
    pub fn grow<M: Mode>(&mut self, tape: &mut Tape<M>, len: usize) {
        let old = *self;
        *self = Self::with_room(tape, old.items.len(), len.max(2 * old.capacity).max(4));
        let (from, to) = (old.items, self.items);
        from.iter().zip(to.iter()).for_each(|(from, to)| store(tape, to, load(from)));
        record(tape, move |_| from.iter().zip(to.iter()).for_each(|(from, to)| accumulate(from, withdraw(to))));
        release(tape, old);
    }
}

impl<S: Shadow> Shadow for Buf<S> {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = Buf { items: Ptr::EMPTY, capacity: 0 };
    const OWNS: bool = true;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        visitor.buffer(self, other);
    }

    #[inline]
    fn coerce(this: Ptr<Self>, slot: &mut dyn Any) -> bool {
        slot.downcast_mut().map(|slot| *slot = this).is_some() || this.get().unwrap_or(Self::ZERO).items.offer(slot)
    }
}

/// The reverse of a step: from the seed of its result to those of its arguments.
/// It holds no borrow that it reads, so it can be stored with any lifetimes.
#[diagnostic::on_unimplemented(
    message = "this function has no derivative, because a type in its signature has none",
    label = "see the error about that type"
)]
pub trait Pullback<M, Seed, Arguments>: FnOnce(&mut Tape<M>, Seed) -> Arguments + Copy {}

impl<M, Seed, Arguments, F: FnOnce(&mut Tape<M>, Seed) -> Arguments + Copy> Pullback<M, Seed, Arguments> for F {}

/// `S` if the flag is set, and else the shadow of a constant.
pub type Keep<F, S> = <F as Flag>::If<S>;

#[inline]
pub fn keep<F: Flag, S: Shadow>(shadow: S) -> Keep<F, S> {
    F::wrap(|| shadow)
}

#[inline]
pub fn restore<F: Flag, S: Shadow>(kept: Keep<F, S>) -> S {
    F::unwrap(kept).unwrap_or(S::ZERO)
}

#[inline]
pub fn zero<S: Shadow>() -> S {
    S::ZERO
}

/// Notes a step for the reverse sweep, if there is one. A fence must have been set for it.
#[inline]
pub fn record<M: Mode>(tape: &mut Tape<M>, step: impl FnOnce(&mut Tape<M>) + Copy) {
    if M::REVERSE {
        tape.push_step(step);
    }
}

/// Hands tangents and shape from `other` to `this`, and leaves adjoints alone.
struct Hand;

impl Visit for Hand {
    #[inline]
    fn real<M: Mode>(&mut self, this: &mut Real<M>, other: &mut Real<M>) {
        this.jet = other.jet.copied();
    }

    #[inline]
    fn link<P: Copy>(&mut self, this: &mut P, other: &mut P) {
        *this = *other;
    }

    #[inline]
    fn buffer<S: Shadow>(&mut self, this: &mut Buf<S>, other: &mut Buf<S>) {
        core::mem::swap(this, other);
    }
}

/// Forward: reads a place by value. Only a move can read what owns a buffer, so the buffer leaves the place.
#[inline]
pub fn load<S: Shadow>(place: Ptr<S>) -> S {
    let mut shadow = S::ZERO;
    if let Some(mut source) = place.get() {
        shadow.visit(&mut source, &mut Hand);
        if S::OWNS {
            place.set(source);
        }
    }
    shadow
}

/// The same for a variable.
#[inline]
pub fn extract<S: Shadow>(variable: &mut S) -> S {
    let mut shadow = S::ZERO;
    shadow.visit(variable, &mut Hand);
    shadow
}

/// Forward: reads a place by value, and shares its buffers. Only one of the two may be released.
#[inline]
pub fn alias<S: Shadow>(place: Ptr<S>) -> S {
    let mut shadow = S::ZERO;
    shadow.visit(&mut place.get().unwrap_or(S::ZERO), &mut Hand);
    shadow
}

/// Forward: assigns to a variable, and ends its old contents.
#[inline]
pub fn overwrite<M, S: Shadow>(tape: &mut Tape<M>, variable: &mut S, mut shadow: S) {
    variable.visit(&mut shadow, &mut Hand);
    release(tape, shadow);
}

/// Forward: assigns to a place, and ends its old contents.
#[inline]
#[track_caller]
pub fn store<M, S: Shadow>(tape: &mut Tape<M>, place: Ptr<S>, shadow: S) {
    if S::Live::SET && place.update(|cell| overwrite(tape, cell, shadow)).is_none() {
        stored_in_a_constant();
    }
}

#[cold]
#[track_caller]
fn stored_in_a_constant() -> ! {
    panic!(
        "cotangent: differentiated code writes through a `&mut` that came from a Const value, which has no \
         room for a derivative; declare the argument or the field that holds it as differentiable"
    )
}

/// Forward: ends a value, so that its buffers can be used again.
#[inline]
pub fn release<M, S: Shadow>(tape: &mut Tape<M>, mut shadow: S) {
    struct Release<'a, M>(&'a mut Tape<M>);
    impl<M> Visit for Release<'_, M> {
        #[inline]
        fn buffer<S: Shadow>(&mut self, this: &mut Buf<S>, _: &mut Buf<S>) {
            if this.capacity > 0 {
                release_buffer(self.0, *this);
            }
        }
    }
    if S::OWNS {
        shadow.visit(&mut { shadow }, &mut Release(tape));
    }
}

fn release_buffer<M, S: Shadow>(tape: &mut Tape<M>, buffer: Buf<S>) {
    if S::OWNS {
        buffer.items.iter().for_each(|item| release(tape, load(item)));
    }
    tape.release(buffer.items.start().run(buffer.capacity));
}

/// Reverse: adds the adjoints of `seed` to those of a variable.
#[inline]
pub fn add<S: Shadow>(variable: &mut S, mut seed: S) {
    struct Add;
    impl Visit for Add {
        #[inline]
        fn real<M: Mode>(&mut self, this: &mut Real<M>, other: &mut Real<M>) {
            this.adjoint = M::store(this.seed() + other.seed());
        }
    }
    variable.visit(&mut seed, &mut Add);
}

/// Reverse: takes the adjoints out of a variable.
#[inline]
pub fn take<S: Shadow>(variable: &mut S) -> S {
    struct Take;
    impl Visit for Take {
        #[inline]
        fn real<M: Mode>(&mut self, this: &mut Real<M>, other: &mut Real<M>) {
            this.adjoint = core::mem::replace(&mut other.adjoint, M::NO_ADJOINT);
        }
    }
    let mut seed = S::ZERO;
    seed.visit(variable, &mut Take);
    seed
}

/// The reverse of [`load`].
#[inline]
pub fn accumulate<S: Shadow>(place: Ptr<S>, seed: S) {
    place.update(|cell| add(cell, seed));
}

/// The reverse of [`store`].
#[inline]
pub fn withdraw<S: Shadow>(place: Ptr<S>) -> S {
    place.update(take).unwrap_or(S::ZERO)
}
