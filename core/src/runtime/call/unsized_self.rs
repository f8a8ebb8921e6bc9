//! A trait's method on a slice.
//!
//! A sweep is generic, so a trait that may be used as `dyn` can only have it `where Self: Sized`. An `impl` for a slice
//! hands out the addresses of its sweeps instead, for the modes of the usual entry points. It has one method for each
//! kind of mode, so that only those which are asked for are compiled.

use super::callee::plain_impl;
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
    /// The method is left to the trait's default.
    Inherited,
    NotAnnotated,
}

impl<M: Mode, In, Out, Seed: Shadow, Seeds: Shadow> Sweeps<M, In, Out, Seed, Seeds> {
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
            "a trait's method on a slice has no nested derivatives, and only batches of 1 or 4; call a function instead"
        );
        width
    };
    if M::Tries::SET {
        crate::runtime::trial::stop("it calls a trait's method on a slice");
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
pub fn by_address<T: ?Sized, M: Mode, Runs: Flag, Pulls: Flag, In, Out, Seed: Shadow, Seeds: Shadow>(
    (tape, input, seed): (&mut Tape<M>, Given<Runs, In>, Given<Pulls, Seed>),
    (method, default): (&str, Option<Sweeps<M, In, Out, Seed, Seeds>>),
    find: impl FnOnce(&In) -> Listing,
) -> (Given<Runs, Out>, Given<Pulls, Seeds>) {
    let mut result = None;
    if Runs::SET {
        let input = supplied(input);
        let Sweeps(forward, reverse) = match (find(&input), default) {
            (Listing::Found(forward, reverse, shadows), _) => {
                assert!(
                    shadows == TypeId::of::<(M, Seed, Seeds)>(),
                    "cotangent: `{method}` has other Const arguments in its trait than in the `impl` for a slice; \
                     declare the same in both"
                );
                Sweeps(relabel(forward), relabel(reverse))
            }
            (Listing::Inherited, Some(default)) => default,
            _ => plain_impl::<T>(method),
        };
        result = Some(supplied(forward(tape, given(input), absent()).0));
        if M::REVERSE {
            tape.push(reverse);
        }
    }
    let seeds = (Pulls::SET && M::REVERSE).then(|| {
        let reverse: Sweep<M, No, Yes, In, Out, Seed, Seeds> = tape.pop();
        supplied(reverse(tape, absent(), given(supplied(seed))).1)
    });
    (given_if(result), given_if(seeds))
}
