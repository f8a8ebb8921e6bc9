//! How a shadow crosses a call. The caller does not know the callee's parameter types, so it
//! offers whatever region it has, and [`Pass`] turns that into the [`Slot`] that the callee names.

use super::{Contiguous, Inert, Region, Space, Span, Transfer};
use alloc::boxed::Box;
use alloc::rc::Rc;
#[cfg(target_has_atomic = "ptr")]
use alloc::sync::Arc;
use alloc::vec::Vec;

/// The shadow of one argument.
pub enum Slot<'a, R: Region + ?Sized> {
    /// The argument is a constant.
    Absent,
    Shared(&'a R),
    Exact(&'a mut R),
    /// A `Vec` for a slice, which may leave trailing zeros out.
    Growable(&'a mut R::Owned),
}

impl<'a, R: Region + ?Sized> Slot<'a, R> {
    #[inline(always)]
    pub fn read(self) -> Option<&'a R> {
        match self {
            Self::Absent => None,
            Self::Shared(region) => Some(region),
            Self::Exact(region) => Some(region),
            Self::Growable(owned) => Some(R::view(owned)),
        }
    }

    /// The shadow to write to, with `len` elements if it is a slice. Writes that the caller has no
    /// use for go to `spare`.
    #[inline(always)]
    pub fn open(self, len: usize, spare: &'a mut R::Owned) -> &'a mut R {
        match self {
            Self::Absent => R::open(spare, len),
            Self::Shared(region) => {
                *spare = region.copy();
                R::open(spare, len)
            }
            Self::Exact(region) => region.trim(len),
            Self::Growable(owned) => R::open(owned, len),
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    #[inline(always)]
    pub fn spare(&self) -> R::Owned {
        R::blank()
    }
}

/// A region that can be the shadow of a parameter whose own region is `R`.
#[diagnostic::on_unimplemented(
    message = "cotangent cannot carry a derivative across this argument's implicit conversion",
    note = "convert it explicitly, so that it has exactly the parameter's type"
)]
pub trait Pass<R: Region + ?Sized> {
    fn shared(&self) -> Slot<'_, R>;
    fn exclusive(&mut self) -> Slot<'_, R>;
}

macro_rules! passes {
    ($([$($generics:tt)*] $source:ty => $target:ty, |$this:pat_param| $shared:expr, $exclusive:expr;)*) => {$(
        impl<$($generics)*> Pass<$target> for $source {
            #[inline(always)]
            fn shared(&self) -> Slot<'_, $target> {
                let $this = self;
                $shared
            }

            #[inline(always)]
            fn exclusive(&mut self) -> Slot<'_, $target> {
                let $this = self;
                $exclusive
            }
        }
    )*};
}

passes! {
    [S: Space] S => S, |this| Slot::Shared(this), Slot::Exact(this);
    [S: Space] [S] => [S], |this| Slot::Shared(this), Slot::Exact(this);
    [S: Space, const N: usize] [S; N] => [S], |this| Slot::Shared(this), Slot::Exact(this);
    [S: Space] Vec<S> => [S], |this| Slot::Shared(this), Slot::Growable(this);
    [S: Space] S => Inert, |_| Slot::Absent, Slot::Absent;
    [S: Space] [S] => Inert, |_| Slot::Absent, Slot::Absent;
    [R: Region + ?Sized] Inert => R, |_| Slot::Absent, Slot::Absent;
}

#[inline(always)]
pub fn show<S: Pass<R> + ?Sized, R: Region + ?Sized>(shadow: Option<&S>) -> Slot<'_, R> {
    shadow.map_or(Slot::Absent, S::shared)
}

#[inline(always)]
pub fn lend<S: Pass<R> + ?Sized, R: Region + ?Sized>(shadow: &mut S) -> Slot<'_, R> {
    shadow.exclusive()
}

/// Lends several spans of one shadow at once. If they overlap, they are lent as zeros and added back.
#[inline(always)]
pub fn lend_spans<C, T, const N: usize>(
    shadow: &mut C,
    spans: [Span; N],
    call: impl FnOnce([&mut [C::Element]; N]) -> T,
) -> T
where
    C: Contiguous + ?Sized,
{
    let ranges = spans.map(|Span(start, len)| start..start + len);
    let elements = shadow.up_to(ranges.iter().fold(0, |end, range| end.max(range.end)));
    let mut copies = None;
    let views = match elements.get_disjoint_mut(ranges.clone()) {
        Ok(views) => views,
        Err(_) => {
            copies.insert(spans.map(|span| vec![C::Element::ad_zero(); span.1])).each_mut().map(|copy| &mut copy[..])
        }
    };
    let result = call(views);
    if let Some(copies) = copies {
        for (mut copy, range) in copies.into_iter().zip(ranges) {
            Transfer::drain(&mut copy[..], &mut elements[range]);
        }
    }
    result
}

/// What a pullback takes in place of an argument that it does not read again.
#[derive(Clone, Copy)]
pub struct Unread;

/// The way in which a pullback takes a reference argument `S` again.
pub trait Again<'a, S: ?Sized> {
    fn again(value: Option<&'a S>) -> Self;
}

impl<S: ?Sized> Again<'_, S> for Unread {
    #[inline(always)]
    fn again(_: Option<&S>) -> Self {
        Unread
    }
}

impl<'a, S: Reach<T> + ?Sized, T: ?Sized> Again<'a, S> for Option<&'a T> {
    #[inline(always)]
    fn again(value: Option<&'a S>) -> Self {
        value.map(S::reach)
    }
}

/// The deref coercions, as a trait.
#[diagnostic::on_unimplemented(
    message = "cotangent cannot see through the conversion of `&{Self}` to `&{T}`",
    note = "dereference the argument explicitly"
)]
pub trait Reach<T: ?Sized> {
    fn reach(&self) -> &T;
}

macro_rules! reaches {
    ($([$($generics:tt)*] $source:ty => $target:ty, |$this:ident| $reach:expr;)*) => {$(
        impl<$($generics)*> Reach<$target> for $source {
            #[inline(always)]
            fn reach(&self) -> &$target {
                let $this = self;
                $reach
            }
        }
    )*};
}

reaches! {
    [T: ?Sized] T => T, |this| this;
    [T: ?Sized] &T => T, |this| this;
    [T: ?Sized] &mut T => T, |this| this;
    [T: ?Sized] Box<T> => T, |this| this;
    [T: ?Sized] Rc<T> => T, |this| this;
    [T] Vec<T> => [T], |this| this;
    [T] &Vec<T> => [T], |this| this;
    [T] Rc<Vec<T>> => [T], |this| this;
    [T, const N: usize] [T; N] => [T], |this| this;
    [T, const N: usize] &[T; N] => [T], |this| *this;
}

#[cfg(target_has_atomic = "ptr")]
reaches! {
    [T: ?Sized] Arc<T> => T, |this| this;
    [T] Arc<Vec<T>> => [T], |this| this;
}

#[inline(always)]
pub fn again<'a, S: ?Sized, A: Again<'a, S>>(value: Option<&'a S>) -> A {
    A::again(value)
}

/// An argument that the caller cannot hand over again.
#[inline(always)]
pub fn gone<A: Gone>() -> A {
    A::GONE
}

pub trait Gone {
    const GONE: Self;
}

impl Gone for Unread {
    const GONE: Self = Unread;
}

impl<T: ?Sized> Gone for Option<&T> {
    const GONE: Self = None;
}

/// An argument that was promised to be handed over again.
#[inline(always)]
pub fn reread<T: ?Sized>(value: Option<&T>) -> &T {
    value.expect("a stable argument is handed to the pullback again")
}
