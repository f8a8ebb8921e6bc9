//! A call site. It holds both the plain call and the variant's, and its type says which one runs.

use super::arguments::AdmitAll;
use super::callee::{Absent, Callee, Decides, Lifts, Missing, Never, Observes, Style, Tied, Untied, confirm};
use crate::runtime::body::Plain;
use crate::runtime::flag::{And, Flag, Flags, No, Yes};
use crate::runtime::memory::Tape;
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Keep, Pullback, Shadow, keep, restore};
use crate::runtime::trial;
use crate::runtime::witness::{Witness, unreached, witness};
use core::marker::PhantomData;

/// `S` is the callee's style, and `Active` says whether any argument is active.
pub struct Site<S, Active>(PhantomData<(S, Active)>);

#[inline]
pub fn site<S, Active>() -> Site<S, Active> {
    Site(PhantomData)
}

/// The type of a call, from that of the plain one.
pub trait Outcome<Plain, Out> {
    fn outcome(plain: Plain) -> Out;
}

macro_rules! tied {
    ($($Style:ident),*) => {$(
        impl<T> Outcome<T, T> for $Style {
            #[inline]
            fn outcome(plain: T) -> T {
                plain
            }
        }
    )*};
}

tied!(Tied, Absent, Observes);

impl<T: Plain> Outcome<T, T> for Decides {
    #[inline]
    fn outcome(plain: T) -> T {
        plain
    }
}

macro_rules! untied {
    ($($Style:ident),*) => {$(
        impl<T, Out> Outcome<T, Out> for $Style {
            fn outcome(_: T) -> Out {
                unreached()
            }
        }
    )*};
}

untied!(Untied, Lifts);

/// `()` for [`Yes`], and a type without values for [`No`].
pub trait Guard: Flag {
    type Passage;

    fn pass() -> Self::Passage;
}

impl Guard for Yes {
    type Passage = ();

    #[inline]
    fn pass() {}
}

impl Guard for No {
    type Passage = Never;

    fn pass() -> Never {
        unreached()
    }
}

#[diagnostic::on_unimplemented(
    message = "a Const buffer is lent to a function that may write an active value to it",
    label = "one of the `&mut` arguments is Const",
    note = "declare the buffer differentiable here, or Const in the function that it is lent to"
)]
pub trait NoConstantLent {}

impl NoConstantLent for No {}

impl<S: Style, Active: Flag> Site<S, Active> {
    #[inline]
    pub fn is_plain(&self) -> bool {
        !<S::Runs<Active>>::SET
    }

    /// Whether the variant is what runs.
    #[inline]
    pub fn runs(&self) -> S::Runs<Active> {
        Default::default()
    }

    #[inline]
    pub fn plain<Plain, Out>(&self, value: Plain) -> Out
    where
        S: Outcome<Plain, Out>,
    {
        S::outcome(value)
    }

    /// Settles the site's type. Borrow checking goes on from here only if the variant is what runs.
    #[inline]
    pub fn enter<B, R, W, L, From: Shadow<Live = Active>>(
        &self,
        _: &Callee<B, R, W, L, S>,
        _: &From,
    ) -> <S::Runs<Active> as Guard>::Passage
    where
        S::Runs<Active>: Guard,
    {
        <S::Runs<Active> as Guard>::pass()
    }

    /// Panics unless the companion that was found `is_right`, or is not used.
    #[inline]
    #[track_caller]
    pub fn confirm(&self, is_right: bool, name: &str) {
        confirm(is_right || self.is_plain(), name);
    }

    /// Whether active values go to a function that has no derivative.
    #[inline]
    pub fn refuses(&self) -> And<S::Refuses, Active> {
        Default::default()
    }

    /// The same, where those values may hold a float.
    #[inline]
    pub fn loses<From: Shadow>(&self, _: &From) -> And<And<S::Refuses, Active>, From::Holds> {
        Default::default()
    }

    /// Borrow checking goes on from here only if [`refuses`](Self::refuses) is set.
    #[inline]
    pub fn if_refused(&self) -> <And<S::Refuses, Active> as Guard>::Passage
    where
        And<S::Refuses, Active>: Guard,
    {
        <And<S::Refuses, Active> as Guard>::pass()
    }

    #[inline]
    pub fn admit<M: Mode, B, R, W, L: Flags, To, Values, From: AdmitAll<M, R, To, Values>>(
        &self,
        tape: &mut Tape<M>,
        _: &Callee<B, R, W, L, S>,
        shadows: From,
        values: Values,
    ) -> (To, impl Pullback<M, To, From> + use<S, Active, M, B, R, W, L, To, Values, From>)
    where
        And<Active, From::LendsConstant<L>>: NoConstantLent,
    {
        trial::descend::<M>();
        // The variant runs for the sake of its type. Its closures are not lifted, and so will not answer.
        if !Active::SET {
            tape.begin_idle();
        }
        shadows.admit_all(tape, values)
    }

    /// The shadow of the call's result, and the pullback of the whole call. That has no size for a plain call.
    #[inline]
    #[allow(clippy::type_complexity)]
    pub fn finish<M, From: Shadow, To, Out: Shadow, A: Pullback<M, To, From>, P: Pullback<M, Out, To>>(
        &self,
        tape: &mut Tape<M>,
        admitted: A,
        shadow: Out,
        pullback: P,
    ) -> (
        Keep<And<Out::Live, S::Keeps<Active>>, Out>,
        impl Pullback<M, Keep<And<Out::Live, S::Keeps<Active>>, Out>, From> + use<S, Active, M, From, To, Out, A, P>,
    ) {
        if !Active::SET {
            tape.end_idle();
        }
        let held = <S::Runs<Active>>::wrap(|| (admitted, pullback));
        let whole = move |tape: &mut Tape<M>, seed| match <S::Runs<Active>>::unwrap::<(A, P)>(held) {
            Some((admitted, pullback)) => {
                let seeds = pullback(tape, restore::<And<Out::Live, S::Keeps<Active>>, Out>(seed));
                admitted(tape, seeds)
            }
            None => From::ZERO,
        };
        (keep::<And<Out::Live, S::Keeps<Active>>, Out>(shadow), whole)
    }
}

/// Drops a callee whose arguments are all constant, since their types need not meet the bounds of its variant.
pub struct Gate<K, Active>(Witness<(K, Active)>);

#[inline]
#[allow(clippy::type_complexity)]
pub fn gate<B, R, W, L, S: Style, Active: Flag>(
    _: Callee<B, R, W, L, S>,
    _: Active,
) -> Gate<Callee<B, R, W, L, S>, S::Keeps<Active>> {
    Gate(witness())
}

impl<K: Default> Gate<K, Yes> {
    #[inline]
    pub fn open(self) -> K {
        K::default()
    }
}

/// The marker of a generic function, with arbitrary arguments. Nothing else settles those of a callee that is dropped.
pub trait Arbitrary {}

pub trait GenericGate: Sized {
    #[inline]
    fn open(self) -> Missing {
        Missing::default()
    }
}

impl<B: Arbitrary, R, W, L, S> GenericGate for Gate<Callee<B, R, W, L, S>, No> {}

pub trait ClosedGate {
    #[inline]
    fn open(&self) -> Missing {
        Missing::default()
    }
}

impl<K, Active> ClosedGate for Gate<K, Active> {}
