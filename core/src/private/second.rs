//! Support for the `Second` variant.

use super::{
    Arg, Argument, Batch, Differentiable, Flag, Gone, Lacking, No, Pass, Reach, Region, Scalar, Shadow, Shape, Slot,
    Space, Span, Transfer, Unread, Yes, batch::padded_copy, math, publish, show,
};
use alloc::vec::Vec;

/// Which adjoint hides a second partial: zero, as for a discarded value, or none while a pattern is detected.
#[derive(Clone, Copy)]
pub struct Guard(f64);

impl Guard {
    pub const ZERO: Self = Self(0.0);
    pub const NONE: Self = Self(f64::NAN);

    #[inline(always)]
    pub fn skips<R: Region + ?Sized>(self, adjoint: &R) -> bool {
        self.0 == 0.0 && adjoint.all_zero()
    }

    /// The adjoint of a tangent, times the change of its partial.
    #[inline(always)]
    pub fn apply<S: Scalar>(self, seed: S, change: S) -> S {
        let product = seed * change;
        if seed == math::of(self.0) { math::of(0.0) } else { product }
    }
}

/// The value of a call that has only constants.
#[inline(always)]
pub fn with_zero<R, O: Region<Owned = O>, Exists: Flag>(result: R) -> (R, Batch<O, 1>, Exists) {
    (result, Batch([O::blank()]), Exists::default())
}

/// Like [`super::lacking`], only if the flag is on.
#[inline(never)]
pub fn lacking_if<L: Lacking, Needed: Flag>(_: Needed) -> ! {
    const { assert!(!Needed::ON, "{}", L::MESSAGE) }
    panic!("{}", L::MESSAGE)
}

#[diagnostic::on_unimplemented(
    message = "this function has no second derivative",
    label = "only of first order",
    note = "add `order = 2` to its #[autodiff]"
)]
pub trait SecondOrder {}

/// An argument that is active, and is not handed over again.
pub const LIVE: Arg<No, Yes, Yes, No> = Arg(No, Yes, Yes, No);

/// The same argument, for a pullback that will not be handed it again.
#[inline(always)]
pub fn unstable<A: Argument>(_: &A) -> Arg<No, Yes, A::Live, No> {
    Arg::default()
}

/// The way in which a pullback takes a reference argument `S` again, with its tangent `D`.
pub trait AgainWith<'a, S: ?Sized, D: ?Sized> {
    fn again(value: Option<&'a S>, tangent: Option<&'a D>) -> Self;
}

impl<S: ?Sized, D: ?Sized> AgainWith<'_, S, D> for Unread {
    #[inline(always)]
    fn again(_: Option<&S>, _: Option<&D>) -> Self {
        Unread
    }
}

impl<'a, S, D, T, R> AgainWith<'a, S, D> for (Option<&'a T>, Option<&'a R>)
where
    S: Reach<T> + ?Sized,
    D: Pass<R> + ?Sized,
    T: ?Sized,
    R: Region + ?Sized,
{
    #[inline(always)]
    fn again(value: Option<&'a S>, tangent: Option<&'a D>) -> Self {
        (value.map(S::reach), show(tangent).read())
    }
}

impl<A: Gone, B: Gone> Gone for (A, B) {
    const GONE: Self = (A::GONE, B::GONE);
}

#[inline(always)]
pub fn again_with<'a, S: ?Sized, D: ?Sized, A: AgainWith<'a, S, D>>(value: Option<&'a S>, tangent: Option<&'a D>) -> A {
    A::again(value, tangent)
}

#[inline(always)]
pub fn shared<R: Region + ?Sized>(tangent: Option<&R>) -> Slot<'_, R> {
    tangent.map_or(Slot::Absent, Slot::Shared)
}

/// The tangents of `values` with every zero present, or none if the flag is off.
#[inline(always)]
pub fn in_line<'a, S: Space, Live: Flag>(
    _: Live,
    values: &[S],
    tangents: Option<&'a [S]>,
    spare: &'a mut Vec<S>,
) -> &'a [S] {
    if !Live::ON {
        return &[];
    }
    let present = tangents.unwrap_or_default();
    present.get(..values.len()).unwrap_or_else(|| {
        *spare = padded_copy(present, Span(0, values.len()));
        &spare[..values.len()]
    })
}

impl<R: Region + ?Sized> Slot<'_, R> {
    #[inline(always)]
    pub fn again(&mut self) -> Slot<'_, R> {
        match self {
            Self::Absent => Slot::Absent,
            Self::Shared(region) => Slot::Shared(region),
            Self::Exact(region) => Slot::Exact(region),
            Self::Growable(owned) => Slot::Growable(&mut **owned),
        }
    }

    #[inline(always)]
    pub(super) fn peek(&self) -> Option<&R> {
        match self {
            Self::Absent => None,
            Self::Shared(region) => Some(region),
            Self::Exact(region) => Some(region),
            Self::Growable(owned) => Some(R::view(owned)),
        }
    }
}

#[inline(always)]
pub fn read_or_zero<S: Space>(slot: Slot<'_, S>) -> S {
    slot.read().cloned().unwrap_or_else(S::ad_zero)
}

#[inline(always)]
pub fn shadow_like<T: Differentiable + ?Sized>(_: &T) -> Shadow<T> {
    Space::ad_zero()
}

/// A copy of the tangent of `value`, with every zero present.
#[inline(always)]
pub fn direction<T: Differentiable + ?Sized, R: Region + ?Sized>(value: &T, slot: &Slot<'_, R>) -> T::Tangent
where
    Shadow<T>: Transfer<R>,
{
    let mut shadow = shadow_like(value);
    shadow.assign(slot.peek());
    publish(value, shadow)
}

/// Makes `new` the tangent of the buffer `value`.
#[inline(always)]
pub fn overwrite<T, R>(value: &T, slot: Slot<'_, R>, new: &Shadow<T>)
where
    T: Differentiable + ?Sized,
    R: Region + Transfer<Shadow<T>> + ?Sized,
{
    slot.open(value.ad_extent(), &mut R::blank()).assign(Some(new));
}

#[inline(always)]
pub fn add_to<R: Region + ?Sized, D: Space<Core: Transfer<R> + Transfer<R::Owned>>>(slot: Slot<'_, R>, mut term: D) {
    match slot {
        Slot::Exact(sum) => term.ad_core_mut().drain(sum),
        Slot::Growable(sum) => term.ad_core_mut().drain(sum),
        Slot::Absent | Slot::Shared(_) => {}
    }
}

impl<D: Space> Shape<D> {
    #[inline(always)]
    pub fn ones(&self) -> D {
        let mut ones = self.0.clone();
        ones.ad_visit_runs(&mut |floats| floats.fill(1.0));
        ones
    }

    /// Moves an adjoint out of its slot, with every zero present.
    #[inline(always)]
    pub fn drained<R: Region + Transfer<D::Core> + ?Sized>(&self, slot: &mut Slot<'_, R>) -> D
    where
        R::Owned: Transfer<D::Core>,
    {
        let mut adjoint = self.0.clone();
        match slot {
            Slot::Exact(shadow) => shadow.drain(adjoint.ad_core_mut()),
            Slot::Growable(shadow) => shadow.drain(adjoint.ad_core_mut()),
            Slot::Absent | Slot::Shared(_) => {}
        }
        adjoint
    }
}
