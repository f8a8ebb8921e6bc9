//! The second order of a root.
//!
//! The step `x - f(x) / slope`, with a constant slope, leaves the root's value alone and makes one more order of its
//! derivatives exact. So two such steps are taken on the shadow.

use super::{Point, RootError, RootOptions, find_root, is_simple};
use crate::api::rules::apply_partials;
use crate::api::variant::same;
use crate::runtime::call::{Held, ask, hold, watch};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::{Jet, Num};
use crate::runtime::shadow::{Fallible, Real, Shadow, accumulate};

/// `f(x)`, where `x` has this shadow.
fn call<M: Mode>(tape: &mut Tape<M>, f: &dyn Fn(f64) -> f64, x: f64, shadow: Held<Real<M>>) -> (f64, Held<Real<M>>) {
    let (y, result) = ask(tape, (shadow,), || f(x));
    (y, result.unwrap_or(Held::bare(Real::ZERO)))
}

/// The value of `f` and its slope by `x`. The closure was made in the mode `M`, and runs in no other.
fn value_and_slope<M: Mode>(f: &dyn Fn(f64) -> f64, x: f64) -> (f64, f64) {
    let (tape, mut cell) = (&mut Tape::<M>::default(), Real::ZERO);
    tape.push_fence();
    let (y, result) = watch::frozen(|| call(tape, f, x, Held { shadow: Real::ZERO, cell: Ptr::to(&mut cell) }));
    accumulate(result.cell, Real::from_adjoint(Num::constant(1.0)));
    tape.unwind();
    (y, cell.seed().value)
}

pub fn root<M: Mode, S: Shadow>(
    tape: &mut Tape<M>,
    (f, lo, hi, options): (impl Fn(f64) -> f64, f64, f64, RootOptions),
) -> (Result<f64, RootError>, Held<S>) {
    const { assert!(!M::REVERSE || M::Jet::ORDER <= 1, "`find_root` has no derivative of this order") };
    let (root, mut shadow) = (find_root(&f, lo, hi, options), Held::bare(Real::<M>::ZERO));
    if let Ok(x) = root {
        let (y, slope) = value_and_slope::<M>(&f, x);
        let is_curved = slope.is_finite() && is_simple(&f, Point { x, y }, slope, [lo, hi], &options);
        let slopes = [1.0, if is_curved { -1.0 / slope } else { f64::NAN }].map(Num::constant);
        for _ in 0..2 {
            let terms = [shadow, call(tape, &f, x, shadow).1];
            let (next, pullback) = apply_partials(tape, slopes, terms.map(|term| term.shadow));
            shadow = hold(tape, next, move |tape, seed| {
                terms.into_iter().zip(pullback(tape, seed)).for_each(|(term, seed)| accumulate(term.cell, seed));
            });
        }
    }
    (root, Held { shadow: same(Fallible(shadow.shadow)), cell: shadow.cell.field(0) })
}
