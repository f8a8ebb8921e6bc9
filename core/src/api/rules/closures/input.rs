//! The two ways to spell a closure's signature: by its one argument and its result, or in full.

use crate::runtime::call::{Held, HoldAll, Parcels, ask};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::{Forward, Mode};
use crate::runtime::shadow::{Shadow, ShadowOf, alias};
use crate::tangent::walk::{Side, Walker};
use crate::tangent::{Differentiable, Target};

/// What a closure can take in a rule: a differentiable value, or a slice of them, which is passed by reference.
///
/// ```
/// use cotangent::closures::ReverseFn;
///
/// fn at_origin(f: &ReverseFn<[f64], f64>, g: &ReverseFn<(f64, f64), f64>) -> f64 {
///     f.call(&[0.0, 0.0]) + g.call((0.0, 0.0))
/// }
/// ```
pub trait Input: Differentiable {
    /// The value, or a reference to the slice.
    type Passed<'a>
    where
        Self: 'a;
    #[doc(hidden)]
    type Held<M: Mode>: Shadow;
    #[doc(hidden)]
    fn ad_value<'a>(passed: &'a Self::Passed<'_>) -> &'a Self;
    #[doc(hidden)]
    fn ad_enter<W: Walker>(&self, tangent: Side<'_, Self::Tangent>, shadow: Ptr<Self::Held<W::Mode>>, walker: &mut W);
}

impl<T: Differentiable> Input for T {
    type Passed<'a>
        = T
    where
        T: 'a;
    type Held<M: Mode> = ShadowOf<T, M>;

    fn ad_value(passed: &T) -> &T {
        passed
    }

    fn ad_enter<W: Walker>(&self, tangent: Side<'_, T::Tangent>, shadow: Ptr<Self::Held<W::Mode>>, walker: &mut W) {
        T::ad_walk(Side::Read(self), tangent, shadow, walker);
    }
}

impl<T: Differentiable> Input for [T] {
    type Passed<'a>
        = &'a [T]
    where
        T: 'a;
    type Held<M: Mode> = Ptr<[ShadowOf<T, M>]>;

    fn ad_value<'a>(passed: &'a &[T]) -> &'a [T] {
        passed
    }

    fn ad_enter<W: Walker>(&self, tangent: Side<'_, Self::Tangent>, shadow: Ptr<Self::Held<W::Mode>>, walker: &mut W) {
        Self::walk_borrowed(Side::Read(self), Self::view(tangent), shadow, walker);
    }
}

pub(super) type Plain<'f, A, R> = dyn for<'a> Fn(<A as Input>::Passed<'a>) -> R + 'f;

/// Calls a closure on `x`, whose shadow is at `place`. Gives the shadow of the result, unless that is a constant.
pub(super) fn run<M: Mode, A: Input + ?Sized + 'static, R: Differentiable>(
    tape: &mut Tape<M>,
    closure: &Plain<'_, A, R>,
    x: A::Passed<'_>,
    place: Ptr<A::Held<M>>,
) -> (R, Held<ShadowOf<R, M>>) {
    let (value, result) = ask(tape, (Held { shadow: alias(place), cell: place },), || closure(x));
    (value, result.unwrap_or(Held::bare(Shadow::ZERO)))
}

/// The result of a closure whose signature is written in full, as in `ReverseFn<dyn Fn(f64, f64) -> f64>`.
#[doc(hidden)]
pub struct InFull;

/// A result, or else [`InFull`].
#[doc(hidden)]
pub trait Signature<A: ?Sized> {
    type Closure<'f>: ?Sized;
}

impl<A: Input + ?Sized + 'static, R: Differentiable> Signature<A> for R {
    type Closure<'f> = Plain<'f, A, R>;
}

impl<F: ?Sized> Signature<F> for InFull {
    type Closure<'f> = F;
}

/// The arguments of a closure, as a tuple.
#[doc(hidden)]
pub trait Arguments: Differentiable + Sized {
    fn parcels<M: Mode>(place: Ptr<ShadowOf<Self, M>>) -> impl Parcels;

    /// Puts back the tangents of the arguments that own a buffer, which the closure has had for itself.
    fn restore_owned(tangents: &mut Self::Tangent, old: Self::Tangent);
}

/// A closure that takes the tuple `A`.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "this closure cannot be called with `{A}`",
    note = "pass its arguments as a tuple of their exact types: `&y[..]` for a slice, and `(x,)` for one argument"
)]
pub trait Takes<A> {
    type Output;

    fn spread(&self, arguments: A) -> Self::Output;
}

macro_rules! arities {
    ($([$($A:ident $index:tt)*])*) => {$(
        impl<$($A: Differentiable),*> Arguments for ($($A,)*) {
            #[inline]
            fn parcels<M: Mode>(place: Ptr<ShadowOf<Self, M>>) -> impl Parcels {
                HoldAll::split(Held { shadow: alias(place), cell: place })
            }

            fn restore_owned(_tangents: &mut Self::Tangent, _old: Self::Tangent) {
                $(if <ShadowOf<$A, Forward>>::OWNS {
                    _tangents.$index = _old.$index;
                })*
            }
        }

        impl<Closure: Fn($($A),*) -> R + ?Sized, R, $($A),*> Takes<($($A,)*)> for Closure {
            type Output = R;

            #[inline]
            fn spread(&self, _arguments: ($($A,)*)) -> R {
                self($(_arguments.$index),*)
            }
        }
    )*};
}

arities! {
    [] [A 0] [A 0 B 1] [A 0 B 1 C 2] [A 0 B 1 C 2 D 3] [A 0 B 1 C 2 D 3 E 4] [A 0 B 1 C 2 D 3 E 4 F 5]
    [A 0 B 1 C 2 D 3 E 4 F 5 G 6] [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7]
}
