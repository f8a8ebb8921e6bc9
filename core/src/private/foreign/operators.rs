//! The operators and conversions of [`Dense`](super::Dense) values. Each operand names an *algebra*, and
//! the two algebras select the rule.

use super::rules::{ComplexProduct, ComplexQuotient, Hamilton, MatrixProduct, Padded, Product, Quotient, Sum};
use crate::__private::ops::{Add, AddAssign, Apply, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};
use core::marker::PhantomData;

pub enum Reals {}
/// Arrays whose operators go element by element.
pub enum Elements {}
/// Matrices, with the kernels of the library `K`.
pub struct Matrices<K>(PhantomData<K>);
/// Rotation matrices. Unlike a vector, one that a quaternion multiplies is converted first.
pub struct Rotations<K>(PhantomData<K>);
pub enum Complexes {}
/// Quaternions. With `SCALES`, one that is not of unit length also scales the vector that it rotates.
pub enum Quaternions<const SCALES: bool> {}

/// An operator that has laws.
pub trait Arithmetic {
    /// Itself, without any assignment.
    type Plain;
}

/// [`Apply`], for those operators alone. Asked about a negation of unknown type, rustc overflows on ndarray's impls.
pub trait Combines<A, B> {
    type Output;
    fn combine(left: A, right: B) -> Self::Output;
}

macro_rules! arithmetic {
    ($($op:ident $plain:ident),*) => {$(
        impl Arithmetic for $op {
            type Plain = $plain;
        }

        impl<A, B> Combines<A, B> for $op
        where
            Self: Apply<A, B>,
        {
            type Output = <Self as Apply<A, B>>::Output;

            #[inline(always)]
            fn combine(left: A, right: B) -> Self::Output {
                Self::apply(left, right)
            }
        }
    )*};
}

arithmetic!(Add Add, Sub Sub, Mul Mul, Div Div, AddAssign Add, SubAssign Sub, MulAssign Mul, DivAssign Div);

pub trait Law<Left, Right> {
    type Rule;
}

macro_rules! laws {
    ($($generics:tt $left:ty, $right:ty => $($op:ident: $rule:ty),+;)*) => {
        $($(laws!(@one $generics $left, $right, $op, $rule);)+)*
    };
    (@one [$($generics:tt)*] $left:ty, $right:ty, $op:ident, $rule:ty) => {
        impl<$($generics)*> Law<$left, $right> for $op {
            type Rule = $rule;
        }
    };
}

laws! {
    [] Elements, Elements => Add: Sum<false>, Sub: Sum<true>, Mul: Product, Div: Quotient;
    [] Elements, Reals => Add: Sum<false>, Sub: Sum<true>, Mul: Product, Div: Quotient;
    [] Reals, Elements => Add: Sum<false>, Sub: Sum<true>, Mul: Product, Div: Quotient;
    [K] Elements, Matrices<K> => Add: Padded<false>, Sub: Padded<true>;
    [K] Matrices<K>, Matrices<K> => Add: Padded<false>, Sub: Padded<true>, Mul: MatrixProduct<K>;
    [K] Matrices<K>, Elements => Mul: MatrixProduct<K>;
    [K] Matrices<K>, Reals => Mul: Product, Div: Quotient;
    [K] Reals, Matrices<K> => Mul: Product;
    [K] Rotations<K>, Rotations<K> => Mul: MatrixProduct<K>;
    [K] Rotations<K>, Matrices<K> => Mul: MatrixProduct<K>;
    [K] Rotations<K>, Elements => Mul: MatrixProduct<K>;
    [K] Matrices<K>, Rotations<K> => Mul: MatrixProduct<K>;
    [] Complexes, Complexes => Add: Padded<false>, Sub: Padded<true>, Mul: ComplexProduct, Div: ComplexQuotient;
    [] Complexes, Reals => Add: Padded<false>, Sub: Padded<true>, Mul: Product, Div: Quotient;
    [] Reals, Complexes => Add: Padded<false>, Sub: Padded<true>, Mul: Product, Div: ComplexQuotient;
    [const S: bool] Quaternions<S>, Quaternions<S> => Add: Padded<false>, Sub: Padded<true>, Mul: Hamilton;
    [const S: bool] Quaternions<S>, Reals => Mul: Product, Div: Quotient;
    [const S: bool] Reals, Quaternions<S> => Mul: Product;
}

#[cfg(any(feature = "glam", feature = "nalgebra"))]
laws! {
    [const S: bool] Quaternions<S>, Elements => Mul: super::rotations::Rotated<S>;
    [const S: bool, K] Quaternions<S>, Matrices<K> => Mul: super::rotations::Rotated<S>;
}

/// Implements one `Operator`. The closure makes the value and the parts of its record.
macro_rules! operator {
    (
        [$($generics:tt)*] $op:ty, $a:ty, $b:ty => $output:ty, where [$($bounds:tt)*]
        regions $left:ty, $right:ty => $seed:ty;
        record $rule:ty, $first:ty, $second:ty, $outcome:ty, $in_place:ident;
        |$x:ident, $y:ident, $live:ident| $run:expr
    ) => {
        #[allow(unused_imports)] // They are for the arguments, each of which uses some.
        const _: () = {
            use $crate::__private::foreign::operators::{Arithmetic, Combines, Law};
            use $crate::__private::foreign::{Bent, Dense, Operand, OperandOf, Record, ResultOf, Unused, is_read};
            use $crate::__private::ops::{Apply, Operator, WithTangent};
            use $crate::__private::{Argument, Batch, Flag, Inert, Kind, No, Slots, Yes, kind};

            #[diagnostic::do_not_recommend]
            #[allow(refining_impl_trait, clippy::type_complexity, clippy::unit_arg, clippy::let_unit_value)]
            impl<$($generics)*> Operator<$op, $a, $b> for Yes
            where
                $($bounds)*
            {
                type Output = $output;
                type Left = $left;
                type Right = $right;
                type Result = $seed;

                #[inline]
                fn rrule<Lhs: Argument, Rhs: Argument>(
                    self,
                    $x: $a,
                    $y: $b,
                    _: &Lhs,
                    _: &Rhs,
                ) -> ($output, Record<$rule, ($first, ($second, ())), $outcome, $in_place>, Kind<$seed>) {
                    let $live = [<Lhs::Live as Flag>::ON, <Rhs::Live as Flag>::ON];
                    let (value, first, second, outcome) = $run;
                    (value, Record::new(Default::default(), (first, (second, ())), outcome), kind())
                }

                #[inline]
                fn frule<Lhs: Argument, Rhs: Argument, const W: usize>(
                    self,
                    a: $a,
                    b: $b,
                    a_use: &Lhs,
                    b_use: &Rhs,
                    mut d_a: Slots<'_, $left, W>,
                    mut d_b: Slots<'_, $right, W>,
                ) -> ($output, Batch<$seed, W>) {
                    let (value, record, _) = <Yes as Operator<$op, $a, $b>>::rrule(self, a, b, a_use, b_use);
                    (value, Batch::from_fn(|lane| record.forward((d_a.take(lane), (d_b.take(lane), ())))))
                }

                #[inline]
                fn second<Lhs: Argument, Rhs: Argument>(
                    self,
                    a: $a,
                    b: $b,
                    a_use: &Lhs,
                    b_use: &Rhs,
                    d_a: Slots<'_, $left, 1>,
                    d_b: Slots<'_, $right, 1>,
                ) -> (WithTangent<$output, $seed>, Bent<$rule, ($first, ($second, ())), $outcome, $in_place>) {
                    let (value, record, _) = <Yes as Operator<$op, $a, $b>>::rrule(self, a, b, a_use, b_use);
                    let (tangent, bent) = record.second((d_a.only(), (d_b.only(), ())));
                    ((value, Batch([tangent]), Yes), bent)
                }
            }
        };
    };
}

/// Implements every binary operator that has a law for an `A` and a `B`.
macro_rules! binary {
    ([$($generics:tt)*] $a:ty, $b:ty, $float:ty) => {
        $crate::__private::foreign::operators::operator! {
            [$($generics)* Op, Out, P] Op, $a, $b => Out, where [
                $a: Dense<Float = $float>,
                $b: Dense<Float = $float>,
                Op: Arithmetic + Combines<$a, $b, Output = Out>,
                Op::Plain: Law<<$a as Dense>::Algebra, <$b as Dense>::Algebra, Rule = P>,
                Out: Dense<Float = $float>,
                P: $crate::__private::foreign::rules::Rule<$float> + Default,
            ]
            regions <$a as Dense>::Flat, <$b as Dense>::Flat => Out::Flat;
            record P, OperandOf<$a, <$a as Dense>::Flat, Lhs, P>, OperandOf<$b, <$b as Dense>::Flat, Rhs, P>, ResultOf<Out, P>, No;
            |a, b, live| {
                let first = Operand::of::<$a>(&a, is_read::<P>(&live, 0));
                let second = Operand::of::<$b>(&b, is_read::<P>(&live, 1));
                let value = Op::combine(a, b);
                let outcome = Operand::of::<Out>(&value, true);
                (value, first, second, outcome)
            }
        }
    };
}

/// Implements the compound assignments to an `A`.
macro_rules! assigning {
    ([$($generics:tt)*] $a:ty, $float:ty) => {
        $crate::__private::foreign::operators::operator! {
            ['lent, $($generics)* Op, B, P] Op, &'lent mut $a, B => (), where [
                $a: Dense<Float = $float>,
                B: Dense<Float = $float>,
                Op: Arithmetic + for<'any> Combines<&'any mut $a, B, Output = ()>,
                Op::Plain: Law<<$a as Dense>::Algebra, B::Algebra, Rule = P>,
                P: $crate::__private::foreign::rules::Rule<$float> + Default,
            ]
            regions <$a as Dense>::Flat, B::Flat => ();
            record P, OperandOf<$a, <$a as Dense>::Flat, Lhs, P>, OperandOf<B, B::Flat, Rhs, P>, ResultOf<$a, P>, Yes;
            |a, b, live| {
                let first = Operand::of::<$a>(a, is_read::<P>(&live, 0));
                let second = Operand::of::<B>(&b, is_read::<P>(&live, 1));
                (Op::combine(a, b), first, second, Operand::of::<$a>(a, true))
            }
        }
    };
}

/// Implements an operator of one operand, which follows a linear rule.
macro_rules! unary {
    ([$($generics:tt)*] $op:ty, $a:ty, $b:ty, $rule:ty, $float:ty) => {
        $crate::__private::foreign::operators::unary!(
            [$($generics)* Out] $op, $a, $b => Out, $rule, $float,
            where [$a: Dense<Float = $float>, $op: Apply<$a, $b, Output = Out>, Out: Dense<Float = $float>]
        );
    };
    ($generics:tt $op:ty, $a:ty, $b:ty => $out:ty, $rule:ty, $float:ty, where $bounds:tt) => {
        $crate::__private::foreign::operators::operator! {
            $generics $op, $a, $b => $out, where $bounds
            regions <$a as Dense>::Flat, Inert => <$out as Dense>::Flat;
            record $rule, OperandOf<$a, <$a as Dense>::Flat, Lhs, $rule>, Unused<$float>, ResultOf<$out, $rule>, No;
            |a, none, _live| {
                let first = Operand::of::<$a>(&a, false);
                let value = <$op>::apply(a, none);
                let outcome = Operand::of::<$out>(&value, false);
                (value, first, Operand::unused(), outcome)
            }
        }
    };
}

macro_rules! negation {
    ($generics:tt $ty:ty, $float:ty) => {
        $crate::__private::foreign::operators::unary!(
            $generics $crate::__private::ops::Neg, $ty, (), $crate::__private::foreign::rules::Negated, $float
        );
    };
}

/// Implements the binary operators of a reference to a type. `generics` ends in a comma.
macro_rules! borrowed_operators {
    ([$($generics:tt)*] $ty:ty, $float:ty) => {
        $crate::__private::foreign::dense::wrapper!(['shared, $($generics)*] &'shared $ty => $ty, |this| this);
        $crate::__private::foreign::operators::binary!(['shared, $($generics)* B,] &'shared $ty, B, $float);
        $crate::__private::foreign::operators::binary!(['shared, $($generics)*] $float, &'shared $ty, $float);
        $crate::__private::foreign::operators::assigning!([$($generics)*] $ty, $float);
    };
}

/// Implements the operators of a type, and the binary ones of a reference to it.
macro_rules! owned_operators {
    ([$($generics:tt)*] $ty:ty, $float:ty) => {
        $crate::__private::foreign::operators::binary!([$($generics)* B,] $ty, B, $float);
        $crate::__private::foreign::operators::binary!([$($generics)*] $float, $ty, $float);
        $crate::__private::foreign::operators::negation!([$($generics)*] $ty, $float);
        $crate::__private::foreign::operators::borrowed_operators!([$($generics)*] $ty, $float);
    };
}

macro_rules! operators {
    ([$($generics:tt)*] $ty:ty, $float:ty) => {
        $crate::__private::foreign::operators::owned_operators!([$($generics)*] $ty, $float);
        $crate::__private::foreign::operators::negation!(['shared, $($generics)*] &'shared $ty, $float);
    };
}

/// Implements the `From`s that keep the order of the floats.
macro_rules! conversions {
    ($float:ty: $([$($generics:tt)*] $from:ty => $to:ty;)*) => {$(
        $crate::__private::foreign::operators::unary!(
            [$($generics)*]
            $crate::__private::ops::Convert<$to>,
            $from,
            ::core::marker::PhantomData<$to>,
            $crate::__private::foreign::Joined,
            $float
        );
    )*};
}

pub(super) use {
    assigning, binary, borrowed_operators, conversions, negation, operator, operators, owned_operators, unary,
};
