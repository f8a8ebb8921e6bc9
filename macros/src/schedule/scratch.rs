//! Buffers that outlive a loop, but carry nothing from one iteration to the next.
//!
//! That is so if each iteration starts its use of the buffer by overwriting the same cells, and writes no others.

use super::address::{Address, Polynomial, have_one_path};
use super::effects::Survey;
use crate::ir::{Body, Contents, Extent, Label, Linear, Loop, Proviso, Rhs, Stmt, Var};

/// A statement that reaches the buffer.
struct Access<'a> {
    linear: &'a Linear,
    loops: Vec<&'a Loop>,
    /// Whether it runs in every iteration of those loops.
    is_sure: bool,
}

fn accesses<'a>(
    body: &'a Body,
    buffer: Var,
    survey: &Survey,
    around: (&[&'a Loop], bool),
    found: &mut Vec<Option<Access<'a>>>,
) {
    let (loops, mut is_sure) = around;
    for statement in &body.statements {
        match statement {
            Stmt::Linear(linear) if survey.effects(linear).mentioned.contains(&buffer) => {
                found.push(Some(Access { linear, loops: loops.to_vec(), is_sure }));
            }
            // What a closure reads is not followed.
            Stmt::Let { rhs: Rhs::Closure { .. }, .. }
                if survey.effects_within(statement).mentioned.contains(&buffer) =>
            {
                found.push(None);
            }
            Stmt::Loop(inner) => {
                let loops = [loops, &[inner]].concat();
                accesses(&inner.body, buffer, survey, (&loops, is_sure && inner.column), found);
            }
            _ => {
                let around = (loops, is_sure && matches!(statement, Stmt::Block { .. }));
                statement.bodies().into_iter().for_each(|inner| accesses(inner, buffer, survey, around, found));
            }
        }
        is_sure &= statement.exits().is_empty();
    }
}

/// What must hold for a buffer to be scratch in a loop, if it can be.
pub fn provisos(buffer: Var, repeated: &Loop, survey: &Survey) -> Option<Vec<Proviso>> {
    let (definitions, mut found) = (survey.definitions, Vec::new());
    accesses(&repeated.body, buffer, survey, (&[], true), &mut found);
    let found: Vec<Access> = found.into_iter().collect::<Option<_>>()?;
    let Some(Access { linear: Linear::Write { place: cover, is_float: true, .. }, loops, is_sure: true }) =
        found.first()
    else {
        return None;
    };
    let Address { base, index } = Address::of(*cover, definitions);
    let is_fixed = |extent: &Extent| match extent {
        Extent::Count(count) => {
            let count = Polynomial::of(count, definitions);
            count.is_fixed_in(repeated.label) && count.counters().is_empty()
        }
        Extent::Whole(var) => *var == buffer,
        Extent::Item { of, .. } => *of <= repeated.label,
    };
    let covers_the_same = index.is_fixed_in(repeated.label)
        && super::root(definitions, base) == Some((buffer, false))
        && loops.iter().all(|inner| inner.extents.as_ref().is_some_and(|extents| extents.iter().all(is_fixed)));
    // While the cover is incomplete, only the cell that it has just written can be reached.
    let sweeping: Vec<Label> = index.counters();
    let is_harmless = |access: &Access| {
        let is_same_cell = access.linear.place().is_some_and(|place| have_one_path(place, *cover, definitions))
            && access.loops.iter().map(|inner| inner.label).eq(loops.iter().map(|inner| inner.label));
        let is_within = access.loops.iter().any(|inner| sweeping.contains(&inner.label));
        let writes_a_float = matches!(access.linear, Linear::Write { is_float: true, .. });
        let only_reads = !survey.effects(access.linear).disturbs(buffer);
        if is_same_cell { only_reads || writes_a_float } else { only_reads && !is_within }
    };
    let extents = loops.iter().flat_map(|inner| inner.extents.iter().flatten());
    let provisos = extents
        .filter_map(|it| if let Extent::Item { is_even, .. } = it { Some(Proviso::Set(*is_even)) } else { None });
    (survey.tables[buffer].contents == Contents::Numbers && covers_the_same && found.iter().all(is_harmless))
        .then(|| provisos.collect())
}
