//! The shadows of tuples, arrays, boxes and std's enums.
//!
//! The shadow of an enum has no tag: it has the fields of every variant, side by side.

use super::parts::{Buf, Erased, Shadow, Visit};
use crate::runtime::flag::{No, Yes};
use crate::runtime::memory::Ptr;
use core::any::Any;

macro_rules! wrappers {
    ($($(#[$doc:meta])* $Name:ident($Inner:ty): $Live:ty, $Holds:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $Name<S>(pub $Inner);

        impl<S: Shadow> Shadow for $Name<S> {
            type Live = $Live;
            type Holds = $Holds;
            const ZERO: Self = $Name(Shadow::ZERO);
            const OWNS: bool = <$Inner>::OWNS;

            #[inline]
            fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
                self.0.visit(&mut other.0, visitor);
            }
        }
    )*};
}

wrappers! {
    /// The shadow of an `Option`.
    Maybe(S): S::Live, S::Holds;
    /// The shadow of a `Result`. Its error may have been made from active values, so it is never a constant.
    Fallible(S): Yes, Yes;
}

/// The shadow of a `Box`: a buffer of one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Boxed<S>(pub Buf<S>);

impl<S: Shadow> Shadow for Boxed<S> {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = Boxed(Buf::ZERO);
    const OWNS: bool = true;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        self.0.visit(&mut other.0, visitor);
    }

    #[inline]
    fn coerce(this: Ptr<Self>, slot: &mut dyn Any) -> bool {
        slot.downcast_mut().map(|slot| *slot = this).is_some()
            || S::coerce(this.get().unwrap_or(Self::ZERO).0.items().start(), slot)
    }
}

macro_rules! markers {
    ($($(#[$doc:meta])* $Name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $Name;

        impl Shadow for $Name {
            type Live = Yes;
            type Holds = Yes;
            const ZERO: Self = $Name;

            #[inline]
            fn visit(&mut self, _: &mut Self, _: &mut impl Visit) {}
        }
    )*};
}

markers! {
    /// The shadow of an error. It is no constant and has no derivative, so no float can be used from it.
    Lost;
    /// The shadow of a differentiated closure, which holds the shadows of its captures itself.
    Lifted;
    /// Stands for the shadow of a trait object, and is only ever behind a pointer.
    Object;
}

impl<S: Shadow, const N: usize> Shadow for [S; N] {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = [S::ZERO; N];
    const OWNS: bool = S::OWNS;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        for (this, other) in self.iter_mut().zip(other) {
            this.visit(other, visitor);
        }
    }

    #[inline]
    fn coerce(this: Ptr<Self>, slot: &mut dyn Any) -> bool {
        slot.downcast_mut().map(|slot| *slot = this).is_some() || this.field::<S>(0).run(N).offer(slot)
    }
}

/// Calls `$each!` for the tuples of up to sixteen elements, each given as three names for types and an index.
macro_rules! for_tuples {
    ($each:ident) => {
        for_tuples!($each []
            A TA VA 0, B TB VB 1, C TC VC 2, D TD VD 3, E TE VE 4, F TF VF 5, G TG VG 6, H TH VH 7,
            I TI VI 8, J TJ VJ 9, K TK VK 10, L TL VL 11, N TN VN 12, O TO VO 13, P TP VP 14, Q TQ VQ 15,);
    };
    ($each:ident [$($done:tt)*]) => { $each!($($done)*); };
    ($each:ident [$($done:tt)*] $S:ident $T:ident $V:ident $index:tt, $($rest:tt)*) => {
        $each!($($done)*);
        for_tuples!($each [$($done)* $S $T $V $index] $($rest)*);
    };
}

pub(crate) use for_tuples;

/// The flag that is set if any of the given ones is.
macro_rules! any {
    () => { No };
    ($first:ty $(, $rest:ty)*) => { super::parts::Either<$first, any!($($rest),*)> };
}

macro_rules! tuple {
    ($($S:ident $T:ident $V:ident $index:tt)*) => {
        #[allow(unused_variables)] // In the empty tuple.
        impl<$($S: Shadow),*> Shadow for ($($S,)*) {
            type Live = any!($($S::Live),*);
            type Holds = any!($($S::Holds),*);
            const ZERO: Self = ($($S::ZERO,)*);
            const OWNS: bool = false $(|| $S::OWNS)*;

            #[inline]
            fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
                $(self.$index.visit(&mut other.$index, visitor);)*
            }

            #[inline]
            fn component(&mut self, index: usize) -> Option<&mut dyn Erased> {
                match index {
                    $($index => Some(&mut self.$index),)*
                    _ => None,
                }
            }
        }
    };
}

for_tuples!(tuple);
