//! The sweeps that Jacobians and Hessians are made of.

use super::arguments::{Arguments, Parameter};
use super::repeat::Repeat;
use super::roles::Kind;
use super::sweeps::joint;
use super::variant::{Variant, invoke};
use crate::numerics::linear_map::{LinearMap, Sweep};
use crate::runtime::call::advice;
use crate::runtime::memory::{Ptr, Running, Tape};
use crate::runtime::mode::{Mode, Reverse, Second, WIDE, Wide};
use crate::runtime::shadow::{Real, Shadow, ShadowOf, accumulate, alias, take};
use crate::tangent::Differentiable;
use crate::tangent::cells::Cells;
use crate::tangent::transfer::{Adjoint, AdjointLane, Build, Channel, Lane, each_run, each_value};
use crate::tangent::walk::{Side, Walker};

/// Whether an argument's floats are columns. A buffer's old contents are only if nothing else is.
fn is_input<L: Arguments>(parameter: Parameter) -> bool {
    parameter.kind != Kind::Lent || L::READ == 0
}

#[inline]
fn sow<M: Mode, C: Channel<M>>(sweep: &mut Sweep<'_>, run: Ptr<[Real<M>]>, channel: impl Fn(usize) -> C) {
    let (seeds, start, lanes) = (sweep.seeds, sweep.seeded, sweep.images.len());
    run.update(|cells| {
        for (cell, position) in cells.iter_mut().zip(start..) {
            (0..lanes).for_each(|lane| channel(lane).put(cell, seeds.at(lane, position)));
        }
    });
    sweep.seeded += run.len();
}

#[inline]
fn reap<M: Mode, C: Channel<M>>(sweep: &mut Sweep<'_>, run: Ptr<[Real<M>]>, channel: impl Fn(usize) -> C) {
    for (lane, image) in sweep.images.iter_mut().enumerate() {
        let end = image.len() + run.len();
        run.update(|cells| image.extend(cells.iter().map(|&cell| channel(lane).get(cell) + 0.0)));
        image.resize(end, 0.0);
    }
}

/// Builds the shadows of the arguments, and lists the cells of those that `is_listed`.
pub(super) fn inputs<M: Mode, L: Arguments>(
    tape: &mut Tape<M>,
    list: &L,
    shadows: Ptr<L::Shadows<M>>,
    is_listed: impl Fn(Parameter) -> bool,
) -> Cells<M> {
    let mut build = Build::new(tape, Cells::default());
    list.walk::<_, 1>((&mut Default::default(), 0), shadows, &mut build, |build, parameter| {
        build.walker.is_open = is_listed(parameter);
        true
    });
    build.walker
}

/// Walks the result, and then what each `&mut` argument holds.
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

pub fn by_columns<L: Repeat, R: Differentiable>(
    function: &impl Variant<Wide>,
    list: L,
    job: impl FnOnce(&mut LinearMap<'_>),
) -> R {
    repeat(list, WIDE, job, |list, sweep| {
        let _running = Running::start();
        let (mut tape, mut shadows) = (Tape::default(), Shadow::ZERO);
        let shadows = Ptr::to(&mut shadows);
        inputs(&mut tape, list, shadows, is_input::<L>).runs().for_each(|run| sow::<Wide, _>(sweep, run, Lane));
        let (value, mut shadow, _) =
            invoke(function, &mut tape, list.pass(), alias(shadows), advice(L::Stable::default()));
        outputs((&value, Ptr::to(&mut shadow)), (list, shadows), each_run(|run| reap::<Wide, _>(sweep, run, Lane)));
        value
    })
}

pub fn by_rows<L: Repeat, R: Differentiable>(
    function: &impl Variant<Reverse>,
    list: L,
    job: impl FnOnce(&mut LinearMap<'_>),
) -> R {
    repeat(list, 1, job, |list, sweep| {
        let _running = Running::start();
        let (mut tape, mut shadows) = (Tape::default(), Shadow::ZERO);
        let shadows = Ptr::to(&mut shadows);
        let cells = inputs(&mut tape, list, shadows, is_input::<L>);
        let (value, mut shadow, back) =
            invoke(function, &mut tape, list.pass(), alias(shadows), advice(L::Stable::default()));
        outputs(
            (&value, Ptr::to(&mut shadow)),
            (list, shadows),
            each_run(|run| sow::<Reverse, _>(sweep, run, |_| Adjoint)),
        );
        accumulate(shadows, back(&mut tape, take(&mut shadow)));
        cells.runs().for_each(|run| reap(sweep, run, |_| Adjoint));
        value
    })
}

pub fn by_products<L: Repeat, R: Differentiable>(
    function: &impl Variant<Second>,
    list: L,
    job: impl FnOnce(&mut LinearMap<'_>),
) -> R {
    repeat(list, 1, job, |list, sweep| {
        let _running = Running::start();
        let (mut tape, mut shadows) = (Tape::default(), Shadow::ZERO);
        let shadows = Ptr::to(&mut shadows);
        let cells = inputs(&mut tape, list, shadows, is_input::<L>);
        cells.runs().for_each(|run| sow::<Second, _>(sweep, run, Lane));
        let value = joint(function, &mut tape, list, shadows, 1.0);
        cells.runs().for_each(|run| reap(sweep, run, AdjointLane));
        value
    })
}
