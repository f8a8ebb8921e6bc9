//! One call of a primitive, and its sweeps in every mode.

use super::rules::{At, Rule};
use super::{Operands, Point, Recorded, Spreads};
use crate::__private::ops::{Pullback, SecondPullback};
use crate::__private::{Flag, Guard, No, Scalar, Slot, Space, Unread, Yes, take};
use core::marker::PhantomData;

/// Where the derivative of a call's outcome goes: to its result, or with [`Yes`] to its first operand.
pub trait InPlace<S: Scalar, Ops: Operands<S>, F>: Flag {
    type Seed: Space;
    fn deliver(outcome: F, slots: &mut Ops::Slots<'_>) -> Self::Seed;
    fn collect(seed: Self::Seed, slots: &mut Ops::Slots<'_>) -> F;
}

impl<S: Scalar, Ops: Operands<S>, F: Space> InPlace<S, Ops, F> for No {
    type Seed = F;

    #[inline(always)]
    fn deliver(outcome: F, _: &mut Ops::Slots<'_>) -> F {
        outcome
    }

    #[inline(always)]
    fn collect(seed: F, _: &mut Ops::Slots<'_>) -> F {
        seed
    }
}

impl<S: Scalar, First, Rest: Operands<S>, F: Space> InPlace<S, (First, Rest), F> for Yes
where
    First: Recorded<Float = S, Region = F>,
{
    type Seed = ();

    #[inline(always)]
    fn deliver(outcome: F, slots: &mut <(First, Rest) as Operands<S>>::Slots<'_>) {
        if let Slot::Exact(shadow) = &mut slots.0 {
            **shadow = outcome;
        }
    }

    #[inline(always)]
    fn collect((): (), slots: &mut <(First, Rest) as Operands<S>>::Slots<'_>) -> F {
        if let Slot::Exact(shadow) = &mut slots.0 { take(*shadow) } else { F::ad_zero() }
    }
}

/// A call that followed the rule `P`. It is the call's pullback.
pub struct Record<P, Ops, Out, W> {
    rule: P,
    at: Point<Ops, Out>,
    in_place: PhantomData<W>,
}

/// A [`Record`] with the tangents of all that it keeps.
pub struct Bent<P, Ops, Out, W> {
    record: Record<P, Ops, Out, W>,
    dots: Point<Ops, Out>,
}

pub trait Bends {
    type Bent;
}

impl<P, Ops, Out, W> Bends for Record<P, Ops, Out, W> {
    type Bent = Bent<P, Ops, Out, W>;
}

struct Pulled<'a, S, P, A>(&'a P, &'a A, &'a [S]);

impl<S: Scalar, P: Rule<S>, A: At<S>> Spreads<S> for Pulled<'_, S, P, A> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn spread(&self, operand: usize, shadow: &mut [S]) {
        self.0.pull(self.1, operand, self.2, shadow);
    }
}

struct Turned<'a, S, P, A>(Pulled<'a, S, P, A>, &'a A, Guard);

impl<S: Scalar, P: Rule<S>, A: At<S>> Spreads<S> for Turned<'_, S, P, A> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn spread(&self, operand: usize, shadow: &mut [S]) {
        let Pulled(rule, at, seed) = self.0;
        rule.bend([at, self.1], operand, seed, shadow, self.2);
    }
}

impl<P, Ops, Out, W> Record<P, Ops, Out, W> {
    #[inline(always)]
    pub fn new(rule: P, operands: Ops, result: Out) -> Self {
        Self { rule, at: Point { operands, result }, in_place: PhantomData }
    }
}

type Slots<'a, First, Rest, S> = (Slot<'a, <First as Recorded>::Region>, <Rest as Operands<S>>::Slots<'a>);

impl<S: Scalar, F: Space, P: Rule<S>, First, Rest, Out, W> Record<P, (First, Rest), Out, W>
where
    First: Recorded<Float = S>,
    Rest: Operands<S>,
    Out: Recorded<Float = S, Region = F>,
    W: InPlace<S, (First, Rest), F>,
{
    /// Whether the first operand's shadow is changed where it is, at the cost of the change alone.
    const UPDATES: bool = W::ON && P::UPDATES && First::IS_LIVE;

    #[inline]
    pub fn forward(&self, mut tangents: Slots<'_, First, Rest, S>) -> W::Seed {
        let tangent = if Self::UPDATES {
            let mut tangent = W::collect(Space::ad_zero(), &mut tangents);
            self.at.result.edit(&mut tangent, |out| {
                self.rule.update(&self.at, out);
                self.at.operands.1.push(1, &tangents.1, &self.rule, &self.at, out);
            });
            tangent
        } else {
            self.tangent(&tangents)
        };
        W::deliver(tangent, &mut tangents)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn tangent(&self, tangents: &Slots<'_, First, Rest, S>) -> F {
        let mut tangent = F::ad_empty_sum();
        self.at.result.edit(&mut tangent, |out| self.at.operands.push(0, tangents, &self.rule, &self.at, out));
        tangent
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn reverse(&self, seed: W::Seed, mut shadows: Slots<'_, First, Rest, S>) {
        let mut seed = W::collect(seed, &mut shadows);
        if !Self::UPDATES {
            return self.spread(&seed, &mut shadows);
        }
        self.at.result.edit(&mut seed, |seed| {
            self.at.operands.1.pull(1, &mut shadows.1, &Pulled(&self.rule, &self.at, seed));
            self.rule.update(&self.at, seed);
        });
        W::deliver(seed, &mut shadows);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn spread(&self, seed: &F, shadows: &mut Slots<'_, First, Rest, S>) {
        self.at.result.read(seed, |seed| self.at.operands.pull(0, shadows, &Pulled(&self.rule, &self.at, seed)));
    }

    #[inline]
    #[allow(clippy::type_complexity)]
    pub fn second(self, mut tangents: Slots<'_, First, Rest, S>) -> (W::Seed, Bent<P, (First, Rest), Out, W>) {
        let (operands, tangent) = (self.at.operands.along(&tangents), self.tangent(&tangents));
        let dots = Point { operands, result: self.at.result.along(Some(&tangent)) };
        (W::deliver(tangent, &mut tangents), Bent { record: self, dots })
    }
}

impl<S: Scalar, F: Space, P: Rule<S>, First, Rest, Out, W> Bent<P, (First, Rest), Out, W>
where
    First: Recorded<Float = S>,
    Rest: Operands<S>,
    Out: Recorded<Float = S, Region = F>,
    W: InPlace<S, (First, Rest), F>,
{
    #[inline]
    fn reverse(
        &self,
        seed: W::Seed,
        mut shadows: Slots<'_, First, Rest, S>,
        (mut twins, result_twin): (Slots<'_, First, Rest, S>, Slot<'_, W::Seed>),
        guard: Guard,
    ) {
        let twin_seed = if let Slot::Exact(adjoint) = result_twin { take(adjoint) } else { Space::ad_zero() };
        let (seed, mut twin_seed) = (W::collect(seed, &mut shadows), W::collect(twin_seed, &mut twins));
        let Record { rule, at, .. } = &self.record;
        self.record.spread(&seed, &mut shadows);
        self.record.spread(&twin_seed, &mut twins);
        if !guard.skips(&twin_seed) {
            at.result.edit(&mut twin_seed, |seed| {
                at.operands.pull(0, &mut shadows, &Turned(Pulled(rule, at, seed), &self.dots, guard));
            });
        }
    }
}

macro_rules! nested {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, nested!($($rest)*)) };
}

macro_rules! unread {
    ($operand:ident) => {
        Unread
    };
}

/// Makes records callable as the pullbacks of methods are. These hide `Callable::ad_callable`.
macro_rules! arities {
    ($($($O:ident $shadow:ident $twin:ident)+;)*) => {$(
        impl<S: Scalar, F: Space, P: Rule<S>, Out, W, $($O: Recorded<Float = S>),+> Record<P, nested!($($O)+), Out, W>
        where
            Out: Recorded<Float = S, Region = F>,
            W: InPlace<S, nested!($($O)+), F>,
        {
            #[inline(always)]
            pub fn ad_callable(self) -> impl FnOnce(W::Seed, ($(unread!($O),)+), $(Slot<'_, $O::Region>),+) {
                move |seed, _, $($shadow),+| self.reverse(seed, nested!($($shadow)+))
            }
        }

        impl<S: Scalar, F: Space, P: Rule<S>, Out, W, $($O: Recorded<Float = S>),+> Bent<P, nested!($($O)+), Out, W>
        where
            Out: Recorded<Float = S, Region = F>,
            W: InPlace<S, nested!($($O)+), F>,
        {
            #[inline(always)]
            pub fn ad_callable(
                self,
            ) -> impl FnOnce(
                W::Seed,
                ($(unread!($O),)+),
                $(Slot<'_, $O::Region>,)+
                $(Slot<'_, $O::Region>,)+
                Slot<'_, W::Seed>,
                Guard,
            ) {
                move |seed, _, $($shadow,)+ $($twin,)+ result, guard| {
                    self.reverse(seed, nested!($($shadow)+), (nested!($($twin)+), result), guard);
                }
            }
        }
    )*};
}

arities! {
    O0 d0 t0;
    O0 d0 t0 O1 d1 t1;
    O0 d0 t0 O1 d1 t1 O2 d2 t2;
    O0 d0 t0 O1 d1 t1 O2 d2 t2 O3 d3 t3;
    O0 d0 t0 O1 d1 t1 O2 d2 t2 O3 d3 t3 O4 d4 t4;
    O0 d0 t0 O1 d1 t1 O2 d2 t2 O3 d3 t3 O4 d4 t4 O5 d5 t5;
    O0 d0 t0 O1 d1 t1 O2 d2 t2 O3 d3 t3 O4 d4 t4 O5 d5 t5 O6 d6 t6 O7 d7 t7 O8 d8 t8;
    O0 d0 t0 O1 d1 t1 O2 d2 t2 O3 d3 t3 O4 d4 t4 O5 d5 t5 O6 d6 t6 O7 d7 t7 O8 d8 t8
        O9 d9 t9 O10 d10 t10 O11 d11 t11 O12 d12 t12 O13 d13 t13 O14 d14 t14 O15 d15 t15;
}

/// The operands of an operator.
type Pair<L, R> = (L, (R, ()));

impl<S: Scalar, F: Space, P: Rule<S>, L, R, Out, W> Pullback<W::Seed, L::Region, R::Region>
    for Record<P, Pair<L, R>, Out, W>
where
    L: Recorded<Float = S>,
    R: Recorded<Float = S>,
    Out: Recorded<Float = S, Region = F>,
    W: InPlace<S, Pair<L, R>, F>,
{
    type OfNumbers = No;

    #[inline(always)]
    fn pull(self, seed: W::Seed, left: Slot<'_, L::Region>, right: Slot<'_, R::Region>) {
        self.reverse(seed, (left, (right, ())));
    }
}

impl<S: Scalar, F: Space, P: Rule<S>, L, R, Out, W> SecondPullback<W::Seed, L::Region, R::Region>
    for Bent<P, Pair<L, R>, Out, W>
where
    L: Recorded<Float = S>,
    R: Recorded<Float = S>,
    Out: Recorded<Float = S, Region = F>,
    W: InPlace<S, Pair<L, R>, F>,
{
    #[inline(always)]
    fn pull(
        self,
        seed: W::Seed,
        (left, right): (Slot<'_, L::Region>, Slot<'_, R::Region>),
        twins: (Slot<'_, L::Region>, Slot<'_, R::Region>, Slot<'_, W::Seed>),
        guard: Guard,
    ) {
        self.reverse(seed, (left, (right, ())), ((twins.0, (twins.1, ())), twins.2), guard);
    }
}
