//! The sweeps that Jacobians and Hessians are made of.

use super::arguments::{Arguments, Parameter};
use super::repeat::Repeat;
use super::roles::Kind;
use super::sweeps::{Workspace, joint};
use super::variant::{Variant, invoke};
use crate::numerics::linear_map::{LinearMap, Sweep, is_repeated};
use crate::numerics::matrix::Matrix;
use crate::runtime::call::advice;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::{Mode, Reverse, Second, WIDE, Wide};
use crate::runtime::shadow::{Real, Shadow, ShadowOf, accumulate, alias, take};
use crate::tangent::Differentiable;
use crate::tangent::cells::Inputs;
use crate::tangent::transfer::{Adjoint, AdjointLane, Build, Channel, Lane, each_run, each_value};
use crate::tangent::walk::{Side, Walker};
use alloc::vec::Vec;
use core::cell::Cell;

/// Whether an argument's floats are columns. A buffer's old contents are only if nothing else is.
#[inline]
fn is_input<L: Arguments>(parameter: Parameter) -> bool {
    parameter.kind != Kind::Lent || L::READ == 0
}

/// Where the seeds of a sweep come from, and where its images go. Each is shown the cells in order.
trait Ends {
    fn sow<M: Mode, C: Channel<M>>(&mut self, run: Ptr<[Real<M>]>, channel: impl Fn(usize) -> C);
    fn reap<M: Mode, C: Channel<M>>(&mut self, run: Ptr<[Real<M>]>, channel: impl Fn(usize) -> C);
}

impl Ends for Sweep<'_> {
    #[inline]
    fn sow<M: Mode, C: Channel<M>>(&mut self, run: Ptr<[Real<M>]>, channel: impl Fn(usize) -> C) {
        let (seeds, start, lanes) = (self.seeds, self.seeded, self.images.len());
        run.update(|cells| {
            for (cell, position) in cells.iter_mut().zip(start..) {
                (0..lanes).for_each(|lane| channel(lane).put(cell, seeds.at(lane, position)));
            }
        });
        self.seeded += run.len();
    }

    #[inline]
    fn reap<M: Mode, C: Channel<M>>(&mut self, run: Ptr<[Real<M>]>, channel: impl Fn(usize) -> C) {
        for (lane, image) in self.images.iter_mut().enumerate() {
            let end = image.len() + run.len();
            run.update(|cells| image.extend(cells.iter().map(|&cell| channel(lane).get(cell) + 0.0)));
            image.resize(end, 0.0);
        }
    }
}

/// One sweep of a dense Jacobian. It fills the row `first`, or else [`WIDE`] columns from `first` on.
struct Dense<'m, const BY_ROWS: bool> {
    matrix: &'m mut Matrix,
    first: usize,
    /// How many floats have been seeded, and how many collected.
    seeded: usize,
    collected: usize,
    /// How many the first sweep collected.
    expected: usize,
}

impl<const BY_ROWS: bool> Dense<'_, BY_ROWS> {
    const WIDTH: usize = if BY_ROWS { 1 } else { WIDE };

    /// The matrix gets its shape only after the first sweep, so it grows until then.
    #[inline]
    fn entries(&mut self, start: usize, len: usize) -> &mut [f64] {
        if self.matrix.as_slice().len() < start + len {
            self.matrix.reshape(1, start + len);
        }
        &mut self.matrix.as_mut_slice()[start..][..len]
    }
}

impl<const BY_ROWS: bool> Ends for Dense<'_, BY_ROWS> {
    #[inline]
    fn sow<M: Mode, C: Channel<M>>(&mut self, run: Ptr<[Real<M>]>, channel: impl Fn(usize) -> C) {
        for lane in 0..Self::WIDTH {
            if let Some(index) = (self.first + lane).checked_sub(self.seeded).filter(|&index| index < run.len()) {
                // A vector's load would stall on the store of one lane.
                run.at(index).update(|cell| (0..Self::WIDTH).for_each(|k| channel(k).put(cell, f64::from(k == lane))));
            }
        }
        self.seeded += run.len();
    }

    #[inline]
    fn reap<M: Mode, C: Channel<M>>(&mut self, run: Ptr<[Real<M>]>, channel: impl Fn(usize) -> C) {
        let Dense { first, seeded, collected, expected, .. } = *self;
        let image = |index: usize, lane: usize| run.at(index).get().map_or(0.0, |cell| channel(lane).get(cell) + 0.0);
        if BY_ROWS {
            let entries = self.entries(first * expected + collected, run.len());
            entries.iter_mut().enumerate().for_each(|(index, entry)| *entry = image(index, 0));
        } else {
            let rows = self.entries(collected * seeded, run.len() * seeded);
            for index in 0..run.len() {
                let images: [f64; WIDE] = core::array::from_fn(|lane| image(index, lane));
                let row = &mut rows[index * seeded..][first..seeded];
                match row.first_chunk_mut() {
                    Some(entries) => *entries = images,
                    None => row.iter_mut().zip(images).for_each(|(entry, image)| *entry = image),
                }
            }
        }
        self.collected += run.len();
    }
}

/// Builds the shadows of the arguments on an empty tape, and lists the cells of those that `is_listed`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn inputs<M: Mode, L: Arguments>(
    tape: &mut Tape<M>,
    list: &L,
    shadows: Ptr<L::Shadows<M>>,
    is_listed: impl Fn(Parameter) -> bool,
) -> Inputs<M> {
    let mut build = Build::first(tape, Inputs::default());
    list.walk::<_, 1>((&mut Default::default(), 0), shadows, &mut build, |build, parameter| {
        build.walker.is_open = is_listed(parameter);
        true
    });
    build.walker
}

/// Walks the result, and then what each `&mut` argument holds.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn outputs<W: Walker, L: Arguments, R: Differentiable>(
    (value, shadow): (&R, Ptr<ShadowOf<R, W::Mode>>),
    (list, shadows): (&L, Ptr<L::Shadows<W::Mode>>),
    mut walker: W,
) {
    R::ad_walk(Side::Read(value), Side::Absent, shadow, &mut walker);
    list.walk::<_, 1>((&mut Default::default(), 0), shadows, &mut walker, |_, parameter| parameter.kind == Kind::Lent);
}

/// Lets `job` run sweeps, each on the arguments as they were on entry. Returns the value of the last.
fn repeat<L: Repeat, R: Differentiable>(
    mut list: L,
    width: usize,
    job: impl FnOnce(&mut LinearMap<'_>),
    mut sweep: impl FnMut(&mut L, &mut Sweep<'_>) -> R,
) -> R {
    let (saved, mut last) = (list.save(), None);
    job(&mut LinearMap::new(width, &mut |next| {
        if last.take().is_some() {
            list.restore(&saved);
        }
        let value = last.insert(sweep(&mut list, next));
        outputs((&*value, Ptr::NULL), (&list, Ptr::NULL), each_value(|float, _| next.values.push(float)));
    }));
    last.expect("a job runs a sweep")
}

/// Fills a Jacobian as [`repeat`] would, but with no buffer between the cells and the matrix.
#[inline]
fn fill<L: Repeat, R: Differentiable, const BY_ROWS: bool>(
    mut list: L,
    matrix: &mut Matrix,
    sweep: impl Fn(&mut L, &mut Dense<'_, BY_ROWS>) -> R,
) -> R {
    let (saved, mut dense) = (list.save(), Dense { matrix, first: 0, seeded: 0, collected: 0, expected: 0 });
    // The outputs of the first sweep, which the others must repeat.
    let (mut few, mut many, mut shape) = ([0.0; 16], Vec::new(), (0, 0));
    loop {
        let (value, is_first) = (sweep(&mut list, &mut dense), dense.first == 0);
        let Dense { seeded, collected, .. } = dense;
        let (rows, cols) = if BY_ROWS { (seeded, collected) } else { (collected, seeded) };
        if is_first {
            (shape, dense.expected) = ((rows, cols), collected);
            if shape != (dense.matrix.rows(), dense.matrix.cols()) {
                dense.matrix.reshape(rows, cols);
            }
        }
        assert!(shape == (rows, cols), "two evaluations differ in shape; a Jacobian needs a call that can be repeated");
        (dense.first, dense.seeded, dense.collected) = (dense.first + Dense::<BY_ROWS>::WIDTH, 0, 0);
        if seeded > Dense::<BY_ROWS>::WIDTH {
            let kept = few.get_mut(..rows).unwrap_or_else(|| {
                many.resize(rows, 0.0);
                &mut many
            });
            let (mut kept, mut agrees) = (kept.iter_mut(), true);
            let compare = each_value(|float, _| match kept.next() {
                Some(kept) if is_first => *kept = float,
                kept => agrees &= kept.is_some_and(|kept| is_repeated(*kept, float)),
            });
            outputs((&value, Ptr::NULL), (&list, Ptr::NULL), compare);
            assert!(agrees, "two evaluations differ in value; a Jacobian needs a call that can be repeated");
        }
        if dense.first >= seeded {
            return value;
        }
        drop(value);
        list.restore(&saved);
    }
}

/// One forward sweep, of [`WIDE`] lanes.
#[inline]
fn columns<L: Repeat, R: Differentiable>(function: &impl Variant<Wide>, list: &mut L, ends: &mut impl Ends) -> R {
    let (mut workspace, mut shadows) = (Workspace::new(), Shadow::ZERO);
    let (tape, shadows) = (&mut *workspace.tape(), Ptr::to(&mut shadows));
    let is_column = Cell::new(false);
    let sow = each_run(|run| {
        if is_column.get() {
            ends.sow::<Wide, _>(run, Lane)
        }
    });
    list.walk::<_, 1>((&mut Default::default(), 0), shadows, &mut Build::first(tape, sow), |_, parameter| {
        is_column.set(is_input::<L>(parameter));
        true
    });
    let (value, mut shadow, _) = invoke(function, tape, list.pass(), alias(shadows), advice(L::Stable::default()));
    outputs((&value, Ptr::to(&mut shadow)), (list, shadows), each_run(|run| ends.reap::<Wide, _>(run, Lane)));
    value
}

pub fn by_columns<L: Repeat, R: Differentiable>(
    function: &impl Variant<Wide>,
    list: L,
    job: impl FnOnce(&mut LinearMap<'_>),
) -> R {
    repeat(list, WIDE, job, |list, sweep| columns(function, list, sweep))
}

#[inline]
pub fn jacobian<L: Repeat, R: Differentiable>(function: &impl Variant<Wide>, list: L, out: &mut Matrix) -> R {
    fill::<L, R, false>(list, out, |list, dense| columns(function, list, dense))
}

#[inline]
pub fn jacobian_reverse<L: Repeat, R: Differentiable>(
    function: &impl Variant<Reverse>,
    list: L,
    out: &mut Matrix,
) -> R {
    fill::<L, R, true>(list, out, |list, dense| {
        let (mut workspace, mut shadows) = (Workspace::new(), Shadow::ZERO);
        let (tape, shadows) = (&mut *workspace.tape(), Ptr::to(&mut shadows));
        let cells = inputs(tape, list, shadows, is_input::<L>);
        let (value, mut shadow, back) =
            invoke(function, tape, list.pass(), alias(shadows), advice(L::Stable::default()));
        let sow = each_run(|run| dense.sow::<Reverse, _>(run, |_| Adjoint));
        outputs((&value, Ptr::to(&mut shadow)), (list, shadows), sow);
        accumulate(shadows, back(tape, take(&mut shadow)));
        cells.runs().for_each(|run| dense.reap(run, |_| Adjoint));
        value
    })
}

pub fn by_products<L: Repeat, R: Differentiable>(
    function: &impl Variant<Second>,
    list: L,
    job: impl FnOnce(&mut LinearMap<'_>),
) -> R {
    repeat(list, 1, job, |list, sweep| {
        let (mut workspace, mut shadows) = (Workspace::new(), Shadow::ZERO);
        let (tape, shadows) = (&mut *workspace.tape(), Ptr::to(&mut shadows));
        let cells = inputs(tape, list, shadows, is_input::<L>);
        cells.runs().for_each(|run| sweep.sow::<Second, _>(run, Lane));
        let value = joint(function, tape, list, shadows, 1.0);
        cells.runs().for_each(|run| sweep.reap(run, AdjointLane));
        value
    })
}

pub fn hessian<L: Repeat, R: Differentiable>(function: &impl Variant<Second>, list: L, out: &mut Matrix) -> R {
    by_products(function, list, |map| map.fill(out))
}

pub(super) fn floats_of<R: Differentiable>(value: &R) -> Vec<f64> {
    let mut floats = Vec::new();
    R::ad_walk(Side::Read(value), Side::Absent, Ptr::NULL, &mut each_value(|float, _| floats.push(float)));
    floats
}

/// Panics unless a repeated call has given the floats that it gave at first.
#[track_caller]
pub(super) fn check_repeat(first: &[f64], again: &[f64]) {
    let agrees = first.len() == again.len() && first.iter().zip(again).all(|(a, b)| is_repeated(*a, *b));
    assert!(agrees, "two evaluations differ in value; this derivative needs a call that can be repeated");
}
