//! The one way for a value to enter a variable, a field or a parameter.
//!
//! A constant is given a zero shadow, and a pointer is coerced as its reference is. An active value has no way into a
//! place whose shadow is [`Inert`], which is what keeps Const constant.

use super::canonical::ZeroOf;
use super::compound::{Boxed, Lifted};
use super::parts::{Buf, Live, Pullback, Shadow, Visit};
use crate::runtime::flag::Inert;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;

/// The shadow `Self`, of a `T`, can become a `To`.
#[diagnostic::on_unimplemented(
    message = "an active `{T}` goes where its derivative would be lost",
    label = "this is active",
    note = "the argument or field that receives it is Const, or its type does not derive `Differentiable`",
    note = "make that one differentiable, or wrap the value in `constant(..)` if its derivative is meant to be dropped"
)]
pub trait Admit<To, T: ?Sized>: Shadow {
    /// Whether `forward` records steps.
    const RECORDS: bool = false;

    fn forward<M: Mode>(self, tape: &mut Tape<M>, value: &T) -> To;

    #[inline]
    fn reverse(_seed: To) -> Self {
        Self::ZERO
    }
}

impl<T: ?Sized, S: Live> Admit<S, T> for S {
    #[inline]
    fn forward<M: Mode>(self, _: &mut Tape<M>, _: &T) -> S {
        self
    }

    #[inline]
    fn reverse(seed: S) -> S {
        seed
    }
}

impl<T: ?Sized, S: ZeroOf<T>> Admit<S, T> for Inert {
    const RECORDS: bool = S::OWNS;

    #[inline]
    fn forward<M: Mode>(self, tape: &mut Tape<M>, value: &T) -> S {
        S::zero_of(tape, value)
    }
}

/// The shadow of a parameter that takes whichever shadow its argument has.
#[derive(Clone, Copy)]
pub struct AsIs<S>(pub S);

impl<S: Shadow> Shadow for AsIs<S> {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = AsIs(S::ZERO);
    const OWNS: bool = S::OWNS;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        self.0.visit(&mut other.0, visitor);
    }
}

impl<T: ?Sized, S: Live> Admit<AsIs<S>, T> for S {
    #[inline]
    fn forward<M: Mode>(self, _: &mut Tape<M>, _: &T) -> AsIs<S> {
        AsIs(self)
    }

    #[inline]
    fn reverse(seed: AsIs<S>) -> S {
        seed.0
    }
}

/// One step of `*`.
#[diagnostic::on_unimplemented(
    message = "cotangent cannot differentiate through this `Deref`",
    note = "name the field that it leads to, as in `self.0`"
)]
pub trait Follow {
    type Target: ?Sized;

    fn follow(this: Ptr<Self>) -> Ptr<Self::Target>;
}

impl<S: ?Sized> Follow for Ptr<S>
where
    Self: Shadow,
{
    type Target = S;

    #[inline]
    fn follow(this: Ptr<Self>) -> Self {
        this.get().unwrap_or(Self::ZERO)
    }
}

impl<S: Shadow> Follow for Boxed<S> {
    type Target = S;

    #[inline]
    fn follow(this: Ptr<Self>) -> Ptr<S> {
        this.get().unwrap_or(Self::ZERO).0.items().start()
    }
}

impl<S: Shadow> Follow for Buf<S> {
    type Target = [S];

    #[inline]
    fn follow(this: Ptr<Self>) -> Ptr<[S]> {
        this.get().unwrap_or(Self::ZERO).items()
    }
}

impl<S: Shadow, const N: usize> Follow for [S; N] {
    type Target = [S];

    #[inline]
    fn follow(this: Ptr<Self>) -> Ptr<[S]> {
        this.field::<S>(0).run(N)
    }
}

impl Follow for Inert {
    type Target = Inert;

    #[inline]
    fn follow(this: Ptr<Self>) -> Ptr<Self> {
        this
    }
}

/// Rust's deref coercions. Coherence allows no recursion here, so each chain of up to three pointers has an impl.
macro_rules! coercions {
    ($([$($Pointer:ident)*])*) => {$(
        coercions!(@one [$($Pointer)* Buf] [S: Shadow] S => [S]);
        coercions!(@array [$($Pointer)*]);
        coercions!(@pointers [$($Pointer)*]);
    )*};
    (@array [$($Pointer:ident)*]) => {
        coercions!(@impl [S: Shadow, const N: usize] coercions!(@type [$($Pointer)*] [S; N]) => [S], [$($Pointer)* Array]);
    };
    (@pointers []) => {};
    (@pointers [Ptr]) => { coercions!(@one [Ptr] [S: ?Sized] S => S); };
    (@pointers [$First:ident Ptr]) => { coercions!(@one [$First Ptr] [S: ?Sized] S => S); };
    (@pointers [$($Pointer:ident)*]) => { coercions!(@one [$($Pointer)*] [S: Shadow] S => S); };
    (@one $steps:tt $generics:tt $Inner:ty => $To:ty) => {
        coercions!(@impl $generics coercions!(@type $steps $Inner) => $To, $steps);
    };
    (@type [] $Inner:ty) => { $Inner };
    (@type [$First:ident $($Rest:ident)*] $Inner:ty) => { $First<coercions!(@type [$($Rest)*] $Inner)> };
    (@impl [$($generics:tt)*] $From:ty => $To:ty, [$($step:ident)*]) => {
        impl<T: ?Sized, $($generics)*> Admit<Ptr<$To>, T> for Ptr<$From>
        where
            Ptr<$To>: Shadow,
        {
            #[inline]
            fn forward<M: Mode>(self, _: &mut Tape<M>, _: &T) -> Ptr<$To> {
                let pointer = self;
                $(let pointer = coercions!(@step $step pointer);)*
                pointer
            }
        }
    };
    (@step $step:ident $pointer:ident) => { Follow::follow($pointer) };
}

coercions!([] [Ptr] [Boxed] [Ptr Ptr] [Ptr Boxed] [Boxed Ptr] [Boxed Boxed] [Ptr Ptr Ptr]);

/// Converts `shadow`, which is that of `value`. The pullback converts the seed back.
#[inline]
pub fn admit<M: Mode, T: ?Sized, From: Admit<To, T>, To: Shadow>(
    tape: &mut Tape<M>,
    shadow: From,
    value: &T,
) -> (To, impl Pullback<M, To, (From,)> + use<M, T, From, To>) {
    if M::REVERSE && From::RECORDS {
        tape.push_fence();
    }
    let pullback = |tape: &mut Tape<M>, seed| {
        if From::RECORDS {
            tape.unwind();
        }
        (From::reverse(seed),)
    };
    (shadow.forward(tape, value), pullback)
}

/// A pointer to a closure is a closure.
macro_rules! closures {
    ($($Pointer:ty),*) => {$(
        impl<T: ?Sized> Admit<Lifted, T> for $Pointer {
            #[inline]
            fn forward<M: Mode>(self, _: &mut Tape<M>, _: &T) -> Lifted {
                Lifted
            }
        }
    )*};
}

closures!(Ptr<Lifted>, Ptr<Ptr<Lifted>>, Boxed<Lifted>, Ptr<Boxed<Lifted>>);
