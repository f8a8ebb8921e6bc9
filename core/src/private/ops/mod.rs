//! Operators and conversions on values whose type the macro does not know.
//!
//! `Self` is the activity of the operands: `No` runs the plain operator, and `Yes` is implemented
//! here for numbers, and by `#[autodiff]` for each annotated impl.
#![allow(refining_impl_trait)]

mod numbers;
mod second;
mod unary;

pub use numbers::*;
pub use second::*;
pub use unary::*;

use super::{Argument, Batch, Flag, Inert, No, Region, Slot, Slots};
use core::marker::PhantomData;

/// A unary operator has `()` for its right operand, and a compound assignment `&mut` on its left.
#[diagnostic::on_unimplemented(
    message = "this operator has no derivative for `{A}` and `{B}`",
    label = "an active value is used here",
    note = "mark the operator's impl #[autodiff], or wrap the operands in `constant(..)`"
)]
#[allow(clippy::type_complexity)]
pub trait Operator<Op, A, B>: Sized {
    type Output;
    type Left: Region + ?Sized;
    type Right: Region + ?Sized;
    type Result: Region<Owned = Self::Result>;

    fn frule<L: Argument, R: Argument, const W: usize>(
        self,
        left: A,
        right: B,
        left_use: &L,
        right_use: &R,
        d_left: Slots<'_, Self::Left, W>,
        d_right: Slots<'_, Self::Right, W>,
    ) -> (Self::Output, Batch<Self::Result, W>);

    fn rrule<L: Argument, R: Argument>(
        self,
        left: A,
        right: B,
        left_use: &L,
        right_use: &R,
    ) -> (Self::Output, impl Pullback<Self::Result, Self::Left, Self::Right>, super::Kind<Self::Result>);

    #[inline(never)]
    fn second<L: Argument, R: Argument>(
        self,
        _left: A,
        _right: B,
        _left_use: &L,
        _right_use: &R,
        _dot_left: Slots<'_, Self::Left, 1>,
        _dot_right: Slots<'_, Self::Right, 1>,
    ) -> (WithTangent<Self::Output, Self::Result>, impl SecondPullback<Self::Result, Self::Left, Self::Right>) {
        const { panic!("an operator has no second derivative; add `order = 2` to the #[autodiff] of its impl") };
        #[allow(unreachable_code)]
        (super::never(), Unreached)
    }
}

pub trait Pullback<Seed, L: Region + ?Sized, R: Region + ?Sized>: 'static {
    /// On for an operator of numbers, whose pullback holds only operands and can be copied.
    type OfNumbers: Flag;

    fn copy(&self) -> Self
    where
        Self: Sized,
    {
        super::never()
    }

    fn pull(self, seed: Seed, left: Slot<'_, L>, right: Slot<'_, R>);
}

/// Makes a closure a [`Pullback`].
pub struct Pull<Seed, L: ?Sized, R: ?Sized, F>(F, PhantomData<Seed>, PhantomData<L>, PhantomData<R>);

#[inline(always)]
pub fn pullback<Seed, L, R, F>(pull: F) -> Pull<Seed, L, R, F>
where
    L: Region + ?Sized,
    R: Region + ?Sized,
    F: FnOnce(Seed, Slot<'_, L>, Slot<'_, R>),
{
    Pull(pull, PhantomData, PhantomData, PhantomData)
}

impl<Seed: 'static, L, R, F> Pullback<Seed, L, R> for Pull<Seed, L, R, F>
where
    L: Region + ?Sized,
    R: Region + ?Sized,
    F: FnOnce(Seed, Slot<'_, L>, Slot<'_, R>) + 'static,
{
    type OfNumbers = No;

    #[inline(always)]
    fn pull(self, seed: Seed, left: Slot<'_, L>, right: Slot<'_, R>) {
        (self.0)(seed, left, right);
    }
}

/// The plain operation that an operator type stands for.
pub trait Apply<A, B> {
    type Output;
    fn apply(left: A, right: B) -> Self::Output;
}

/// The pullback of an operator on constants.
pub struct Nothing;

impl Pullback<Inert, Inert, Inert> for Nothing {
    type OfNumbers = No;

    #[inline(always)]
    fn pull(self, _: Inert, _: Slot<'_, Inert>, _: Slot<'_, Inert>) {}
}

impl<Op: Apply<A, B>, A, B> Operator<Op, A, B> for No {
    type Output = Op::Output;
    type Left = Inert;
    type Right = Inert;
    type Result = Inert;

    #[inline(always)]
    fn frule<L: Argument, R: Argument, const W: usize>(
        self,
        left: A,
        right: B,
        _: &L,
        _: &R,
        _: Slots<'_, Inert, W>,
        _: Slots<'_, Inert, W>,
    ) -> (Op::Output, Batch<Inert, W>) {
        (Op::apply(left, right), Batch([Inert; W]))
    }

    #[inline(always)]
    fn rrule<L: Argument, R: Argument>(
        self,
        left: A,
        right: B,
        _: &L,
        _: &R,
    ) -> (Op::Output, Nothing, super::Kind<Inert>) {
        (Op::apply(left, right), Nothing, super::kind())
    }

    #[inline(always)]
    fn second<L: Argument, R: Argument>(
        self,
        left: A,
        right: B,
        _: &L,
        _: &R,
        _: Slots<'_, Inert, 1>,
        _: Slots<'_, Inert, 1>,
    ) -> (WithTangent<Op::Output, Inert>, Nothing) {
        (super::with_zero(Op::apply(left, right)), Nothing)
    }
}
