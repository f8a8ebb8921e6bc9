//! What fused code calls.
//!
//! Where the type that it makes is not written, it has a loop that is right for the commonest type, beside the user's own
//! call. Both compile for any type, and a [`Plan`] says which one runs.

use crate::rules::cells::{fence, unfence};
use crate::rules::define::prelude::*;
use crate::rules::held::{narrow, widen};
use crate::runtime::call::tag;
use crate::runtime::memory::{is_f64, recast};
use crate::runtime::scalar::Float;
use alloc::vec::Vec;
use core::any::type_name;
use core::marker::PhantomData;

pub use super::{Adaptors, Consumers};
pub use crate::runtime::call::adaptor;

#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) {
    items.push(item);
}

/// The proof that two functions are one.
pub fn one_of<F>(function: F, _: F) -> F {
    function
}

#[diagnostic::on_unimplemented(
    message = "a method of this iterator's own type hides `Iterator`'s, which this chain was taken to call",
    note = "rename the method, or give the iterator to a variable and call the method on that"
)]
pub trait Unhidden {}

#[diagnostic::do_not_recommend]
impl<Descriptor> Unhidden for (Descriptor, Descriptor) {}

/// The proof that the descriptor which a call finds is std's.
///
/// ```compile_fail,E0277
/// struct Ones;
///
/// impl Iterator for Ones {
///     type Item = f64;
///     fn next(&mut self) -> Option<f64> {
///         Some(1.0)
///     }
/// }
///
/// impl Ones {
///     fn iter(self) -> Ones {
///         self
///     }
/// }
///
/// #[cotangent::autodiff(self = Const)]
/// impl Ones {
///     fn fold<B>(self, start: B, _: impl Fn(B, f64) -> B) -> B {
///         start
///     }
/// }
///
/// #[cotangent::autodiff]
/// fn f(x: f64) -> f64 {
///     Ones.iter().fold(x, |a, b| a + b)
/// }
/// ```
pub fn unhidden(_: impl Unhidden) {}

/// What only a consumer as general as std's can make.
pub struct Probe;

macro_rules! probes {
    ($($Trait:ident $method:ident [$Items:ident])*) => {$(
        impl<X> core::iter::$Trait<X> for Probe {
            fn $method<I: $Items<Item = X>>(_: I) -> Self {
                Probe
            }
        }
    )*};
}

probes!(Sum sum [Iterator] Product product [Iterator] FromIterator from_iter [IntoIterator]);

/// A way to make a `C` of items `X`. Its bounds are std's, so that both types are inferred as in the user's call.
pub trait Consumer<X, C> {
    /// What the loop makes.
    type Fused;

    fn fits() -> bool;
    fn finish(fused: Self::Fused) -> C;
}

macro_rules! totals {
    ($($Trait:ident)*) => {$(
        impl<X, C: core::iter::$Trait<X>> Consumer<X, C> for tag::$Trait {
            type Fused = f64;

            #[inline]
            fn fits() -> bool {
                is_f64::<X>() && is_f64::<C>()
            }

            #[inline]
            fn finish(total: f64) -> C {
                recast(total)
            }
        }
    )*};
}

totals!(Sum Product);

impl<X, C: FromIterator<X>> Consumer<X, C> for tag::FromIterator {
    type Fused = Vec<X>;

    #[inline]
    fn fits() -> bool {
        type_name::<C>() == type_name::<Vec<X>>()
    }

    #[inline]
    fn finish(items: Vec<X>) -> C {
        // Std keeps the allocation.
        items.into_iter().collect()
    }
}

pub struct Plan<Kind, X, C> {
    pub __is_fused: bool,
    types: PhantomData<fn(Kind, X) -> C>,
}

#[inline]
pub fn plan<Kind: Consumer<X, C>, X, C>(_: PhantomData<Kind>) -> Plan<Kind, X, C> {
    Plan { __is_fused: Kind::fits(), types: PhantomData }
}

/// A float, or arrays of them.
pub trait Zeros: Copy {
    fn zeros() -> Self;
}

impl<T: Float> Zeros for T {
    #[inline]
    fn zeros() -> T {
        T::narrow(0.0)
    }
}

impl<Z: Zeros, const N: usize> Zeros for [Z; N] {
    #[inline]
    fn zeros() -> Self {
        [Z::zeros(); N]
    }
}

/// The result of the user's call, if that ran. It is not `Shadowed`, so a `C` need not be either.
pub struct Unfused<C>(pub Option<C>);

impl<C, S: Shadow> ZeroOf<Unfused<C>> for Maybe<S> {}

/// The shadow of an [`Unfused`].
pub trait Outcome: Shadow {
    type Inner: Shadow;

    fn wrap(inner: Self::Inner) -> Self;
    fn unwrap(self) -> Self::Inner;
}

impl Outcome for Inert {
    type Inner = Inert;

    #[inline]
    fn wrap(_: Inert) -> Inert {
        Inert
    }

    #[inline]
    fn unwrap(self) -> Inert {
        Inert
    }
}

impl<S: Shadow> Outcome for Maybe<S> {
    type Inner = S;

    #[inline]
    fn wrap(inner: S) -> Self {
        Maybe(inner)
    }

    #[inline]
    fn unwrap(self) -> S {
        self.0
    }
}

#[inline]
pub fn term<Kind, X, C>(_: &Plan<Kind, X, C>, item: X) -> f64 {
    recast(item)
}

#[inline]
pub fn unfused<C>(result: C) -> Unfused<C> {
    Unfused(Some(result))
}

#[inline]
pub fn finish<Kind: Consumer<X, C>, X, C>(_: &Plan<Kind, X, C>, fused: Kind::Fused, unfused: Unfused<C>) -> C {
    unfused.0.unwrap_or_else(|| Kind::finish(fused))
}

functions! {
    Tied, verbatim, tape;
    paired "cotangent::rules::iter::fused::term" term[Kind, X, C, DP, D](
        plan: &Plan<Kind, X, C> => _: DP, item: X => shadow: D
    ) -> f64 => Of<f64, M> where [DP: Shadow, D: Shadow] {
        let term = term(plan, item);
        (term, widen(tape, &term, shadow), |_: &mut Tape<M>, seed| (DP::ZERO, narrow(seed)))
    }
    paired "cotangent::rules::iter::fused::unfused" unfused[C, D](result: C => shadow: D) -> Unfused<C> => Maybe<D>
    where [D: Shadow] {
        (unfused(result), Maybe(shadow), |_: &mut Tape<M>, seed: Maybe<D>| (seed.0,))
    }
    paired "cotangent::rules::iter::fused::finish" finish[Kind, X, C, DP, DF, DU](
        plan: &Plan<Kind, X, C> => _: DP, fused: Kind::Fused => d_fused: DF, unfused: Unfused<C> => d_unfused: DU
    ) -> C => DU::Inner where [Kind: Consumer<X, C>, DP: Shadow, DF: Shadow, DU: Outcome<Inner: ZeroOf<C>>] {
        let (result, is_fused) = (finish(plan, fused, unfused), plan.__is_fused);
        // A constant that the loop made is given buffers here.
        let records = <DU::Inner>::OWNS && !DF::Live::SET;
        fence(tape, records);
        let shadow = if is_fused { widen(tape, &result, d_fused) } else { d_unfused.unwrap() };
        (result, shadow, move |tape: &mut Tape<M>, seed| {
            unfence(tape, records);
            if is_fused { (DP::ZERO, narrow(seed), DU::ZERO) } else { (DP::ZERO, DF::ZERO, DU::wrap(seed)) }
        })
    }
}
