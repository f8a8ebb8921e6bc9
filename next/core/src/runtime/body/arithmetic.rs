//! A scalar rule, applied to shadows.

use crate::runtime::flag::{Flag, Inert, Or};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Mode;
use crate::runtime::scalar::{Float, Jet, Num, Number, Rule, Unguarded, rules};
use crate::runtime::shadow::{Keep, Real, Shadow, accumulate, keep};
use crate::runtime::witness::Witness;

/// The shadow of a float, active or constant.
#[diagnostic::on_unimplemented(
    message = "this float has no derivative, and is no constant either",
    note = "a float that is read out of an `Err` has lost its derivative: return it in `Ok`, or wrap the read in \
            `constant(..)`"
)]
pub trait Scalar<M: Mode>: Shadow {
    fn real(self) -> Real<M>;
    fn from_real(real: Real<M>) -> Self;
}

impl<M: Mode> Scalar<M> for Inert {
    #[inline]
    fn real(self) -> Real<M> {
        Real::ZERO
    }

    #[inline]
    fn from_real(_: Real<M>) -> Self {
        Inert
    }
}

impl<M: Mode> Scalar<M> for Real<M> {
    #[inline]
    fn real(self) -> Self {
        self
    }

    #[inline]
    fn from_real(real: Self) -> Self {
        real
    }
}

/// Stands for an operand that a term does not read.
pub const UNREAD: f64 = f64::NAN;

#[inline]
pub fn widen(value: &impl Number) -> f64 {
    value.widen()
}

/// A float beside its tangents.
#[inline]
pub fn num<M: Mode, D: Scalar<M>>(_: Witness<M>, value: f64, shadow: D) -> Num<M::Jet> {
    Num { value, jet: shadow.real().jet }
}

#[inline]
pub fn unread_num<J: Jet>() -> Num<J> {
    Num::constant(UNREAD)
}

/// The exponent of `powi`, as a float.
#[inline]
pub fn exponent(n: i32) -> f64 {
    f64::from(n)
}

/// Forward: the shadow of the result, from the values `[a, b, c, result]` and the shadows of the first three.
#[inline]
#[allow(clippy::type_complexity)]
pub fn tangent<M: Mode, R: Rule, A: Scalar<M>, B: Scalar<M>, C: Scalar<M>>(
    mode: Witness<M>,
    rule: R,
    values: [f64; 4],
    shadows: (A, B, C),
) -> Keep<Or<A::Live, Or<B::Live, C::Live>>, Real<M>> {
    tangent_without(mode, rule, values, shadows, [false; 3])
}

/// The same, where the tangents of the `idle` arguments are known to be zero.
#[inline]
#[allow(clippy::type_complexity)]
pub fn tangent_without<M: Mode, R: Rule, A: Scalar<M>, B: Scalar<M>, C: Scalar<M>>(
    _: Witness<M>,
    _: R,
    [a, b, c, result]: [f64; 4],
    shadows: (A, B, C),
    idle: [bool; 3],
) -> Keep<Or<A::Live, Or<B::Live, C::Live>>, Real<M>> {
    let at = |value, real: Real<M>| Num { value, jet: real.jet };
    let arguments = [at(a, shadows.0.real()), at(b, shadows.1.real()), at(c, shadows.2.real())];
    let varying = u8::from(A::Live::SET & !idle[0])
        | u8::from(B::Live::SET & !idle[1]) << 1
        | u8::from(C::Live::SET & !idle[2]) << 2;
    keep::<Or<A::Live, Or<B::Live, C::Live>>, _>(Real::from_jet(M::Jet::chain::<R>(arguments, varying, result)))
}

/// Reverse: the adjoint that a shadow holds.
#[inline]
pub fn seed<M: Mode>(_: Witness<M>, shadow: impl Scalar<M>) -> Num<M::Jet> {
    shadow.real().seed()
}

/// Reverse: adds a seed to the adjoint of a float.
#[inline]
pub fn sow<M: Mode, D: Scalar<M>>(_: Witness<M>, seed: Real<M>, variable: Ptr<D>) {
    accumulate(variable, D::from_real(seed));
}

/// Reverse: adds one term of a rule to the adjoint of its argument `side`.
///
/// The result `may_be_discarded` unless it is known to reach the output. Then a zero seed must give zero.
/// A guard changes only what would be NaN or overflow, so a term is tried without its guards first.
#[inline]
pub fn lone_term<M: Mode, R: Rule, D: Scalar<M>>(
    _: Witness<M>,
    rule: (R, usize, bool),
    seed: Num<M::Jet>,
    at: [Num<M::Jet>; 4],
    argument: Ptr<D>,
) {
    #[cold]
    #[inline]
    fn rarely() {}

    let term = if <M::Jet as Jet>::IsEmpty::SET && (R::HAS_GUARDS || rule.2) {
        let bare = |num: Num<M::Jet>| Num { value: num.value, jet: Unguarded };
        let term = R::term(rule.1, bare(seed), [bare(at[0]), bare(at[1]), bare(at[2]), bare(at[3])]).value;
        if term.is_nan() || (R::MAY_OVERFLOW && term.is_infinite()) {
            rarely();
            guarded(rule, seed, at)
        } else {
            Num::constant(term)
        }
    } else {
        guarded(rule, seed, at)
    };
    accumulate(argument, D::from_real(Real::from_adjoint(term)));
}

/// The same without a branch, which would keep it from being vectorised.
#[inline]
pub fn term_in_lanes<M: Mode, R: Rule, D: Scalar<M>>(
    _: Witness<M>,
    rule: (R, usize, bool),
    seed: Num<M::Jet>,
    at: [Num<M::Jet>; 4],
    argument: Ptr<D>,
) {
    accumulate(argument, D::from_real(Real::from_adjoint(guarded(rule, seed, at))));
}

/// The one of the two that suits a term which may be in lanes or not.
#[inline]
pub fn term<M: Mode, R: Rule, D: Scalar<M>>(
    mode: Witness<M>,
    rule: (R, usize, bool),
    seed: Num<M::Jet>,
    at: [Num<M::Jet>; 4],
    argument: Ptr<D>,
) {
    if R::MAY_OVERFLOW {
        lone_term(mode, rule, seed, at, argument)
    } else {
        term_in_lanes(mode, rule, seed, at, argument)
    }
}

// A call, even one that is rarely made, would keep a loop's floats out of registers.
#[cfg_attr(not(debug_assertions), inline(always))]
fn guarded<R: Rule, J: Jet>((_, side, may_be_discarded): (R, usize, bool), seed: Num<J>, at: [Num<J>; 4]) -> Num<J> {
    let term = R::term(side, seed, at);
    if may_be_discarded && seed.is_zero() { rules::discarded(term) } else { term }
}

/// The float behind a reference.
#[inline]
pub fn float<T: Number>(value: &T) -> T::Float {
    Float::narrow(value.widen())
}

/// What `Iterator::sum` starts from.
#[inline]
pub fn empty_sum<T: Float>() -> T {
    T::narrow(-0.0)
}

#[inline]
pub fn empty_product<T: Float>() -> T {
    T::narrow(1.0)
}
