//! What scheduling asks rustc about operators.

use super::operator::{Annotated, Arithmetic, Floats, Operand, Operator, Plain};
use crate::runtime::body::{Guard, num, terms};
use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Mode;
use crate::runtime::scalar::{Num, Number, rules};
use crate::runtime::shadow::{Real, alias};
use crate::runtime::witness::witness;

/// The rule that was found for an operator.
pub trait OperatorRule {
    type HasFloats: Flag;
    type InLanes;

    fn in_lanes(self) -> Self::InLanes;
}

impl<Op> OperatorRule for Floats<Op> {
    type HasFloats = Yes;
    type InLanes = Floats<InLanes<Op>>;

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

            #[inline]
            fn in_lanes(self) -> Self {
                self
            }
        }
    )*};
}

others!(Annotated Plain);

pub struct InLanes<Op>(Op);

impl<Op: Arithmetic> Arithmetic for InLanes<Op> {
    type Rule = Op::Rule;
    const IS_IN_LANES: bool = true;
    type ReadsA<A: Flag, B: Flag> = Op::ReadsA<A, B>;
    type ReadsB<A: Flag, B: Flag> = Op::ReadsB<A, B>;
    type ReadsResult<A: Flag, B: Flag> = Op::ReadsResult<A, B>;
}

impl<Op: Operator<A, B>, A, B> Operator<A, B> for InLanes<Op> {
    type Output = Op::Output;

    #[inline]
    #[track_caller]
    fn apply(a: A, b: B) -> Op::Output {
        Op::apply(a, b)
    }
}

#[inline]
pub fn has_floats<R: OperatorRule>(_: R::HasFloats, rule: R) -> R {
    rule
}

#[inline]
pub fn lacks_floats<R: OperatorRule>(_: <R::HasFloats as Flag>::Opposite, rule: R) -> R {
    rule
}

/// A flag that, if it is set, says that a `T` with the shadow `D` is a float.
pub trait Factor<M: Mode, T: ?Sized, D> {
    fn times(seed: Real<M>, factor: (&T, Ptr<D>), divides: bool) -> Real<M>;
}

impl<M: Mode, T: ?Sized, D> Factor<M, T, D> for No {
    #[inline]
    fn times(seed: Real<M>, _: (&T, Ptr<D>), _: bool) -> Real<M> {
        seed
    }
}

impl<M: Mode, T: Number, D: Operand<M>> Factor<M, T, D> for Yes {
    #[inline]
    fn times(seed: Real<M>, (value, shadow): (&T, Ptr<D>), divides: bool) -> Real<M> {
        let (mut at, guard, first) =
            ([Num::UNREAD; 4], Guard { products: true, in_lanes: false }, [true, false, false]);
        at[1] = num(witness::<M>(), value.widen(), alias(shadow).read().0);
        if divides {
            terms((rules::Div, guard), seed, at, first)[0]
        } else {
            terms((rules::Mul, guard), seed, at, first)[0]
        }
    }
}

/// The seed of the other operand of a product or a quotient.
#[inline]
pub fn times<M: Mode, F: Factor<M, T, D>, T: ?Sized, D>(
    _: F,
    seed: Real<M>,
    factor: (&T, Ptr<D>),
    divides: bool,
) -> Real<M> {
    F::times(seed, factor, divides)
}
