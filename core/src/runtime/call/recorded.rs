//! Rules whose steps are only known at run time, such as a sort, or an iterator that is passed around.
//!
//! Such a rule is written forward only. It moves [`Held`] shadows, and each move records its own reverse.

use crate::runtime::flag::Flag;
use crate::runtime::memory::{Arguments, Labelled, Letter, Parcel, Ptr, Stage, Tape, by_words, post};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Pullback, Shadow, ZeroOf, accumulate, for_tuples, load, record, store, withdraw};
use crate::runtime::witness::Witness;
use core::any::Any;
use core::mem::offset_of;

/// The shadow of a value that is in no place, with a cell where its adjoint gathers.
#[derive(Clone, Copy)]
pub struct Held<S> {
    pub shadow: S,
    pub cell: Ptr<S>,
}

/// Gives `shadow` an empty cell, and records a step that is given what has gathered there.
#[inline]
pub fn hold<M: Mode, S: Shadow>(
    tape: &mut Tape<M>,
    shadow: S,
    reverse: impl FnOnce(&mut Tape<M>, S) + Copy,
) -> Held<S> {
    if !M::REVERSE {
        return Held::bare(shadow);
    }
    let cell = tape.reserve::<S>(1).start();
    cell.set(S::ZERO);
    tape.push_step(move |tape| {
        let seed = withdraw(tape.vacate::<S>(1).start());
        reverse(tape, seed);
    });
    Held { shadow, cell }
}

impl<S: Shadow> Held<S> {
    /// For a shadow that has no adjoint to gather: a pointer, a buffer, or that of a constant.
    #[inline]
    pub fn bare(shadow: S) -> Self {
        Held { shadow, cell: Ptr::NULL }
    }

    #[inline]
    pub fn constant<M: Mode, T: ?Sized>(tape: &mut Tape<M>, value: &T) -> Self
    where
        S: ZeroOf<T>,
    {
        Held::bare(S::zero_of(tape, value))
    }

    /// Reads a place by value.
    #[inline]
    pub fn read<M: Mode>(tape: &mut Tape<M>, place: Ptr<S>) -> Self {
        hold(tape, load(place), move |_, seed| accumulate(place, seed))
    }

    /// Assigns to a place.
    #[inline]
    #[track_caller]
    pub fn write<M: Mode>(self, tape: &mut Tape<M>, place: Ptr<S>) {
        store(tape, place, self.shadow);
        let cell = self.cell;
        record(tape, move |_| accumulate(cell, withdraw(place)));
    }

    /// Unpacks a parcel. Its sender may have had a constant, or a reference that is coerced on the way.
    #[inline]
    pub fn from_parcel(parcel: &dyn Parcel) -> Option<Self> {
        parcel.is_live().then(|| {
            let mut held = Held::bare(S::ZERO);
            parcel.unpack(&mut held.shadow, &mut held.cell);
            held
        })
    }

    #[cold]
    #[inline(never)]
    fn coerced(parcel: &dyn Parcel) -> Self {
        Held::from_parcel(parcel).expect("the parcel is live")
    }

    /// What was last left in a letter, unless it is a constant. `copy` reads it.
    #[inline]
    pub fn from_letter(letter: &Letter<'_>, copy: impl FnOnce(&Self) -> Self) -> Option<Self> {
        matches!(letter.stage, Stage::Answer | Stage::Offer).then_some(())?;
        letter.latest.get().map(copy).or_else(|| Some(by_words(&Held::coerced(letter.latest.open()?))))
    }

    /// The argument of a closure, unless it is a constant.
    #[inline]
    pub fn argument(letter: &Letter<'_>, index: usize) -> Option<Self> {
        let Some(Arguments { labelled, any }) = letter.arguments else { return Held::from_letter(letter, by_words) };
        match labelled.get(index).and_then(Labelled::get) {
            Some(same) => same.copied(),
            None => Some(any(index)).filter(|parcel| parcel.is_live()).map(|parcel| by_words(&Held::coerced(parcel))),
        }
    }
}

impl<S: Shadow> Parcel for Held<S> {
    #[inline]
    fn is_live(&self) -> bool {
        S::Live::SET
    }

    #[inline]
    fn unpack(&self, shadow: &mut dyn Any, cell: &mut dyn Any) {
        assert!(
            self.shadow.offer(shadow),
            "cotangent: an active value goes to or from a closure or an iterator as a type that has no derivative; \
             derive `Differentiable` for that type, or wrap the value in `constant(..)`"
        );
        if let Some(cell) = cell.downcast_mut() {
            *cell = self.cell;
        }
    }
}

/// A tuple of shadows, which can be split into a tuple of [`Held`].
pub trait HoldAll: Shadow {
    type Held: Parcels;

    fn split(whole: Held<Self>) -> Self::Held;
}

/// A tuple of [`Held`].
pub trait Parcels {
    fn get(&self, index: usize) -> &dyn Parcel;
    fn any_is_live(&self) -> bool;

    #[inline]
    fn labelled(&self) -> impl AsRef<[Labelled<'_>]> {
        []
    }

    /// Runs `call` with these in the mailbox, and then `finish` on the letter.
    #[inline]
    fn post<M: Mode, R, Out>(
        &self,
        tape: &mut Tape<M>,
        call: impl FnOnce() -> R,
        finish: impl FnOnce(&Letter<'_>, R) -> Out,
    ) -> Out {
        let labelled = self.labelled();
        let arguments = Arguments { labelled: labelled.as_ref(), any: &|index| self.get(index) };
        post(tape, Some(arguments), call, |_, letter, result| finish(letter, result))
    }
}

macro_rules! tuple {
    ($($S:ident $T:ident $V:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)] // In the empty tuple.
        impl<$($S: Shadow),*> HoldAll for ($($S,)*) {
            type Held = ($(Held<$S>,)*);

            #[inline]
            fn split(whole: Held<Self>) -> Self::Held {
                ($(Held { shadow: whole.shadow.$index, cell: whole.cell.field(offset_of!(Self, $index)) },)*)
            }
        }

        impl<$($S: Shadow),*> Parcels for ($(Held<$S>,)*) {
            #[inline]
            fn get(&self, index: usize) -> &dyn Parcel {
                match index {
                    $($index => &self.$index,)*
                    _ => unreachable!("a closure takes as many arguments as it is given"),
                }
            }

            #[inline]
            fn any_is_live(&self) -> bool {
                false $(|| $S::Live::SET)*
            }

            #[inline]
            fn labelled(&self) -> impl AsRef<[Labelled<'_>]> {
                [$(Labelled::new(&self.$index)),*]
            }
        }
    };
}

for_tuples!(tuple);

/// Runs a rule that records its steps.
#[inline]
pub fn record_rule<M: Mode, D: HoldAll, R, S: Shadow>(
    tape: &mut Tape<M>,
    shadows: D,
    rule: impl FnOnce(&mut Tape<M>, D::Held) -> (R, Held<S>),
) -> (R, Held<S>) {
    let mut cell = Ptr::NULL;
    if M::REVERSE {
        cell = tape.reserve::<D>(1).start();
        cell.set(D::ZERO);
        tape.push_fence();
    }
    rule(tape, D::split(Held { shadow: shadows, cell }))
}

/// The pullback of [`record_rule`], from the cell of its result.
#[inline]
pub fn replay<M, S: Shadow, D: Shadow>(result: Ptr<S>, _: Witness<D>) -> impl Pullback<M, S, D> {
    move |tape: &mut Tape<M>, seed| {
        accumulate(result, seed);
        tape.unwind();
        withdraw(tape.vacate::<D>(1).start())
    }
}

/// Makes a variant of a rule that records its steps. It is a macro so that the pullback's type does not hold the rule's.
macro_rules! recorded {
    ($tape:expr, $shadows:expr, $rule:expr $(,)?) => {{
        let shadows = $shadows;
        let (value, result) = $crate::runtime::call::record_rule($tape, shadows, $rule);
        (value, result.shadow, $crate::runtime::call::replay(result.cell, $crate::runtime::witness::type_of(&shadows)))
    }};
}

pub(crate) use recorded;
