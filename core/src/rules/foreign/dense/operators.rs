//! Operators and conversions. A library decides which exist, and the kinds of the operands which formula is theirs.

use super::Dense;
use super::apply::{compute, update};
use super::operand::{Operand, Outcome, Unseen};
use crate::rules::define::prelude::*;
use crate::rules::foreign::formulas::Formula;
use crate::rules::foreign::formulas::elementwise::linear;
use crate::runtime::call::{Variant, tag};
use crate::runtime::scalar::{Float, rules};
use core::ops;

/// An operand of an operator, or a reference to one.
pub trait Term: Shadowed {
    type Kind;
}

/// A term that is no float.
pub trait Compound: Term {}

/// The kind of a float.
pub struct Scalar;

impl<T: Float + Shadowed> Term for T {
    type Kind = Scalar;
}

impl Term for &f32 {
    type Kind = Scalar;
}

impl Term for &f64 {
    type Kind = Scalar;
}

/// What the operator `Op` means between this kind and `Right`.
pub trait Algebra<Op, Right> {
    fn formula() -> impl Formula;
}

/// Gives types, and references to them, a kind.
macro_rules! terms {
    ($($generics:tt $X:ty => $Kind:ty;)*) => {$(
        terms!(@one $generics $X, $Kind);
        terms!(@one $generics &$X, $Kind);
    )*};
    (@one [$($generics:tt)*] $X:ty, $Kind:ty) => {
        impl<$($generics)*> Term for $X where Self: Shadowed {
            type Kind = $Kind;
        }

        impl<$($generics)*> Compound for $X where Self: Shadowed {}
    };
}

/// Implements [`Algebra`]. `linear` stands for sums within a kind, and for its multiples. `elementwise` stands for
/// all four operators, with floats on either side too.
macro_rules! algebra {
    (linear $Kind:ty) => {
        algebra! {
            $Kind, Add $Kind => linear(rules::Add);
            $Kind, Sub $Kind => linear(rules::Sub);
            $Kind, Mul Scalar => bilinear(rules::Mul);
            Scalar, Mul $Kind => bilinear(rules::Mul);
            $Kind, Div Scalar => curved(rules::Div);
        }
    };
    (elementwise $Kind:ty) => {
        algebra!(linear $Kind);
        algebra! {
            $Kind, Add Scalar => linear(rules::Add);
            Scalar, Add $Kind => linear(rules::Add);
            $Kind, Sub Scalar => linear(rules::Sub);
            Scalar, Sub $Kind => linear(rules::Sub);
            $Kind, Mul $Kind => bilinear(rules::Mul);
            $Kind, Div $Kind => curved(rules::Div);
            Scalar, Div $Kind => curved(rules::Div);
        }
    };
    ($($Left:ty, $Op:ident $Right:ty => $formula:expr $(, for [$($generics:tt)*])?;)*) => {$(
        impl<$($($generics)*)?> Algebra<tag::$Op, $Right> for $Left {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn formula() -> impl Formula {
                $formula
            }
        }
    )*};
}

/// Gives a variant to each `From` that keeps the floats in their order, or has the given formula.
macro_rules! conversions {
    ($([$($generics:tt)*] $Source:ty => $Target:ty $(, $formula:expr)?;)*) => {$(
        #[allow(refining_impl_trait)]
        impl<$($generics)* M: Mode> Construct<$Source, tag::From, M> for $Target
        where
            $Source: Shadowed<Shadow<M>: Operand<M, $Source>>,
            Self: From<$Source> + Shadowed<Shadow<M>: Outcome<M, Self>>,
        {
            type Output = Self;
            type Shadows = (Of<$Source, M>,);
            type Shadow = Of<Self, M>;

            #[inline]
            fn run(
                tape: &mut Tape<M>,
                source: ($Source,),
                shadows: Self::Shadows,
            ) -> (Self, Self::Shadow, fn(&mut Tape<M>, Self::Shadow) -> Self::Shadows) {
                let formula = ($($formula,)? joined(),).0;
                indirectly(tape, |tape| compute(tape, formula, source, shadows, |(source,)| Self::from(source)))
            }
        }
    )*};
}

macro_rules! binary {
    ($($Op:ident $op:ident $Assign:ident $assign:ident;)*) => {$(
        binary!(@value $Op $op [A: Compound, B: Term] [A,] A);
        binary!(@value $Op $op [B: Compound] [] f32);
        binary!(@value $Op $op [B: Compound] [] f64);
        binary!(@value $Op $op ['a, B: Compound] ['a,] &'a f32);
        binary!(@value $Op $op ['a, B: Compound] ['a,] &'a f64);

        impl<'a, M: Mode, A: Compound + Dense + ops::$Assign<B>, B: Term> Variant<B, tag::$Assign, M> for &'a mut A
        where
            A::Kind: Algebra<tag::$Op, B::Kind>,
            Of<A, M>: Outcome<M, A>,
            Of<B, M>: Operand<M, B>,
        {
            type Output = ();
            type Shadows = (At<A, M>, Of<B, M>);
            type Shadow = Inert;

            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn run(tape: &mut Tape<M>, terms: (Self, B), shadows: Self::Shadows) -> ((), Inert, impl Pullback<M, Inert, Self::Shadows> + use<'a, M, A, B>) {
                update(tape, A::Kind::formula(), terms, shadows, shadows.0, |(a, b)| {
                    a.$assign(b);
                    a
                })
            }
        }
    )*};
    (@value $Op:ident $op:ident [$($generics:tt)*] [$($captured:tt)*] $A:ty) => {
        impl<$($generics)*, M: Mode, R> Variant<B, tag::$Op, M> for $A
        where
            Self: ops::$Op<B, Output = R>,
            <Self as Term>::Kind: Algebra<tag::$Op, B::Kind>,
            Of<Self, M>: Operand<M, Self>,
            Of<B, M>: Operand<M, B>,
            R: Shadowed<Shadow<M>: Outcome<M, R>>,
        {
            type Output = R;
            type Shadows = (Of<Self, M>, Of<B, M>);
            type Shadow = Of<R, M>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn run(tape: &mut Tape<M>, terms: (Self, B), shadows: Self::Shadows) -> (R, Of<R, M>, impl Pullback<M, Of<R, M>, Self::Shadows> + use<$($captured)* M, B, R>) {
                compute(tape, <Self as Term>::Kind::formula(), terms, shadows, |(a, b)| ops::$Op::$op(a, b))
            }
        }
    };
}

binary! {
    Add add AddAssign add_assign;
    Sub sub SubAssign sub_assign;
    Mul mul MulAssign mul_assign;
    Div div DivAssign div_assign;
}

impl<M: Mode, A: Compound + ops::Neg<Output = R>, R> Variant<(), tag::Neg, M> for A
where
    Of<A, M>: Operand<M, A>,
    R: Shadowed<Shadow<M>: Outcome<M, R>>,
{
    type Output = R;
    type Shadows = (Of<A, M>, Inert);
    type Shadow = Of<R, M>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run(
        tape: &mut Tape<M>,
        (a, ()): (A, ()),
        shadows: Self::Shadows,
    ) -> (R, Of<R, M>, impl Pullback<M, Of<R, M>, Self::Shadows> + use<M, A, R>) {
        compute(tape, linear(rules::Neg), (a, Unseen(())), shadows, |(a, _)| -a)
    }
}
