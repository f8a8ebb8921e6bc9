//! The wrapped arguments of `forward`, `forward_batch` and `reverse`.

use super::arguments::{Argument, Arguments};
use super::roles::{Fixed, Given, Lent, Pass, Role, Shared, Value, View};
use crate::activity::{Active, Const, Duplicated};
use crate::tangent::{Differentiable, Target};
use alloc::boxed::Box;
use alloc::vec::Vec;

/// The coercions of a reference that a wrapper's type would otherwise hide.
pub trait Reach<T: ?Sized> {
    fn reach(&self) -> &T;
    fn reach_mut(&mut self) -> &mut T;
}

macro_rules! reaches {
    ($([$($generics:tt)*] $From:ty => $To:ty;)*) => {$(
        impl<$($generics)*> Reach<$To> for $From {
            #[inline]
            fn reach(&self) -> &$To {
                self
            }

            #[inline]
            fn reach_mut(&mut self) -> &mut $To {
                self
            }
        }
    )*};
}

reaches! {
    [T: ?Sized] T => T;
    [T] Vec<T> => [T];
    [T] Box<[T]> => [T];
    [T, const N: usize] [T; N] => [T];
}

/// The entry point that a wrapper is for.
pub struct InForward;
pub struct InBatch;
pub struct InReverse;

/// In this role, `W` wraps an `A` and its `N` tangents.
pub trait Unwrap<'t, Entry, A, W, const N: usize>: Role<A> {
    fn unwrap(wrapper: W) -> (A, Given<'t, View<Self, A>, N>);
}

// As the only impl for its role, this tells inference the wrapper's whole type, so its contents can be coerced.
impl<'t, Entry, A, P: Pass<A>, const N: usize> Unwrap<'t, Entry, A, Const<A>, N> for Fixed<P> {
    #[inline]
    fn unwrap(Const(value): Const<A>) -> (A, Given<'t, View<Self, A>, N>) {
        (value, Given::Absent)
    }
}

/// Each entry point and role has a trait of its own, for the sake of its message.
macro_rules! wrappers {
    ($($Name:ident: $Entry:ident $Role:ident $generics:tt $A:ty, $N:tt, $expected:literal {
        $($own:tt $Wrapper:ty, |$this:pat_param| $split:expr;)*
    })*) => {$(
        #[diagnostic::on_unimplemented(message = $expected, label = "this is `{Self}`")]
        pub trait $Name<'t, A, T: Target + ?Sized, const N: usize> {
            fn split(self) -> (A, Given<'t, T::View, N>);
        }

        wrappers!(@role $Name $Entry $Role $generics $A, $N);
        $(wrappers!(@wrapper $Name $generics $own $A, $N, $Wrapper, |$this| $split);)*
    )*};
    (@role $Name:ident $Entry:ident $Role:ident [$($generics:tt)*] $A:ty, $N:tt) => {
        impl<'t, $($generics)*, W: $Name<'t, $A, T, $N>> Unwrap<'t, $Entry, $A, W, $N> for $Role {
            #[inline]
            fn unwrap(wrapper: W) -> ($A, Given<'t, <T as Target>::View, $N>) {
                wrapper.split()
            }
        }
    };
    (@wrapper $Name:ident [$($generics:tt)*] [$($own:tt)*] $A:ty, $N:tt, $Wrapper:ty, |$this:pat_param| $split:expr) => {
        impl<'t, $($generics)*, $($own)*> $Name<'t, $A, T, $N> for $Wrapper {
            #[inline]
            fn split(self) -> ($A, Given<'t, <T as Target>::View, $N>) {
                let $this = self;
                $split
            }
        }
    };
}

wrappers! {
    ForwardValue: InForward Value [T: Differentiable] T, 1,
    "this argument is passed by value: write `Duplicated(value, tangent)` or `Const(value)`" {
        [] Const<T>, |Const(value)| (value, Given::Absent);
        [] Duplicated<T, T::Tangent>, |Duplicated(value, tangent)| (value, Given::Owned([tangent]));
    }
    BatchValue: InBatch Value [T: Differentiable, const N: usize] T, N,
    "this argument is passed by value: write `Duplicated(value, [tangent, ..])` or `Const(value)`" {
        [] Const<T>, |Const(value)| (value, Given::Absent);
        [] Duplicated<T, [T::Tangent; N]>, |Duplicated(value, tangents)| (value, Given::Owned(tangents));
    }
    ReverseValue: InReverse Value [T: Differentiable] T, 1,
    "this argument is passed by value: write `Active(value)` or `Const(value)`" {
        [] Const<T>, |Const(value)| { let zero = value.zero_tangent(); (value, Given::Zero(zero)) };
        [] Active<T>, |Active(value)| { let zero = value.zero_tangent(); (value, Given::Owned([zero])) };
    }
    ForwardRef: InForward Shared ['a, T: Target + ?Sized] &'a T, 1,
    "this argument is a reference: write `Duplicated(&value, &tangent)` or `Const(&value)`" {
        [V: Reach<T> + ?Sized] Const<&'a V>, |Const(value)| (V::reach(value), Given::Absent);
        [V: Reach<T> + ?Sized, D: Reach<T::View> + ?Sized] Duplicated<&'a V, &'t D>,
            |Duplicated(value, tangent)| (V::reach(value), Given::Shared([D::reach(tangent)]));
    }
    BatchRef: InBatch Shared ['a, T: Target + ?Sized, const N: usize] &'a T, N,
    "this argument is a reference: write `Duplicated(&value, &[tangent, ..])` or `Const(&value)`" {
        [V: Reach<T> + ?Sized] Const<&'a V>, |Const(value)| (V::reach(value), Given::Absent);
        [V: Reach<T> + ?Sized, D: Reach<T::View>] Duplicated<&'a V, &'t [D; N]>,
            |Duplicated(value, tangents)| (V::reach(value), Given::Shared(tangents.each_ref().map(D::reach)));
    }
    ReverseRef: InReverse Shared ['a, T: Target + ?Sized] &'a T, 1,
    "this argument is a reference: write `Duplicated(&value, &mut shadow)` or `Const(&value)`" {
        [V: Reach<T> + ?Sized] Const<&'a V>, |Const(value)| (V::reach(value), Given::Absent);
        [V: Reach<T> + ?Sized, D: Reach<T::View> + ?Sized] Duplicated<&'a V, &'t mut D>,
            |Duplicated(value, shadow)| (V::reach(value), Given::Lent([D::reach_mut(shadow)]));
    }
    ForwardMut: InForward Lent ['a, T: Target + ?Sized] &'a mut T, 1,
    "this argument is a Duplicated `&mut`, which cannot be Const: write `Duplicated(&mut value, &mut tangent)`" {
        [V: Reach<T> + ?Sized, D: Reach<T::View> + ?Sized] Duplicated<&'a mut V, &'t mut D>,
            |Duplicated(value, tangent)| (V::reach_mut(value), Given::Lent([D::reach_mut(tangent)]));
    }
    BatchMut: InBatch Lent ['a, T: Target + ?Sized, const N: usize] &'a mut T, N,
    "this argument is a Duplicated `&mut`, which cannot be Const: write `Duplicated(&mut value, &mut [tangent, ..])`" {
        [V: Reach<T> + ?Sized, D: Reach<T::View>] Duplicated<&'a mut V, &'t mut [D; N]>,
            |Duplicated(value, tangents)| (V::reach_mut(value), Given::Lent(tangents.each_mut().map(D::reach_mut)));
    }
    ReverseMut: InReverse Lent ['a, T: Target + ?Sized] &'a mut T, 1,
    "this argument is a Duplicated `&mut`, which cannot be Const: write `Duplicated(&mut value, &mut shadow)`" {
        [V: Reach<T> + ?Sized, D: Reach<T::View> + ?Sized] Duplicated<&'a mut V, &'t mut D>,
            |Duplicated(value, shadow)| (V::reach_mut(value), Given::Lent([D::reach_mut(shadow)]));
    }
}

/// A list of arguments that the list `Wrappers` can be unwrapped to.
pub trait UnwrapAll<'t, Entry, Wrappers, const N: usize>: Arguments + Sized {
    fn unwrap_all(wrappers: Wrappers) -> (Self, Self::Tangents<'t, N>);
}

impl<'t, Entry, const N: usize> UnwrapAll<'t, Entry, (), N> for () {
    #[inline]
    fn unwrap_all((): ()) -> ((), ()) {
        ((), ())
    }
}

impl<'t, Entry, K, A, W, Rest, Wrappers, const N: usize> UnwrapAll<'t, Entry, (W, Wrappers), N>
    for (Argument<K, A>, Rest)
where
    K: Unwrap<'t, Entry, A, W, N>,
    Rest: UnwrapAll<'t, Entry, Wrappers, N>,
{
    #[inline]
    fn unwrap_all((wrapper, rest): (W, Wrappers)) -> (Self, Self::Tangents<'t, N>) {
        let ((value, given), (values, tangents)) = (K::unwrap(wrapper), Rest::unwrap_all(rest));
        ((Argument::new(value), values), (given, tangents))
    }
}
