//! A call of a closure whose arguments have their derivatives in a buffer of the rule's.
//!
//! Where the layouts agree, that buffer is the shadow. So a solver's step copies and allocates nothing.

use super::input::Arguments;
use crate::runtime::call::watch::{borrows_buffer, each_cell_run};
use crate::runtime::call::{Held, ask};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Float;
use crate::runtime::shadow::{Real, Shadow, ShadowOf};
use crate::tangent::cells::Cells;
use crate::tangent::transfer::{Build, Channel, import, measure};
use crate::tangent::walk::{Run, Side, Walker};
use crate::tangent::{Differentiable, Tangent};
use alloc::vec::Vec;
use core::marker::PhantomData;

/// Gives `arguments` a shadow at `place`, with `derivatives` in its `channel`. Lists the cells that are copies.
#[inline]
#[track_caller]
pub fn enter<M: Mode, A: Arguments>(
    tape: &mut Tape<M>,
    (arguments, derivatives): (&A, &mut Tangent<A>),
    place: Ptr<ShadowOf<A, M>>,
    channel: impl Channel<M>,
) -> Cells<M> {
    let measured = measure(arguments, Some(derivatives));
    let missing = (measured.matched != measured.floats).then_some((measured.floats, measured.matched));
    if let Some((value, shadow)) = measured.mismatch.or(missing) {
        panic!("an argument of the closure has length {value}, but its shadow has length {shadow}");
    }
    let mut build = Build::first(tape, Cells::default());
    // The closure may change or return a buffer that it owns, so that must not be the rule's.
    build.in_place = !<ShadowOf<A, M>>::OWNS;
    A::ad_walk(Side::Read(arguments), Side::Write(derivatives), place, &mut build);
    let (copies, derivatives) = (build.walker, &*derivatives);
    let import = &mut copies.along(import(channel));
    Differentiable::ad_walk(Side::Read(derivatives), Side::Read(derivatives), Ptr::NULL, import);
    copies
}

/// The way back from [`enter`].
#[inline]
pub fn leave<M: Mode>(copies: &Cells<M>, derivatives: &mut impl Differentiable, channel: impl Channel<M>) {
    struct Back<M, C>(C, PhantomData<M>);

    impl<M: Mode, C: Channel<M>> Walker for Back<M, C> {
        type Mode = M;
        const READS_VALUES: bool = true;
        const CHANGES_VALUES: bool = true;

        #[inline]
        fn floats<F: Float>(&mut self, run: Run<F, M>) {
            run.values.zip_with(run.cells, |float, cell| *float = F::narrow(self.0.get(cell) + 0.0));
        }
    }

    let back = &mut copies.along(Back(channel, PhantomData));
    Differentiable::ad_walk(Side::Write(derivatives), Side::Absent, Ptr::NULL, back);
}

/// Calls the closure, and gives the shadow of its result.
#[inline]
pub fn call<M: Mode, A: Arguments, R: Differentiable>(
    tape: &mut Tape<M>,
    place: Ptr<ShadowOf<A, M>>,
    call: impl FnOnce() -> R,
) -> (R, Held<ShadowOf<R, M>>) {
    let before = replaceable::<M, _>(place);
    let (value, result) = ask(tape, A::parcels::<M>(place), call);
    if !before.is_empty() {
        follow(&before, &replaceable(place));
    }
    (value, result.unwrap_or(Held::bare(Shadow::ZERO)))
}

type CellRuns<M> = Vec<Ptr<[Real<M>]>>;

/// All the cells at `place`, if some lie in a buffer that the closure could replace, as that of a `&mut Vec`.
#[inline]
fn replaceable<M: Mode, S: Shadow>(place: Ptr<S>) -> CellRuns<M> {
    let mut runs = Vec::new();
    if borrows_buffer::<S>() {
        each_cell_run(place.run(1), &mut |run| runs.extend(run));
    }
    runs
}

/// Moves the seeds to the buffers that are new, or the tangents back from those.
fn follow<M: Mode>(before: &CellRuns<M>, after: &CellRuns<M>) {
    assert!(
        before.iter().map(|run| run.len()).eq(after.iter().map(|run| run.len())),
        "a closure that is given to a rule changes the length of a `&mut` argument; have it write in place"
    );
    let moved = || before.iter().zip(after).filter(|(old, new)| old.start().address() != new.start().address());
    let pairs = || {
        moved().flat_map(|(old, new)| if M::REVERSE { old.iter().zip(new.iter()) } else { new.iter().zip(old.iter()) })
    };
    let taken: Vec<_> = pairs().map(|(from, _)| from.update(|cell| core::mem::replace(cell, Real::ZERO))).collect();
    pairs().zip(taken).for_each(|((_, to), real)| to.set(real.unwrap_or(Real::ZERO)));
}
