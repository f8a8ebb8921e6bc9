//! The ways in which a sweep saves less.

use super::arithmetic::Scalar;
use super::phase::Given;
use crate::runtime::flag::{And, Flag, No, Or, Yes};
use crate::runtime::memory::{Ptr, Seen, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::{Jet, Num, Number, rules};
use crate::runtime::shadow::{Real, Shadow, Visit};
use crate::runtime::witness::Witness;
use alloc::string::String;
use core::any::Any;

/// An operand of an index.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is part of an index into an active slice, and is no `usize`",
    note = "compute the index in a `let` of its own"
)]
pub trait Integer {
    fn get(&self) -> usize;
}

// No slice takes any but the first. They are for a collection's own `Index`, whose position is not computed again.
macro_rules! integers {
    ($($T:ty),*; $($Text:ty),*) => {
        $(impl Integer for $T {
            #[inline]
            fn get(&self) -> usize {
                *self as usize
            }
        })*
        $(impl Integer for $Text {
            fn get(&self) -> usize {
                0
            }
        })*
    };
}

integers!(usize, u8, u16, u32, u64, u128, isize, i8, i16, i32, i64, i128, bool, char; str, String);

impl<T: Integer + ?Sized> Integer for &T {
    #[inline]
    fn get(&self) -> usize {
        T::get(self)
    }
}

#[inline]
pub fn integer(value: &impl Integer) -> usize {
    value.get()
}

/// A float is read again if its slice is stable, and it has no tangents to go with it.
type Rereads<M, Stable> = And<<<M as Mode>::Jet as Jet>::IsEmpty, Stable>;

/// What is saved of an operand: nothing if it is read again, or if the terms that read it are `Idle`.
#[derive(Clone, Copy)]
pub struct Spare<J: Jet, Rereads: Flag, Idle: Flag>(<Or<Idle, Rereads> as Flag>::Unless<Num<J>>);

#[inline]
pub fn spare<M: Mode, Stable: Flag, Idle: Flag>(
    _: Witness<M>,
    _: Stable,
    _: Idle,
    num: Num<M::Jet>,
) -> Spare<M::Jet, Rereads<M, Stable>, Idle> {
    Spare(<Or<Idle, Rereads<M, Stable>>>::unless(num))
}

#[inline]
pub fn recall<J: Jet, Rereads: Flag, Idle: Flag>(spare: Spare<J, Rereads, Idle>) -> Num<J> {
    <Or<Idle, Rereads>>::otherwise(spare.0).unwrap_or(Num::UNREAD)
}

#[inline]
pub fn reread<J: Jet, Rereads: Flag, Idle: Flag, T: Number>(
    spare: Spare<J, Rereads, Idle>,
    view: Seen<T>,
    index: usize,
) -> Num<J> {
    if Rereads::SET && !Idle::SET { Num::constant(view.element(index).widen()) } else { recall(spare) }
}

// Method lookup prefers these to the trait below.
macro_rules! even {
    ($($Iterator:ident)*) => {$(
        impl<T> Witness<core::slice::$Iterator<'_, T>> {
            /// Whether an iterator's items are slices of one length.
            #[inline]
            pub fn is_even(self) -> Yes {
                Yes
            }
        }
    )*};
}

even!(ChunksExact Windows);

pub trait Uneven {
    #[inline]
    fn is_even(&self) -> No {
        No
    }
}

impl<T> Uneven for Witness<T> {}

/// Whether a shadow has no pointer and no buffer.
#[inline]
pub fn is_flat<S: Shadow>(_: Ptr<S>) -> bool {
    struct Flat(bool);
    impl Visit for Flat {
        #[inline]
        fn link<P: Copy>(&mut self, _: &mut P, _: &mut P) {
            self.0 = false;
        }
    }
    let mut flat = Flat(!S::OWNS && (size_of::<S>() > 0 || !S::Live::SET));
    { S::ZERO }.visit(&mut { S::ZERO }, &mut flat);
    flat.0
}

/// Whether a shadow is a constant's, or a pointer to one that is flat.
#[inline]
pub fn leads_to_flat<D: Shadow>(_: Ptr<D>) -> bool {
    struct Target(bool);
    impl Visit for Target {
        #[inline]
        fn pointer<S: Shadow>(&mut self, this: &mut Ptr<S>, _: &mut Ptr<S>) {
            self.0 = is_flat(*this);
        }
    }
    let mut target = Target(!D::Live::SET);
    { D::ZERO }.visit(&mut { D::ZERO }, &mut target);
    target.0
}

/// The iterations of a loop that has only some of them on the tape.
#[derive(Clone, Copy, Default)]
pub struct Sparse {
    /// One more than the number of the last that is on the tape. Each frame is followed by what this was before it.
    last: usize,
    count: usize,
}

impl Sparse {
    #[inline]
    pub fn note<M: Mode>(&mut self, tape: &mut Tape<M>, index: usize) {
        if M::REVERSE {
            tape.push(core::mem::replace(&mut self.last, index + 1));
        }
    }

    #[inline]
    pub fn of(self, count: usize) -> Self {
        Sparse { count, ..self }
    }

    /// The next iteration to reverse, and whether it is on the tape. The others count only if `all` do.
    #[inline]
    pub fn previous<M>(&mut self, tape: &mut Tape<M>, all: bool) -> Option<(usize, bool)> {
        self.count = if all { self.count } else { self.last }.checked_sub(1)?;
        let is_taped = self.count + 1 == self.last;
        if is_taped {
            self.last = tape.pop();
        }
        Some((self.count, is_taped))
    }
}

/// Whether the adjoint of a float, or a tangent of that, is NaN.
#[inline]
pub fn has_nan<M: Mode, D: Scalar<M>>(_: Witness<M>, variable: Ptr<D>) -> bool {
    variable.get().is_some_and(|shadow| !rules::damped(shadow.real().seed(), Num::ZERO).is_zero())
}

/// Whether a shadow is a float's, whose adjoint is zero. One with tangents never counts: a tracer gets past a zero seed.
#[inline]
pub fn has_no_adjoint<M: Mode, S: Shadow>(_: Witness<M>, variable: Ptr<S>) -> bool {
    let is_zero = |shadow: &S| (shadow as &dyn Any).downcast_ref().is_some_and(|real: &Real<M>| real.seed().is_zero());
    <M::Jet as Jet>::IsEmpty::SET && variable.inspect(is_zero) == Some(true)
}

/// The seed of a function that returns a float, if it is known before its forward sweep.
#[inline]
pub fn known<F: Flag, M: Mode>(seed: &Given<F, Real<M>>) -> Real<M> {
    seed.peek().copied().unwrap_or(Real::ZERO)
}

#[inline]
pub fn scaled<M: Mode>(seed: Real<M>, factor: f64) -> Real<M> {
    Real::from_adjoint(seed.seed() * Num::constant(factor))
}
