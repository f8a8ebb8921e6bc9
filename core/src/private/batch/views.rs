//! The part of each tangent that an element-wise loop passes over, with every zero present.

use super::{Batch, Lent, Shown};
use crate::__private::{Contiguous, Direct, Flag, Index, Indirect, Key, Space, Span, on};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::OnceCell;

pub struct View<'a, S, Live, const N: usize>(Batch<&'a [S], N>, Live);

/// Holds the padded copies of a loop's short tangents. They are rare, so the loop pays for one pointer in all.
pub struct Copies(OnceCell<Box<(Box<dyn Any>, Copies)>>);

impl Copies {
    #[inline(always)]
    pub fn none() -> Self {
        Self(OnceCell::new())
    }

    #[cold]
    #[inline(never)]
    fn padded<S: Space>(&self, present: &[S], span: Span) -> &[S] {
        let mut last = self;
        while let Some(link) = last.0.get() {
            last = &link.1;
        }
        let link = last.0.get_or_init(|| Box::new((Box::new(padded_copy(present, span)), Self::none())));
        link.0.downcast_ref::<Vec<S>>().map_or(&[], Vec::as_slice)
    }
}

/// Room for the views that a written tangent is too short for.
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

// A closure that LLVM inlines late would hide a view's length from the loop, which would then check its bounds.
impl Direct {
    #[inline(always)]
    pub fn shown<'a, C: Contiguous + ?Sized, Live: Flag, const N: usize>(
        self,
        live: Live,
        shadow: Shown<'a, C, N>,
        span: Span,
        copies: &'a Copies,
    ) -> View<'a, C::Element, Live, N> {
        let elements = Batch::from_fn(
            #[inline(always)]
            |lane| {
                if !on(live) {
                    return &[][..];
                }
                let present = shadow.0[lane].map_or(&[][..], C::present);
                let rest = match present.get(span.0..) {
                    Some(rest) if rest.len() >= span.1 => rest,
                    _ => copies.padded(present, span),
                };
                &rest[..span.1]
            },
        );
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
        shadow.map(
            #[inline(always)]
            |lane, shadow| {
                let rest = match shadow.up_to(span.0 + span.1).get_mut(span.0..) {
                    Some(rest) if rest.len() >= span.1 => rest,
                    _ => {
                        let spare = crate::__private::ran(spares.0[lane].take());
                        *spare = padded_copy(&[], span);
                        spare
                    }
                };
                &mut rest[..span.1]
            },
        )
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
    pub fn shown<T, const N: usize>(self, _: impl Flag, shadow: Batch<T, N>, _: Span, _: &Copies) -> Batch<T, N> {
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
