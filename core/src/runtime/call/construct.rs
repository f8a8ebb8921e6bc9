//! The variants of std's traits that make a `Self` and take none.

use super::locate::Stream;
use crate::runtime::memory::Tape;
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Pullback, Shadow, ShadowOf, Shadowed};

/// The variant of `From<Source>` or `TryFrom<Source>`, which `Tag` names.
#[diagnostic::on_unimplemented(
    message = "the conversion of an active `{Source}` to `{Self}` has no derivative",
    note = "add `#[autodiff]` to its `impl`, or wrap the value in `constant(..)`"
)]
pub trait Construct<Source, Tag, M: Mode>: Sized {
    /// `Self`, or a `Result` of it.
    type Output;
    /// A tuple of one.
    type Shadows: Shadow;
    type Shadow: Shadow;

    fn run(
        tape: &mut Tape<M>,
        arguments: (Source,),
        shadows: Self::Shadows,
    ) -> (Self::Output, Self::Shadow, impl Pullback<M, Self::Shadow, Self::Shadows> + use<Self, Source, Tag, M>);
}

/// The variant of `Sum<Item>`, `Product<Item>` or `FromIterator<Item>`, which `Tag` names.
#[diagnostic::on_unimplemented(
    message = "gathering active items of type `{Item}` into `{Self}` has no derivative",
    note = "add `#[autodiff]` to its `impl` of `Sum`, `Product` or `FromIterator`"
)]
pub trait Gather<Item: Shadowed, Tag, M: Mode>: Sized {
    type Shadow: Shadow;

    #[allow(clippy::type_complexity)]
    fn run<I: Iterator<Item = Item>>(
        tape: &mut Tape<M>,
        arguments: (I,),
        shadows: (Stream<ShadowOf<Item, M>>,),
    ) -> (Self, Self::Shadow, impl Pullback<M, Self::Shadow, (Stream<ShadowOf<Item, M>>,)> + use<Self, Item, Tag, M, I>);
}

/// The variant of std's `From<T> for T`. Coherence allows no blanket impl, so a derive makes one for its type.
#[macro_export]
#[doc(hidden)]
macro_rules! __converts_to_itself {
    ([$($generics:tt)*] [$($captured:tt)*] $T:ty, [$($bounds:tt)*]) => {
        #[doc(hidden)]
        impl<$($generics)*> $crate::runtime::call::Construct<Self, $crate::runtime::call::tag::From, __M> for $T $($bounds)* {
            type Output = Self;
            type Shadows = ($crate::runtime::shadow::ShadowOf<Self, __M>,);
            type Shadow = $crate::runtime::shadow::ShadowOf<Self, __M>;

            #[inline]
            fn run(
                _: &mut $crate::runtime::memory::Tape<__M>,
                (value,): (Self,),
                (shadow,): ($crate::runtime::shadow::ShadowOf<Self, __M>,),
            ) -> (Self, $crate::runtime::shadow::ShadowOf<Self, __M>, impl $crate::runtime::shadow::Pullback<__M, $crate::runtime::shadow::ShadowOf<Self, __M>, ($crate::runtime::shadow::ShadowOf<Self, __M>,)> + use<$($captured)*>) {
                (value, shadow, |_: &mut $crate::runtime::memory::Tape<__M>, seed| (seed,))
            }
        }
    };
}
