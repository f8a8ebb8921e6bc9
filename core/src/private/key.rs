//! Keys: the steps of a path into a shadow.
//!
//! The output is a trait parameter rather than an associated type, since the latter would put the
//! types of private fields in a public interface.

use super::{Inert, NoTangent, Region, Space, padded};
use alloc::boxed::Box;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;
use core::marker::PhantomData;
#[cfg(feature = "std")]
use std::{collections::HashMap, hash::Hash};

/// Leads from a region `S` to a region `O` inside it.
#[diagnostic::on_unimplemented(
    message = "cotangent cannot follow a derivative into this part of the value",
    note = "index a slice, an array or a `Vec`, or mark the type's `Index` impl #[autodiff]"
)]
pub trait Key<S: ?Sized, O: ?Sized> {
    /// `None` where the shadow leaves a zero out.
    fn get<'a>(&self, shadow: &'a S) -> Option<&'a O>;
    fn get_mut<'a>(&self, shadow: &'a mut S) -> &'a mut O;
}

#[inline(always)]
pub fn at<'a, S: ?Sized, O: ?Sized>(shadow: Option<&'a S>, key: &impl Key<S, O>) -> Option<&'a O> {
    key.get(shadow?)
}

#[inline(always)]
pub fn at_mut<'a, S: ?Sized, O: ?Sized>(shadow: &'a mut S, key: &impl Key<S, O>) -> &'a mut O {
    key.get_mut(shadow)
}

/// The float at the end of a path.
#[inline(always)]
pub fn read<S: Space + Copy>(shadow: Option<&S>) -> S {
    shadow.map_or(S::ad_zero(), |value| *value)
}

/// The field that hashes to `FIELD`, of the variant that hashes to `VARIANT`. Structs ignore the
/// variant, and a numbered field is its own hash.
#[derive(Clone, Copy)]
pub struct Member<const VARIANT: u32, const FIELD: u32>;

/// The hash by which the macro reaches a field: FNV-1a.
pub const fn field_hash(name: &str) -> u32 {
    let (mut hash, mut position) = (0x811c_9dc5_u32, 0);
    while position < name.len() {
        hash = (hash ^ name.as_bytes()[position] as u32).wrapping_mul(0x0100_0193);
        position += 1;
    }
    hash
}

/// The hash that stands for the contents of `Some` and of `Ok`.
pub const PAYLOAD: u32 = u32::MAX;

#[diagnostic::on_unimplemented(
    message = "cotangent cannot follow a derivative into this field",
    note = "derive `Differentiable` for the type, and reach the field without `Deref`"
)]
pub trait Field<const VARIANT: u32, const FIELD: u32, O> {
    fn field(&self) -> Option<&O>;
    fn field_mut(&mut self) -> &mut O;
}

impl<const VARIANT: u32, const FIELD: u32, S: Field<VARIANT, FIELD, O>, O> Key<S, O> for Member<VARIANT, FIELD> {
    #[inline(always)]
    fn get<'a>(&self, shadow: &'a S) -> Option<&'a O> {
        shadow.field()
    }

    #[inline(always)]
    fn get_mut<'a>(&self, shadow: &'a mut S) -> &'a mut O {
        shadow.field_mut()
    }
}

/// A zero-sized shadow, which needs no home.
#[inline(always)]
pub fn nowhere<'a>() -> &'a mut Inert {
    Box::leak(Box::new(Inert))
}

macro_rules! constant_fields {
    ($($ty:ty),*) => {$(
        impl<const VARIANT: u32, const FIELD: u32> Field<VARIANT, FIELD, Inert> for $ty {
            #[inline(always)]
            fn field(&self) -> Option<&Inert> {
                None
            }

            #[inline(always)]
            fn field_mut(&mut self) -> &mut Inert {
                nowhere()
            }
        }
    )*};
}

constant_fields!(Inert, NoTangent);

impl<S: Space<Core = O>, O, const VARIANT: u32> Field<VARIANT, PAYLOAD, O> for Option<S> {
    #[inline(always)]
    fn field(&self) -> Option<&O> {
        self.as_ref().map(S::ad_core)
    }

    #[inline(always)]
    fn field_mut(&mut self) -> &mut O {
        self.get_or_insert_with(S::ad_zero).ad_core_mut()
    }
}

impl<S: Space<Core = O>, O, const VARIANT: u32> Field<VARIANT, PAYLOAD, O> for Result<S, NoTangent> {
    #[inline(always)]
    fn field(&self) -> Option<&O> {
        self.as_ref().ok().map(S::ad_core)
    }

    #[inline(always)]
    fn field_mut(&mut self) -> &mut O {
        if self.is_err() {
            *self = Ok(S::ad_zero());
        }
        self.as_mut().map_or_else(|_| unreachable!(), S::ad_core_mut)
    }
}

macro_rules! tuple_fields {
    ($(($($T:ident $i:tt),+))*) => {$( tuple_fields!(@each ($($T),+) $($T $i)+); )*};
    (@each $all:tt $($T:ident $i:tt)+) => {$( tuple_fields!(@one $all $T $i); )+};
    (@one ($($All:ident),+) $T:ident $i:tt) => {
        impl<$($All),+, O> Field<0, $i, O> for ($($All,)+)
        where
            $T: Space<Core = O>,
        {
            #[inline(always)]
            fn field(&self) -> Option<&O> {
                Some(self.$i.ad_core())
            }

            #[inline(always)]
            fn field_mut(&mut self) -> &mut O {
                self.$i.ad_core_mut()
            }
        }
    };
}

crate::__for_tuples!(tuple_fields);

/// The element at a position.
#[derive(Clone, Copy)]
pub struct Index(pub usize);

/// The elements from a start, for a length.
#[derive(Clone, Copy)]
pub struct Span(pub usize, pub usize);

/// The shadow of something that is laid out like a slice.
pub trait Contiguous: Region {
    type Element: Space;
    /// The elements that are present.
    fn present(&self) -> &[Self::Element];
    /// At least `len` elements.
    fn up_to(&mut self, len: usize) -> &mut [Self::Element];
}

macro_rules! contiguous {
    ($([$($generics:tt)*] $ty:ty => |$this:ident, $len:pat_param| $up_to:expr;)*) => {$(
        impl<S: Space, $($generics)*> Contiguous for $ty {
            type Element = S;

            #[inline(always)]
            fn present(&self) -> &[S] {
                self
            }

            #[inline(always)]
            fn up_to(&mut self, $len: usize) -> &mut [S] {
                let $this = self;
                $up_to
            }
        }

        impl<S: Space<Core = O>, O, $($generics)*> Key<$ty, O> for Index {
            #[inline(always)]
            fn get<'a>(&self, shadow: &'a $ty) -> Option<&'a O> {
                shadow.get(self.0).map(S::ad_core)
            }

            #[inline(always)]
            fn get_mut<'a>(&self, shadow: &'a mut $ty) -> &'a mut O {
                shadow.up_to(self.0 + 1)[self.0].ad_core_mut()
            }
        }

        impl<S: Space, $($generics)*> Key<$ty, [S]> for Span {
            #[inline(always)]
            fn get<'a>(&self, shadow: &'a $ty) -> Option<&'a [S]> {
                let rest = shadow.get(self.0..).unwrap_or_default();
                Some(&rest[..self.1.min(rest.len())])
            }

            #[inline(always)]
            fn get_mut<'a>(&self, shadow: &'a mut $ty) -> &'a mut [S] {
                &mut shadow.up_to(self.0 + self.1)[self.0..][..self.1]
            }
        }
    )*};
}

contiguous! {
    [] [S] => |shadow, _| shadow;
    [const N: usize] [S; N] => |shadow, _| shadow;
    [] Vec<S> => |shadow, len| padded(shadow, len);
}

impl<S: Space<Core = O>, O> Key<VecDeque<S>, O> for Index {
    fn get<'a>(&self, shadow: &'a VecDeque<S>) -> Option<&'a O> {
        shadow.get(self.0).map(S::ad_core)
    }

    fn get_mut<'a>(&self, shadow: &'a mut VecDeque<S>) -> &'a mut O {
        if shadow.len() <= self.0 {
            shadow.resize_with(self.0 + 1, S::ad_zero);
        }
        shadow[self.0].ad_core_mut()
    }
}

/// An `Option` is iterated like a sequence of at most one element.
impl<S: Space<Core = O>, O> Key<Option<S>, O> for Index {
    fn get<'a>(&self, shadow: &'a Option<S>) -> Option<&'a O> {
        Field::<0, PAYLOAD, O>::field(shadow)
    }

    fn get_mut<'a>(&self, shadow: &'a mut Option<S>) -> &'a mut O {
        Field::<0, PAYLOAD, O>::field_mut(shadow)
    }
}

/// The value under a key of a map.
#[derive(Clone)]
pub struct Entry<K>(pub K);

macro_rules! entries {
    ($($map:ident where K: $first:ident $(+ $bound:ident)*;)*) => {$(
        impl<K: Clone + $first $(+ $bound)*, S: Space<Core = O>, O> Key<$map<K, S>, O> for Entry<K> {
            fn get<'a>(&self, shadow: &'a $map<K, S>) -> Option<&'a O> {
                shadow.get(&self.0).map(S::ad_core)
            }

            fn get_mut<'a>(&self, shadow: &'a mut $map<K, S>) -> &'a mut O {
                shadow.entry(self.0.clone()).or_insert_with(S::ad_zero).ad_core_mut()
            }
        }
    )*};
}

#[cfg(feature = "std")]
entries!(HashMap where K: Eq + Hash;);
entries!(BTreeMap where K: Ord;);

/// The key of an index into something that has no derivative.
#[derive(Clone, Copy)]
pub struct Anywhere;

macro_rules! constant_keys {
    ($([$($generics:tt)*] $key:ty),*) => {$(
        constant_keys!(@on Inert, [$($generics)*] $key);
        constant_keys!(@on NoTangent, [$($generics)*] $key);
    )*};
    (@on $shadow:ty, [$($generics:tt)*] $key:ty) => {
        impl<$($generics)*> Key<$shadow, Inert> for $key {
            #[inline(always)]
            fn get<'a>(&self, _: &'a $shadow) -> Option<&'a Inert> {
                None
            }

            #[inline(always)]
            fn get_mut<'a>(&self, _: &'a mut $shadow) -> &'a mut Inert {
                nowhere()
            }
        }
    };
}

constant_keys!([] Index, [] Span, [K] Entry<K>);

impl<S: ?Sized> Key<S, Inert> for Anywhere {
    #[inline(always)]
    fn get<'a>(&self, _: &'a S) -> Option<&'a Inert> {
        None
    }

    #[inline(always)]
    fn get_mut<'a>(&self, _: &'a mut S) -> &'a mut Inert {
        nowhere()
    }
}

/// The empty path.
#[derive(Clone, Copy)]
pub struct Whole;

impl<S: ?Sized> Key<S, S> for Whole {
    #[inline(always)]
    fn get<'a>(&self, shadow: &'a S) -> Option<&'a S> {
        Some(shadow)
    }

    #[inline(always)]
    fn get_mut<'a>(&self, shadow: &'a mut S) -> &'a mut S {
        shadow
    }
}

/// One key and then another, by way of the region `M`.
pub struct Then<A, M: ?Sized, B>(A, PhantomData<fn(&M)>, B);

#[inline(always)]
pub fn then<A, M: ?Sized, B>(first: A, second: B) -> Then<A, M, B> {
    Then(first, PhantomData, second)
}

impl<A: Clone, M: ?Sized, B: Clone> Clone for Then<A, M, B> {
    fn clone(&self) -> Self {
        then(self.0.clone(), self.2.clone())
    }
}

impl<S: ?Sized, M: ?Sized + 'static, O: ?Sized, A: Key<S, M>, B: Key<M, O>> Key<S, O> for Then<A, M, B> {
    #[inline(always)]
    fn get<'a>(&self, shadow: &'a S) -> Option<&'a O> {
        self.2.get(self.0.get(shadow)?)
    }

    #[inline(always)]
    fn get_mut<'a>(&self, shadow: &'a mut S) -> &'a mut O {
        self.2.get_mut(self.0.get_mut(shadow))
    }
}

/// One of two keys, chosen when the function ran.
#[derive(Clone)]
pub enum Either<A, B> {
    Left(A),
    Right(B),
}

impl<S: ?Sized, O: ?Sized, A: Key<S, O>, B: Key<S, O>> Key<S, O> for Either<A, B> {
    #[inline(always)]
    fn get<'a>(&self, shadow: &'a S) -> Option<&'a O> {
        match self {
            Self::Left(key) => key.get(shadow),
            Self::Right(key) => key.get(shadow),
        }
    }

    #[inline(always)]
    fn get_mut<'a>(&self, shadow: &'a mut S) -> &'a mut O {
        match self {
            Self::Left(key) => key.get_mut(shadow),
            Self::Right(key) => key.get_mut(shadow),
        }
    }
}

/// A key that is used only where it is known to be present.
impl<S: ?Sized, O: ?Sized, K: Key<S, O>> Key<S, O> for Option<K> {
    fn get<'a>(&self, shadow: &'a S) -> Option<&'a O> {
        self.as_ref()?.get(shadow)
    }

    fn get_mut<'a>(&self, shadow: &'a mut S) -> &'a mut O {
        super::ran(self.as_ref()).get_mut(shadow)
    }
}
