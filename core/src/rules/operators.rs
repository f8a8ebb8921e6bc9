//! Operators and comparisons that are called as methods.

use super::define::prelude::*;
use crate::runtime::call::{ByCopy, Variant, tag};
use alloc::string::ToString;
use core::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

observers! {
    [T] Range<T>: __std_contains __std_is_empty;
    [T] RangeInclusive<T>: __std_contains;
    [T] RangeFrom<T>: __std_contains;
    [T] RangeTo<T>: __std_contains;
    [T] RangeToInclusive<T>: __std_contains;
}

macro_rules! operators {
    (binary [$($name:ident $Tag:ident)*] assigning [$($assign:ident $Assign:ident)*]) => {
        $(body!($name [A] A, [] paired admitted tape [B, SA, SB] (a: A => d_a: SA, b: B => d_b: SB) A::Output,
            A::Shadow,
            [[A: Variant<B, tag::$Tag, M, Shadows = (SA, SB)>]] { A::run(tape, (a, b), (d_a, d_b)) });)*

        $(body!($assign [A] A, [] recorded admitted tape [B, SA, SB] (a: &'a mut A => place: SA, b: B => held: SB) (),
            Inert,
            [[SA: Shadow, SB: Shadow, for<'b> &'b mut A: Variant<B, tag::$Assign, M, Shadows = (SA, SB)>]] {
            let (_, unit, back) = Variant::run(tape, (a, b), (place.shadow, held.shadow));
            record(tape, move |tape| accumulate(held.cell, back(tape, unit).1));
            ((), Held::bare(Inert))
        });)*

        /// Every type may have these methods, so they give way to annotated ones of the same names.
        pub trait Operators<A: ?Sized> {
            $(fn $name(&self) -> Yielding<Callee<$name<A>, ByValue<A>>> {
                unreached()
            })*

            $(fn $assign(&self) -> Yielding<callee!($assign<A>, ByMut<A>, [Yes] Tied)> {
                unreached()
            })*

            fn __std_neg(&self) -> Yielding<Callee<__std_neg<A>, ByValue<A>>> {
                unreached()
            }
        }

        // On a `&mut`, rustc finds the operators of its target.
        impl<A, Rest> Levels<&mut A, No, Rest> {
            $(pub fn $name(&self) -> Yielding<Callee<$name<A>, ByCopy<A>>> {
                unreached()
            })*

            $(pub fn $assign(&self) -> Yielding<callee!($assign<A>, ByMut<A>, [Yes] Tied)> {
                unreached()
            })*
        }
    };
}

operators! {
    binary [__std_add Add __std_sub Sub __std_mul Mul __std_div Div __std_rem Rem]
    assigning [
        __std_add_assign AddAssign __std_sub_assign SubAssign __std_mul_assign MulAssign __std_div_assign DivAssign
    ]
}

body!(__std_neg [A] A, [] paired admitted tape [SA, Unit] (a: A => d_a: SA) A::Output, A::Shadow,
    [[A: Variant<(), tag::Neg, M, Shadows = (SA, Unit)>, Unit: Shadow]] {
    let (value, shadow, back) = A::run(tape, (a, ()), (d_a, Unit::ZERO));
    (value, shadow, move |tape: &mut Tape<M>, seed| (back(tape, seed).0,))
});

impl<A: ?Sized, Rest> Operators<A> for Levels<A, No, Rest> {}

macro_rules! comparisons {
    ($($Trait:ident $Bound:ident: $($name:ident)*;)*) => {$(
        pub trait $Trait {
            yielding_observers!($($name)*);
        }

        impl<A: $Bound + ?Sized, Rest> $Trait for Levels<A, No, Rest> {}
    )*};
}

comparisons! {
    Equalities PartialEq: __std_eq __std_ne;
    PartialOrders PartialOrd: __std_partial_cmp __std_lt __std_le __std_gt __std_ge;
    Orders Ord: __std_cmp;
    Texts ToString: __std_to_string;
    Lengths ExactSizeIterator: __std_len;
    Sizes Iterator: __std_size_hint;
}
