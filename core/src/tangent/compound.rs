//! Tuples, arrays, `Option` and `Result`.

use super::interface::{AddScaled, NoTangent};
use super::walk::{Differentiable, Label, Packing, Side, Walker, fit, items, labelled, part};
use crate::__parts;
use crate::runtime::memory::Ptr;
use crate::runtime::shadow::ShadowOf;
use core::mem::offset_of;

// std's `Debug` and `PartialEq`, which a tangent needs, end at twelve elements.
macro_rules! tuples {
    ([$($done:tt)*]) => { tuples!(@one $($done)*); };
    ([$($done:tt)*] $next:tt $($rest:tt)*) => {
        tuples!(@one $($done)*);
        tuples!([$($done)* $next] $($rest)*);
    };
    (@one $(($T:ident $value:ident $tangent:ident $index:tt))*) => {
        #[allow(unused_variables, clippy::unused_unit)] // In the empty tuple.
        impl<$($T: Differentiable),*> Differentiable for ($($T,)*) {
            type Tangent = ($($T::Tangent,)*);
            const AD_PACKING: Packing = match Packing::Empty$(.and($T::AD_PACKING))* {
                Packing::Empty => Packing::Empty,
                // The compiler may reorder a tuple.
                _ => Packing::Loose,
            };

            #[inline]
            fn zero_tangent(&self) -> Self::Tangent {
                ($(self.$index.zero_tangent(),)*)
            }

            #[inline]
            fn ad_walk<W: Walker>(
                value: Side<Self>,
                tangent: Side<Self::Tangent>,
                shadow: Ptr<ShadowOf<Self, W::Mode>>,
                walker: &mut W,
            ) {
                let ($($value,)*) = __parts!(value, ($($value,)*), $($value)*);
                let ($($tangent,)*) = __parts!(tangent, ($($tangent,)*), $($tangent)*);
                $(let cell = shadow.field(offset_of!(ShadowOf<Self, W::Mode>, $index));
                labelled(Label::Field(stringify!($index)), $value, $tangent, cell, walker);)*
            }
        }

        impl<$($T: AddScaled),*> AddScaled for ($($T,)*) {}
    };
}

tuples!([]
    (A a da 0) (B b db 1) (C c dc 2) (D d dd 3) (E e de 4) (F f df 5)
    (G g dg 6) (H h dh 7) (I i di 8) (J j dj 9) (K k dk 10) (L l dl 11)
);

impl<T: Differentiable, const N: usize> Differentiable for [T; N] {
    type Tangent = [T::Tangent; N];
    const AD_PACKING: Packing = if N == 0 { Packing::Loose } else { T::AD_PACKING };
    const AD_IS_TANGENT: bool = T::AD_IS_TANGENT;

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.each_ref().map(T::zero_tangent)
    }

    #[inline]
    fn ad_walk<W: Walker>(
        value: Side<Self>,
        tangent: Side<Self::Tangent>,
        shadow: Ptr<ShadowOf<Self, W::Mode>>,
        walker: &mut W,
    ) {
        let values = value.map(|all| Some(&all[..]), |all| Some(&mut all[..]));
        let tangents = tangent.map(|all| Some(&all[..]), |all| Some(&mut all[..]));
        items::<T, W>(values, tangents, shadow.field(0).run(N), walker);
    }
}

impl<T: AddScaled, const N: usize> AddScaled for [T; N] {}

impl<T: Differentiable> Differentiable for Option<T> {
    type Tangent = Option<T::Tangent>;

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.as_ref().map(T::zero_tangent)
    }

    #[inline]
    fn ad_walk<W: Walker>(
        value: Side<Self>,
        mut tangent: Side<Self::Tangent>,
        shadow: Ptr<ShadowOf<Self, W::Mode>>,
        walker: &mut W,
    ) {
        fit::<W, _>(&value, &mut tangent, Self::is_none, |value, tangent| value.is_some() == tangent.is_some());
        let tangent = tangent.map(Option::as_ref, Option::as_mut);
        part(value.map(Option::as_ref, Option::as_mut), tangent, shadow.field(0), walker);
    }
}

impl<T: AddScaled> AddScaled for Option<T> {}

impl<T: Differentiable, E> Differentiable for Result<T, E> {
    type Tangent = Result<T::Tangent, NoTangent>;

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.as_ref().map(T::zero_tangent).map_err(|_| NoTangent)
    }

    #[inline]
    fn ad_walk<W: Walker>(
        value: Side<Self>,
        mut tangent: Side<Self::Tangent>,
        shadow: Ptr<ShadowOf<Self, W::Mode>>,
        walker: &mut W,
    ) {
        fit::<W, _>(&value, &mut tangent, Self::is_err, |value, tangent| value.is_ok() == tangent.is_ok());
        let tangent = tangent.map(|result| result.as_ref().ok(), |result| result.as_mut().ok());
        part(value.map(|result| result.as_ref().ok(), |result| result.as_mut().ok()), tangent, shadow.field(0), walker);
    }
}

impl<T: AddScaled, E> AddScaled for Result<T, E> {}
