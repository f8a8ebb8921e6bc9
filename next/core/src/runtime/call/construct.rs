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
