//! `differentiable!`. A closure cannot be generic, so it is compiled once for each mode.

use super::entries::Closure;
use super::lists::Nest;
use super::signature::Signature;
use super::variant::{Caller, Variant};
use crate::runtime::body::{Given, given};
use crate::runtime::call::{self, HoldAll, call, tag};
use crate::runtime::flag::{Flag, Inert, Yes};
use crate::runtime::memory::Tape;
use crate::runtime::mode::{Forward, Mode, Reverse, Second, Wide};
use crate::runtime::shadow::{Pullback, Real, Shadow, ShadowOf, Shadowed};
use crate::runtime::witness::unreached;
use core::marker::PhantomData;

/// Makes a value that has the derivatives of a closure as methods: `grad`, `forward`, `jacobian`,
/// `hessian` and every other call that `#[autodiff]` adds, but for `forward_batch`. This is how methods
/// are differentiated, and how arguments are fixed.
///
/// It takes up to six parameters, each with a written type.
/// Captures are constants, and the closure cannot change them. A `move` closure's
/// captures must be `Copy`.
///
/// ```
/// use cotangent::prelude::*;
///
/// #[autodiff]
/// fn dot(a: &[f64], b: &[f64]) -> f64 {
///     a.iter().zip(b).map(|(a, b)| a * b).sum()
/// }
///
/// let data = vec![3.0, 4.0];
/// let projection = differentiable!(|x: &[f64]| dot(x, &data));
/// assert_eq!(projection.value_and_grad(&[1.0, 2.0]), (11.0, vec![3.0, 4.0]));
/// ```
#[macro_export]
macro_rules! differentiable {
    ($($closure:tt)*) => {
        $crate::__private::differentiable!($crate, $($closure)*)
    };
}

/// A differentiated closure that takes the tuple `A`, whose shadows are `D`.
pub struct Lift<C, A, D>(C, PhantomData<fn() -> (A, D)>);

impl<C: Clone, A, D> Clone for Lift<C, A, D> {
    fn clone(&self) -> Self {
        Lift(self.0.clone(), PhantomData)
    }
}

impl<C: Copy, A, D> Copy for Lift<C, A, D> {}

#[inline]
pub fn lift<D, A, R, C: Fn(A) -> R>(closure: C) -> Lift<C, A, D> {
    Lift(closure, PhantomData)
}

type Seeded<R, D> = ((R, Real<Reverse>), Option<D>);

/// The same closure, in a form that runs both sweeps together.
#[inline]
pub fn together<D, A, R, C>(closure: C) -> Lift<C, A, D>
where
    C: Fn(&mut Tape<Reverse>, A, D, (), Given<Yes, Real<Reverse>>) -> Seeded<R, D>,
{
    Lift(closure, PhantomData)
}

// That closure must compile for any result, and is called only if its result is a float.
impl<T: Shadowed, M: Mode> call::Variant<(), tag::Identity, M> for T {
    type Output = T;
    type Shadows = (ShadowOf<T, M>, Inert);
    type Shadow = Real<M>;

    fn run(
        _: &mut Tape<M>,
        (value, ()): (T, ()),
        _: Self::Shadows,
    ) -> (T, Real<M>, impl Pullback<M, Real<M>, Self::Shadows> + use<T, M>) {
        (value, Real::ZERO, |_: &mut Tape<M>, _| Shadow::ZERO)
    }
}

/// What [`together`] has made, or `()` for a closure whose sweeps must run apart.
pub trait Gradient<A, R> {
    const EXISTS: bool = false;

    fn visit<K: Caller<Reverse>>(&self, _: K) -> K::Output {
        unreached()
    }
}

impl<A, R> Gradient<A, R> for () {}

impl<C, A: Nest, D: Shadow + Nest<List: Shadow>, R> Gradient<A, R> for Lift<C, A, D>
where
    C: Fn(&mut Tape<Reverse>, A, D, (), Given<Yes, Real<Reverse>>) -> Seeded<R, D>,
{
    const EXISTS: bool = true;

    #[inline]
    fn visit<K: Caller<Reverse>>(&self, caller: K) -> K::Output {
        caller.call(&self.0, |closure, tape, arguments, shadows, advice| {
            let ((value, shadow), seeds) = closure(tape, arguments, shadows, (), given(advice.seed));
            (value, shadow, move |_: &mut Tape<Reverse>, _| seeds.expect("both sweeps have run"))
        })
    }
}

pub trait Names {
    const NAMES: &'static [&'static str];
}

/// The closure in each mode, and the names of its parameters.
#[derive(Clone, Copy)]
pub struct Lifts<N, F, W, R, S, G>(pub N, pub F, pub W, pub R, pub S, pub G);

impl<C: Fn(A) -> R, A: Nest, D: HoldAll + Nest<List: Shadow>, R: Shadowed> Lift<C, A, D> {
    #[inline]
    fn visit<M: Mode, K: Caller<M>>(&self, caller: K) -> K::Output {
        caller.call(&self.0, |closure, tape: &mut Tape<M>, arguments, shadows, _| {
            call::<M, Yes, D, R, ShadowOf<R, M>, _>(tape, Yes, shadows, move || closure(arguments))
        })
    }
}

macro_rules! modes {
    ($($Mode:ty, $field:tt: [$($Other:ident)*] $Lifts:ty $(, or $gradient:tt)?;)*) => {$(
        impl<N: Names, G: Gradient<A, R>, $($Other,)* C: Fn(A) -> R, A: Nest, D: HoldAll + Nest<List: Shadow>, R: Shadowed> Variant<$Mode> for $Lifts {
            const NAMES: &'static [&'static str] = N::NAMES;

            #[inline]
            fn visit<K: Caller<$Mode>>(&self, caller: K) -> K::Output {
                $(if const { K::Seeded::SET && G::EXISTS } {
                    return self.$gradient.visit(caller);
                })?
                self.$field.visit(caller)
            }
        }
    )*};
}

modes! {
    Forward, 1: [X Y Z] Lifts<N, Lift<C, A, D>, X, Y, Z, G>;
    Wide, 2: [X Y Z] Lifts<N, X, Lift<C, A, D>, Y, Z, G>;
    Reverse, 3: [X Y Z] Lifts<N, X, Y, Lift<C, A, D>, Z, G>, or 5;
    Second, 4: [X Y Z] Lifts<N, X, Y, Z, Lift<C, A, D>, G>;
}

/// Tells inference that the closures return one type, which is that of the signature `P`.
#[inline]
#[allow(clippy::type_complexity)]
pub fn closure<P, K, const ARITY: usize, N, A, R, F, DF, W, DW, B, DB, S, DS, G: Gradient<A, R>>(
    _: PhantomData<(P, K, [(); ARITY])>,
    lifts: Lifts<N, Lift<F, A, DF>, Lift<W, A, DW>, Lift<B, A, DB>, Lift<S, A, DS>, G>,
) -> Closure<Lifts<N, Lift<F, A, DF>, Lift<W, A, DW>, Lift<B, A, DB>, Lift<S, A, DS>, G>, P, K, ARITY>
where
    P: Signature<A, Result = R>,
    F: Fn(A) -> R,
    W: Fn(A) -> R,
    B: Fn(A) -> R,
    S: Fn(A) -> R,
{
    Closure(lifts, PhantomData)
}
