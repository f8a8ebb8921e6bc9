//! What a parameter is to a derivative. The macro gives each one a role, from its activity and its written type.

use super::lists::Select;
use crate::runtime::flag::{Flag, Inert, No, Yes};
use crate::runtime::memory::{Ptr, relabel};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::Shadow;
use crate::tangent::walk::{Side, Walker};
use crate::tangent::{Differentiable, NoTangent, Tangent, Target};
use core::marker::PhantomData;

/// An Active parameter.
pub struct Value;
/// A Duplicated `&`.
pub struct Shared;
/// A Duplicated `&mut`.
pub struct Lent;
/// A Const parameter, which is passed as a `Value`, `Shared` or `Lent` one is.
pub struct Fixed<Passed>(PhantomData<Passed>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Fixed,
    Value,
    Shared,
    Lent,
}

/// How an argument of type `A` is handed to a function.
pub trait Pass<A> {
    type Stable: Flag;

    /// A reference stays in `held`, to be read once the call is over.
    fn pass(held: &mut Option<A>) -> A;
}

const PASSED: &str = "an argument is passed once";

impl<A> Pass<A> for Value {
    type Stable = No;

    #[inline]
    fn pass(held: &mut Option<A>) -> A {
        held.take().expect(PASSED)
    }
}

impl<'a, T: ?Sized> Pass<&'a T> for Shared {
    type Stable = Yes;

    #[inline]
    fn pass(held: &mut Option<&'a T>) -> &'a T {
        held.expect(PASSED)
    }
}

impl<'a, T: ?Sized> Pass<&'a mut T> for Lent {
    type Stable = No;

    #[inline]
    fn pass(held: &mut Option<&'a mut T>) -> &'a mut T {
        relabel::<&mut T, _>(held.as_deref_mut().expect(PASSED))
    }
}

pub type View<K, A> = <<K as Role<A>>::Subject as Target>::View;

pub trait Role<A> {
    const KIND: Kind;
    type Passed: Pass<A>;
    type Active: Select;
    /// Whether `reverse` returns its gradient.
    type Returned: Select;
    /// The type whose tangent it has.
    type Subject: Target + ?Sized;
    type Shadow<M: Mode>: Shadow;
    /// How `hvp` takes its tangent.
    type Direction<'t>;

    fn subject(value: &A) -> &Self::Subject;
    fn direction(direction: Self::Direction<'_>) -> Given<'_, View<Self, A>, 1>;
    fn walk<W: Walker>(value: &A, tangent: Side<View<Self, A>>, shadow: Ptr<Self::Shadow<W::Mode>>, walker: &mut W);
}

impl<A, P: Pass<A>> Role<A> for Fixed<P> {
    const KIND: Kind = Kind::Fixed;
    type Passed = P;
    type Active = No;
    type Returned = No;
    type Subject = NoTangent;
    type Shadow<M: Mode> = Inert;
    type Direction<'t> = ();

    #[inline]
    fn subject(_: &A) -> &NoTangent {
        &NoTangent
    }

    fn direction((): Self::Direction<'_>) -> Given<'_, NoTangent, 1> {
        Given::Absent
    }

    #[inline]
    fn walk<W: Walker>(_: &A, _: Side<NoTangent>, _: Ptr<Inert>, _: &mut W) {}
}

impl<A: Differentiable> Role<A> for Value {
    const KIND: Kind = Kind::Value;
    type Passed = Self;
    type Active = Yes;
    type Returned = Yes;
    type Subject = A;
    type Shadow<M: Mode> = A::Shadow<M>;
    type Direction<'t> = A::Tangent;

    #[inline]
    fn subject(value: &A) -> &A {
        value
    }

    #[inline]
    fn direction(direction: Self::Direction<'_>) -> Given<'_, A::Tangent, 1> {
        Given::Owned([direction])
    }

    #[inline]
    fn walk<W: Walker>(value: &A, tangent: Side<A::Tangent>, shadow: Ptr<A::Shadow<W::Mode>>, walker: &mut W) {
        A::ad_walk(Side::Read(value), tangent, shadow, walker);
    }
}

macro_rules! references {
    ($($Role:ident [$($mut:tt)?]),*) => {$(
        impl<'a, T: Target + ?Sized> Role<&'a $($mut)? T> for $Role {
            const KIND: Kind = Kind::$Role;
            type Passed = Self;
            type Active = Yes;
            type Returned = No;
            type Subject = T;
            type Shadow<M: Mode> = T::Borrowed<M>;
            type Direction<'t> = &'t T::View;

            #[inline]
            fn subject<'v>(value: &'v &'a $($mut)? T) -> &'v T {
                value
            }

            #[inline]
            fn direction(direction: Self::Direction<'_>) -> Given<'_, T::View, 1> {
                Given::Shared([direction])
            }

            #[inline]
            fn walk<W: Walker>(
                value: &&'a $($mut)? T,
                tangent: Side<T::View>,
                shadow: Ptr<T::Borrowed<W::Mode>>,
                walker: &mut W,
            ) {
                T::walk_borrowed(Side::Read(value), tangent, shadow, walker);
            }
        }
    )*};
}

references!(Shared [], Lent [mut]);

/// The tangents, or the gradient, that go with one argument in each of `N` lanes.
#[derive(Default)]
pub enum Given<'t, V: Target + ?Sized, const N: usize> {
    #[default]
    Absent,
    Owned([Tangent<V>; N]),
    Shared([&'t V; N]),
    Lent([&'t mut V; N]),
    /// The gradient of a by-value argument that is Const for this call.
    Zero(Tangent<V>),
}

impl<V: Target<View = V> + ?Sized, const N: usize> Given<'_, V, N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn side(&mut self, lane: usize) -> Side<'_, V> {
        match self {
            Self::Absent | Self::Zero(_) => Side::Absent,
            Self::Owned(lanes) => V::view(Side::Write(&mut lanes[lane])),
            Self::Shared(lanes) => Side::Read(lanes[lane]),
            Self::Lent(lanes) => Side::Write(lanes[lane]),
        }
    }
}

impl<V: Target + ?Sized> Given<'_, V, 1> {
    #[inline]
    pub fn into_owned(self) -> Tangent<V> {
        match self {
            Self::Owned([tangent]) | Self::Zero(tangent) => tangent,
            _ => unreachable!("a gradient that is returned is owned"),
        }
    }
}
