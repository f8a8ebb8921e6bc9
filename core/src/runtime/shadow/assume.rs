//! Continuations whose bounds generic code cannot prove. The type that they are on calls them, if it meets those.

use super::canonical::{FloatIn, Pointed, Shadowed};
use super::parts::Live;
use crate::runtime::mode::Mode;
use crate::runtime::witness::Witness;

macro_rules! continuations {
    ($($Name:ident [$($generics:tt)*] where [$($bound:tt)*];)*) => {$(
        pub trait $Name<$($generics)*> {
            type Output;

            fn then(self) -> Self::Output where $($bound)*;
        }
    )*};
}

continuations! {
    IfLive [S] where [S: Live];
    IfFloat [T: ?Sized, M: Mode] where [T: FloatIn<M>];
    IfPointed [T: ?Sized, M: Mode] where [T: Pointed<M>];
}

/// Continues for a `T`, or for a slice, whose elements have been found to be live.
pub struct Pointing<C, T: ?Sized, M>(pub C, pub Witness<(M, *const T)>);

macro_rules! pointing {
    ($($Target:ty),*) => {$(
        impl<T: Shadowed, M: Mode, C: IfPointed<$Target, M>> IfLive<T::Shadow<M>> for Pointing<C, $Target, M> {
            type Output = C::Output;

            #[inline]
            fn then(self) -> C::Output
            where
                T::Shadow<M>: Live,
            {
                self.0.then()
            }
        }
    )*};
}

pointing!(T, [T]);

/// Fails the build of whatever instance calls it.
pub fn unmet<T>() -> T {
    const {
        assert!(
            size_of::<T>() == usize::MAX,
            "a generic `impl` of a trait is differentiated for a type argument that holds no float; declare that \
             parameter Const, as in `#[autodiff(T = Const)]`"
        );
    }
    unreachable!()
}
