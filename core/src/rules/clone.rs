//! `Clone` and `ToOwned`.
//!
//! The body dereferences to the next way to try, so method lookup picks the first whose bounds hold: the type's own
//! annotated `Clone`, a copy of its shadow, or the clone of an iterator or a closure.

use super::cells::{copy_of, duplicate, fence, unfence};
use super::define::prelude::*;
use super::faithful::assert_copies;
use super::held::{copied, nothing};
use super::iter::on_tape;
use super::slices::to_vec;
use crate::runtime::call::{Variant, tag};
use crate::runtime::mode::Reverse;
use crate::runtime::shadow::alias;
use alloc::borrow::ToOwned;
use core::marker::PhantomData;
use core::ops::Deref;

pub trait Clones: Clone {
    fn __ad_clone(&self) -> Callee<Annotated<Self>, ByRef<Self>> {
        unreached()
    }

    fn __ad_clone_from(&self) -> callee!(Overwriting<Self>, ByMut<Self>, [Yes] Tied) {
        unreached()
    }
}

impl<T: Clone> Clones for T {}

pub trait Owns: ToOwned {
    fn __ad_to_owned(&self) -> Callee<Annotated<Self>, ByRef<Self>> {
        unreached()
    }
}

impl<T: ToOwned + ?Sized> Owns for T {}

marker!(Annotated);

impl<T: Shadowed> Annotated<T>
where
    for<'b> &'b T: Variant<(), tag::Clone, Reverse>,
{
    run!([T,] recorded admitted tape [Unit] (value: &'a T => place: At<T, M>) T, Of<T, M>, [[
        Unit: Shadow,
        for<'b> &'b T: Variant<(), tag::Clone, M, Output = T, Shadows = (At<T, M>, Unit), Shadow = Of<T, M>>
    ]] {
        let (clone, shadow, back) = Variant::<_, _, M>::run(tape, (value, ()), (place.shadow, Unit::ZERO));
        (clone, hold(tape, shadow, move |tape, seed| _ = back(tape, seed)))
    });
}

impl<T: Shadowed + Clone> Annotated<[T]> {
    run!([T,] paired admitted tape [] (values: &'a [T] => items: Run<T, M>) Vec<T>, Buffer<T, M>, [] {
        to_vec(tape, values, items)
    });
}

body!(Copying [T] T, [T: Shadowed + Clone] paired admitted tape [] (value: &'a T => place: At<T, M>) T, Of<T, M>, [] {
    let clone = value.clone();
    assert_copies([value], [&clone]);
    fence(tape, <Of<T, M>>::OWNS);
    (clone, copy_of(tape, value, place), move |tape: &mut Tape<M>, seed| {
        accumulate(place, seed);
        unfence(tape, <Of<T, M>>::OWNS);
        (Ptr::NULL,)
    })
});

body!(Lazy [T] T, [T: Clone] recorded verbatim tape [D] (value: &'a T => place: Ptr<D>) T, D, [[D: Shadow]] {
    let (clone, place) = (on_tape(tape, || value.clone()), place.shadow);
    let shadow = duplicate(tape, alias(place));
    (clone, hold(tape, shadow, move |_, seed| accumulate(place, seed)))
});

macro_rules! fallbacks {
    ($($First:ident $Next:ident)*) => {$(
        impl<T> Deref for $First<T> {
            type Target = $Next<T>;

            #[inline]
            fn deref(&self) -> &$Next<T> {
                &$Next(PhantomData)
            }
        }
    )*};
}

fallbacks!(Annotated Copying Copying Lazy);

body!(Overwriting [T] T, [T: Shadowed + Clone] recorded admitted tape []
    (value: &'a mut T => to: At<T, M>, source: &T => from: At<T, M>) (), Inert, [] {
    value.clone_from(source);
    assert_copies([source], [&*value]);
    copied(tape, source, from.shadow).write(tape, to.shadow);
    ((), nothing())
});
