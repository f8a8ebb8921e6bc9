//! Slices, `Vec`, references and smart pointers.

use super::interface::{AddScaled, NoTangent};
use super::walk::{Differentiable, Fit, Packing, Side, Walker, items_behind, one_behind};
use crate::runtime::flag::{Flag, Inert};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Boxed, Buf, Follow, Pointee, Shadow, ShadowOf, Shadowed, ZeroOf, store};
use alloc::boxed::Box;
use alloc::rc::Rc;
#[cfg(target_has_atomic = "ptr")]
use alloc::sync::Arc;
use alloc::vec::Vec;

/// A differentiable type that may be unsized, as a pointer sees it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no derivative",
    label = "neither differentiable nor Const",
    note = "add `#[derive(Differentiable)]` to the type, or declare it Const: `#[autodiff(argument = Const)]` \
            for an argument, `#[activity(Const)]` for a field"
)]
pub trait Target: Differentiable + Pointee {
    /// How a user lends its tangent: as a slice for a slice, and else as it is.
    type View: Target<Tangent = Self::Tangent, View = Self::View> + ?Sized + 'static;
    /// That of the elements, for a slice.
    const PACKING: Packing;

    fn view(tangent: Side<'_, Self::Tangent>) -> Side<'_, Self::View>;

    fn walk_borrowed<W: Walker>(
        value: Side<'_, Self>,
        tangent: Side<'_, Self::View>,
        pointer: Ptr<Self::Borrowed<W::Mode>>,
        walker: &mut W,
    );

    fn walk_boxed<W: Walker>(
        value: Side<'_, Self>,
        tangent: Side<'_, Self::Tangent>,
        boxed: Ptr<Self::Boxed<W::Mode>>,
        walker: &mut W,
    );

    /// Replaces the shadow behind `pointer` by a zero in the shape that the value has now. It records steps.
    #[inline]
    fn renew<M: Mode>(_tape: &mut Tape<M>, _value: &Self, _pointer: Ptr<Self::Borrowed<M>>) {}

    /// Gives a tangent this value's length, if the walker asks for that.
    #[inline]
    fn resize<W: Walker>(_value: &Side<'_, Self>, _tangent: &mut Side<'_, Self::Tangent>) {}
}

#[diagnostic::do_not_recommend]
impl<T: Differentiable> Target for T {
    type View = T::Tangent;
    const PACKING: Packing = T::AD_PACKING;

    #[inline]
    fn view(tangent: Side<'_, T::Tangent>) -> Side<'_, T::Tangent> {
        tangent
    }

    #[inline]
    fn renew<M: Mode>(tape: &mut Tape<M>, value: &T, pointer: Ptr<Ptr<ShadowOf<T, M>>>) {
        let zero = ZeroOf::zero_of(tape, value);
        store(tape, Follow::follow(pointer), zero);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn walk_borrowed<W: Walker>(
        value: Side<T>,
        tangent: Side<T::Tangent>,
        pointer: Ptr<Ptr<ShadowOf<T, W::Mode>>>,
        walker: &mut W,
    ) {
        if let Some(made) = one_behind(value, tangent, Follow::follow(pointer), walker) {
            pointer.set(made.start());
        }
    }

    #[inline]
    fn walk_boxed<W: Walker>(
        value: Side<T>,
        tangent: Side<T::Tangent>,
        boxed: Ptr<Boxed<ShadowOf<T, W::Mode>>>,
        walker: &mut W,
    ) {
        if let Some(made) = one_behind(value, tangent, Follow::follow(boxed), walker) {
            boxed.set(Boxed(Buf::borrowed(made)));
        }
    }
}

impl<T: Differentiable> Target for [T] {
    type View = [T::Tangent];
    const PACKING: Packing = T::AD_PACKING;

    #[inline]
    fn view(tangent: Side<'_, Self::Tangent>) -> Side<'_, Self::View> {
        tangent.map(|all| Some(&all[..]), |all| Some(&mut all[..]))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn walk_borrowed<W: Walker>(
        value: Side<[T]>,
        tangent: Side<Self::View>,
        pointer: Ptr<Ptr<[ShadowOf<T, W::Mode>]>>,
        walker: &mut W,
    ) {
        if let Some(made) = items_behind(value, tangent, Follow::follow(pointer), walker) {
            // Loops over slices vectorise worse where LLVM knows that the shadow is not null.
            pointer.set(if <W::Mode as Mode>::REVERSE { core::hint::black_box(made) } else { made });
        }
    }

    #[inline]
    fn walk_boxed<W: Walker>(
        value: Side<[T]>,
        mut tangent: Side<Self::Tangent>,
        buffer: Ptr<Buf<ShadowOf<T, W::Mode>>>,
        walker: &mut W,
    ) {
        Self::resize::<W>(&value, &mut tangent);
        if let Some(made) = items_behind(value, Self::view(tangent), Follow::follow(buffer), walker) {
            buffer.set(Buf::borrowed(made));
        }
    }

    #[inline]
    fn renew<M: Mode>(tape: &mut Tape<M>, values: &[T], pointer: Ptr<Ptr<[ShadowOf<T, M>]>>) {
        let cells = Follow::follow(pointer);
        values.iter().enumerate().for_each(|(index, value)| T::renew(tape, value, Ptr::to(&mut cells.at(index))));
    }

    #[inline]
    fn resize<W: Walker>(value: &Side<[T]>, tangent: &mut Side<Self::Tangent>) {
        if let (Fit::Exactly, Some(value), Side::Write(tangent)) = (W::FIT, value.get(), tangent)
            && value.len() != tangent.len()
        {
            **tangent = value.zero_tangent();
        }
    }
}

impl Target for str {
    type View = NoTangent;
    const PACKING: Packing = Packing::Empty;

    #[inline]
    fn view(tangent: Side<'_, NoTangent>) -> Side<'_, NoTangent> {
        tangent
    }

    fn walk_borrowed<W: Walker>(_: Side<str>, _: Side<NoTangent>, _: Ptr<Inert>, _: &mut W) {}

    fn walk_boxed<W: Walker>(_: Side<str>, _: Side<NoTangent>, _: Ptr<Inert>, _: &mut W) {}
}

// A slice is never a variable. It has this shadow so that it can be `Differentiable`.
impl<T: Shadowed> Shadowed for [T] {
    type Shadow<M: Mode> = Buf<T::Shadow<M>>;
}

impl<T, S: ZeroOf<T>> ZeroOf<[T]> for Buf<S> {
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &[T]) -> Self {
        let buffer = Self::zeros(tape, value.len());
        if S::OWNS {
            buffer.items().iter().zip(value).for_each(|(cell, value)| cell.set(S::zero_of(tape, value)));
        }
        buffer
    }
}

macro_rules! sequences {
    ($($Sequence:ty),*) => {$(
        impl<T: Differentiable> Differentiable for $Sequence {
            type Tangent = Vec<T::Tangent>;

            #[inline]
            fn zero_tangent(&self) -> Self::Tangent {
                match self.first() {
                    // `vec!` asks the allocator for zeroed memory.
                    Some(first) if T::AD_PACKING != Packing::Loose => vec![first.zero_tangent(); self.len()],
                    _ => self.iter().map(T::zero_tangent).collect(),
                }
            }

            #[inline]
            fn ad_walk<W: Walker>(
                value: Side<Self>,
                tangent: Side<Self::Tangent>,
                shadow: Ptr<ShadowOf<Self, W::Mode>>,
                walker: &mut W,
            ) {
                <[T]>::walk_boxed(value.map(|all| Some(&all[..]), |all| Some(&mut all[..])), tangent, shadow, walker);
            }
        }

        impl<T: AddScaled> AddScaled for $Sequence {}
    )*};
}

sequences!([T], Vec<T>);

/// Walks what a pointer leads to.
#[inline]
fn walk_target<T: Target + ?Sized, W: Walker>(
    value: Side<T>,
    mut tangent: Side<T::Tangent>,
    pointer: Ptr<T::Borrowed<W::Mode>>,
    walker: &mut W,
) {
    T::resize::<W>(&value, &mut tangent);
    T::walk_borrowed(value, T::view(tangent), pointer, walker);
}

/// What a shared pointer leads to, which a walk can only read.
#[inline]
fn shared<'a, P: core::ops::Deref<Target: Target>, W: Walker>(pointer: &'a Side<P>) -> Side<'a, P::Target> {
    const {
        let is_live = <<P::Target as Pointee>::Borrowed<W::Mode> as Shadow>::Live::SET;
        assert!(
            !(W::CHANGES_VALUES && is_live),
            "a borrowed field cannot be moved along a tangent; make the field owned, or `#[activity(Const)]`"
        );
    }
    pointer.get().map_or(Side::Absent, |pointer| Side::Read(&**pointer))
}

#[inline]
fn unboxed<T: ?Sized>(boxed: Side<'_, Box<T>>) -> Side<'_, T> {
    boxed.map(|boxed| Some(&**boxed), |boxed| Some(&mut **boxed))
}

macro_rules! pointers {
    ($($Pointer:ty => $Tangent:ty, |$value:ident, $tangent:ident| $walk:path: $parts:expr;)*) => {$(
        impl<T: Target + ?Sized> Differentiable for $Pointer {
            type Tangent = $Tangent;

            #[inline]
            fn zero_tangent(&self) -> $Tangent {
                T::zero_tangent(self).into()
            }

            #[inline]
            fn ad_walk<W: Walker>(
                $value: Side<Self>,
                $tangent: Side<$Tangent>,
                shadow: Ptr<ShadowOf<Self, W::Mode>>,
                walker: &mut W,
            ) {
                let (value, tangent): (Side<T>, _) = $parts;
                $walk(value, tangent, shadow, walker);
            }
        }
    )*};
}

pointers! {
    &T => T::Tangent, |value, tangent| walk_target: (shared::<_, W>(&value), tangent);
    &mut T => T::Tangent, |value, tangent| walk_target: (value.map(|to| Some(&**to), |to| Some(&mut **to)), tangent);
    Box<T> => Box<T::Tangent>, |value, tangent| T::walk_boxed: (unboxed(value), unboxed(tangent));
    Rc<T> => Box<T::Tangent>, |value, tangent| walk_target: (shared::<_, W>(&value), unboxed(tangent));
}

#[cfg(target_has_atomic = "ptr")]
pointers! {
    Arc<T> => Box<T::Tangent>, |value, tangent| walk_target: (shared::<_, W>(&value), unboxed(tangent));
}

impl<T: AddScaled + Target + ?Sized> AddScaled for Box<T> {}
