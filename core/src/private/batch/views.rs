//! The part of each tangent that an element-wise loop passes over, with every zero present.

use super::{Batch, Lent, Shown};
use crate::__private::{Contiguous, Direct, Flag, Index, Indirect, Key, Space, Span, on};
use alloc::vec::Vec;

pub struct View<'a, S, Live, const N: usize>(Batch<&'a [S], N>, Live);

/// Room for the views that a tangent is too short for.
#[inline(always)]
pub fn spares<S: Default, const N: usize>() -> Batch<S, N> {
    Batch::from_fn(|_| S::default())
}

#[cold]
#[inline(never)]
pub fn padded_copy<S: Space>(present: &[S], Span(start, len): Span) -> Vec<S> {
    let mut copy = present.get(start..).unwrap_or_default().to_vec();
    copy.resize_with(len, S::ad_zero);
    copy
}

impl Direct {
    #[inline(always)]
    pub fn shown<'a, C: Contiguous + ?Sized, Live: Flag, const N: usize>(
        self,
        live: Live,
        shadow: Shown<'a, C, N>,
        span: Span,
        spare: &'a mut Batch<Vec<C::Element>, N>,
    ) -> View<'a, C::Element, Live, N> {
        let elements = spare.lent().map(|lane, spare| {
            if !on(live) {
                return &[][..];
            }
            let present = shadow.0[lane].map_or(&[][..], C::present);
            let rest = present.get(span.0..).filter(|rest| rest.len() >= span.1).unwrap_or_else(|| {
                *spare = padded_copy(present, span);
                spare
            });
            &rest[..span.1]
        });
        View(elements, live)
    }

    #[inline(always)]
    pub fn at<'a, S: Space, Live: Flag, K, const N: usize>(
        self,
        view: &View<'a, S, Live, N>,
        position: usize,
        _: &K,
    ) -> Shown<'a, S::Core, N> {
        Batch::from_fn(|lane| if Live::ON { Some(view.0.0[lane][position].ad_core()) } else { None })
    }

    /// A slice that is too short gets a spare, and the loop itself then panics.
    #[inline(always)]
    pub fn lent<'a, C: Contiguous + ?Sized, const N: usize>(
        self,
        shadow: Lent<'a, C, N>,
        span: Span,
        spare: &'a mut Batch<Vec<C::Element>, N>,
    ) -> Lent<'a, [C::Element], N> {
        let mut spares = spare.lent().map(|_, spare| Some(spare));
        shadow.map(|lane, shadow| {
            let rest = shadow.up_to(span.0 + span.1).get_mut(span.0..).filter(|rest| rest.len() >= span.1);
            let rest = rest.unwrap_or_else(|| {
                let spare = crate::__private::ran(spares.0[lane].take());
                *spare = padded_copy(&[], span);
                spare
            });
            &mut rest[..span.1]
        })
    }

    /// The key of an element in a view.
    #[inline(always)]
    pub fn within<K>(self, position: usize, _: &K) -> Index {
        Index(position)
    }
}

/// The view of any other shadow is the whole of it.
impl<const DROPS: bool> Indirect<DROPS> {
    #[inline(always)]
    pub fn shown<T, const N: usize>(
        self,
        _: impl Flag,
        shadow: Batch<T, N>,
        _: Span,
        _: &mut Batch<(), N>,
    ) -> Batch<T, N> {
        shadow
    }

    #[inline(always)]
    pub fn at<'a, C: ?Sized, O: ?Sized, const N: usize>(
        self,
        shadow: &Shown<'a, C, N>,
        _: usize,
        key: &impl Key<C, O>,
    ) -> Shown<'a, O, N> {
        super::at(*shadow, key)
    }

    #[inline(always)]
    pub fn lent<T, const N: usize>(self, shadow: Batch<T, N>, _: Span, _: &mut Batch<(), N>) -> Batch<T, N> {
        shadow
    }

    #[inline(always)]
    pub fn within<K: Clone>(self, _: usize, key: &K) -> K {
        key.clone()
    }
}
