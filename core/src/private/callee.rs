//! Calls whose callee may turn out to need no derivative, or to have none.
//!
//! A call site holds both the plain call and the call of the variant, and a flag picks one. So that
//! both type-check, a callee without variants is stood in for by [`Unannotated`].

use super::{Batch, Flag, Held, Inert, Kept, Kind, No, Region, Slot, Yes, check, keep, kind};
use core::any::{type_name, type_name_of_val};

/// Stands in for the companion of a function that has none.
pub struct Unannotated {}

impl Unannotated {
    #[inline(always)]
    pub fn __describe(&self) -> Callee<super::Missing, Yes> {
        Callee::default()
    }

    #[inline(always)]
    pub fn __verify<F>(&self, _: &F) {}

    #[inline(always)]
    pub fn __roles(&self) -> (No, No, No, No, No, No, No, No, No, No, No, No) {
        Default::default()
    }
}

/// The role of a parameter.
pub trait Role {
    /// Whether a local that is lent to it becomes active.
    type Activates: Flag;
}

macro_rules! roles {
    ($($role:ty => $activates:ty),*) => {$(
        impl Role for $role {
            type Activates = $activates;
        }
    )*};
}

roles!(No => No, check::Fixed => No, check::Shared => No, check::Moved => Yes, check::Lent => Yes);

#[inline(always)]
pub fn is_lent<R: Role>(_: R) -> R::Activates {
    Default::default()
}

/// Ties a stand-in's result to its `Self`, whose parameters rustc could not infer otherwise.
pub trait Is<T: ?Sized> {}

impl<T> Is<T> for T {}

/// Declares variants that type-check for any arguments and never run.
#[doc(hidden)]
#[macro_export]
macro_rules! __stand_ins {
    ($vis:vis ($($this:tt)*) $forward:ident $split:ident $joint:ident $second:ident [$($A:ident)*] [$($each:tt)*] $($result:path)?) => {
        $vis fn $forward<R $(: $result)?, $($A,)* const N: usize>(
            $($this)*
            $(_: $A,)*
            $(_: $crate::__private::Each<&dyn $crate::__private::AnyArgument, $each>,)*
            $(_: $crate::__private::Batch<$crate::__private::IgnoredSlot<'_, $each>, N>,)*
        ) -> (
            R,
            $crate::__private::Batch<$crate::__private::Inert, N>,
            ($($crate::__private::Each<$crate::__private::NoLoan, $each>,)*),
        ) {
            $crate::__private::never()
        }

        #[allow(clippy::type_complexity)]
        $vis fn $split<R $(: $result)?, $($A),*>(
            $($this)*
            $(_: $A,)*
            $(_: $crate::__private::Each<&dyn $crate::__private::AnyArgument, $each>,)*
        ) -> (
            R,
            fn(
                $crate::__private::Inert,
                ($($crate::__private::Each<$crate::__private::Unread, $each>,)*),
                $($crate::__private::IgnoredSlot<'_, $each>,)*
            ),
            $crate::__private::Kind<$crate::__private::Inert>,
            ($($crate::__private::Each<$crate::__private::NoLoan, $each>,)*),
        ) {
            $crate::__private::never()
        }

        #[allow(clippy::type_complexity)]
        $vis fn $second<R $(: $result)?, $($A),*>(
            $($this)*
            $(_: $A,)*
            $(_: $crate::__private::Each<&dyn $crate::__private::AnyArgument, $each>,)*
            $(_: $crate::__private::Batch<$crate::__private::IgnoredSlot<'_, $each>, 1>,)*
        ) -> (
            $crate::__private::ops::WithTangent<R, $crate::__private::Inert>,
            fn(
                $crate::__private::Inert,
                ($($crate::__private::Each<$crate::__private::Unread, $each>,)*),
                $($crate::__private::IgnoredSlot<'_, $each>, $crate::__private::IgnoredSlot<'_, $each>,)*
                $crate::__private::IgnoredSlot<'_, 0>,
                $crate::__private::Guard,
            ),
            $crate::__private::Kind<$crate::__private::Inert>,
            ($($crate::__private::Each<$crate::__private::NoLoan, $each>,)*),
        ) {
            $crate::__private::never()
        }

        $vis fn $joint<R $(: $result)?, Seed, $($A),*>(
            $($this)*
            $(_: $A,)*
            $(_: $crate::__private::Each<&dyn $crate::__private::AnyArgument, $each>,)*
            _: Seed,
            $(_: $crate::__private::IgnoredSlot<'_, $each>,)*
        ) -> R {
            $crate::__private::never()
        }
    };
}

/// `T`, in a form that mentions a macro's repetition.
pub type Each<T, const REPETITION: usize> = T;
pub type IgnoredSlot<'a, const REPETITION: usize> = Slot<'a, Inert>;

macro_rules! unannotated {
    ($($forward:ident $split:ident $joint:ident $second:ident $both:ident [$($A:ident)*] [$($each:tt)*];)*) => {
        #[allow(clippy::too_many_arguments)]
        impl Unannotated {
            $(crate::__stand_ins!(pub (&self,) $forward $split $joint $second [$($A)*] [$($each)*]);)*

            $(pub fn $both<R, Seed, $($A),*>(
                &self,
                $(_: $A,)*
                $(_: Each<&dyn super::AnyArgument, $each>,)*
                $(_: Batch<IgnoredSlot<'_, $each>, 1>,)*
                _: Seed,
                $(_: IgnoredSlot<'_, $each>, _: IgnoredSlot<'_, $each>,)*
                _: IgnoredSlot<'_, 0>,
                _: super::Guard,
            ) -> super::ops::WithTangent<R, Inert> {
                never()
            })*
        }
    };
}

unannotated! {
    __frule1 __rrule1 __joint1 __second1 __second_joint1 [A] [0];
    __frule2 __rrule2 __joint2 __second2 __second_joint2 [A B] [0 0];
    __frule3 __rrule3 __joint3 __second3 __second_joint3 [A B C] [0 0 0];
    __frule4 __rrule4 __joint4 __second4 __second_joint4 [A B C D] [0 0 0 0];
    __frule5 __rrule5 __joint5 __second5 __second_joint5 [A B C D E] [0 0 0 0 0];
    __frule6 __rrule6 __joint6 __second6 __second_joint6 [A B C D E F] [0 0 0 0 0 0];
    __frule7 __rrule7 __joint7 __second7 __second_joint7 [A B C D E F G] [0 0 0 0 0 0 0];
    __frule8 __rrule8 __joint8 __second8 __second_joint8 [A B C D E F G H] [0 0 0 0 0 0 0 0];
    __frule9 __rrule9 __joint9 __second9 __second_joint9 [A B C D E F G H I] [0 0 0 0 0 0 0 0 0];
    __frule10 __rrule10 __joint10 __second10 __second_joint10 [A B C D E F G H I J] [0 0 0 0 0 0 0 0 0 0];
    __frule11 __rrule11 __joint11 __second11 __second_joint11 [A B C D E F G H I J K] [0 0 0 0 0 0 0 0 0 0 0];
    __frule12 __rrule12 __joint12 __second12 __second_joint12 [A B C D E F G H I J K L] [0 0 0 0 0 0 0 0 0 0 0 0];
}

/// Marks code that exists only to be type-checked.
#[inline(always)]
pub fn never() -> ! {
    unreachable!("this code exists only to be type-checked")
}

/// What a call site needs to know about its callee: how it takes `self` (a [`super::Mode`]), and
/// whether the variant returns the same type as the plain function. One that returns a closure does not.
#[derive(Clone, Copy, Default)]
pub struct Callee<Mode, SameResult>(pub Mode, pub SameResult);

impl<M: super::Mode, Same: Flag> Callee<M, Same> {
    /// On if a derivative is wanted and there is none.
    #[inline(always)]
    pub fn lacks<Wanted: Flag>(self, _: Wanted) -> <<M::Found as Flag>::Not as Flag>::And<Wanted> {
        Default::default()
    }

    /// Whether to call the variant.
    #[inline(always)]
    pub fn gate<Live: Flag>(self, _: Live) -> <M::Found as Flag>::And<<Same::Not as Flag>::Or<Live>> {
        Default::default()
    }
}

impl<M> Callee<M, Yes> {
    #[inline(always)]
    pub fn plain<R>(self, result: R) -> R {
        result
    }
}

impl<M> Callee<M, No> {
    pub fn plain<R, Transformed>(self, _: R) -> Transformed {
        never()
    }
}

type Split<G, R, P, O, L> = (R, Kept<G, Held<P>>, Kind<O>, Kept<G, L>);

#[inline(always)]
pub fn split_taken<G: Flag, R, P: 'static, O, L: 'static>(gate: G, call: (R, P, Kind<O>, L)) -> Split<G, R, P, O, L> {
    (call.0, keep(gate, || Held::new(call.1)), call.2, keep(gate, || call.3))
}

#[inline(always)]
pub fn split_skipped<G: Flag, R, P: 'static, O, L: 'static>(gate: G, result: R) -> Split<G, R, P, O, L> {
    (result, keep(gate, || never()), kind(), keep(gate, || never()))
}

/// The pullback of a call, if its variant ran.
#[inline(always)]
pub fn pullback_of<G: Flag, P: 'static>(kept: Kept<G, Held<P>>) -> Option<P> {
    kept.into_inner().map(Held::into_inner)
}

/// Runs a long reverse sweep. Debug information describes a local once, but a capture that came by
/// pointer in every basic block, which takes quadratic time.
#[inline]
pub fn run_from_stack(sweep: impl FnOnce()) {
    let local = sweep;
    local();
}

/// A pullback as a closure. The few that are not one yet have a method of their own by this name.
pub trait Callable: Sized {
    #[inline(always)]
    fn ad_callable(self) -> Self {
        self
    }
}

impl<P> Callable for P {}

#[inline(always)]
pub fn forward_taken<G: Flag, R, O, L: 'static>(gate: G, call: (R, O, L)) -> (R, O, Kept<G, L>) {
    (call.0, call.1, keep(gate, || call.2))
}

#[inline(always)]
pub fn forward_skipped<G: Flag, R, O: Region<Owned = O>, L: 'static, const N: usize>(
    gate: G,
    result: R,
) -> (R, Batch<O, N>, Kept<G, L>) {
    (result, Batch::from_fn(|_| O::blank()), keep(gate, || never()))
}

#[inline(always)]
pub fn kind_of<R>(_: &R) -> Kind<R> {
    kind()
}

/// Panics if `function` is not the one that `Companion` belongs to. That happens where a plain
/// function hides an imported one of the same name, whose companion stays visible.
#[inline(always)]
#[track_caller]
pub fn verify<Companion, F>(function: &F) {
    let (found, expected) = (type_name_of_val(function), type_name::<Companion>());
    let same = found.as_bytes().strip_prefix(expected.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'<', ..]));
    assert!(same, "`{found}` hides `{expected}` and has no derivative: mark it #[autodiff], or rename it");
}

#[diagnostic::on_unimplemented(
    message = "this `constant` is not cotangent's, so it would not cut a derivative",
    note = "import `cotangent::constant`, or call your own function by another name"
)]
pub trait CutsDerivative {}

#[inline(always)]
pub fn cuts_derivative<C: CutsDerivative>() {}
