//! A `differentiable!` in a variant. Its captures are constants of its own derivative, and keep their outer one.

use super::outer::{InnerForward, InnerReverse, InnerSecond};
use super::sweeps::{Captures, Inner};
use crate::api::entries::Closure;
use crate::api::lists::Nest;
use crate::api::signature::Signature;
use crate::api::variant::{Caller, Variant, same};
use crate::runtime::body::{Given, absent, given};
use crate::runtime::flag::{No, Yes};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Pullback, Shadow, ShadowOf as Of, Shadowed, Visit, ZeroOf, alias};
use crate::runtime::witness::Witness;
use crate::tangent::Differentiable;
use core::marker::PhantomData;

/// The closure in the plain modes, its active captures, and its sweeps in the modes inside `M`.
#[derive(Clone, Copy)]
pub struct Nested<Lifts, C, Forward, Reverse, Second = ()> {
    lifts: Lifts,
    captures: C,
    forward: Forward,
    reverse: Reverse,
    second: Second,
}

/// A closure that runs sweeps on the arguments `A`, whose shadows are `D`.
pub struct Sweeps<S, A, D>(S, PhantomData<fn() -> (A, D)>);

impl<S: Clone, A, D> Clone for Sweeps<S, A, D> {
    fn clone(&self) -> Self {
        Sweeps(self.0.clone(), PhantomData)
    }
}

impl<S: Copy, A, D> Copy for Sweeps<S, A, D> {}

impl<M: Mode, Lifts: Variant<M>, C, F, B, H> Variant<M> for Nested<Lifts, C, F, B, H> {
    const NAMES: &'static [&'static str] = Lifts::NAMES;

    #[inline]
    fn visit<K: Caller<M>>(&self, caller: K) -> K::Output {
        self.lifts.visit(caller)
    }
}

/// The value and its shadow, and the adjoints of the arguments.
type Swept<M, R, D> = ((R, Of<R, M>), Option<D>);

/// Gives the closures that hold the sweeps their signatures.
#[allow(clippy::type_complexity)]
pub fn nested_closure<M: Mode, Lifts, P, K, const ARITY: usize, C: Shadowed, A, R: Shadowed, F, DF, B, DB>(
    _: Witness<M>,
    closure: Closure<Lifts, P, K, ARITY>,
    captures: C,
    forward: F,
    reverse: B,
) -> Closure<Nested<Lifts, C, Sweeps<F, A, DF>, Sweeps<B, A, DB>>, P, K, ARITY>
where
    P: Signature<A, Result = R>,
    F: Fn(
        &mut Tape<InnerForward<M>>,
        A,
        DF,
        Of<C, InnerForward<M>>,
        Given<No, Of<R, InnerForward<M>>>,
    ) -> Swept<InnerForward<M>, R, DF>,
    B: Fn(
        &mut Tape<InnerReverse<M>>,
        A,
        DB,
        Of<C, InnerReverse<M>>,
        Given<Yes, Of<R, InnerReverse<M>>>,
    ) -> Swept<InnerReverse<M>, R, DB>,
{
    let (forward, reverse) = (Sweeps(forward, PhantomData), Sweeps(reverse, PhantomData));
    Closure(Nested { lifts: closure.0, captures, forward, reverse, second: () }, PhantomData)
}

/// Adds the sweeps of a Hessian, which are compiled only where one may be asked for.
#[allow(clippy::type_complexity)]
pub fn with_second<M: Mode, L, P, K, const ARITY: usize, C: Shadowed, A, R: Shadowed, F, B, H, D>(
    _: Witness<M>,
    closure: Closure<Nested<L, C, F, B>, P, K, ARITY>,
    second: H,
) -> Closure<Nested<L, C, F, B, Sweeps<H, A, D>>, P, K, ARITY>
where
    P: Signature<A, Result = R>,
    H: Fn(
        &mut Tape<InnerSecond<M>>,
        A,
        D,
        Of<C, InnerSecond<M>>,
        Given<Yes, Of<R, InnerSecond<M>>>,
    ) -> Swept<InnerSecond<M>, R, D>,
{
    let Nested { lifts, captures, forward, reverse, .. } = closure.0;
    Closure(Nested { lifts, captures, forward, reverse, second: Sweeps(second, PhantomData) }, PhantomData)
}

/// The shadow of a nested closure is that of its captures.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Holding<S>(S);

impl<S: Shadow> Shadow for Holding<S> {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = Holding(S::ZERO);
    const OWNS: bool = S::OWNS;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        self.0.visit(&mut other.0, visitor);
    }
}

impl<L, C: Shadowed, F, B, H, P, K, const ARITY: usize> Shadowed for Closure<Nested<L, C, F, B, H>, P, K, ARITY> {
    type Shadow<M: Mode> = Holding<C::Shadow<M>>;
}

impl<L, C, F, B, H, P, K, const ARITY: usize, S: ZeroOf<C>> ZeroOf<Closure<Nested<L, C, F, B, H>, P, K, ARITY>>
    for Holding<S>
{
    fn zero_of<M: Mode>(tape: &mut Tape<M>, closure: &Closure<Nested<L, C, F, B, H>, P, K, ARITY>) -> Self {
        Holding(S::zero_of(tape, &closure.0.captures))
    }
}

/// Makes a closure's shadow of that of its captures.
#[inline]
#[allow(clippy::type_complexity)]
pub fn holding<M, T, S: Shadow>(
    _: &mut Tape<M>,
    (closure,): (T,),
    (shadow,): (S,),
) -> (T, Holding<S>, impl Pullback<M, Holding<S>, (S,)> + use<M, T, S>) {
    (closure, Holding(shadow), |_: &mut Tape<M>, seed: Holding<S>| (seed.0,))
}

/// The sweeps of a closure that returns an `R`, and the shadows of its captures.
struct Bound<'a, S, A, D, Captures, R>(&'a Sweeps<S, A, D>, Ptr<Captures>, PhantomData<R>);

macro_rules! modes {
    ($($Mode:ident $field:ident $Pulls:ident [$($Sweeps:ty),*] |$advice:pat_param| $seed:expr;)*) => {$(
        impl<M: Mode, S, A: Nest, D: Shadow + Nest<List: Shadow>, C: Shadow, R: Shadowed> Variant<$Mode<M>>
            for Bound<'_, S, A, D, C, R>
        where
            S: Fn(&mut Tape<$Mode<M>>, A, D, C, Given<$Pulls, Of<R, $Mode<M>>>) -> Swept<$Mode<M>, R, D>,
        {
            fn visit<K: Caller<$Mode<M>>>(&self, caller: K) -> K::Output {
                caller.call(&self.0.0, |sweeps, tape, arguments, shadows, $advice| {
                    let ((value, shadow), pulled) = sweeps(tape, arguments, shadows, alias(self.1), $seed);
                    (value, shadow, move |_: &mut Tape<$Mode<M>>, _| pulled.unwrap_or(D::ZERO))
                })
            }
        }

        impl<M: Mode, L, C: Differentiable, X, Y, S, A: Nest, D: Shadow + Nest<List: Shadow>, R: Shadowed>
            Inner<$Mode<M>, R> for Nested<L, C, $($Sweeps),*>
        where
            S: Fn(&mut Tape<$Mode<M>>, A, D, Of<C, $Mode<M>>, Given<$Pulls, Of<R, $Mode<M>>>) -> Swept<$Mode<M>, R, D>,
        {
            fn bound(&self, captures: Ptr<Of<C, $Mode<M>>>) -> impl Variant<$Mode<M>> {
                Bound(&self.$field, captures, PhantomData::<R>)
            }
        }
    )*};
}

// Both sweeps of a closure run at once, so it has a reverse mode only if its result is a float.
modes! {
    InnerForward forward No [Sweeps<S, A, D>, X, Y] |_| absent();
    InnerReverse reverse Yes [X, Sweeps<S, A, D>, Y] |advice| given(same(advice.seed));
    InnerSecond second Yes [X, Y, Sweeps<S, A, D>] |advice| given(same(advice.seed));
}

impl<L, C: Differentiable, F, B, H> Captures for Nested<L, C, F, B, H> {
    type Captures = C;

    fn captures(&self) -> &C {
        &self.captures
    }
}
