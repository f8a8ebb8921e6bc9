//! Operators and conversions on values whose type the macro does not know.
//!
//! `Self` is the activity of the operands: `No` runs the plain operator, and `Yes` is implemented
//! here for numbers, and by `#[autodiff]` for each annotated impl.
#![allow(refining_impl_trait)]

mod second;

pub use second::*;

use super::math::{self, Scalar};
use super::{
    Argument, Batch, Differentiable, Flag, Guard, Inert, Kept, No, NoTangent, Number, Region, Shadow, Slot, Slots,
    Space, Yes, keep,
};
use alloc::boxed::Box;
use alloc::vec::Vec;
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

/// The linear part of an operator on numbers. Integers have none.
pub trait Linear<Op>: Copy + Differentiable + 'static {
    /// What each operand's partial needs.
    type ForLeft: Copy + 'static;
    type ForRight: Copy + 'static;
    fn for_left(left: Self, right: Self) -> Self::ForLeft;
    fn for_right(left: Self, right: Self) -> Self::ForRight;
    fn left(seed: Shadow<Self>, kept: Self::ForLeft) -> Shadow<Self>;
    fn right(seed: Shadow<Self>, kept: Self::ForRight) -> Shadow<Self>;
    /// Whether the partials depend on the operands.
    type IsCurved: Flag;
    /// How each partial changes along the operands' tangents.
    fn changes(operands: [Self; 2], tangents: [Shadow<Self>; 2]) -> [Shadow<Self>; 2];
    fn bent(seed: Shadow<Self>, change: Shadow<Self>, guard: Guard) -> Shadow<Self>;
}

macro_rules! linear {
    ($op:ident, |$a:pat_param, $b:pat_param| $L:ty = $for_left:expr, $R:ty = $for_right:expr,
     |$seed:ident| $left_kept:pat_param => $left:expr, $right_kept:pat_param => $right:expr,
     $curved:ty, |$tangents:pat_param| $changes:expr) => {
        #[allow(unused_variables)]
        impl<S: Scalar> Linear<$op> for S {
            type ForLeft = $L;
            type ForRight = $R;

            #[inline(always)]
            fn for_left($a: S, $b: S) -> $L {
                $for_left
            }

            #[inline(always)]
            fn for_right($a: S, $b: S) -> $R {
                $for_right
            }

            #[inline(always)]
            fn left($seed: S, $left_kept: $L) -> S {
                $left
            }

            #[inline(always)]
            fn right($seed: S, $right_kept: $R) -> S {
                $right
            }

            type IsCurved = $curved;

            #[inline(always)]
            fn changes([$a, $b]: [S; 2], $tangents: [S; 2]) -> [S; 2] {
                $changes
            }

            #[inline(always)]
            fn bent(seed: S, change: S, guard: Guard) -> S {
                guard.apply(seed, change)
            }
        }

        linear!(@integers $op, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
    };
    (@integers $op:ident, $($int:ty),*) => {$(
        impl Linear<$op> for $int {
            type ForLeft = ();
            type ForRight = ();

            fn for_left(_: Self, _: Self) {}

            fn for_right(_: Self, _: Self) {}

            fn left(seed: NoTangent, (): ()) -> NoTangent {
                seed
            }

            fn right(seed: NoTangent, (): ()) -> NoTangent {
                seed
            }

            type IsCurved = No;

            fn changes(_: [Self; 2], tangents: [NoTangent; 2]) -> [NoTangent; 2] {
                tangents
            }

            fn bent(seed: NoTangent, _: NoTangent, _: Guard) -> NoTangent {
                seed
            }
        }
    )*};
}

linear!(Add, |_, _| () = Default::default(), () = Default::default(), |seed| () => seed, () => seed,
    No, |_| [S::ad_zero(); 2]);
linear!(Sub, |_, _| () = Default::default(), () = Default::default(), |seed| () => seed, () => -seed,
    No, |_| [S::ad_zero(); 2]);
linear!(Mul, |a, b| S = b, S = a, |seed| b => seed * b, a => seed * a, Yes, |[u, v]| [v, u]);
linear!(Div, |a, b| S = b, (S, S) = (a / b, b), |seed| b => math::over(seed, b), (r, b) => math::through_divisor(seed, r, b),
Yes, |[u, v]| {
    let twist = -math::like(b, 1.0) / b / b;
    [math::damped(v, twist), math::damped(u, twist) + math::damped(v, (a + a) / b / b / b)]
});
linear!(Rem, |a, b| () = Default::default(), S = math::quotient(a, b, a % b), |seed| () => seed, q => math::times(seed, -q),
    No, |_| [S::ad_zero(); 2]);

/// The pullback of `Op` on numbers of type `N`. With `Assigns`, the left operand is also the result.
pub struct Partials<Op, N: Linear<Op>, L: Flag, R: Flag, Assigns> {
    left: Kept<L, N::ForLeft>,
    right: Kept<R, N::ForRight>,
    assigns: PhantomData<Assigns>,
}

impl<Op, N: Linear<Op>, L: Flag, R: Flag, Assigns> Partials<Op, N, L, R, Assigns> {
    #[inline(always)]
    fn at(left: N, right: N) -> Self {
        let for_left = keep(L::default(), || N::for_left(left, right));
        Self { left: for_left, right: keep(R::default(), || N::for_right(left, right)), assigns: PhantomData }
    }

    #[inline(always)]
    fn push(&self, left: Option<&Shadow<N>>, right: Option<&Shadow<N>>) -> Shadow<N> {
        let mut sum = Shadow::<N>::ad_empty_sum();
        if let (Some(&kept), Some(tangent)) = (self.left.get(), left) {
            sum.ad_absorb(N::left(tangent.clone(), kept));
        }
        if let (Some(&kept), Some(tangent)) = (self.right.get(), right) {
            sum.ad_absorb(N::right(tangent.clone(), kept));
        }
        sum
    }

    #[inline(always)]
    fn spread(&self, seed: Shadow<N>, left: Slot<'_, Shadow<N>>, right: Slot<'_, Shadow<N>>) {
        if let (Some(&kept), Slot::Exact(shadow)) = (self.left.get(), left) {
            shadow.ad_absorb(N::left(seed.clone(), kept));
        }
        if let (Some(&kept), Slot::Exact(shadow)) = (self.right.get(), right) {
            shadow.ad_absorb(N::right(seed, kept));
        }
    }
}

impl<Op: 'static, N: Linear<Op>, L: Flag, R: Flag> Pullback<Shadow<N>, Shadow<N>, Shadow<N>>
    for Partials<Op, N, L, R, No>
{
    type OfNumbers = Yes;

    #[inline(always)]
    fn copy(&self) -> Self {
        Self { left: self.left.clone(), right: self.right.clone(), assigns: PhantomData }
    }

    #[inline(always)]
    fn pull(self, seed: Shadow<N>, left: Slot<'_, Shadow<N>>, right: Slot<'_, Shadow<N>>) {
        self.spread(seed, left, right);
    }
}

impl<Op: 'static, N: Linear<Op>, L: Flag, R: Flag> Pullback<(), Shadow<N>, Shadow<N>> for Partials<Op, N, L, R, Yes> {
    type OfNumbers = Yes;

    #[inline(always)]
    fn copy(&self) -> Self {
        Self { left: self.left.clone(), right: self.right.clone(), assigns: PhantomData }
    }

    #[inline(always)]
    fn pull(self, (): (), left: Slot<'_, Shadow<N>>, right: Slot<'_, Shadow<N>>) {
        if let Slot::Exact(shadow) = left {
            self.spread(super::take(shadow), Slot::Exact(shadow), right);
        }
    }
}

macro_rules! arithmetic {
    ($($Op:ident $method:ident $Assign:ident $assign:ident,)*) => {$(
        pub enum $Op {}
        pub enum $Assign {}

        impl<A: core::ops::$Op<B>, B> Apply<A, B> for $Op {
            type Output = A::Output;

            #[inline(always)]
            fn apply(left: A, right: B) -> A::Output {
                left.$method(right)
            }
        }

        impl<A: core::ops::$Assign<B> + ?Sized, B> Apply<&mut A, B> for $Assign {
            type Output = ();

            #[inline(always)]
            fn apply(left: &mut A, right: B) {
                left.$assign(right);
            }
        }

        #[diagnostic::do_not_recommend]
        impl<N: Linear<$Op>, A, B> Operator<$Op, A, B> for Yes
        where
            A: Number<Value = N> + core::ops::$Op<B, Output = N>,
            B: Number<Value = N>,
        {
            type Output = N;
            type Left = Shadow<N>;
            type Right = Shadow<N>;
            type Result = Shadow<N>;

            #[inline(always)]
            fn frule<L: Argument, R: Argument, const W: usize>(
                self,
                left: A,
                right: B,
                _: &L,
                _: &R,
                mut d_left: Slots<'_, Shadow<N>, W>,
                mut d_right: Slots<'_, Shadow<N>, W>,
            ) -> (N, Batch<Shadow<N>, W>) {
                let partials = Partials::<$Op, N, L::Live, R::Live, No>::at(left.ad_value(), right.ad_value());
                let tangents = Batch::from_fn(|lane| partials.push(d_left.take(lane).read(), d_right.take(lane).read()));
                (left.$method(right), tangents)
            }

            #[inline(always)]
            fn rrule<L: Argument, R: Argument>(
                self,
                left: A,
                right: B,
                _: &L,
                _: &R,
            ) -> (N, Partials<$Op, N, L::Live, R::Live, No>, super::Kind<Shadow<N>>) {
                let partials = Partials::at(left.ad_value(), right.ad_value());
                (left.$method(right), partials, super::kind())
            }

            #[inline(always)]
            fn second<L: Argument, R: Argument>(
                self,
                left: A,
                right: B,
                _: &L,
                _: &R,
                dot_left: Slots<'_, Shadow<N>, 1>,
                dot_right: Slots<'_, Shadow<N>, 1>,
            ) -> (WithTangent<N, Shadow<N>>, Bent<$Op, N, L::Live, R::Live, No>) {
                let tangents = [dot_left.only().read(), dot_right.only().read()];
                let (tangent, pullback) = Bent::at(left.ad_value(), right.ad_value(), tangents);
                ((left.$method(right), Batch([tangent]), Yes), pullback)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<N, B: Number<Value = N>> Operator<$Assign, &mut N, B> for Yes
        where
            N: Linear<$Op> + Number<Value = N> + core::ops::$Assign<B>,
        {
            type Output = ();
            type Left = Shadow<N>;
            type Right = Shadow<N>;
            type Result = ();

            #[inline(always)]
            fn frule<L: Argument, R: Argument, const W: usize>(
                self,
                left: &mut N,
                right: B,
                _: &L,
                _: &R,
                mut d_left: Slots<'_, Shadow<N>, W>,
                mut d_right: Slots<'_, Shadow<N>, W>,
            ) -> ((), Batch<(), W>) {
                let partials = Partials::<$Op, N, L::Live, R::Live, Yes>::at(*left, right.ad_value());
                let nothing = Batch::from_fn(|lane| {
                    if let Slot::Exact(tangent) = d_left.take(lane) {
                        *tangent = partials.push(Some(tangent), d_right.take(lane).read());
                    }
                });
                (left.$assign(right), nothing)
            }

            #[inline(always)]
            fn rrule<L: Argument, R: Argument>(
                self,
                left: &mut N,
                right: B,
                _: &L,
                _: &R,
            ) -> ((), Partials<$Op, N, L::Live, R::Live, Yes>, super::Kind<()>) {
                let partials = Partials::at(*left, right.ad_value());
                (left.$assign(right), partials, super::kind())
            }

            #[inline(always)]
            fn second<L: Argument, R: Argument>(
                self,
                left: &mut N,
                right: B,
                _: &L,
                _: &R,
                dot_left: Slots<'_, Shadow<N>, 1>,
                dot_right: Slots<'_, Shadow<N>, 1>,
            ) -> (WithTangent<(), ()>, Bent<$Op, N, L::Live, R::Live, Yes>) {
                let mut spare = Space::ad_zero();
                let own = dot_left.only().open(0, &mut spare);
                let (tangent, pullback) = Bent::at(*left, right.ad_value(), [Some(&*own), dot_right.only().read()]);
                *own = tangent;
                (super::with_zero(left.$assign(right)), pullback)
            }
        }
    )*};
}

arithmetic! {
    Add add AddAssign add_assign,
    Sub sub SubAssign sub_assign,
    Mul mul MulAssign mul_assign,
    Div div DivAssign div_assign,
    Rem rem RemAssign rem_assign,
}

pub enum Neg {}

impl<A: core::ops::Neg> Apply<A, ()> for Neg {
    type Output = A::Output;

    #[inline(always)]
    fn apply(operand: A, (): ()) -> A::Output {
        -operand
    }
}

/// `From` and `Into`, with `T` as the target.
///
/// A `Box` is local wherever its contents are, so the orphan rule lets users convert to their own
/// types. The right operand is a `PhantomData<T>`, through which rustc infers the target.
pub type Convert<T> = Box<T>;

#[inline(always)]
pub fn target<A, T>(_operand: &A, _conversion: impl FnOnce(A) -> T) -> PhantomData<T> {
    PhantomData
}

#[inline(always)]
pub fn converts<T>(_result: &T, _target: PhantomData<T>) {}

impl<A: Into<T>, T> Apply<A, PhantomData<T>> for Convert<T> {
    type Output = T;

    #[inline(always)]
    fn apply(operand: A, _: PhantomData<T>) -> T {
        operand.into()
    }
}

/// A pullback that maps the seed by a function without state.
pub struct Mapped<Seed, L>(fn(Seed) -> L);

impl<Seed: 'static, L: Space> Pullback<Seed, L, Inert> for Mapped<Seed, L> {
    type OfNumbers = No;

    #[inline(always)]
    fn pull(self, seed: Seed, operand: Slot<'_, L>, _: Slot<'_, Inert>) {
        if let Slot::Exact(shadow) = operand {
            shadow.ad_absorb(self.0(seed));
        }
    }
}

macro_rules! linear_maps {
    ($([$($generics:tt)*] $Op:ty, $A:ty, $B:ty => $Out:ty, $Left:ty => $Result:ty, $push:expr, $pull:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Operator<$Op, $A, $B> for Yes {
            type Output = $Out;
            type Left = $Left;
            type Right = Inert;
            type Result = $Result;

            #[inline(always)]
            fn frule<L: Argument, R: Argument, const W: usize>(
                self,
                operand: $A,
                none: $B,
                _: &L,
                _: &R,
                tangents: Slots<'_, $Left, W>,
                _: Slots<'_, Inert, W>,
            ) -> ($Out, Batch<$Result, W>) {
                let tangents = tangents.map(|_, slot| slot.read().cloned().map_or_else(Space::ad_zero, $push));
                (<$Op>::apply(operand, none), tangents)
            }

            #[inline(always)]
            fn rrule<L: Argument, R: Argument>(
                self,
                operand: $A,
                none: $B,
                _: &L,
                _: &R,
            ) -> ($Out, Mapped<$Result, $Left>, super::Kind<$Result>) {
                (<$Op>::apply(operand, none), Mapped($pull), super::kind())
            }

            #[inline(always)]
            fn second<L: Argument, R: Argument>(
                self,
                operand: $A,
                none: $B,
                _: &L,
                _: &R,
                dot: Slots<'_, $Left, 1>,
                _: Slots<'_, Inert, 1>,
            ) -> (WithTangent<$Out, $Result>, Mapped<$Result, $Left>) {
                let tangent = dot.only().read().cloned().map_or_else(Space::ad_zero, $push);
                ((<$Op>::apply(operand, none), Batch([tangent]), Yes), Mapped($pull))
            }
        }
    )*};
}

linear_maps! {
    [N: Linear<Sub, ForRight = ()>, A: Number<Value = N> + core::ops::Neg<Output = N>] Neg, A, () => N, Shadow<N> => Shadow<N>,
        |tangent| N::right(tangent, ()), |seed| N::right(seed, ());
    [T: Differentiable] Convert<T>, T, PhantomData<T> => T, Shadow<T> => Shadow<T>, |tangent| tangent, |seed| seed;
    [T: Differentiable] Convert<Box<T>>, T, PhantomData<Box<T>> => Box<T>, Shadow<T> => Shadow<T>,
        |tangent| tangent, |seed| seed;
    ['a, T: Differentiable + Clone] Convert<Vec<T>>, &'a [T], PhantomData<Vec<T>> => Vec<T>, Shadow<Vec<T>> => Shadow<Vec<T>>,
        |tangent| tangent, |seed| seed;
    [] Convert<f64>, f32, PhantomData<f64> => f64, f32 => f64, f64::from, |seed| seed as f32;
}
