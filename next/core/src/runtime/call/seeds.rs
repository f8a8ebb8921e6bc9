//! What rustc can tell of whether a seed is known early.

use super::iterate::Iterate;
use super::locate::Locate;
use super::operator::{Annotated, Floats, Operand, Plain};
use crate::runtime::body::{num, term, unread_num};
use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Mode;
use crate::runtime::scalar::{Number, rules};
use crate::runtime::shadow::{Real, Shadow, alias};
use crate::runtime::witness::{Witness, witness};

/// The rule that was found for an operator.
pub trait OperatorRule {
    type HasFloats: Flag;
}

impl<Op> OperatorRule for Floats<Op> {
    type HasFloats = Yes;
}

impl<Op> OperatorRule for Annotated<Op> {
    type HasFloats = No;
}

impl<Op> OperatorRule for Plain<Op> {
    type HasFloats = No;
}

#[inline]
pub fn has_floats<R: OperatorRule>(_: R::HasFloats, rule: R) -> R {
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
        let (mode, mut at, mut product) = (witness::<M>(), [unread_num(); 4], Real::ZERO);
        at[1] = num(mode, value.widen(), alias(shadow).read().0);
        if divides {
            term(mode, (rules::Div, 0, false), seed.seed(), at, Ptr::to(&mut product));
        } else {
            term(mode, (rules::Mul, 0, true), seed.seed(), at, Ptr::to(&mut product));
        }
        product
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

/// Whether an iterator's shadow keeps no state, and records nothing.
#[inline]
pub fn is_direct<M: Mode, I: Iterator, D: Iterate<M, I>>(
    _: Witness<M>,
    _: &I,
    _: Ptr<D>,
) -> <D::Finder as Locate<I::Item>>::Direct {
    Default::default()
}
