//! The binary operators of numbers, and their compound assignments.

use super::{Apply, Bent, Operator, Pullback, WithTangent};
use crate::__private::math::{self, Scalar};
use crate::__private::{
    Argument, Batch, Differentiable, Flag, Guard, Kept, No, NoTangent, Number, Shadow, Slot, Slots, Space, Yes, keep,
};
use core::marker::PhantomData;

/// The linear part of an operator on numbers. Integers have none.
// rustc assumes the impl for numbers where a type has none of its own, and then reports this bound.
#[diagnostic::on_unimplemented(
    message = "this operator has no derivative for `{Self}`",
    label = "an active value is used here",
    note = "mark the operator's impl #[autodiff], or wrap the operands in `constant(..)`"
)]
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
        #[diagnostic::do_not_recommend]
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
        #[diagnostic::do_not_recommend]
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
    pub(super) fn at(left: N, right: N) -> Self {
        let for_left = keep(L::default(), || N::for_left(left, right));
        Self { left: for_left, right: keep(R::default(), || N::for_right(left, right)), assigns: PhantomData }
    }

    #[inline(always)]
    pub(super) fn push(&self, left: Option<&Shadow<N>>, right: Option<&Shadow<N>>) -> Shadow<N> {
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
    pub(super) fn spread(&self, seed: Shadow<N>, left: Slot<'_, Shadow<N>>, right: Slot<'_, Shadow<N>>) {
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
            self.spread(crate::__private::take(shadow), Slot::Exact(shadow), right);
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
            ) -> (N, Partials<$Op, N, L::Live, R::Live, No>, crate::__private::Kind<Shadow<N>>) {
                let partials = Partials::at(left.ad_value(), right.ad_value());
                (left.$method(right), partials, crate::__private::kind())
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
            ) -> ((), Partials<$Op, N, L::Live, R::Live, Yes>, crate::__private::Kind<()>) {
                let partials = Partials::at(*left, right.ad_value());
                (left.$assign(right), partials, crate::__private::kind())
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
                (crate::__private::with_zero(left.$assign(right)), pullback)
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
