//! The conversion of all the shadows of a call to those that its callee takes.

use super::callee::{ByCopy, ByMut, ByRef, ByValue, Ignored, ObjectByMut, ObjectByRef, Skipped};
use crate::runtime::flag::{And, Flag, Flags, Inert, No, Or, Yes};
use crate::runtime::memory::{Ptr, Seen, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Admit, Live, Pullback, Shadow, ZeroOf, accumulate, admit, for_tuples, load};

/// The shadows `Self`, of the `Values`, can become `To`. `Receiver` says how the first is passed.
pub trait AdmitAll<M, Receiver, To, Values>: Shadow {
    /// Whether one of the arguments that `Lends` lists is a constant, and has nowhere to put a derivative.
    type LendsConstant<Lends: Flags>: Flag;

    fn admit_all(
        self,
        tape: &mut Tape<M>,
        values: Values,
    ) -> (To, impl Pullback<M, To, Self> + use<Self, M, Receiver, To, Values>);
}

impl<M, Receiver, Values, From: Shadow> AdmitAll<M, Receiver, Skipped, Values> for From {
    type LendsConstant<Lends: Flags> = No;

    fn admit_all(
        self,
        _: &mut Tape<M>,
        _: Values,
    ) -> (Skipped, impl Pullback<M, Skipped, Self> + use<From, M, Receiver, Values>) {
        (Skipped, |_: &mut Tape<M>, _| From::ZERO)
    }
}

/// The shadows of a callee that is generic over them, and so takes them as they are.
#[derive(Clone, Copy)]
pub struct Verbatim<D>(pub D);

impl<M, Receiver, Values, From: Shadow> AdmitAll<M, Receiver, Verbatim<From>, Values> for From {
    type LendsConstant<Lends: Flags> = No;

    #[inline]
    fn admit_all(
        self,
        _: &mut Tape<M>,
        _: Values,
    ) -> (Verbatim<From>, impl Pullback<M, Verbatim<From>, Self> + use<From, M, Receiver, Values>) {
        (Verbatim(self), |_: &mut Tape<M>, Verbatim(seeds)| seeds)
    }
}

/// [`Admit`] for the first argument, which may be a receiver that is copied from behind a pointer.
pub trait AdmitFirst<M, From, To, T> {
    fn admit(
        tape: &mut Tape<M>,
        shadow: From,
        value: &T,
    ) -> (To, impl Pullback<M, To, (From,)> + use<Self, M, From, To, T>);
}

macro_rules! as_any_other {
    ($($Receiver:ident),*) => {$(
        impl<M: Mode, U: ?Sized, From: Admit<To, T>, To: Shadow, T> AdmitFirst<M, From, To, T> for $Receiver<U> {
            #[inline]
            fn admit(tape: &mut Tape<M>, shadow: From, value: &T) -> (To, impl Pullback<M, To, (From,)> + use<U, M, From, To, T>) {
                admit(tape, shadow, value)
            }
        }
    )*};
}

as_any_other!(ByValue, ByMut, ByRef, ObjectByMut, ObjectByRef, Ignored);

impl<M: Mode, U: ?Sized, To: ZeroOf<T>, T> AdmitFirst<M, Inert, To, T> for ByCopy<U> {
    #[inline]
    fn admit(tape: &mut Tape<M>, shadow: Inert, value: &T) -> (To, impl Pullback<M, To, (Inert,)> + use<U, M, To, T>) {
        admit(tape, shadow, value)
    }
}

impl<M: Mode, U: ?Sized, S, To: Shadow, T> AdmitFirst<M, Ptr<S>, To, T> for ByCopy<U>
where
    Ptr<S>: Live + Admit<Ptr<To>, T>,
{
    #[inline]
    fn admit(
        tape: &mut Tape<M>,
        shadow: Ptr<S>,
        value: &T,
    ) -> (To, impl Pullback<M, To, (Ptr<S>,)> + use<U, M, S, To, T>) {
        let place = shadow.forward(tape, value);
        let pullback = move |_: &mut Tape<M>, seed| {
            accumulate(place, seed);
            (Ptr::NULL,)
        };
        (load(place), pullback)
    }
}

pub trait Not: Flag {
    type Not: Flag;
}

impl Not for Yes {
    type Not = No;
}

impl Not for No {
    type Not = Yes;
}

macro_rules! lends_constant {
    ($Lends:ty;) => { No };
    ($Lends:ty; $From:ident $To:ident $($rest:ident)*) => {
        Or<
            And<<$Lends as Flags>::Head, And<$To::Live, <$From::Live as Not>::Not>>,
            lends_constant!(<$Lends as Flags>::Tail; $($rest)*),
        >
    };
}

/// Runs the pullbacks last first.
macro_rules! backwards {
    ($tape:ident $pullbacks:ident $seeds:ident $out:ident;) => {};
    ($tape:ident $pullbacks:ident $seeds:ident $out:ident; $index:tt $($rest:tt)*) => {
        backwards!($tape $pullbacks $seeds $out; $($rest)*);
        ($out.$index,) = ($pullbacks.$index)($tape, $seeds.$index);
    };
}

macro_rules! tuple {
    () => {
        impl<M, Receiver> AdmitAll<M, Receiver, (), ()> for () {
            type LendsConstant<Lends: Flags> = No;

            fn admit_all(self, _: &mut Tape<M>, (): ()) -> ((), impl Pullback<M, (), ()> + use<M, Receiver>) {
                ((), |_: &mut Tape<M>, ()| ())
            }
        }
    };
    ($First:ident $TFirst:ident $VFirst:ident $zero:tt $($From:ident $To:ident $V:ident $index:tt)*) => {
        impl<M: Mode, Receiver, $First: Shadow<Live: Not>, $TFirst: Shadow, $VFirst, $($From, $To: Shadow, $V),*>
            AdmitAll<M, Receiver, ($TFirst, $($To,)*), (Seen<$VFirst>, $(Seen<$V>,)*)> for ($First, $($From,)*)
        where
            Receiver: AdmitFirst<M, $First, $TFirst, $VFirst>,
            $($From: Admit<$To, $V> + Shadow<Live: Not>,)*
        {
            type LendsConstant<Lends: Flags> = lends_constant!(Lends; $First $TFirst $($From $To)*);

            #[inline]
            fn admit_all(
                self,
                tape: &mut Tape<M>,
                values: (Seen<$VFirst>, $(Seen<$V>,)*),
            ) -> (
                ($TFirst, $($To,)*),
                impl Pullback<M, ($TFirst, $($To,)*), Self> + use<M, Receiver, $First, $TFirst, $VFirst, $($From, $To, $V),*>,
            ) {
                let admitted = (Receiver::admit(tape, self.0, values.0.get()), $(admit(tape, self.$index, values.$index.get()),)*);
                let pullbacks = (admitted.0.1, $(admitted.$index.1,)*);
                let pullback = move |tape: &mut Tape<M>, seeds: ($TFirst, $($To,)*)| {
                    let mut out = Self::ZERO;
                    backwards!(tape pullbacks seeds out; $zero $($index)*);
                    out
                };
                ((admitted.0.0, $(admitted.$index.0,)*), pullback)
            }
        }
    };
}

for_tuples!(tuple);
