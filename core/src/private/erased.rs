//! The shadow of a closure. Its type must be nameable in a signature, so it hides its contents.

use super::{Inert, Key, Kind, Space, Yes, nowhere};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::fmt::Debug;

/// A [`Space`] of a type that is known only at run time.
trait Erased: Any + Debug {
    fn duplicate(&self) -> Box<dyn Erased>;
    fn absorb(&mut self, other: Box<dyn Erased>);
    fn equals(&self, other: &dyn Erased) -> bool;
    fn is_zero(&self) -> bool;
    fn visit(&mut self, visit: &mut dyn FnMut(&mut [f64]));
}

const ONE_TYPE: &str = "a capture has one type of shadow";

impl<S: Space> Erased for S {
    fn duplicate(&self) -> Box<dyn Erased> {
        Box::new(self.clone())
    }

    fn absorb(&mut self, other: Box<dyn Erased>) {
        self.ad_absorb(*(other as Box<dyn Any>).downcast().expect(ONE_TYPE));
    }

    fn equals(&self, other: &dyn Erased) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }

    fn is_zero(&self) -> bool {
        self.ad_is_zero()
    }

    fn visit(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
        self.ad_visit_runs(visit);
    }
}

/// The shadows of a closure's captures.
#[derive(Debug, Default)]
pub struct Captures(Vec<Option<Box<dyn Erased>>>);

impl Captures {
    fn slot(&mut self, position: usize) -> &mut Option<Box<dyn Erased>> {
        if self.0.len() <= position {
            self.0.resize_with(position + 1, || None);
        }
        &mut self.0[position]
    }
}

impl Clone for Captures {
    fn clone(&self) -> Self {
        Self(self.0.iter().map(|capture| capture.as_deref().map(Erased::duplicate)).collect())
    }
}

impl PartialEq for Captures {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self.0.iter().zip(&other.0).all(|pair| match pair {
                (Some(a), Some(b)) => a.equals(&**b),
                (a, b) => a.is_none() && b.is_none(),
            })
    }
}

impl Space for Captures {
    crate::__unboxed!();
    type Live = Yes;

    fn ad_zero() -> Self {
        Self::default()
    }

    fn ad_absorb(&mut self, other: Self) {
        for (position, other) in other.0.into_iter().enumerate() {
            match (self.slot(position), other) {
                (Some(sum), Some(other)) => sum.absorb(other),
                (empty @ None, other) => *empty = other,
                (Some(_), None) => {}
            }
        }
    }

    fn ad_is_zero(&self) -> bool {
        self.0.iter().flatten().all(|capture| capture.is_zero())
    }

    fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
        self.0.iter_mut().flatten().for_each(|capture| capture.visit(visit));
    }
}

/// The key of one capture, whose shadow is an `S`.
pub struct Captured<S>(pub usize, pub Kind<S>);

impl<S: Space> Key<Captures, S> for Captured<S> {
    #[inline]
    fn get<'a>(&self, shadow: &'a Captures) -> Option<&'a S> {
        let capture: &dyn Any = shadow.0.get(self.0)?.as_deref()?;
        Some(capture.downcast_ref().expect(ONE_TYPE))
    }

    #[inline]
    fn get_mut<'a>(&self, shadow: &'a mut Captures) -> &'a mut S {
        let capture: &mut dyn Any = &mut **shadow.slot(self.0).get_or_insert_with(|| Box::new(S::ad_zero()));
        capture.downcast_mut().expect(ONE_TYPE)
    }
}

impl Key<Captures, Inert> for Captured<Inert> {
    #[inline(always)]
    fn get<'a>(&self, _: &'a Captures) -> Option<&'a Inert> {
        None
    }

    #[inline(always)]
    fn get_mut<'a>(&self, _: &'a mut Captures) -> &'a mut Inert {
        nowhere()
    }
}
