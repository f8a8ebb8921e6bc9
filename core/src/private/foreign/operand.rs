//! What a call keeps of each argument and of its result.

use super::rules::{At, Form, RESULT, Reads, Rule};
use super::{Dense, Dims, Fixed, Flat, Layout};
use crate::__private::{Argument, Contiguous, Flag, Inert, Kept, Kind, No, Region, Scalar, Slot, Space, Yes, keep};
use core::marker::PhantomData;

/// The dimensions of a value whose shadow is an `R`, and its floats if `Keeps` is on.
pub struct Operand<R: ?Sized, Live, Keeps: Flag, L, List: 'static> {
    layout: L,
    list: Kept<Keeps, List>,
    shadow: PhantomData<(Kind<R>, Live)>,
}

/// An argument of type `T`, described by `A`, of a call that follows the rule `P`.
pub type OperandOf<T, R, A, P> =
    Operand<R, <A as Argument>::Live, <<P as Reads>::Form as Form>::Operands, <T as Dense>::Layout, <T as Dense>::List>;
pub type ResultOf<T, P> =
    Operand<<T as Dense>::Flat, Yes, <<P as Reads>::Form as Form>::Result, <T as Dense>::Layout, <T as Dense>::List>;
/// An argument that holds no float.
pub type Unused<S> = Operand<Inert, No, No, Fixed<0, 0>, [S; 0]>;

impl<R: ?Sized, Live, Keeps: Flag, L, List: Space> Operand<R, Live, Keeps, L, List> {
    #[inline(always)]
    pub fn of<T: Dense<Layout = L, List = List> + ?Sized>(value: &T, is_read: bool) -> Self {
        let list = keep(Keeps::default(), || if is_read { value.ad_list() } else { List::ad_zero() });
        Self { layout: value.ad_layout(), list, shadow: PhantomData }
    }
}

impl<S: Scalar> Unused<S> {
    #[inline(always)]
    pub fn unused() -> Self {
        Self { layout: Fixed, list: keep(No, || []), shadow: PhantomData }
    }
}

/// Whether the derivative of any live operand reads `operand`.
#[inline(always)]
pub fn is_read<P: Reads>(live: &[bool], operand: usize) -> bool {
    live.iter().enumerate().any(|(wanted, &is_live)| is_live && P::reads(wanted, operand))
}

pub trait Recorded: 'static {
    type Float: Scalar;
    type Region: Region + ?Sized;
    const IS_LIVE: bool;

    fn dims(&self) -> Dims;
    fn floats(&self) -> &[Self::Float];
    /// The same, with a tangent for its floats.
    fn along(&self, tangent: Option<&Self::Region>) -> Self;
    /// Shows all of a shadow's floats, unless none is present.
    fn read(&self, shadow: &Self::Region, read: impl FnOnce(&[Self::Float]));
    fn edit(&self, shadow: &mut Self::Region, edit: impl FnOnce(&mut [Self::Float]));

    #[inline(always)]
    fn count(&self) -> usize {
        let [inner, outer] = self.dims();
        inner * outer
    }
}

impl<S: Scalar, R, Live: Flag, Keeps: Flag, L: Layout, List> Recorded for Operand<R, Live, Keeps, L, List>
where
    R: Region + Flat<S> + ?Sized,
    List: Space + Contiguous<Element = S>,
{
    type Float = S;
    type Region = R;
    const IS_LIVE: bool = Live::ON;

    #[inline(always)]
    fn dims(&self) -> Dims {
        self.layout.dims()
    }

    #[inline(always)]
    fn floats(&self) -> &[S] {
        &self.list.get().map_or(&[][..], List::present)[..self.count()]
    }

    #[inline]
    fn along(&self, tangent: Option<&R>) -> Self {
        let list = keep(Keeps::default(), || {
            let mut list = List::ad_zero();
            let floats = &mut list.up_to(self.count())[..self.count()];
            if let Some(tangent) = tangent.filter(|_| Live::ON) {
                self.read(tangent, |tangent| floats.copy_from_slice(tangent));
            }
            list
        });
        Self { layout: self.layout, list, shadow: PhantomData }
    }

    #[inline(always)]
    fn read(&self, shadow: &R, read: impl FnOnce(&[S])) {
        shadow.ad_read(|present| {
            let (count, mut padded) = (self.count(), Vec::new());
            if count == 0 || present.is_empty() {
                return;
            }
            read(present.get(..count).unwrap_or_else(|| {
                padded.extend_from_slice(present);
                padded.resize(count, S::ad_zero());
                &padded[..count]
            }));
        });
    }

    #[inline(always)]
    fn edit(&self, shadow: &mut R, edit: impl FnOnce(&mut [S])) {
        if self.count() > 0 {
            shadow.ad_edit(self.count(), edit);
        }
    }
}

/// A result that holds no float, and whose shadow is an `R`.
pub struct Discrete<S, R>(PhantomData<(S, R)>);

impl<S, R> Default for Discrete<S, R> {
    #[inline(always)]
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<S: Scalar, R: Space> Recorded for Discrete<S, R> {
    type Float = S;
    type Region = R;
    const IS_LIVE: bool = false;

    fn dims(&self) -> Dims {
        [0, 0]
    }

    fn floats(&self) -> &[S] {
        &[]
    }

    fn along(&self, _: Option<&R>) -> Self {
        Self::default()
    }

    #[inline(always)]
    fn read(&self, _: &R, _: impl FnOnce(&[S])) {}

    #[inline(always)]
    fn edit(&self, _: &mut R, _: impl FnOnce(&mut [S])) {}
}

/// A call's operands, as `(first, (second, ()))`. The methods that visit them number the first one `position`.
pub trait Operands<S: Scalar>: 'static {
    type Slots<'a>;

    fn dims(&self, operand: usize) -> Dims;
    fn floats(&self, operand: usize) -> &[S];
    fn along(&self, tangents: &Self::Slots<'_>) -> Self;
    fn push(&self, position: usize, tangents: &Self::Slots<'_>, rule: &impl Rule<S>, at: &impl At<S>, out: &mut [S]);
    fn pull(&self, position: usize, shadows: &mut Self::Slots<'_>, pull: &impl Spreads<S>);
}

/// Adds to the adjoint of an operand. Unlike a closure, it is sure to be inlined, and so to see which.
pub trait Spreads<S> {
    fn spread(&self, operand: usize, shadow: &mut [S]);
}

impl<S: Scalar> Operands<S> for () {
    type Slots<'a> = ();

    #[inline(always)]
    fn dims(&self, _: usize) -> Dims {
        [0, 0]
    }

    #[inline(always)]
    fn floats(&self, _: usize) -> &[S] {
        &[]
    }

    #[inline(always)]
    fn along(&self, (): &()) {}

    #[inline(always)]
    fn push(&self, _: usize, (): &(), _: &impl Rule<S>, _: &impl At<S>, _: &mut [S]) {}

    #[inline(always)]
    fn pull(&self, _: usize, (): &mut (), _: &impl Spreads<S>) {}
}

impl<S: Scalar, First: Recorded<Float = S>, Rest: Operands<S>> Operands<S> for (First, Rest) {
    type Slots<'a> = (Slot<'a, First::Region>, Rest::Slots<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn dims(&self, operand: usize) -> Dims {
        if operand == 0 { self.0.dims() } else { self.1.dims(operand - 1) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn floats(&self, operand: usize) -> &[S] {
        if operand == 0 { self.0.floats() } else { self.1.floats(operand - 1) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn along(&self, tangents: &Self::Slots<'_>) -> Self {
        (self.0.along(tangents.0.peek()), self.1.along(&tangents.1))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push(&self, position: usize, tangents: &Self::Slots<'_>, rule: &impl Rule<S>, at: &impl At<S>, out: &mut [S]) {
        if First::IS_LIVE
            && let Some(tangent) = tangents.0.peek()
        {
            self.0.read(tangent, |tangent| rule.push(at, position, tangent, out));
        }
        self.1.push(position + 1, &tangents.1, rule, at, out);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull(&self, position: usize, shadows: &mut Self::Slots<'_>, pull: &impl Spreads<S>) {
        let shadow = match &mut shadows.0 {
            Slot::Exact(shadow) if First::IS_LIVE => Some(&mut **shadow),
            Slot::Growable(owned) if First::IS_LIVE => Some(First::Region::open(owned, self.0.count())),
            _ => None,
        };
        if let Some(shadow) = shadow {
            self.0.edit(shadow, |shadow| pull.spread(position, shadow));
        }
        self.1.pull(position + 1, &mut shadows.1, pull);
    }
}

/// The operands and the result of one call.
pub struct Point<Ops, Out> {
    pub operands: Ops,
    pub result: Out,
}

impl<S: Scalar, Ops: Operands<S>, Out: Recorded<Float = S>> At<S> for Point<Ops, Out> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn dims(&self, operand: usize) -> Dims {
        if operand == RESULT { self.result.dims() } else { self.operands.dims(operand) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn floats(&self, operand: usize) -> &[S] {
        if operand == RESULT { self.result.floats() } else { self.operands.floats(operand) }
    }
}
