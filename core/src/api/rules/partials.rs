//! The derivative of a scalar function, from its partials.

use crate::runtime::memory::Tape;
use crate::runtime::mode::Mode;
use crate::runtime::scalar::{Float, Jet, Num};
use crate::runtime::shadow::{Real, Shadow};

/// A partial beside its tangents.
#[inline]
pub fn slope<M: Mode>(value: impl Float, shadow: Real<M>) -> Num<M::Jet> {
    Num { value: value.widen(), jet: shadow.jet }
}

/// A shadow in another mode with the same tangents.
#[inline]
pub fn in_mode<To: Mode, From: Mode<Jet = To::Jet>>(shadow: Real<From>) -> Real<To> {
    Real::from_jet(shadow.jet)
}

/// A zero seed or tangent gives zero, whatever the partial.
#[inline]
pub(super) fn times(d: f64, partial: f64) -> f64 {
    if d == 0.0 { 0.0 } else { d * partial }
}

/// The shadow of the result, and the pullback to those of the `N` arguments.
#[inline]
#[allow(clippy::type_complexity)]
pub fn apply_partials<M: Mode, const N: usize>(
    tape: &mut Tape<M>,
    slopes: [Num<M::Jet>; N],
    mut shadows: [Real<M>; N],
) -> (Real<M>, impl FnOnce(&mut Tape<M>, Real<M>) -> [Real<M>; N] + Copy + use<M, N>) {
    const { assert!(M::Jet::ORDER <= 1, "`partials` has no derivative of this order") };
    let mut result = Real::<M>::ZERO;
    for (slope, shadow) in slopes.iter().zip(&mut shadows) {
        (0..M::Jet::WIDTH).for_each(|lane| *result.jet.lane(lane) += times(*shadow.jet.lane(lane), slope.value));
    }
    if M::REVERSE {
        tape.push(slopes);
    }
    (result, |tape: &mut Tape<M>, seed: Real<M>| {
        let mut seed = seed.seed();
        tape.pop::<[Num<M::Jet>; N]>().map(|mut slope| {
            let mut term = Num::<M::Jet>::constant(times(seed.value, slope.value));
            for lane in 0..M::Jet::WIDTH {
                *term.jet.lane(lane) =
                    times(*seed.jet.lane(lane), slope.value) + times(seed.value, *slope.jet.lane(lane));
            }
            Real::from_adjoint(term)
        })
    })
}
