//! A pullback that can be called many times.

use super::arguments::Arguments;
use super::lists::{Bundle, Bundled};
use super::matrices::{check_repeat, floats_of, inputs};
use super::repeat::Repeat;
use super::sweeps::{check_seed, pinned};
use super::variant::{Back, Variant, invoke};
use crate::runtime::call::advice;
use crate::runtime::memory::{Ptr, Running, Snapshot, Tape};
use crate::runtime::mode::Reverse;
use crate::runtime::shadow::{Shadow, ShadowOf, accumulate, alias, withdraw};
use crate::tangent::Differentiable;
use crate::tangent::cells::{Cells, Inputs};
use crate::tangent::transfer::{Adjoint, drain, import};
use crate::tangent::walk::Side;
use core::cell::RefCell;

/// A forward sweep that has ended.
struct Swept<L: Arguments, R: Differentiable> {
    tape: Tape<Reverse>,
    shadows: Ptr<L::Shadows<Reverse>>,
    inputs: Inputs<Reverse>,
    result: Ptr<ShadowOf<R, Reverse>>,
    outputs: Cells<Reverse>,
    back: Back<Reverse, ShadowOf<R, Reverse>, L::Shadows<Reverse>>,
    /// There is none if the reverse sweep consumes something, such as the pullback of a rule.
    snapshot: Option<Snapshot>,
    is_spent: bool,
}

fn sweep<L: Arguments, R: Differentiable>(function: &impl Variant<Reverse>, list: &mut L) -> (R, Swept<L, R>) {
    let mut tape = Tape::default();
    let (shadows, result) = (pinned(&mut tape, Shadow::ZERO), pinned(&mut tape, Shadow::ZERO));
    let inputs = inputs(&mut tape, list, shadows, |_| true);
    let (value, shadow, back) = invoke(function, &mut tape, list.pass(), alias(shadows), advice(()));
    result.set(shadow);
    let mut outputs = Cells::default();
    R::ad_walk(Side::Read(&value), Side::Absent, result, &mut outputs);
    let snapshot = tape.snapshot();
    (value, Swept { tape, shadows, inputs, result, outputs, back, snapshot, is_spent: false })
}

#[allow(clippy::type_complexity)]
pub fn pullback<F: Variant<Reverse>, L: Repeat<Gradients: Bundle>, R: Differentiable>(
    function: F,
    mut list: L,
) -> (R, impl Fn(R::Tangent) -> Bundled<L::Gradients>) {
    const { assert!(L::LENT == 0, "`pullback` takes no Duplicated `&mut` argument; call `reverse`") };
    let (_running, saved) = (Running::start(), list.save());
    let (value, swept) = sweep::<L, R>(&function, &mut list);
    list.restore(&saved);
    let (shape, first, state) = (value.zero_tangent(), floats_of(&value), RefCell::new((list, swept)));
    (value, move |seed| {
        let (_running, (list, swept)) = (Running::start(), &mut *state.borrow_mut());
        check_seed(&shape, &seed);
        if swept.is_spent && !swept.snapshot.as_ref().is_some_and(|snapshot| swept.tape.restore(snapshot)) {
            let (again, fresh) = sweep::<L, R>(&function, list);
            list.restore(&saved);
            check_repeat(&first, &floats_of(&again));
            *swept = fresh;
        }
        swept.is_spent = true;
        R::Tangent::ad_walk(
            Side::Read(&shape),
            Side::Read(&seed),
            Ptr::NULL,
            &mut swept.outputs.along(import(Adjoint)),
        );
        accumulate(swept.shadows, (swept.back)(&mut swept.tape, withdraw(swept.result)));
        let mut gradients = list.zeros();
        L::walk_tangents(&mut gradients, &mut swept.inputs.along(drain(Adjoint)), |_, _| true);
        L::gradients(gradients).bundle()
    })
}
