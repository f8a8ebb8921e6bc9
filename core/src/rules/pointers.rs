//! `Box`, `Rc` and `Arc`, and the methods that borrow what a pointer or a `Vec` holds.

use super::cells::{fence, unfence};
use super::define::prelude::*;
use super::faithful::assert_copies;
use super::held::{Pointer, copied};
use crate::runtime::body::capture;
use crate::runtime::shadow::{Boxed, Keep, Pointee, keep};
use alloc::rc::Rc;
#[cfg(target_has_atomic = "ptr")]
use alloc::sync::Arc;

// A constructor also runs on constants of any type, so it takes its shadow as it is. A closure in its call has
// another type than that in the plain call, which is `T`.
rules! {
    inherent [T] Box<T> where [], Tied, verbatim, tape;
    paired ByValue __std_new[V, D](value: V => shadow: D) -> Box<V> => Boxed<D> where [D: Shadow] {
        fence(tape, true);
        let buffer = Buf::zeros(tape, 1);
        let cell = buffer.items().start();
        store(tape, cell, shadow);
        (Box::new(value), Boxed(buffer), move |tape: &mut Tape<M>, _| {
            let seed = withdraw(cell);
            unfence(tape, true);
            (seed,)
        })
    }
}

macro_rules! counted {
    ($($Pointer:ident)*) => {$(
        observers!([T: ?Sized] $Pointer<T>: __std_strong_count __std_ptr_eq;);

        rules! {
            inherent [T] $Pointer<T> where [], Tied, verbatim, tape;
            paired ByValue __std_new[V, D](value: V => shadow: D) -> $Pointer<V> => Keep<D::Live, Ptr<D>>
            where [D: Shadow] {
                let (cell, back) = capture(tape, shadow);
                ($Pointer::new(value), keep::<D::Live, _>(cell), move |tape: &mut Tape<M>, _| back(tape, Inert))
            }
        }

        rules! {
            inherent [T] $Pointer<T> where [T: ?Sized], Tied, verbatim, tape;
            linked ByRef __std_clone[D](value: &'a $Pointer<T> => place: D) -> $Pointer<T> => D::Target
            where [D: Pointer] {
                ($Pointer::clone(value), load(place.place()))
            }
        }

        rules! {
            inherent [T] $Pointer<T> where [T: Shadowed], Tied, admitted, tape;
            recorded ByValue __std_unwrap_or_clone[](value: $Pointer<T> => place: At<T, M>) -> T => Of<T, M>
            where [T: Clone] {
                let held = copied(tape, &*value, place.shadow);
                let shared = ($Pointer::strong_count(&value) > 1).then(|| value.clone());
                let result = $Pointer::unwrap_or_clone(value);
                assert_copies(shared.as_deref(), [&result]);
                (result, held)
            }
        }

        borrows!([T] $Pointer<T>, [T: ?Sized + Pointee] T, __std_as_ref __std_deref);
    )*};
}

/// Declares methods that give what their receiver dereferences to.
macro_rules! borrows {
    ($generics:tt $Self:ty, $bounds:tt $Target:ty, $($name:ident)* $(; $($name_mut:ident)*)?) => {
        rules! {
            inherent $generics $Self where $bounds, Tied, admitted, tape;
            $(linked ByRef $name[S](value: &'a $Self => place: Ptr<S>) -> &'a $Target => Ptr<S::Target>
            where [$Self: Shadowed<Shadow<M> = S>, S: Shadow + Follow, Ptr<S::Target>: Shadow] {
                (&**value, Follow::follow(place))
            })*
            $($(linked ByMut [Yes] $name_mut[S](value: &'a mut $Self => place: Ptr<S>)
                -> &'a mut $Target => Ptr<S::Target>
            where [$Self: Shadowed<Shadow<M> = S>, S: Shadow + Follow, Ptr<S::Target>: Shadow] {
                (&mut **value, Follow::follow(place))
            })*)?
        }
    };
}

counted!(Rc);
#[cfg(target_has_atomic = "ptr")]
counted!(Arc);
borrows!([T] Box<T>, [T: ?Sized + Pointee] T, __std_as_ref __std_deref; __std_as_mut __std_deref_mut);
borrows!([T] Vec<T>, [T: Shadowed] [T], __std_as_ref __std_deref; __std_as_mut __std_deref_mut);

rules! {
    inherent [T] [T] where [T: Shadowed], Tied, admitted, tape;
    linked ByRef __std_as_ref[](values: &'a [T] => items: Run<T, M>) -> &'a [T] => Run<T, M> {
        (values, items)
    }
    linked ByMut [Yes] __std_as_mut[](values: &'a mut [T] => items: Run<T, M>) -> &'a mut [T] => Run<T, M> {
        (values, items)
    }
}
