//! A trait's method on a slice, or on a trait object.
//!
//! A sweep is generic, so a trait that may be used as `dyn` can only have it `where Self: Sized`. An `impl` for a slice
//! hands out the addresses of its sweeps instead, for the modes of the usual entry points. It has one method for each
//! kind of mode, so that only those which are asked for are compiled.

use super::callee::plain_impl;
use super::object::{self, Erase, Headed, OfObject};
use crate::runtime::body::{Given, absent, given, given_if, supplied};
use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::memory::{Tape, relabel};
use crate::runtime::mode::{Mode, WIDE};
use crate::runtime::scalar::Jet;
use crate::runtime::shadow::Shadow;
use core::any::TypeId;

type Sweep<M, Runs, Pulls, In, Out, Seed, Seeds> =
    fn(&mut Tape<M>, Given<Runs, In>, Given<Pulls, Seed>) -> (Given<Runs, Out>, Given<Pulls, Seeds>);

/// The forward sweep of a method, and the reverse one.
pub struct Sweeps<M, In, Out, Seed, Seeds>(
    pub Sweep<M, Yes, No, In, Out, Seed, Seeds>,
    pub Sweep<M, No, Yes, In, Out, Seed, Seeds>,
);

/// What an `impl` has for a method.
pub enum Listing {
    /// The sweeps, and the types of their shadows. Rustc has compared those of the values with the trait's.
    Found(fn(), fn(), TypeId),
    OfObject(OfObject),
    /// An object has no sweeps of the second order.
    OfFirstOrder,
    /// The method is left to the trait's default.
    Inherited,
    NotAnnotated,
}

impl<M: Mode, In, Out, Seed: Shadow, Seeds: Shadow> Sweeps<M, In, Out, Seed, Seeds> {
    #[inline]
    pub(super) fn of(forward: fn(), reverse: fn()) -> Self {
        Sweeps(relabel(forward), relabel(reverse))
    }

    #[inline]
    pub fn listed(self) -> Listing {
        Listing::Found(relabel(self.0), relabel(self.1), TypeId::of::<(M, Seed, Seeds)>())
    }
}

/// Asks the one of an `impl`'s three methods that serves `M`.
#[inline]
pub fn look_up<M: Mode, T: ?Sized>(
    (this, method): (&T, &str),
    forward: impl FnOnce(&T, &str, usize) -> Listing,
    reverse: impl FnOnce(&T, &str, usize) -> Listing,
    second: impl FnOnce(&T, &str, usize) -> Listing,
) -> Listing {
    let width = const {
        let width = M::Jet::WIDTH;
        assert!(
            (M::Jet::IS_NUMBERS || M::Tries::SET) && M::Jet::ORDER <= 1 && (width <= 1 || width == WIDE && !M::REVERSE),
            "a trait's method on a slice or a `dyn` has no nested derivatives, and only batches of 1 or 4; call a function instead"
        );
        width
    };
    if M::Tries::SET {
        crate::runtime::trial::stop("it calls a trait's method on a slice or a `dyn`");
    }
    type IsFirst<M> = <<M as Mode>::Jet as Jet>::IsEmpty;
    let listing = M::OnlyForward::then(|| Some(forward(this, method, width))).or_else(|| {
        M::Reverses::then(|| {
            IsFirst::<M>::then(|| Some(reverse(this, method, width)))
                .or_else(|| <IsFirst<M> as Flag>::Opposite::then(|| Some(second(this, method, width))))
        })
    });
    listing.expect("a mode is of one of the kinds")
}

/// Runs the sweeps that `find` lists for a `T`, or those of the trait's `default`.
#[inline]
#[track_caller]
#[allow(clippy::type_complexity)]
pub fn by_address<T: ?Sized, M: Mode, Runs: Flag, Pulls: Flag, V, Out, Seed: Shadow, Seeds>(
    (tape, input, seed): (&mut Tape<M>, Given<Runs, (V, Seeds)>, Given<Pulls, Seed>),
    (method, default): (&str, Option<Sweeps<M, (V, Seeds), Out, Seed, Seeds>>),
    find: impl FnOnce(&(V, Seeds)) -> Listing,
) -> (Given<Runs, Out>, Given<Pulls, Seeds>)
where
    V: Headed<Head: Erase>,
    Seeds: Shadow + Headed<Head: Erase>,
{
    let agree = |listed: TypeId, own: TypeId| {
        assert!(
            listed == own,
            "cotangent: `{method}` has other Const arguments in its trait than in this `impl`; declare the same in both"
        );
    };
    let forward = |tape: &mut Tape<M>, input| {
        let Sweeps(forward, reverse) = match (find(&input), default) {
            (Listing::Found(forward, reverse, shadows), _) => {
                agree(shadows, TypeId::of::<(M, Seed, Seeds)>());
                Sweeps::of(forward, reverse)
            }
            (Listing::OfObject(sweeps), _) => {
                agree(sweeps.shadows, object::shadows_of::<M, Seed, Seeds>());
                let (result, reverse) = sweeps.enter(tape, input);
                return (result, Err(reverse));
            }
            (Listing::OfFirstOrder, _) => {
                panic!(
                    "cotangent: `{method}` has no second derivative on a `dyn`; call it on a generic type or an enum"
                )
            }
            (Listing::Inherited, Some(default)) => default,
            _ => plain_impl::<T>(method),
        };
        (supplied(forward(tape, given(input), absent()).0), Ok(reverse))
    };
    let result = Runs::SET.then(|| {
        let (result, reverse) = forward(tape, supplied(input));
        if M::REVERSE {
            tape.push(reverse);
        }
        result
    });
    let seeds = (Pulls::SET && M::REVERSE).then(|| {
        match tape.pop::<Result<Sweep<M, No, Yes, (V, Seeds), Out, Seed, Seeds>, _>>() {
            Ok(reverse) => supplied(reverse(tape, absent(), given(supplied(seed))).1),
            Err(reverse) => object::leave(reverse, tape, supplied(seed)),
        }
    });
    (given_if(result), given_if(seeds))
}
