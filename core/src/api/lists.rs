//! Lists of types, as nested pairs, which generic code can recurse over where it cannot over a tuple.

use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::shadow::for_tuples;

/// A tuple.
pub trait Nest {
    type List;

    fn into_list(self) -> Self::List;
    fn from_list(list: Self::List) -> Self;
}

/// A list, and the tuple that it is made from.
pub trait Flatten {
    type Flat;

    fn flatten(self) -> Self::Flat;
    fn unflatten(tuple: Self::Flat) -> Self;
}

pub type Flat<L> = <L as Flatten>::Flat;

/// A list, as users see it: `()` for none, the item itself for one, and else a tuple.
pub trait Bundle {
    type Bundle;

    fn bundle(self) -> Self::Bundle;
    fn unbundle(bundle: Self::Bundle) -> Self;
}

pub type Bundled<L> = <L as Bundle>::Bundle;

/// The list of some names, as a type, a value or a pattern.
macro_rules! list {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, list!($($rest)*)) };
}

pub(super) use list;

macro_rules! tuple {
    ($($S:ident $T:ident $V:ident $index:tt)*) => {
        #[allow(non_snake_case, clippy::unused_unit)] // Each value is named as its type.
        impl<$($T),*> Nest for ($($T,)*) {
            type List = list!($($T)*);

            #[inline]
            fn into_list(self) -> Self::List {
                let ($($T,)*) = self;
                list!($($T)*)
            }

            #[inline]
            fn from_list(list!($($T)*): Self::List) -> Self {
                ($($T,)*)
            }
        }

        impl<$($T),*> Flatten for list!($($T)*) {
            type Flat = ($($T,)*);

            fn flatten(self) -> Self::Flat {
                Nest::from_list(self)
            }

            fn unflatten(tuple: Self::Flat) -> Self {
                tuple.into_list()
            }
        }

        #[allow(non_snake_case, unused_parens, clippy::unused_unit)] // The parentheses around one item vanish.
        impl<$($T),*> Bundle for list!($($T)*) {
            type Bundle = ($($T),*);

            #[inline]
            fn bundle(self) -> Self::Bundle {
                let list!($($T)*) = self;
                ($($T),*)
            }

            #[inline]
            fn unbundle(($($T),*): Self::Bundle) -> Self {
                list!($($T)*)
            }
        }
    };
}

for_tuples!(tuple);

/// A flag that says whether an item joins a list.
pub trait Select: Flag {
    type Cons<Head, Tail>;

    fn cons<Head, Tail>(head: impl FnOnce() -> Head, tail: Tail) -> Self::Cons<Head, Tail>;
    fn uncons<Head, Tail>(list: Self::Cons<Head, Tail>) -> (Option<Head>, Tail);
}

pub type Cons<F, Head, Tail> = <F as Select>::Cons<Head, Tail>;

impl Select for Yes {
    type Cons<Head, Tail> = (Head, Tail);

    #[inline]
    fn cons<Head, Tail>(head: impl FnOnce() -> Head, tail: Tail) -> (Head, Tail) {
        (head(), tail)
    }

    #[inline]
    fn uncons<Head, Tail>((head, tail): (Head, Tail)) -> (Option<Head>, Tail) {
        (Some(head), tail)
    }
}

impl Select for No {
    type Cons<Head, Tail> = Tail;

    #[inline]
    fn cons<Head, Tail>(_: impl FnOnce() -> Head, tail: Tail) -> Tail {
        tail
    }

    #[inline]
    fn uncons<Head, Tail>(tail: Tail) -> (Option<Head>, Tail) {
        (None, tail)
    }
}
