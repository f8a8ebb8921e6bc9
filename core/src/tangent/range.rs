//! `Range`, whose ends may be floats.

use super::interface::AddScaled;
use super::walk::{Differentiable, Label, Side, Walker, labelled};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Field, Shadow, ShadowOf, Shadowed, Visit, ZeroOf, name};
use crate::{__parts, __peeled};
use core::mem::offset_of;
use core::ops::Range;

/// The shadow of a `Range`.
#[derive(Clone, Copy)]
pub struct Ends<S> {
    start: S,
    end: S,
}

impl<S: Shadow> Shadow for Ends<S> {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = Ends { start: S::ZERO, end: S::ZERO };
    const OWNS: bool = S::OWNS;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        self.start.visit(&mut other.start, visitor);
        self.end.visit(&mut other.end, visitor);
    }
}

impl<T, S: ZeroOf<T>> ZeroOf<Range<T>> for Ends<S> {
    #[inline]
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &Range<T>) -> Self {
        Ends { start: S::zero_of(tape, &value.start), end: S::zero_of(tape, &value.end) }
    }
}

__peeled!([S] Ends<S>);

impl<const VARIANT: u64, S> Field<VARIANT, { name("start") }, S> for Ends<S> {
    const OFFSET: usize = offset_of!(Self, start);
}

impl<const VARIANT: u64, S> Field<VARIANT, { name("end") }, S> for Ends<S> {
    const OFFSET: usize = offset_of!(Self, end);
}

impl<T: Shadowed> Shadowed for Range<T> {
    type Shadow<M: Mode> = Ends<T::Shadow<M>>;
}

impl<T: Differentiable> Differentiable for Range<T> {
    type Tangent = Range<T::Tangent>;

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.start.zero_tangent()..self.end.zero_tangent()
    }

    #[inline]
    fn ad_walk<W: Walker>(
        value: Side<Self>,
        tangent: Side<Self::Tangent>,
        shadow: Ptr<ShadowOf<Self, W::Mode>>,
        walker: &mut W,
    ) {
        let (start, end) = __parts!(value, Range { start, end }, start end);
        let (d_start, d_end) = __parts!(tangent, Range { start, end }, start end);
        labelled(
            Label::Field("start"),
            start,
            d_start,
            shadow.field(offset_of!(ShadowOf<Self, W::Mode>, start)),
            walker,
        );
        labelled(Label::Field("end"), end, d_end, shadow.field(offset_of!(ShadowOf<Self, W::Mode>, end)), walker);
    }
}

impl<T: AddScaled> AddScaled for Range<T> {}
