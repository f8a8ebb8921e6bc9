//! The derivative of a derivative that was taken inside an `#[autodiff]` function.
//!
//! `pull` and `push` return their first argument: the inner derivative, as plain code computed it. Their
//! variants give it a derivative from the inner function `f`, which comes as a closure of second order.
//! The closure cannot outlive the call, so the reverse of `pull` takes a sweep for each inner input.
#![allow(clippy::too_many_arguments, clippy::type_complexity)]

use super::ops::WithTangent;
use super::{
    Argument, Batch, Captures, Differentiable, Guard, Kind, NoLoan, Slot, Slots, Space, Unread, count_floats, kind,
    read_or_zero, unit_tangent,
};
use alloc::boxed::Box;
use alloc::vec::Vec;

pub struct Nested;

type Pullback<G, Y> =
    Box<dyn FnOnce(Y, Slot<'_, Captures>, Slot<'_, G>, Slot<'_, Captures>, Slot<'_, G>, Slot<'_, Y>, Guard)>;

/// A closure of second order, from `X` with the tangent `G` to `R` with the tangent `Y`.
pub trait Inner<X, G: Space, R, Y: Space>:
    Fn(X, Slots<'_, Captures, 1>, Slots<'_, G, 1>) -> (WithTangent<R, Y>, Pullback<G, Y>)
{
}

impl<X, G: Space, R, Y: Space, F> Inner<X, G, R, Y> for F where
    F: Fn(X, Slots<'_, Captures, 1>, Slots<'_, G, 1>) -> (WithTangent<R, Y>, Pullback<G, Y>)
{
}

/// A tangent that is its own shadow and its own tangent.
pub trait Plain: Space<Core = Self> + Differentiable<Tangent = Self> {}

impl<T: Space<Core = T> + Differentiable<Tangent = T>> Plain for T {}

/// What one sweep of `f` gives, for a Jacobian `J`.
struct Swept<G, Y> {
    /// `J` times the direction.
    tangent: Y,
    /// The gradient of the seed times the result, plus that of the twin's seed times `tangent`.
    curvature: (Captures, G),
    /// The twin's seed times `J`.
    gradient: G,
}

fn sweep<X, G: Plain, R, Y: Plain>(
    f: &impl Inner<X, G, R, Y>,
    x: X,
    (captures, direction): (Slot<'_, Captures>, Slot<'_, G>),
    [seed, mut twin_seed]: [Y; 2],
) -> Swept<G, Y> {
    let ((_, tangent, _), pullback) = f(x, Batch([captures]), Batch([direction]));
    let (mut curvature, mut gradient) = (<(Captures, G)>::ad_zero(), G::ad_zero());
    let (of_captures, of_x) = (Slot::Exact(&mut curvature.0), Slot::Exact(&mut curvature.1));
    pullback(
        seed,
        of_captures,
        of_x,
        Slot::Absent,
        Slot::Exact(&mut gradient),
        Slot::Exact(&mut twin_seed),
        Guard::ZERO,
    );
    Swept { tangent: tangent.only(), curvature, gradient }
}

/// The floats of `tangent`, with every zero that `value` has room for.
fn flat<T: Differentiable>(value: &T, mut tangent: T::Tangent) -> Vec<f64> {
    let mut floats = Vec::new();
    value.ad_fit(&mut tangent);
    tangent.ad_visit_runs(&mut |run| floats.extend_from_slice(run));
    floats
}

/// The tangent of `value` that starts with these floats.
fn shaped<T: Differentiable>(value: &T, floats: impl IntoIterator<Item = f64>) -> T::Tangent {
    let (mut tangent, mut floats) = (value.zero_tangent(), floats.into_iter());
    tangent.ad_visit(&mut |float| *float = floats.next().unwrap_or(0.0));
    tangent
}

/// Each unit tangent of `value`.
fn units<T: Differentiable>(value: &T) -> impl Iterator<Item = T::Tangent> {
    (0..count_floats(value)).map(|position| unit_tangent(value, position))
}

fn floats_of<T: Differentiable>(value: &T) -> impl Iterator<Item = f64> + use<T> {
    let mut floats = Vec::new();
    value.ad_floats(&mut floats);
    floats.into_iter().map(|float| float.value)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| super::math::times(a, b)).sum()
}

fn add<S: Space>(slot: Slot<'_, S>, term: S) {
    if let Slot::Exact(sum) | Slot::Growable(sum) = slot {
        sum.ad_absorb(term);
    }
}

/// Declares the three variants of `$name`, whose value has the type `$Value` and the shadow `$Shadow`.
macro_rules! variants {
    (
        $name:ident [$forward:ident $split:ident $joint:ident] [$($generics:tt)*] -> $Value:ty, $Shadow:ty;
        |$value:ident, $x:ident, $extra:ident: $Extra:ty, $f:ident|
        |$d_x:ident, $d_extra:ident: $ExtraShadow:ty, $d_f:ident| $tangent:block
        $pullback:block
    ) => {
        impl Nested {
            #[inline(always)]
            pub fn $name<V, X, E, R>(value: V, _: X, _: E, _: impl Fn(X) -> R) -> V {
                value
            }

            pub fn $forward<X, G: Plain, R, Y: Plain, F, $($generics)* const N: usize>(
                $value: $Value, $x: X, $extra: $Extra, $f: F,
                _: &impl Argument, _: &impl Argument, _: &impl Argument, _: &impl Argument,
                _: Slots<'_, $Shadow, N>, mut d_x: Slots<'_, G, N>,
                mut d_extra: Slots<'_, $ExtraShadow, N>, mut d_f: Slots<'_, Captures, N>,
            ) -> ($Value, Batch<$Shadow, N>, Loans)
            where
                X: Differentiable<Tangent = G> + Clone,
                R: Differentiable<Tangent = Y>,
                F: Fn(X, Slots<'_, Captures, 1>, Slots<'_, G, 1>) -> (WithTangent<R, Y>, Pullback<G, Y>),
            {
                let tangents = Batch::from_fn(|lane| {
                    let ($d_x, $d_extra, mut $d_f) = (read_or_zero(d_x.take(lane)), read_or_zero(d_extra.take(lane)), d_f.take(lane));
                    $tangent
                });
                ($value, tangents, LOANS)
            }

            pub fn $split<X, G: Plain, R, Y: Plain, F, $($generics)*>(
                $value: $Value, $x: X, $extra: $Extra, $f: F,
                _: &impl Argument, _: &impl Argument, _: &impl Argument, _: &impl Argument,
            ) -> ($Value, Outer<$Shadow, G, $ExtraShadow>, Kind<$Shadow>, Loans)
            where
                X: Differentiable<Tangent = G> + Clone,
                R: Differentiable<Tangent = Y>,
                F: Fn(X, Slots<'_, Captures, 1>, Slots<'_, G, 1>) -> (WithTangent<R, Y>, Pullback<G, Y>),
            {
                let pullback: Outer<$Shadow, G, $ExtraShadow> = $pullback;
                ($value, pullback, kind(), LOANS)
            }

            pub fn $joint<X, G: Plain, R, Y: Plain, F, $($generics)*>(
                value: $Value, x: X, extra: $Extra, f: F,
                a: &impl Argument, b: &impl Argument, c: &impl Argument, d: &impl Argument,
                seed: $Shadow,
                _: Slot<'_, $Shadow>, d_x: Slot<'_, G>, d_extra: Slot<'_, $ExtraShadow>, d_f: Slot<'_, Captures>,
            ) -> $Value
            where
                X: Differentiable<Tangent = G> + Clone,
                R: Differentiable<Tangent = Y>,
                F: Fn(X, Slots<'_, Captures, 1>, Slots<'_, G, 1>) -> (WithTangent<R, Y>, Pullback<G, Y>),
            {
                let (value, pullback, ..) = Self::$split(value, x, extra, f, a, b, c, d);
                pullback(seed, (Unread, Unread, Unread, Unread), Slot::Absent, d_x, d_extra, d_f);
                value
            }
        }
    };
}

type Loans = (NoLoan, NoLoan, NoLoan, NoLoan);
const LOANS: Loans = (NoLoan, NoLoan, NoLoan, NoLoan);

type Outer<Seed, G, Extra> = Box<
    dyn FnOnce(
        Seed,
        (Unread, Unread, Unread, Unread),
        Slot<'_, Seed>,
        Slot<'_, G>,
        Slot<'_, Extra>,
        Slot<'_, Captures>,
    ),
>;

// The value of `f` at `x`, and `seed` times its Jacobian.
variants! {
    pull [__pull_frule4 __pull_rrule4 __pull_joint4] [] -> (R, G), (Y, G);
    |value, x, seed: Y, f|
    |d_x, d_seed: Y, d_f| {
        let swept = sweep(&f, x.clone(), (d_f.again(), Slot::Shared(&d_x)), [d_seed, seed.clone()]);
        (swept.tangent, swept.curvature.1)
    }
    {
        let by_value = units(&value.0).map(|unit| sweep(&f, x.clone(), (Slot::Absent, Slot::Absent), [unit, Y::ad_zero()]));
        let by_gradient = units(&x)
            .map(|unit| sweep(&f, x.clone(), (Slot::Absent, Slot::Shared(&unit)), [Y::ad_zero(), seed.clone()]));
        let (rows, shape): (Vec<_>, _) = (by_value.chain(by_gradient).collect(), (value.0.zero_tangent(), x.zero_tangent()));
        Box::new(move |weights, _, _, d_x, d_seed, d_f| {
            let mut total = <((Captures, G), Y)>::ad_zero();
            for (row, weight) in rows.into_iter().zip(flat(&shape, weights)).filter(|&(_, weight)| weight != 0.0) {
                let mut term = (row.curvature, row.tangent);
                term.ad_visit(&mut |float| *float *= weight);
                total.ad_absorb(term);
            }
            add(d_f, total.0.0);
            add(d_x, total.0.1);
            add(d_seed, total.1);
        })
    }
}

// The value of `f` at `x`, and its Jacobian times `v`, which has the floats of a `G` in any containers.
variants! {
    push [__push_frule4 __push_rrule4 __push_joint4] [V: Differentiable<Tangent = W>, W: Plain,] -> (R, Y), (Y, Y);
    |value, x, v: V, f|
    |d_x, d_v: W, d_f| {
        let (direction, d_direction, mut tangent) = (floats_of(&v).collect::<Vec<_>>(), flat(&v, d_v), Y::ad_zero());
        let each = units(&value.0).map(|unit| {
            let swept = sweep(&f, x.clone(), (d_f.again(), Slot::Shared(&d_x)), [Y::ad_zero(), unit]);
            tangent = swept.tangent;
            dot(&direction, &flat(&x, swept.curvature.1)) + dot(&d_direction, &flat(&x, swept.gradient))
        });
        let second = shaped(&value.0, each);
        (tangent, second)
    }
    {
        let (direction, shape) = (shaped(&x, floats_of(&v)), v.zero_tangent());
        let (_, pullback) = f(x, Batch([Slot::Absent]), Batch([Slot::Shared(&direction)]));
        Box::new(move |(seed, mut twin_seed), _, _, d_x, d_v, d_f| {
            let mut gradient = G::ad_zero();
            pullback(seed, d_f, d_x, Slot::Absent, Slot::Exact(&mut gradient), Slot::Exact(&mut twin_seed), Guard::ZERO);
            add(d_v, shaped(&shape, flat(&direction, gradient)));
        })
    }
}

impl Nested {
    /// A `differentiable!` that is used as a value. The macro refuses this if its closure has active captures.
    #[inline(always)]
    pub fn escaping<D, F>(differentiable: D, _closure: &F) -> D {
        differentiable
    }
}
