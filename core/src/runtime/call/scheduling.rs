//! What scheduling asks rustc about operators.

use super::operator::{Annotated, Arithmetic, Floats, Holding, Operand, Operator, Plain};
use crate::runtime::body::{Guard, num, terms};
use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Mode;
use crate::runtime::scalar::{Num, Number, rules};
use crate::runtime::shadow::{Real, alias};
use crate::runtime::witness::{Witness, witness};

/// The rule that was found for an operator.
pub trait OperatorRule {
    type HasFloats: Flag;
    type InLanes;
    type Handed;

    fn in_lanes(self) -> Self::InLanes;
    fn handed(self) -> Self::Handed;
}

impl<Op> OperatorRule for Floats<Op> {
    type HasFloats = Yes;
    type InLanes = Floats<InLanes<Op>>;
    type Handed = Floats<Handed<Op>>;

    #[inline]
    fn handed(self) -> Self::Handed {
        Floats(witness())
    }

    #[inline]
    fn in_lanes(self) -> Self::InLanes {
        Floats(witness())
    }
}

macro_rules! others {
    ($($Rule:ident)*) => {$(
        impl<Op> OperatorRule for $Rule<Op> {
            type HasFloats = No;
            type InLanes = Self;
            type Handed = Self;

            #[inline]
            fn handed(self) -> Self {
                self
            }

            #[inline]
            fn in_lanes(self) -> Self {
                self
            }
        }
    )*};
}

others!(Annotated Plain);

macro_rules! variations {
    ($($Variation:ident: $is_in_lanes:expr, $Holds:ty;)*) => {$(
        pub struct $Variation<Op>(Op);

        impl<Op: Arithmetic> Arithmetic for $Variation<Op> {
            type Rule = Op::Rule;
            const IS_IN_LANES: bool = $is_in_lanes;
            type Holds = $Holds;
            type ReadsA<A: Flag, B: Flag> = Op::ReadsA<A, B>;
            type ReadsB<A: Flag, B: Flag> = Op::ReadsB<A, B>;
            type ReadsResult<A: Flag, B: Flag> = Op::ReadsResult<A, B>;
        }

        impl<Op: Operator<A, B>, A, B> Operator<A, B> for $Variation<Op> {
            type Output = Op::Output;

            #[inline]
            #[track_caller]
            fn apply(a: A, b: B) -> Op::Output {
                Op::apply(a, b)
            }
        }
    )*};
}
variations! {
    InLanes: true, Op::Holds;
    Handed: Op::IS_IN_LANES, No;
}

/// The seed of an operator that is handed its operands, unless it `LacksFloats`.
#[inline]
pub fn hand<M: Mode, LacksFloats: Holding, S>(
    _: Witness<M>,
    _: LacksFloats,
    seed: S,
    at: [Num<M::Jet>; 2],
) -> LacksFloats::Seed<S, M::Jet> {
    LacksFloats::join(seed, at)
}

// Method lookup prefers this to the trait below, where its bound holds.
impl<T: Number> Witness<T> {
    #[inline]
    pub fn is_number(self) -> Yes {
        Yes
    }
}

pub trait NoNumber {
    #[inline]
    fn is_number(&self) -> No {
        No
    }
}

impl<T> NoNumber for Witness<T> {}

#[inline]
pub fn has_floats<R: OperatorRule>(_: R::HasFloats, rule: R) -> R {
    rule
}

#[inline]
pub fn lacks_floats<R: OperatorRule>(_: <R::HasFloats as Flag>::Opposite, rule: R) -> R {
    rule
}

/// A flag that, if it is set, says that a `T` with the shadow `D` is a float.
pub trait Factor<M: Mode, T: ?Sized, D>: Flag {
    fn operand(factor: (&T, Ptr<D>)) -> Num<M::Jet>;
}

impl<M: Mode, T: ?Sized, D> Factor<M, T, D> for No {
    #[inline]
    fn operand(_: (&T, Ptr<D>)) -> Num<M::Jet> {
        Num::UNREAD
    }
}

impl<M: Mode, T: Number, D: Operand<M>> Factor<M, T, D> for Yes {
    #[inline]
    fn operand((value, shadow): (&T, Ptr<D>)) -> Num<M::Jet> {
        num(witness::<M>(), value.widen(), alias(shadow).read().0)
    }
}

#[inline]
pub fn operand_if<M: Mode, F: Factor<M, T, D>, T: ?Sized, D>(_: Witness<M>, _: F, value: (&T, Ptr<D>)) -> Num<M::Jet> {
    F::operand(value)
}

/// The seed of the other operand of a product or a quotient.
#[inline]
pub fn times<M: Mode, F: Factor<M, T, D>, T: ?Sized, D>(
    _: F,
    seed: Real<M>,
    factor: (&T, Ptr<D>),
    divides: bool,
) -> Real<M> {
    let (mut at, guard, first) = ([Num::UNREAD; 4], Guard { products: true, in_lanes: false }, [true, false, false]);
    at[1] = F::operand(factor);
    match (F::SET, divides) {
        (false, _) => seed,
        (_, true) => terms((rules::Div, guard), seed, at, first)[0],
        (_, false) => terms((rules::Mul, guard), seed, at, first)[0],
    }
}
