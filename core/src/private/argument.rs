//! What a caller tells a variant about each argument. All of it is in types, and costs nothing.

use super::{Flag, No, Yes};

/// - `Declared`: whether the argument is active by the caller's declarations. Checked by rustc.
/// - `Writable`: whether it has a shadow that a derivative can be written to. Checked by rustc.
/// - `Live`: whether it is active in this instance of the caller. Selects the code.
/// - `Stable`: whether the pullback will be handed it again. Selects what is stored.
#[derive(Clone, Copy, Default)]
pub struct Arg<Declared, Writable, Live, Stable>(pub Declared, pub Writable, pub Live, pub Stable);

/// A constant that is not handed over again.
pub const CONSTANT: Arg<No, No, No, No> = Arg(No, No, No, No);

pub trait Argument: Copy + Default + Send + Sync + 'static {
    type Live: Flag;
    type Stable: Flag;
}

impl<D: Flag, W: Flag, L: Flag, S: Flag> Argument for Arg<D, W, L, S> {
    type Live = L;
    type Stable = S;
}

#[inline(always)]
pub fn live<A: Argument>(_: &A) -> A::Live {
    Default::default()
}

#[inline(always)]
pub fn stable<A: Argument>(_: &A) -> A::Stable {
    Default::default()
}

/// Any argument, where a variant cannot be generic.
pub trait AnyArgument {}

impl<D, W, L, S> AnyArgument for Arg<D, W, L, S> {}

#[diagnostic::on_unimplemented(
    message = "an active value is passed to a Const parameter",
    label = "this depends on an active input",
    note = "wrap it in `constant(..)` to drop its derivative, or stop declaring the parameter Const"
)]
pub trait ConstArgument {}

#[diagnostic::do_not_recommend]
impl<W, L, S> ConstArgument for Arg<No, W, L, S> {}

#[diagnostic::on_unimplemented(
    message = "a Const buffer is lent to a Duplicated `&mut` parameter",
    label = "what is written here would lose its derivative",
    note = "lend a local variable, or stop declaring this one Const"
)]
pub trait LentArgument {}

#[diagnostic::do_not_recommend]
impl<D, L, S> LentArgument for Arg<D, Yes, L, S> {}

/// Fails the build if an active value reaches a Const operand, where no bound can say so.
#[inline(always)]
pub fn must_be_constant<A: Argument>() {
    const { assert!(!A::Live::ON, "an active value is passed to a Const operand; wrap it in `constant(..)`") }
}
