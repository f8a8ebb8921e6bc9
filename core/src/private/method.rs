//! Method calls, where the macro knows neither the receiver's type nor how the method takes it.
//!
//! Each annotated method has a hidden *descriptor* method. Dead code looks it up through a
//! [`Probe`], and its type selects how the receiver is passed. The ways that are not selected
//! follow a call that returns [`Infallible`], so the borrow checker does not see them.

use super::{Callee, Flag, No, TypeOf, Yes, never};
use core::convert::Infallible;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

/// Dereferences to the receiver's type. A fallback on `Probe<No, _>` intercepts calls on constants.
pub struct Probe<Active, T: ?Sized>(PhantomData<Active>, PhantomData<T>);

pub fn probe<Active, T: ?Sized>(_: Active, _: TypeOf<T>) -> Probe<Active, T> {
    Probe(PhantomData, PhantomData)
}

impl<Active, T: ?Sized> Deref for Probe<Active, T> {
    type Target = T;

    fn deref(&self) -> &T {
        never()
    }
}

impl<Active, T: ?Sized> DerefMut for Probe<Active, T> {
    fn deref_mut(&mut self) -> &mut T {
        never()
    }
}

/// Removes a `&mut`, which would meet the `&mut self` fallback before the real descriptor.
pub trait PeelExclusive<T: ?Sized> {
    fn ad_peel(&self) -> TypeOf<T> {
        never()
    }

    /// A method that takes `self` copies it out of a `&mut`, which must not be moved.
    fn ad_adjust<M: Mode, Same>(&self, _: Callee<M, Same>) -> Callee<M::BehindReference, Same> {
        never()
    }
}

impl<T: ?Sized> PeelExclusive<T> for TypeOf<&mut T> {}

pub trait PeelNothing<T: ?Sized> {
    fn ad_peel(&self) -> TypeOf<T> {
        never()
    }

    fn ad_adjust<C>(&self, callee: C) -> C {
        callee
    }
}

impl<T: ?Sized> PeelNothing<T> for &TypeOf<T> {}

/// A type at which method lookup ends, so that a missing derivative can be reported in our words.
pub trait Leaf {}

impl Leaf for f32 {}
impl Leaf for f64 {}
impl<T> Leaf for [T] {}
impl<T> Leaf for alloc::vec::IntoIter<T> {}
impl<T> Leaf for Option<T> {}
impl<T, E> Leaf for Result<T, E> {}
impl<T> Leaf for alloc::collections::VecDeque<T> {}
impl<K, V> Leaf for alloc::collections::BTreeMap<K, V> {}
#[cfg(feature = "std")]
impl<K, V, H> Leaf for std::collections::HashMap<K, V, H> {}
impl<T: ?Sized> Leaf for core::cell::Cell<T> {}
impl<T: ?Sized> Leaf for core::cell::RefCell<T> {}

/// The receiver of a stand-in.
pub struct Passive;

/// How a callee takes its receiver.
pub trait Mode: Copy + Default {
    type Found: Flag;
    type Mutates: Flag;
    type BehindReference: Mode;
    /// `()` if the receiver is passed that way, and uninhabited otherwise.
    type IfMoved;
    type IfShared;
    type IfExclusive;
    /// `()` unless the receiver is passed as `&mut`.
    type UnlessExclusive;
    type Receiver<Moved, Shared, Exclusive>;
    /// The receiver where the macro knows how to pass it.
    type Given<T>;
    const WAY: u8;

    fn moved<V, S, E>(_: V) -> Self::Receiver<V, S, E> {
        never()
    }
    fn shared<V, S, E>(_: S) -> Self::Receiver<V, S, E> {
        never()
    }
    fn exclusive<V, S, E>(_: E) -> Self::Receiver<V, S, E> {
        never()
    }
    fn given<T>(_: T) -> Self::Given<T> {
        never()
    }
}

macro_rules! modes {
    ($($mode:ident: $way:literal, $take:ident($T:ident), $behind:ty, $mutates:ty, $moved:ty, $shared:ty, $exclusive:ty, $unless:ty;)*) => {$(
        #[derive(Clone, Copy, Default)]
        pub struct $mode;

        impl Mode for $mode {
            type Found = Yes;
            type Mutates = $mutates;
            type BehindReference = $behind;
            type IfMoved = $moved;
            type IfShared = $shared;
            type IfExclusive = $exclusive;
            type UnlessExclusive = $unless;
            type Receiver<V, S, E> = $T;
            type Given<T> = T;
            const WAY: u8 = $way;

            #[inline(always)]
            fn $take<V, S, E>(receiver: $T) -> $T {
                receiver
            }

            #[inline(always)]
            fn given<T>(receiver: T) -> T {
                receiver
            }
        }
    )*};
}

modes! {
    Moved: 0, moved(V), Shared, No, (), Infallible, Infallible, ();
    Shared: 1, shared(S), Shared, No, Infallible, (), Infallible, ();
    Exclusive: 2, exclusive(E), Exclusive, Yes, Infallible, Infallible, (), Infallible;
}

/// The mode of a callee that has no derivative, or whose arguments are all constants.
#[derive(Clone, Copy, Default)]
pub struct Missing;

impl Mode for Missing {
    type Found = No;
    type Mutates = No;
    type BehindReference = Missing;
    type IfMoved = Infallible;
    type IfShared = Infallible;
    type IfExclusive = Infallible;
    type UnlessExclusive = ();
    type Receiver<V, S, E> = Passive;
    type Given<T> = Passive;
    const WAY: u8 = 1;
}

/// A receiver, with the types that it would have had in the other modes.
pub struct Picked<M: Mode, V, S, E>(pub M::Receiver<V, S, E>, PhantomData<(V, S, E)>);

/// Conjures a `()`. Never called for an uninhabited `T`.
#[inline(always)]
fn unit<T>() -> T
where
    T: Unit,
{
    T::unit()
}

pub trait Unit {
    fn unit() -> Self;
}

impl Unit for () {
    #[inline(always)]
    fn unit() {}
}

impl Unit for Infallible {
    fn unit() -> Self {
        never()
    }
}

impl<M: Mode<IfMoved: Unit, IfShared: Unit, IfExclusive: Unit, UnlessExclusive: Unit>, Same> Callee<M, Same> {
    #[inline(always)]
    pub fn way(self) -> u8 {
        M::WAY
    }

    #[inline(always)]
    pub fn mutates(self) -> M::Mutates {
        Default::default()
    }

    #[inline(always)]
    pub fn if_moved(self) -> M::IfMoved {
        unit()
    }

    #[inline(always)]
    pub fn if_shared(self) -> M::IfShared {
        unit()
    }

    #[inline(always)]
    pub fn if_exclusive(self) -> M::IfExclusive {
        unit()
    }

    #[inline(always)]
    pub fn unless_exclusive(self) -> M::UnlessExclusive {
        unit()
    }

    #[inline(always)]
    pub fn moved<V, S, E>(self, receiver: V) -> Picked<M, V, S, E> {
        Picked(M::moved(receiver), PhantomData)
    }

    #[inline(always)]
    pub fn shared<V, S, E>(self, receiver: S) -> Picked<M, V, S, E> {
        Picked(M::shared(receiver), PhantomData)
    }

    #[inline(always)]
    pub fn exclusive<V, S, E>(self, receiver: E) -> Picked<M, V, S, E> {
        Picked(M::exclusive(receiver), PhantomData)
    }

    #[inline(always)]
    pub fn given<T>(self, receiver: T) -> M::Given<T> {
        M::given(receiver)
    }
}

/// The descriptor of `place`'s method.
#[doc(hidden)]
#[macro_export]
macro_rules! __describe {
    ($active:expr, $place:expr, $descriptor:ident) => {
        if false {
            use $crate::__private::{PeelExclusive as _, PeelNothing as _};
            $crate::__private::never();
            let receiver = $crate::__private::type_of(&$place);
            (&receiver).ad_adjust($crate::__private::probe($active, (&receiver).ad_peel()).$descriptor())
        } else {
            ::core::default::Default::default()
        }
    };
}

/// Unlike a borrow, a method call reaches through a `&mut` in an immutable variable.
pub trait Reborrow {
    #[inline(always)]
    fn ad_reborrow(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Reborrow for T {}

/// `moved`, `&place` or `exclusive`, as the callee takes it.
#[doc(hidden)]
#[macro_export]
macro_rules! __receiver {
    ($callee:ident, $place:expr, $moved:expr, $exclusive:expr) => {
        (match $callee.way() {
            0 => {
                $callee.if_moved();
                $callee.moved($moved)
            }
            1 => {
                $callee.if_shared();
                $callee.shared(&$place)
            }
            _ => {
                $callee.if_exclusive();
                $callee.exclusive($exclusive)
            }
        })
        .0
    };
}

/// Declares the fallbacks for one method name, inside the variant that calls it.
#[doc(hidden)]
#[macro_export]
macro_rules! __method_fallbacks {
    ($descriptor:ident $($variants:tt)*) => {
        use $descriptor::{Constant as _, StandIn as _, Unannotated as _};
        mod $descriptor {
            use $crate::__private::{Callee, Leaf, Missing, No, Passive, Probe, Yes};

            pub trait Constant {
                fn $descriptor(&self) -> Callee<Missing, Yes> {
                    $crate::__private::never()
                }
            }
            impl<T: ?Sized> Constant for Probe<No, T> {}

            pub trait Unannotated {
                fn $descriptor(&mut self) -> Callee<Missing, Yes> {
                    $crate::__private::never()
                }
            }
            impl<T: Leaf + ?Sized> Unannotated for T {}

            pub trait StandIn: Sized {
                $crate::__stand_ins!((self,) $($variants)*);
            }
            impl StandIn for Passive {}
        }
    };
}
