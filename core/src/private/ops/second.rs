//! The second derivatives of operators on numbers.

use super::{Linear, Mapped, Nothing, Partials, Pullback};
use crate::__private::{Batch, Flag, Guard, Inert, Kept, No, Region, Shadow, Slot, Space, Yes, keep, take};
use core::marker::PhantomData;

/// An operator's result, with its tangent.
pub type WithTangent<Output, Result> = (Output, Batch<Result, 1>, Yes);

type Operands<'a, L, R> = (Slot<'a, L>, Slot<'a, R>);
/// The slots of the operands' tangents, and of the result's.
type Twins<'a, L, R, Seed> = (Slot<'a, L>, Slot<'a, R>, Slot<'a, Seed>);

pub trait SecondPullback<Seed: Region, L: Region + ?Sized, R: Region + ?Sized>: 'static {
    fn pull(self, seed: Seed, operands: Operands<'_, L, R>, twins: Twins<'_, L, R, Seed>, guard: Guard);
}

/// Makes a closure a [`SecondPullback`].
pub struct SecondPull<Seed, L: ?Sized, R: ?Sized, F>(F, PhantomData<Seed>, PhantomData<L>, PhantomData<R>);

#[inline(always)]
pub fn second_pullback<Seed: Region, L: Region + ?Sized, R: Region + ?Sized, F>(pull: F) -> SecondPull<Seed, L, R, F>
where
    F: FnOnce(Seed, Operands<'_, L, R>, Twins<'_, L, R, Seed>, Guard),
{
    SecondPull(pull, PhantomData, PhantomData, PhantomData)
}

impl<Seed: Region, L: Region + ?Sized, R: Region + ?Sized, F> SecondPullback<Seed, L, R> for SecondPull<Seed, L, R, F>
where
    F: FnOnce(Seed, Operands<'_, L, R>, Twins<'_, L, R, Seed>, Guard) + 'static,
{
    #[inline(always)]
    fn pull(self, seed: Seed, operands: Operands<'_, L, R>, twins: Twins<'_, L, R, Seed>, guard: Guard) {
        (self.0)(seed, operands, twins, guard);
    }
}

impl SecondPullback<Inert, Inert, Inert> for Nothing {
    #[inline(always)]
    fn pull(self, _: Inert, _: Operands<'_, Inert, Inert>, _: Twins<'_, Inert, Inert, Inert>, _: Guard) {}
}

/// The pullback of an operator that has no second derivative.
pub struct Unreached;

impl<Seed: Region, L: Region + ?Sized, R: Region + ?Sized> SecondPullback<Seed, L, R> for Unreached {
    #[inline(always)]
    fn pull(self, _: Seed, _: Operands<'_, L, R>, _: Twins<'_, L, R, Seed>, _: Guard) {}
}

#[inline(always)]
fn taken<S: Space>(slot: Slot<'_, S>) -> S {
    if let Slot::Exact(adjoint) = slot { take(adjoint) } else { S::ad_zero() }
}

impl<Seed: Space, L: Space> SecondPullback<Seed, L, Inert> for Mapped<Seed, L> {
    #[inline(always)]
    fn pull(self, seed: Seed, operands: Operands<'_, L, Inert>, twins: Twins<'_, L, Inert, Seed>, _: Guard) {
        Pullback::pull(Mapped(self.0), seed, operands.0, Slot::Absent);
        Pullback::pull(self, taken(twins.2), twins.0, Slot::Absent);
    }
}

/// The partials of `Op`, and how each changes along the operands' tangents.
pub struct Bent<Op, N: Linear<Op>, L: Flag, R: Flag, Assigns> {
    partials: Partials<Op, N, L, R, Assigns>,
    changes: Kept<N::IsCurved, [Shadow<N>; 2]>,
}

impl<Op, N: Linear<Op>, L: Flag, R: Flag, Assigns> Bent<Op, N, L, R, Assigns> {
    /// The result's tangent, and the pullback.
    #[inline(always)]
    pub(super) fn at(left: N, right: N, tangents: [Option<&Shadow<N>>; 2]) -> (Shadow<N>, Self) {
        let partials = Partials::at(left, right);
        let [u, v] = [tangents[0].filter(|_| L::ON), tangents[1].filter(|_| R::ON)];
        let full = |tangent: Option<&Shadow<N>>| tangent.cloned().unwrap_or_else(Space::ad_zero);
        let changes = keep(N::IsCurved::default(), || N::changes([left, right], [full(u), full(v)]));
        (partials.push(u, v), Self { partials, changes })
    }

    #[inline(always)]
    fn spread(
        self,
        seeds: [Shadow<N>; 2],
        operands: [Slot<'_, Shadow<N>>; 2],
        twins: [Slot<'_, Shadow<N>>; 2],
        guard: Guard,
    ) {
        let ([seed, twin_seed], [mut left, mut right], [left_twin, right_twin]) = (seeds, operands, twins);
        if let Some([of_left, of_right]) = self.changes.into_inner() {
            if let (Slot::Exact(adjoint), true) = (&mut left, L::ON) {
                adjoint.ad_absorb(N::bent(twin_seed.clone(), of_left, guard));
            }
            if let (Slot::Exact(adjoint), true) = (&mut right, R::ON) {
                adjoint.ad_absorb(N::bent(twin_seed.clone(), of_right, guard));
            }
        }
        self.partials.spread(seed, left, right);
        self.partials.spread(twin_seed, left_twin, right_twin);
    }
}

impl<Op: 'static, N: Linear<Op, Tangent: Space<Core = S>>, S: Space, L: Flag, R: Flag> SecondPullback<S, S, S>
    for Bent<Op, N, L, R, No>
{
    #[inline(always)]
    fn pull(self, seed: S, operands: Operands<'_, S, S>, twins: Twins<'_, S, S, S>, guard: Guard) {
        self.spread([seed, taken(twins.2)], operands.into(), [twins.0, twins.1], guard);
    }
}

impl<Op: 'static, N: Linear<Op, Tangent: Space<Core = S>>, S: Space, L: Flag, R: Flag> SecondPullback<(), S, S>
    for Bent<Op, N, L, R, Yes>
{
    #[inline(always)]
    fn pull(self, (): (), operands: Operands<'_, S, S>, twins: Twins<'_, S, S, ()>, guard: Guard) {
        if let (Slot::Exact(left), Slot::Exact(twin)) = (operands.0, twins.0) {
            self.spread([take(left), take(twin)], [Slot::Exact(left), operands.1], [Slot::Exact(twin), twins.1], guard);
        }
    }
}
