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

/// The same for a float that is not yet an `f64`.
#[inline]
pub fn operand<M: Mode, D: Scalar<M>>(mode: Witness<M>, value: &impl Number, shadow: D) -> Num<M::Jet> {
    num(mode, value.widen(), shadow)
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
    mode: Witness<M>,
    rule: R,
    values: [f64; 4],
    shadows: (A, B, C),
    idle: [bool; 3],
) -> Keep<Or<A::Live, Or<B::Live, C::Live>>, Real<M>> {
    keep::<Or<A::Live, Or<B::Live, C::Live>>, _>(Real::from_jet(jet(mode, rule, values, shadows, idle)))
}

/// The tangents alone, for a result that is known to be active.
#[inline]
pub fn jet<M: Mode, R: Rule, A: Scalar<M>, B: Scalar<M>, C: Scalar<M>>(
    _: Witness<M>,
    _: R,
    [a, b, c, result]: [f64; 4],
    shadows: (A, B, C),
    idle: [bool; 3],
) -> M::Jet {
    let at = |value, real: Real<M>| Num { value, jet: real.jet };
    let arguments = [at(a, shadows.0.real()), at(b, shadows.1.real()), at(c, shadows.2.real())];
    let varying = u8::from(A::Live::SET & !idle[0])
        | u8::from(B::Live::SET & !idle[1]) << 1
        | u8::from(C::Live::SET & !idle[2]) << 2;
    M::Jet::chain::<R>(arguments, varying, result)
}

/// Reverse: the adjoint that a shadow holds.
#[inline]
pub fn seed<M: Mode>(_: Witness<M>, shadow: impl Scalar<M>) -> Real<M> {
    shadow.real()
}

/// Reverse: adds a seed to the adjoint of a float.
#[inline]
pub fn sow<M: Mode, D: Scalar<M>>(seed: Real<M>, variable: Ptr<D>) {
    accumulate(variable, D::from_real(seed));
}

/// How the terms of an operation come to be zero where its seed is.
#[derive(Clone, Copy)]
pub struct Guard {
    /// Whether a product needs that too: its result may be discarded, and a factor may be infinite.
    pub products: bool,
    /// Whether it must not branch, which would keep it from being vectorised.
    pub in_lanes: bool,
}

/// Reverse: the terms of a rule for the arguments that are `wanted`, and zero for the others.
///
/// A guard changes only what would be NaN or overflow, so the terms are tried without their guards first.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn terms<M: Mode, R: Rule>(
    (_, guard): (R, Guard),
    seed: Real<M>,
    at: [Num<M::Jet>; 4],
    wanted: [bool; 3],
) -> [Real<M>; 3] {
    #[cold]
    #[inline]
    fn rarely() {}

    let seed = seed.seed();
    if <M::Jet as Jet>::IsEmpty::SET && (R::HAS_GUARDS || guard.products) && !guard.in_lanes {
        let bare = |num: Num<M::Jet>| Num { value: num.value, jet: Unguarded };
        let none = Guard { products: false, ..guard };
        let [a, b, c] = each::<R, _>(none, bare(seed), [bare(at[0]), bare(at[1]), bare(at[2]), bare(at[3])], wanted);
        let shares = R::MAY_OVERFLOW && wanted[0] && wanted[1];
        let [a, b, c] = [if shares { seed.value * at[1].value.recip() } else { a.value }, b.value, c.value];
        // The products of one sum have one seed, which LLVM then tests once.
        let is_doubtful = match R::HAS_GUARDS {
            true if R::MAY_OVERFLOW && wanted[1] => ((a + b) * 0.0).is_nan(),
            true => a.is_nan() | b.is_nan() | c.is_nan(),
            false => seed.is_zero(),
        };
        if !is_doubtful {
            let real = |term| Real::from_adjoint(Num::constant(term));
            return [real(a), real(b), real(c)];
        }
        rarely();
    }
    let [a, b, c] = each::<R, _>(guard, seed, at, wanted);
    [Real::from_adjoint(a), Real::from_adjoint(b), Real::from_adjoint(c)]
}

// A call, even one that is rarely made, would keep a loop's floats out of registers.
#[cfg_attr(not(debug_assertions), inline(always))]
fn each<R: Rule, J: Jet>(guard: Guard, seed: Num<J>, at: [Num<J>; 4], wanted: [bool; 3]) -> [Num<J>; 3] {
    macro_rules! term {
        ($side:literal) => {
            match wanted[$side] {
                true if guard.products && guard.in_lanes => {
                    let term = R::term($side, seed, at);
                    core::hint::select_unpredictable(seed.is_zero(), rules::discarded(term), term)
                }
                true if guard.products && seed.is_zero() => rules::discarded(R::term($side, seed, at)),
                true => R::term($side, seed, at),
                false => Num::ZERO,
            }
        };
    }
    [term!(0), term!(1), term!(2)]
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
