//! The wrapped arguments of a nested `forward` or `reverse`, which are values with shadows of their own.

use super::passage::Floats;
use super::sweeps::Outside;
use crate::activity::{Active, Const, Duplicated};
use crate::api::roles::{Fixed, Shared, Value};
use crate::runtime::flag::Inert;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Shadow, Shadowed, ZeroOf};
use crate::tangent::Differentiable;
use core::mem::offset_of;

/// In this role, the wrapper `W` can be given to a nested derivative.
#[diagnostic::on_unimplemented(
    message = "a derivative inside another cannot take `{W}`",
    note = "the inner function takes no `&mut`"
)]
pub trait Wraps<M: Mode, W> {
    type Shadow: Shadow;

    fn list(_wrapper: &W, _shadow: Ptr<Self::Shadow>, _outside: &mut Outside<M>) {}
}

impl<M: Mode, W, Passed> Wraps<M, W> for Fixed<Passed> {
    type Shadow = Inert;
}

macro_rules! wrappers {
    ($($Wrapper:ident [$($T:ident $S:ident $index:tt)*] $($Role:ident)*;)*) => {$(
        impl<$($T: Shadowed),*> Shadowed for $Wrapper<$($T),*> {
            type Shadow<M: Mode> = ($($T::Shadow<M>,)*);
        }

        impl<$($T, $S: ZeroOf<$T>),*> ZeroOf<$Wrapper<$($T),*>> for ($($S,)*) {
            fn zero_of<M: Mode>(tape: &mut Tape<M>, wrapper: &$Wrapper<$($T),*>) -> Self {
                ($($S::zero_of(tape, &wrapper.$index),)*)
            }
        }

        wrappers!(@roles $Wrapper [$($T $index)*] $($Role)*);
    )*};
    (@roles $Wrapper:ident $fields:tt) => {};
    (@roles $Wrapper:ident [$($T:ident $index:tt)*] $Role:ident $($rest:ident)*) => {
        impl<M: Mode, $($T: Differentiable),*> Wraps<M, $Wrapper<$($T),*>> for $Role {
            type Shadow = ($($T::Shadow<M>,)*);

            fn list(wrapper: &$Wrapper<$($T),*>, shadow: Ptr<Self::Shadow>, outside: &mut Outside<M>) {
                let fields = [$(Floats::<M>::of(&wrapper.$index, shadow.field(offset_of!(Self::Shadow, $index))).0),*];
                outside.values.0.extend(&fields[0]);
                // A tangent without floats is zero.
                match fields.get(1).filter(|tangent| !tangent.is_empty()) {
                    Some(tangent) => outside.directions.0.extend(tangent),
                    None => outside.directions.0.extend(fields[0].iter().map(|_| Ptr::NULL)),
                }
            }
        }

        wrappers!(@roles $Wrapper [$($T $index)*] $($rest)*);
    };
}

wrappers! {
    Const [A SA 0] Value Shared;
    Active [A SA 0] Value;
    Duplicated [A SA 0 B SB 1] Value Shared;
}

/// A list of wrappers with no shadow to add to. What is added to one would have no outer derivative.
#[diagnostic::on_unimplemented(
    message = "a `reverse` inside another derivative cannot take a `Duplicated` argument",
    note = "call `grad` or `value_and_grad`, which return the gradient"
)]
pub trait WithoutShadows {}

impl WithoutShadows for () {}
impl<T, Rest: WithoutShadows> WithoutShadows for (Const<T>, Rest) {}
impl<T, Rest: WithoutShadows> WithoutShadows for (Active<T>, Rest) {}

/// A list of roles, for a list of `Values` that starts with their wrappers. What follows has the shadows `After`.
pub trait WrapsAll<M: Mode, Values, After: Shadow> {
    type Wrappers;
    type Rest;
    type Shadows: Shadow;

    fn split(values: Values, shadows: Ptr<Self::Shadows>, outside: &mut Outside<M>) -> Split<Self, M, Values, After>;
}

type Split<K, M, Values, After> =
    (<K as WrapsAll<M, Values, After>>::Wrappers, <K as WrapsAll<M, Values, After>>::Rest, Ptr<After>);

impl<M: Mode, Values, After: Shadow> WrapsAll<M, Values, After> for () {
    type Wrappers = ();
    type Rest = Values;
    type Shadows = After;

    fn split(values: Values, shadows: Ptr<After>, _: &mut Outside<M>) -> ((), Values, Ptr<After>) {
        ((), values, shadows)
    }
}

impl<M: Mode, K: Wraps<M, W>, W, Roles: WrapsAll<M, Values, After>, Values, After: Shadow>
    WrapsAll<M, (W, Values), After> for (K, Roles)
{
    type Wrappers = (W, Roles::Wrappers);
    type Rest = Roles::Rest;
    type Shadows = (K::Shadow, Roles::Shadows);

    fn split(
        (wrapper, values): (W, Values),
        shadows: Ptr<Self::Shadows>,
        outside: &mut Outside<M>,
    ) -> Split<Self, M, (W, Values), After> {
        K::list(&wrapper, shadows.field(offset_of!(Self::Shadows, 0)), outside);
        let (wrappers, rest, after) = Roles::split(values, shadows.field(offset_of!(Self::Shadows, 1)), outside);
        ((wrapper, wrappers), rest, after)
    }
}
