//! The steps from a variable's shadow to that of a place in it.
//!
//! Only [`key`] and [`follow`] read memory. Every other step is arithmetic, which the reverse sweep repeats.

use super::admit::Follow;
use super::compound::{Boxed, Fallible, Lifted, Lost, Maybe, for_tuples};
use super::parts::{Buf, Keep, Real, Shadow};
use crate::runtime::flag::{Flag, Inert, No, Yes};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Mode;
use core::mem::offset_of;
use core::ops::{Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

/// What Rust dereferences by itself, before a field, an index or a pattern.
#[diagnostic::on_unimplemented(
    message = "cotangent cannot look inside this active value",
    note = "match on it or read its fields in an `#[autodiff]` method of its own type"
)]
pub trait Peel {
    type Target: ?Sized;
    /// Whether a pointer is followed on the way.
    type Loads: Flag;
    type IsSlice: Flag;

    fn peel(this: Ptr<Self>) -> Ptr<Self::Target>;
}

macro_rules! pointers {
    ($([$($generics:tt)*] $Pointer:ty),*) => {$(
        impl<$($generics)*> Peel for $Pointer
        where
            Self: Follow<Target: Peel>,
        {
            type Target = <<Self as Follow>::Target as Peel>::Target;
            type Loads = Yes;
type IsSlice = <<Self as Follow>::Target as Peel>::IsSlice;

            #[inline]
            fn peel(this: Ptr<Self>) -> Ptr<Self::Target> {
                Peel::peel(Follow::follow(this))
            }
        }
    )*};
}

pointers!([S: ?Sized] Ptr<S>, [S] Boxed<S>, [S] Buf<S>);

impl<S: Shadow, const N: usize> Peel for [S; N] {
    type Target = [S];
    type Loads = No;
    type IsSlice = Yes;

    #[inline]
    fn peel(this: Ptr<Self>) -> Ptr<[S]> {
        Follow::follow(this)
    }
}

impl<S> Peel for [S] {
    type Target = Self;
    type Loads = No;
    type IsSlice = Yes;

    #[inline]
    fn peel(this: Ptr<Self>) -> Ptr<Self> {
        this
    }
}

/// Declares shadows that are no pointers, as `[generics] Type`.
#[macro_export]
#[doc(hidden)]
macro_rules! __peeled {
    ($([$($generics:tt)*] $Shadow:ty $(where [$($bounds:tt)*])?),*) => {$(
        impl<$($generics)*> $crate::runtime::shadow::Concrete for $Shadow $(where $($bounds)*)? {}

        impl<$($generics)*> $crate::runtime::shadow::Peel for $Shadow $(where $($bounds)*)? {
            type Target = Self;
            type Loads = $crate::runtime::flag::No;
            type IsSlice = $crate::runtime::flag::No;

            #[inline]
            fn peel(this: $crate::runtime::memory::Ptr<Self>) -> $crate::runtime::memory::Ptr<Self> {
                this
            }
        }
    )*};
}

__peeled!([] Inert, [] Lost, [] Lifted, [M: Mode] Real<M>, [S] Maybe<S>, [S] Fallible<S>);

/// What peeling a place found in memory. It has no size if no pointer was followed.
pub struct Key<F: Flag, T: ?Sized>(F::If<Ptr<T>>);

impl<F: Flag, T: ?Sized> Clone for Key<F, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: Flag, T: ?Sized> Copy for Key<F, T> {}

#[inline]
pub fn loads<F: Flag, T: ?Sized>(_: Key<F, T>) -> F {
    F::default()
}

#[inline]
pub fn key<S: Peel + ?Sized>(place: Ptr<S>) -> Key<S::Loads, S::Target> {
    Key(S::Loads::wrap(|| S::peel(place)))
}

/// The peeled place. It reads no memory: `key` has done that.
#[inline]
pub fn through<S: Peel + ?Sized>(place: Ptr<S>, key: Key<S::Loads, S::Target>) -> Ptr<S::Target> {
    S::Loads::unwrap(key.0).unwrap_or_else(|| S::peel(place))
}

#[inline]
pub fn follow<S: Follow + ?Sized>(place: Ptr<S>) -> Ptr<S::Target> {
    S::follow(place)
}

/// The number by which generated code names a field or a variant: the FNV-1a hash of its name.
pub const fn name(text: &str) -> u64 {
    let (mut hash, mut index) = (0xcbf2_9ce4_8422_2325_u64, 0);
    while index < text.len() {
        hash = (hash ^ text.as_bytes()[index] as u64).wrapping_mul(0x0100_0000_01b3);
        index += 1;
    }
    hash
}

/// The field `NAME` of the variant `VARIANT` has the shadow `S`. A struct answers for every `VARIANT`.
#[diagnostic::on_unimplemented(
    message = "cotangent cannot find this field in the shadow of an active value",
    note = "name a variant as its enum does, and do not reach a field through `Deref`"
)]
pub trait Field<const VARIANT: u64, const NAME: u64, S> {
    const OFFSET: usize;
}

/// A field that holds no float counts as a constant, so plain code may change it.
#[inline]
pub fn field<const VARIANT: u64, const NAME: u64, T: Field<VARIANT, NAME, S>, S: Shadow>(
    place: Ptr<T>,
) -> Ptr<Keep<S::Live, S>> {
    place.field(T::OFFSET)
}

impl<const VARIANT: u64, const NAME: u64> Field<VARIANT, NAME, Inert> for Inert {
    const OFFSET: usize = 0;
}

impl<const VARIANT: u64, const NAME: u64> Field<VARIANT, NAME, Lost> for Lost {
    const OFFSET: usize = 0;
}

macro_rules! variants {
    ($($Enum:ident $variant:literal => $Shadow:ty;)*) => {$(
        impl<S> Field<{ name($variant) }, { name("0") }, $Shadow> for $Enum<S> {
            const OFFSET: usize = 0;
        }
    )*};
}

// `Continue` is how the operator `?` names the variant that goes on.
variants! {
    Maybe "Some" => S;
    Maybe "Continue" => S;
    Fallible "Ok" => S;
    Fallible "Continue" => S;
    Fallible "Err" => Lost;
}

macro_rules! tuple {
    ($($S:ident $T:ident $V:ident $index:tt)*) => {
        __peeled!([$($S),*] ($($S,)*));
        tuple!(@fields [$($S)*] $($S $index)*);
    };
    (@fields [$($All:ident)*]) => {};
    (@fields [$($All:ident)*] $S:ident $index:tt $($rest:tt)*) => {
        impl<const VARIANT: u64, $($All),*> Field<VARIANT, { name(stringify!($index)) }, $S> for ($($All,)*) {
            const OFFSET: usize = offset_of!(Self, $index);
        }
        tuple!(@fields [$($All)*] $($rest)*);
    };
}

for_tuples!(tuple);

/// A range of indices, with its end if that is not the slice's.
#[derive(Clone, Copy)]
pub struct Bounds(pub usize, pub Option<usize>);

/// An index, or a range of them, into the shadow `S`.
pub trait Position<S: ?Sized>: Copy {
    type Element: ?Sized;

    fn element(self, place: Ptr<S>) -> Ptr<Self::Element>;
}

impl<S> Position<[S]> for usize {
    type Element = S;

    #[inline]
    fn element(self, place: Ptr<[S]>) -> Ptr<S> {
        place.at(self)
    }
}

impl<S> Position<[S]> for Bounds {
    type Element = [S];

    #[inline]
    fn element(self, place: Ptr<[S]>) -> Ptr<[S]> {
        place.part(self.0, self.1.unwrap_or(place.len()).wrapping_sub(self.0))
    }
}

/// The position `FromEnd(k)` is the `k`th from the end, and `Middle(a, b)` leaves out `a` in front and `b` behind.
#[derive(Clone, Copy)]
pub struct FromEnd(pub usize);

#[derive(Clone, Copy)]
pub struct Middle(pub usize, pub usize);

impl<S> Position<[S]> for FromEnd {
    type Element = S;

    #[inline]
    fn element(self, place: Ptr<[S]>) -> Ptr<S> {
        place.at(place.len().wrapping_sub(self.0))
    }
}

impl<S> Position<[S]> for Middle {
    type Element = [S];

    #[inline]
    fn element(self, place: Ptr<[S]>) -> Ptr<[S]> {
        place.part(self.0, place.len().wrapping_sub(self.0 + self.1))
    }
}

/// A position that the value has not been indexed with yet. If it is out of bounds, that will panic.
#[derive(Clone, Copy)]
pub struct Checked<P>(pub P);

impl<S> Position<[S]> for Checked<usize> {
    type Element = S;

    #[inline]
    fn element(self, place: Ptr<[S]>) -> Ptr<S> {
        if self.0 < place.len() { place.at(self.0) } else { Ptr::NULL }
    }
}

impl<S> Position<[S]> for Checked<Bounds> {
    type Element = [S];

    #[inline]
    fn element(self, place: Ptr<[S]>) -> Ptr<[S]> {
        let Bounds(start, end) = self.0;
        let end = end.unwrap_or(place.len());
        if start <= end && end <= place.len() { self.0.element(place) } else { Ptr::EMPTY }
    }
}

impl<P: Copy> Position<Inert> for P {
    type Element = Inert;

    #[inline]
    fn element(self, place: Ptr<Inert>) -> Ptr<Inert> {
        place
    }
}

#[inline]
pub fn element<S: ?Sized, P: Position<S>>(place: Ptr<S>, position: P) -> Ptr<P::Element> {
    position.element(place)
}

/// What can index a slice.
pub trait SliceIndex {
    type Position: Copy + 'static;

    fn position(&self) -> Self::Position;
}

impl SliceIndex for usize {
    type Position = usize;

    #[inline]
    fn position(&self) -> usize {
        *self
    }
}

macro_rules! ranges {
    ($($Range:ty),*) => {$(
        impl SliceIndex for $Range {
            type Position = Bounds;

            #[inline]
            fn position(&self) -> Bounds {
                bounds(self)
            }
        }
    )*};
}

ranges!(Range<usize>, RangeFrom<usize>, RangeFull, RangeInclusive<usize>, RangeTo<usize>, RangeToInclusive<usize>);

#[inline]
fn bounds(range: &impl RangeBounds<usize>) -> Bounds {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.wrapping_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => Some(last.wrapping_add(1)),
        Bound::Excluded(&end) => Some(end),
        Bound::Unbounded => None,
    };
    Bounds(start, end)
}

#[inline]
pub fn position<I: SliceIndex>(index: &I) -> I::Position {
    index.position()
}

/// The shadow of what a pattern binds: a pointer if the pattern went through a reference, and else the value's own.
pub trait Binding<S: ?Sized>: Flag {
    type Shadow: Shadow;

    fn bind(place: Ptr<S>) -> Self::Shadow;
    fn unbind(place: Ptr<S>, seed: Self::Shadow);
}

impl<S: Shadow> Binding<S> for No {
    type Shadow = S;

    #[inline]
    fn bind(place: Ptr<S>) -> S {
        super::parts::load(place)
    }

    #[inline]
    fn unbind(place: Ptr<S>, seed: S) {
        super::parts::accumulate(place, seed);
    }
}

impl<S: ?Sized> Binding<S> for Yes
where
    Ptr<S>: Shadow,
    Keep<<Ptr<S> as Shadow>::Live, Ptr<S>>: Shadow,
{
    type Shadow = Keep<<Ptr<S> as Shadow>::Live, Ptr<S>>;

    #[inline]
    fn bind(place: Ptr<S>) -> Self::Shadow {
        super::parts::keep::<<Ptr<S> as Shadow>::Live, _>(place)
    }

    #[inline]
    fn unbind(_: Ptr<S>, _: Self::Shadow) {}
}

/// Reads a place: by reference if the flag is set, and else by value.
#[inline]
pub fn read<F: Binding<S>, S: ?Sized>(_by_reference: F, place: Ptr<S>) -> F::Shadow {
    F::bind(place)
}

/// The reverse of [`read`].
#[inline]
pub fn unread<F: Binding<S>, S: ?Sized>(_by_reference: F, place: Ptr<S>, seed: F::Shadow) {
    F::unbind(place, seed);
}
