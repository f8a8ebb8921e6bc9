//! Indexing what the macro does not know to be a slice.

use super::operator::{Variant, tag};
use crate::runtime::flag::{Flag, Inert, No, Yes};
use crate::runtime::memory::{Ptr, Reached, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Boxed, Checked, Position, Pullback, Shadow, SliceIndex};
use crate::runtime::witness::{like, type_of, unreached};
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

/// The shadow of a type whose `Index`, if it has one, is differentiated as a call.
pub trait Collection: Shadow {}

/// The place that a collection's own `Index` found.
pub struct Found<E: ?Sized>(pub Ptr<E>);

impl<E: ?Sized> Clone for Found<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E: ?Sized> Copy for Found<E> {}

impl<S: Collection, E: ?Sized> Position<S> for Found<E> {
    type Element = E;

    #[inline]
    fn element(self, _: Ptr<S>) -> Ptr<E> {
        self.0
    }
}

impl<E> Position<[E]> for Found<E> {
    type Element = E;

    #[inline]
    fn element(self, _: Ptr<[E]>) -> Ptr<E> {
        self.0
    }
}

/// Dereferences `Base`, a reference to a value of this shadow, down to the collection.
pub trait Unwrap<Base> {
    type Collection;
    type Tag;

    fn unwrap(base: Base) -> Self::Collection;
}

macro_rules! unwrap {
    ($Deref:ident $Tag:ident $($mut:tt)?) => {
        impl<'a, S: Collection, T: ?Sized> Unwrap<&'a $($mut)? T> for S {
            type Collection = &'a $($mut)? T;
            type Tag = tag::$Tag;

            #[inline]
            fn unwrap(base: &'a $($mut)? T) -> &'a $($mut)? T {
                base
            }
        }

        unwrap!(@pointer Ptr $Deref $($mut)?);
        unwrap!(@pointer Boxed $Deref $($mut)?);
    };
    (@pointer $Pointer:ident $Deref:ident $($mut:tt)?) => {
        impl<'a, S: Unwrap<&'a $($mut)? T::Target>, T: $Deref> Unwrap<&'a $($mut)? T> for $Pointer<S> {
            type Collection = S::Collection;
            type Tag = S::Tag;

            #[inline]
            fn unwrap(base: &'a $($mut)? T) -> S::Collection {
                S::unwrap(base)
            }
        }
    };
}

unwrap!(Deref Index);
unwrap!(DerefMut IndexMut mut);

/// Finds the position of `base[index]` in `Self`, which is `Outer` with its pointers peeled.
#[diagnostic::on_unimplemented(
    message = "indexing this active value with `{I}` has no derivative",
    note = "add `#[autodiff]` to its `impl` of `Index` or `IndexMut`"
)]
pub trait Seek<M, Outer: ?Sized, Base, I> {
    type Position: Copy;
    /// Whether the position points into the collection's own shadow.
    type Pins: Flag;
    /// The element, if a variant finds it, and else [`Inert`].
    type Value: Copy;

    fn seek(
        tape: &mut Tape<M>,
        places: (Ptr<Outer>, Ptr<Self>),
        base: Base,
        index: &I,
    ) -> (Self::Position, Self::Value, impl Pullback<M, Inert, ()> + use<Self, M, Outer, Base, I>);
}

impl<M, Outer: ?Sized, Base, I> Seek<M, Outer, Base, I> for Inert {
    type Position = ();
    type Pins = No;
    type Value = Inert;

    #[inline]
    fn seek(
        _: &mut Tape<M>,
        _: (Ptr<Outer>, Ptr<Self>),
        _: Base,
        _: &I,
    ) -> ((), Inert, impl Pullback<M, Inert, ()> + use<M, Outer, Base, I>) {
        ((), Inert, |_: &mut Tape<M>, _| ())
    }
}

impl<M, Outer: ?Sized, Base, I: SliceIndex, S> Seek<M, Outer, Base, I> for [S] {
    type Position = Checked<I::Position>;
    type Pins = No;
    type Value = Inert;

    #[inline]
    fn seek(
        _: &mut Tape<M>,
        _: (Ptr<Outer>, Ptr<Self>),
        _: Base,
        index: &I,
    ) -> (Checked<I::Position>, Inert, impl Pullback<M, Inert, ()> + use<M, Outer, Base, I, S>) {
        (Checked(index.position()), Inert, |_: &mut Tape<M>, _| ())
    }
}

impl<M: Mode, Outer: Unwrap<Base>, Runs: Flag, Base, I: Clone, S: Collection, E: ?Sized, T: ?Sized>
    Seek<M, Outer, (Runs, Option<Base>), I> for S
where
    Outer::Collection: Variant<I, Outer::Tag, M, Shadow = Ptr<E>, Output: Deref<Target = T> + Into<NonNull<T>>>,
    <Outer::Collection as Variant<I, Outer::Tag, M>>::Shadows: Indexed<S>,
    Ptr<E>: Shadow,
{
    type Position = Found<E>;
    type Pins = Yes;
    type Value = Reached<T>;

    #[inline]
    fn seek(
        tape: &mut Tape<M>,
        (_, place): (Ptr<Outer>, Ptr<S>),
        (_, base): (Runs, Option<Base>),
        index: &I,
    ) -> (Found<E>, Reached<T>, impl Pullback<M, Inert, ()> + use<M, Outer, Runs, Base, I, S, E, T>) {
        let (mut value, mut found) = (None, Shadow::ZERO);
        let back = base.map(|base| {
            let (element, shadow, back) =
                Variant::run(tape, (Outer::unwrap(base), index.clone()), Indexed::shadows(place));
            (value, found) = (Some(element.into()), shadow);
            back
        });
        let (types, back) = (type_of(&back), Runs::wrap(|| back.expect("there is a base whenever the variant runs")));
        let pullback = move |tape: &mut Tape<M>, _| {
            if let Some(back) = like(types, Runs::unwrap(back)) {
                back(tape, Shadow::ZERO);
            }
        };
        (Found(found), Reached(value), pullback)
    }
}

/// The shadows of a collection and of an index, which is a constant.
pub trait Indexed<S> {
    fn shadows(place: Ptr<S>) -> Self;
}

impl<S, Index: Shadow> Indexed<S> for (Ptr<S>, Index) {
    #[inline]
    fn shadows(place: Ptr<S>) -> Self {
        (place, Index::ZERO)
    }
}

#[inline]
#[allow(clippy::type_complexity)]
pub fn seek<M, Outer: ?Sized, S: Seek<M, Outer, Base, I> + ?Sized, Base, I>(
    tape: &mut Tape<M>,
    places: (Ptr<Outer>, Ptr<S>),
    base: Base,
    index: &I,
) -> (S::Position, S::Value, S::Pins, impl Pullback<M, Inert, ()> + use<M, Outer, S, Base, I>) {
    let (position, value, pullback) = S::seek(tape, places, base, index);
    (position, value, Default::default(), pullback)
}

/// A flag that says whether a collection is borrowed mutably, for the sake of a method of its element.
pub trait Access<'a, T: ?Sized + 'a>: Flag {
    type Reference;

    fn shared(self, _: &'a T) -> Self::Reference {
        unreached()
    }

    fn lent(self, _: &'a mut T) -> Self::Reference {
        unreached()
    }
}

impl<'a, T: ?Sized + 'a> Access<'a, T> for No {
    type Reference = &'a T;

    #[inline]
    fn shared(self, base: &'a T) -> &'a T {
        base
    }
}

impl<'a, T: ?Sized + 'a> Access<'a, T> for Yes {
    type Reference = &'a mut T;

    #[inline]
    fn lent(self, base: &'a mut T) -> &'a mut T {
        base
    }
}
