//! Support for custom rules, and for modes that a function lacks.

use super::{
    Batch, Captures, Differentiable, Mismatch, Region, Scalar, Shadow, Shape, Slot, Slots, Space, padded, publish,
    reread, take, unbox,
};
pub use crate::closures::{CapturesGradient, ForwardFn, ReverseFn};
use alloc::borrow::{Borrow, Cow, ToOwned};
use alloc::boxed::Box;
use alloc::vec::Vec;

/// The error of a mode that a function lacks.
pub trait Lacking {
    const MESSAGE: &'static str;
}

/// Fails the build if it is instantiated, which it is only for code that uses the missing mode.
#[inline(never)]
pub fn lacking<L: Lacking>() -> ! {
    const { panic!("{}", L::MESSAGE) }
}

/// Fails the evaluation of a constant, at the caller's line.
#[track_caller]
pub const fn refuse(message: &str) {
    panic!("{}", message)
}

/// Whether a rule has the activities of its function.
pub struct Verdict<const AGREES: bool>;

pub trait Agrees {}

impl Agrees for Verdict<true> {}

/// `==`, for constants.
pub const fn same_text(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    while let ([x, rest_a @ ..], [y, rest_b @ ..]) = (a, b) {
        if *x != *y {
            return false;
        }
        (a, b) = (rest_a, rest_b);
    }
    a.is_empty() && b.is_empty()
}

/// A partial times a tangent or a seed, which gives zero if that is zero.
#[inline(always)]
pub fn along<S: Scalar>(partial: S, direction: Option<&S>) -> S {
    direction.filter(|direction| !direction.ad_is_zero()).map_or(S::ad_zero(), |&direction| partial * direction)
}

/// An argument of an frule, which runs once for each of `N` tangents.
pub struct Repeated<'a, T: ?Sized, const N: usize>(pub &'a T);

pub trait CopyIfClone<T: ToOwned + ?Sized> {
    fn ad_copy_for_lane(&self) -> T::Owned;
}

impl<T: ToOwned + ?Sized, const N: usize> CopyIfClone<T> for Repeated<'_, T, N> {
    #[inline(always)]
    fn ad_copy_for_lane(&self) -> T::Owned {
        self.0.to_owned()
    }
}

pub trait CopyOtherwise<Copy, const N: usize> {
    #[inline(never)]
    fn ad_copy_for_lane(&self) -> Copy {
        const {
            assert!(N == 1, "a Jacobian repeats each frule, so its by-value and `&mut` arguments must be `Clone`");
        }
        super::never()
    }
}

impl<T, const N: usize> CopyOtherwise<T, N> for &Repeated<'_, T, N> {}
impl<T, const N: usize> CopyOtherwise<Box<[T]>, N> for &Repeated<'_, [T], N> {}

/// `slot` as the first of `N` tangents.
#[inline(always)]
pub fn first_lane<R: Region + ?Sized, const N: usize>(slot: Slot<'_, R>) -> Slots<'_, R, N> {
    let mut slots = super::batch::absent();
    slots.0[0] = slot;
    slots
}

/// A closure's value with its first tangent.
#[inline(always)]
pub fn first_tangent<R, D: Space, const N: usize>((value, mut tangents): (R, Batch<D, N>)) -> (R, D) {
    (value, take(&mut tangents.0[0]))
}

/// The tangent of `value`, with every zero present.
#[inline(always)]
pub fn full_tangent<T: Differentiable + ?Sized>(value: &T, shadow: Option<&Shadow<T>>) -> T::Tangent {
    publish(value, shadow.cloned().unwrap_or_else(Space::ad_zero))
}

/// The tangent of a slice, with every zero present. It is copied only if it may lack some.
#[inline(always)]
pub fn full_slice<'a, T: Differentiable>(
    values: &[T],
    shadow: Option<&'a [T::Tangent]>,
) -> Option<Cow<'a, [T::Tangent]>> {
    let shadow = shadow?;
    if let Some(complete) = shadow.get(..values.len()).filter(|_| T::Tangent::AD_FIXED_SHAPE) {
        return Some(Cow::Borrowed(complete));
    }
    let mut copy = shadow.to_vec();
    copy.resize_with(values.len(), Space::ad_zero);
    values.iter().zip(&mut copy).for_each(|(value, tangent)| value.ad_fit(tangent));
    Some(Cow::Owned(copy))
}

/// What a rule returns where a `D` is due.
#[diagnostic::on_unimplemented(
    message = "this rule returns `{Self}` for a derivative of type `{D}`",
    label = "wrong type of derivative",
    note = "return `{D}` in its place"
)]
pub trait Returned<D> {
    fn ad_into(self) -> D;
}

#[diagnostic::do_not_recommend]
impl<D> Returned<D> for D {
    #[inline(always)]
    fn ad_into(self) -> D {
        self
    }
}

/// The tangent that an frule returned, as a shadow.
#[inline(always)]
pub fn shadow_of<T: Differentiable>(value: &T, tangent: impl Returned<T::Tangent>) -> Shadow<T> {
    let tangent = tangent.ad_into();
    if let Some(Mismatch { value, shadow }) = value.ad_mismatch(&tangent) {
        panic!("an frule returned a value of length {value} with a tangent of length {shadow}");
    }
    unbox(tangent)
}

/// Adds what a pullback returned to the shadow of a by-value argument.
#[inline(always)]
pub fn add_gradient<T: Differentiable, G: Returned<T::Tangent>>(slot: Slot<'_, Shadow<T>>, gradient: G) {
    if let Slot::Exact(sum) | Slot::Growable(sum) = slot {
        sum.ad_absorb(unbox(gradient.ad_into()));
    }
}

#[inline]
pub fn add_captures(slot: Slot<'_, Captures>, gradient: impl Returned<CapturesGradient>) {
    if let Slot::Exact(sum) | Slot::Growable(sum) = slot {
        sum.ad_absorb(gradient.ad_into().0);
    }
}

/// A shadow that is lent to a rule as a full tangent, and goes home when this is dropped.
pub struct Opened<'a, D: Space> {
    home: Option<&'a mut D::Core>,
    held: D,
}

impl<D: Space> Shape<D> {
    #[inline(always)]
    pub fn open(self, slot: Slot<'_, D::Core>) -> Opened<'_, D> {
        match slot {
            Slot::Exact(home) | Slot::Growable(home) => Opened { held: self.pad(take(home)), home: Some(home) },
            Slot::Shared(shadow) => Opened { held: self.pad(shadow.clone()), home: None },
            Slot::Absent => Opened { held: self.pad(Space::ad_zero()), home: None },
        }
    }
}

impl<D: Space> Opened<'_, D> {
    #[inline(always)]
    pub fn get(&mut self) -> &mut D {
        &mut self.held
    }
}

impl<D: Space> Drop for Opened<'_, D> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(home) = &mut self.home {
            core::mem::swap(*home, self.held.ad_core_mut());
        }
    }
}

/// A slice's length, and the zero tangents of its elements if those can differ in shape.
pub struct SliceShape<D>(usize, Vec<D>);

#[inline(always)]
pub fn slice_shape<T: Differentiable>(values: &[T]) -> SliceShape<T::Tangent> {
    let zeros = if T::Tangent::AD_FIXED_SHAPE { Vec::new() } else { values.iter().map(T::zero_tangent).collect() };
    SliceShape(values.len(), zeros)
}

/// The shadow of a slice, as it is lent to a rule.
pub enum OpenedSlice<'a, D> {
    Lent(&'a mut [D]),
    Spare(Vec<D>),
}

impl<D: Space> SliceShape<D> {
    #[inline(always)]
    pub fn open(self, slot: Slot<'_, [D]>) -> OpenedSlice<'_, D> {
        let Self(len, zeros) = self;
        let mut opened = match slot {
            Slot::Exact(shadow) => OpenedSlice::Lent(shadow),
            Slot::Growable(shadow) => OpenedSlice::Lent(&mut padded(shadow, len)[..len]),
            unwritable => {
                let mut spare = unwritable.read().unwrap_or_default().to_vec();
                spare.resize_with(len, D::ad_zero);
                OpenedSlice::Spare(spare)
            }
        };
        opened.get().iter_mut().zip(zeros).for_each(|(shadow, zero)| shadow.ad_absorb(zero));
        opened
    }
}

impl<D> OpenedSlice<'_, D> {
    #[inline(always)]
    pub fn get(&mut self) -> &mut [D] {
        match self {
            Self::Lent(shadow) => shadow,
            Self::Spare(shadow) => shadow,
        }
    }
}

/// A type that `keep(..)` can copy.
#[diagnostic::on_unimplemented(
    message = "`keep` may have to copy this argument, and `{Self}` cannot be copied",
    note = "add `#[derive(Clone)]` to the type"
)]
pub trait Keepable {
    type Copy: Borrow<Self>;
    fn ad_copy(&self) -> Self::Copy;
}

#[diagnostic::do_not_recommend]
impl<T: ToOwned + ?Sized> Keepable for T {
    type Copy = T::Owned;

    #[inline(always)]
    fn ad_copy(&self) -> T::Owned {
        self.to_owned()
    }
}

/// An argument as it was at the call, unless the pullback will be handed it again.
pub struct Snapshot<T: Keepable + ?Sized>(Option<T::Copy>);

#[inline(always)]
pub fn keep_argument<T: Keepable + ?Sized>(value: &T, is_stable: bool) -> Snapshot<T> {
    Snapshot((!is_stable).then(|| value.ad_copy()))
}

impl<T: Keepable + ?Sized> Snapshot<T> {
    #[inline(always)]
    pub fn get<'a>(&'a self, again: Option<&'a T>) -> &'a T {
        self.0.as_ref().map_or_else(|| reread(again), Borrow::borrow)
    }
}
