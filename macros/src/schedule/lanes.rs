//! Lanes: the reverse of a simple loop takes a few iterations at a time, in a form that LLVM vectorises.
//!
//! A reverse loop adds to memory where its forward loop only read, and LLVM cannot tell that the additions keep apart.
//! So each cell that the loop steps through gets a stand-in in a local array, and so does each sum. The iterations
//! still run last first. Only the moves between the arrays and memory are made earlier or later.

use super::address::{Address, Polynomial, drawn, have_one_path};
use super::effects::{Effects, Survey};
use super::levels::{Levels, is_formula};
use super::{Definitions, linears};
use crate::ir::{Body, Class, Datum, Flag, Function, Lanes, Linear, Loop, Proviso, Stmt, Storage, Stream, Tables, Var};
use std::collections::{BTreeMap, BTreeSet};

/// The most neighbours that share a stream.
const WIDEST: isize = 4;
/// The most linear statements of a loop that is given lanes, since each is compiled once for each lane.
const LONGEST: usize = 80;

/// Cells that differ by a number, with the pointer to each.
struct Neighbours {
    base: Var,
    rest: Polynomial,
    advances: bool,
    is_written: bool,
    /// The variable that they are reached from, and whether that is an iterator.
    root: (Var, bool),
    places: Vec<(isize, Var)>,
}

struct Plan {
    /// Each with the offset in it of each place.
    streams: Vec<(Stream, Vec<(Var, usize)>)>,
    sums: Vec<Var>,
    provisos: BTreeSet<Proviso>,
}

fn plan(repeated: &Loop, survey: &Survey, levels: &Levels) -> Option<Plan> {
    let (definitions, label) = (survey.definitions, repeated.label);
    let (mut is_straight, mut own) = (repeated.column, Effects::default());
    repeated.body.walk(&mut |statement| {
        is_straight &=
            matches!(statement, Stmt::Block { .. }) || (statement.bodies().is_empty() && statement.exits().is_empty());
        if let Stmt::Linear(Linear::Call { out, .. }) = statement {
            is_straight &= survey.is_arithmetic(*out) || survey.iterator_of(*out).is_some();
        }
    });
    repeated.body.statements.iter().for_each(|statement| own.extend(survey.effects_within(statement)));
    let used: Vec<&Linear> = linears(&repeated.body).into_iter().filter(|linear| survey.is_used(linear)).collect();
    (is_straight && !own.makes_closure && used.len() <= LONGEST).then_some(())?;

    // A variable that is reached in any other way is `mixed`.
    let (mut groups, mut mixed) = (Vec::<Neighbours>::new(), BTreeSet::new());
    let mut provisos: BTreeSet<Proviso> = repeated.is_exact.iter().copied().map(Proviso::Set).collect();
    // The items of this loop stand for their iterator.
    let owner = |var: Var| survey.iterator_of(var).filter(|it| repeated.rows.iter().any(|row| row.iterator == *it));
    for linear in &used {
        let is_written = matches!(linear, Linear::Write { .. } | Linear::Update { .. });
        let is_direct = match linear {
            Linear::Read { out, by_reference: Flag::Id(flag), .. } if survey.is_view(*out) => {
                provisos.insert(Proviso::Unset(*flag));
                true
            }
            _ => is_written || matches!(linear, Linear::Read { by_reference: Flag::Known(false), .. }),
        };
        if !matches!(linear, Linear::Move { to, .. } if owner(*to).is_some()) {
            mixed.extend(linear.variables().0.into_iter().map(|var| owner(var).unwrap_or(var)));
        }
        if let Linear::Seek { pins, .. } | Linear::Update { pins, .. } = linear {
            provisos.insert(Proviso::Unset(*pins));
        }
        if let Linear::Seek { .. } = linear {
            continue;
        }
        let Some((place, root)) = linear.place().zip(survey.root(linear)) else { continue };
        let Address { base, index: mut rest } = Address::of(place, definitions);
        let (offset, mut stride) = (rest.take_constant(), rest.take_stride(label));
        let mut is_steady = is_formula(place, label, definitions, levels)
            && levels[&base] < label
            && rest.is_fixed_in(label)
            && survey.is_older(root, repeated.total?);
        if let Some((row, unless)) = drawn(place, label, definitions).filter(|_| is_direct) {
            provisos.extend([Proviso::Set(row.is_dense), Proviso::LeadsToFlat(root)]);
            provisos.extend(unless.map(Proviso::Unset));
            (is_steady, stride) = (true, 1);
        }
        let root = (owner(root).unwrap_or(root), owner(root).is_some());
        if !(is_direct && is_steady && matches!(stride, 0 | 1)) {
            mixed.insert(root.0);
            continue;
        }
        let is_near = |group: &&mut Neighbours| {
            let reach = if stride == 1 { WIDEST } else { 1 };
            (group.advances, &group.rest) == (stride == 1, &rest)
                && have_one_path(group.base, base, definitions)
                && group.places.iter().all(|(other, _)| offset.wrapping_sub(*other).unsigned_abs() < reach as usize)
        };
        match groups.iter_mut().find(is_near) {
            Some(group) => (group.is_written |= is_written, group.places.push((offset, place))).1,
            None => groups.push(Neighbours {
                base,
                rest,
                advances: stride == 1,
                is_written,
                root,
                places: vec![(offset, place)],
            }),
        }
    }

    // What is read by value in each iteration is a copy, or a `&mut` whose own adjoint is nothing.
    let is_changed = |var: Var| {
        own.disturbed.iter().any(|(disturbed, proviso)| {
            *disturbed == var && !matches!(proviso, Some(Proviso::Flat(_) | Proviso::Unset(_)))
        })
    };
    let is_free = |group: &&Neighbours| {
        let is_alone = groups.iter().filter(|other| other.root == group.root).count() == 1;
        let is_one_cell = group.places.iter().all(|(offset, _)| *offset == group.places[0].0);
        let (var, is_iterator) = group.root;
        let is_apart = match group.is_written {
            true => group.advances && is_alone && is_one_cell && !mixed.contains(&var),
            false if is_iterator => {
                !mixed.contains(&var) && groups.iter().all(|other| other.root != group.root || !other.is_written)
            }
            false => !is_changed(var),
        };
        is_apart && !own.assigned.contains(&var)
    };
    let stream = |group: &Neighbours| {
        let (first, start) = group.places.iter().copied().min().expect("a group has a place");
        let places: Vec<(Var, usize)> = group.places.iter().map(|(at, place)| (*place, at.abs_diff(first))).collect();
        let width = places.iter().map(|(_, offset)| offset + 1).max().unwrap_or(1);
        (Stream { start, advances: group.advances, is_written: group.is_written, width }, places)
    };
    let streams: Vec<_> = groups.iter().filter(is_free).map(stream).collect();
    let is_sum = |var: &Var| {
        let variable = &survey.tables[*var];
        let is_outside = repeated.total.is_some_and(|start| survey.is_older(*var, start));
        is_outside
            && variable.class == Class::Float
            && variable.storage == Storage::Local
            && !own.assigned.contains(var)
    };
    let inputs: BTreeSet<Var> = used.iter().flat_map(|linear| linear.variables().0).collect();
    streams.iter().any(|(stream, _)| stream.advances).then(|| Plan {
        streams,
        sums: inputs.into_iter().filter(is_sum).collect(),
        provisos,
    })
}

pub fn choose(function: &mut Function, tables: &mut Tables, definitions: &mut Definitions, levels: &mut Levels) {
    let (survey, mut plans) = (Survey::of(function, tables, definitions), BTreeMap::new());
    function.body.walk_mut(&mut |statement| {
        if let Stmt::Loop(repeated) = statement {
            plans.extend(plan(repeated, &survey, levels).map(|plan| (repeated.label, plan)));
            repeated.has_lanes = plans.contains_key(&repeated.label);
        }
    });
    let owner = function.label;
    function.reverse.walk_mut(&mut |statement| {
        let Stmt::Unloop(unloop) = statement else { return };
        let Some(Plan { streams, sums, provisos }) = plans.remove(&unloop.label) else { return };
        let mut stand_ins = BTreeMap::new();
        for (Stream { start, .. }, places) in &streams {
            for (place, offset) in places {
                let lane = tables.variable(owner, Class::Unknown, tables[*place].span);
                definitions.insert(
                    lane,
                    Datum::Lane { stream: *start, offset: *offset, place: (!provisos.is_empty()).then_some(*place) },
                );
                levels.insert(lane, unloop.label);
                stand_ins.insert(*place, lane);
            }
        }
        unloop.body.walk_mut(&mut |statement| {
            if let Stmt::Pull(Linear::Read { place, .. } | Linear::Write { place, .. } | Linear::Update { place, .. }) =
                statement
            {
                *place = stand_ins.get(place).copied().unwrap_or(*place);
            }
        });
        let streams = streams.into_iter().map(|(stream, _)| stream).collect();
        unloop.lanes =
            Some(Lanes { opening: Body::default(), streams, sums, provisos: provisos.into_iter().collect() });
    });
}
