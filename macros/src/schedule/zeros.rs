//! A loop that only adds to sums is not reversed while their adjoints are zero, as they are behind a rectifier that is
//! off. Where it is reversed, LLVM then knows that its products need no guard.
//!
//! Its part of the tape is dropped unread, so it must call nothing: a rule's pullback has to run whatever its seed.

use super::effects::{Effects, Survey};
use super::{Definitions, linears};
use crate::ir::{Body, Callee, Class, Datum, Function, Label, Linear, Loop, Proviso, Rhs, Skip, Stmt, Tables};
use std::collections::{BTreeMap, BTreeSet};

pub fn choose(function: &mut Function, tables: &mut Tables, definitions: &Definitions) {
    let mut plans = BTreeMap::new();
    search(&function.body, &Survey::of(function, tables, definitions), &mut plans);
    function.body.walk_mut(&mut |statement| {
        let Stmt::Loop(Loop { label, body, mark, total: Some(total), .. }) = statement else { return };
        let Some(skip) = plans.get_mut(label) else { return };
        let mut is_nested = false;
        body.walk_mut(&mut |statement| match statement {
            Stmt::Let { rhs: Rhs::Call(call), .. } if matches!(call.callee, Callee::Operator(_)) => {
                skip.provisos.push(Proviso::Set(*call.has_floats.get_or_insert_with(|| tables.flag())));
            }
            other => is_nested |= matches!(other, Stmt::Loop(_)),
        });
        skip.mark = is_nested.then(|| tables.variable(tables[*total].owner, Class::Unknown, tables[*total].span));
        *mark = skip.mark;
    });
    function.reverse.walk_mut(&mut |statement| {
        if let Stmt::Unloop(unloop) = statement {
            unloop.skip = plans.remove(&unloop.label);
        }
    });
}

fn search(body: &Body, survey: &Survey, plans: &mut BTreeMap<Label, Skip>) {
    for statement in &body.statements {
        let planned = if let Stmt::Loop(repeated) = statement { plan(repeated, survey) } else { None };
        match (statement, planned) {
            (Stmt::Loop(repeated), Some(skip)) => drop(plans.insert(repeated.label, skip)),
            _ => statement.bodies().into_iter().for_each(|inner| search(inner, survey, plans)),
        }
    }
}

fn plan(repeated: &Loop, survey: &Survey) -> Option<Skip> {
    let (start, mut own) = (repeated.total.filter(|_| repeated.column)?, Effects::default());
    repeated.body.statements.iter().for_each(|statement| own.extend(survey.effects_within(statement)));
    let updated = linears(&repeated.body).into_iter().filter_map(|linear| match linear {
        Linear::Update { place, .. } if matches!(survey.definitions[place], Datum::Root(_)) => survey.root(linear),
        _ => None,
    });
    let sums: BTreeSet<_> = updated.chain(own.assigned.clone()).filter(|var| survey.is_older(*var, start)).collect();
    let mut provisos = survey.leaves_alone(&own, start, &sums)?;
    provisos.extend(repeated.is_exact.iter().copied().map(Proviso::Set));
    let (mut is_quiet, mut is_long, mut layout) = (true, repeated.count.is_none(), None);
    let mut rows = repeated.rows.clone();
    repeated.body.walk(&mut |statement| match statement {
        Stmt::Let { rhs: Rhs::Call(call), .. } => {
            is_quiet &=
                matches!(call.callee, Callee::Operator(_) | Callee::Next { .. }) || call.callee.is_fused("term");
        }
        Stmt::Compute { datum: Datum::Layout { is_strided, .. }, .. } => layout = Some(*is_strided),
        Stmt::Linear(Linear::Seek { pins, .. }) => {
            provisos.insert(layout.take().map_or(Proviso::Unset(*pins), Proviso::Set));
        }
        Stmt::Linear(Linear::Update { pins, .. }) => drop(provisos.insert(Proviso::Unset(*pins))),
        Stmt::Loop(inner) => {
            rows.extend(&inner.rows);
            is_long = true;
        }
        _ => {}
    });
    provisos.extend(rows.iter().map(|row| Proviso::Set(row.is_direct)));
    for linear in linears(&repeated.body) {
        if let Linear::Admit { to, .. } = linear {
            provisos.extend((survey.tables[*to].class == Class::Unknown).then_some(Proviso::Flat(*to)));
        }
    }
    let (sums, provisos) = (Vec::from_iter(sums), Vec::from_iter(provisos));
    (is_quiet && is_long && !sums.is_empty()).then_some(Skip { sums, provisos, mark: None })
}
