//! Scheduling: gets each datum to the reverse sweep. It chooses by cost, and never changes a result.
//!
//! Takes transposed IR. A datum is either computed again where it is needed, or saved in a slot. Each function and each
//! iteration of a loop has one *frame* of slots, which is pushed when it ends.

mod address;
mod aside;
mod early;
mod effects;
mod headers;
mod idle;
mod lanes;
mod levels;
mod saves;
mod scratch;
mod seeds;
mod sparse;
mod tables;
mod zeros;

use crate::ir::{Body, Datum, Function, Label, Linear, Loop, Program, Stmt, Var};
use std::collections::{BTreeMap, BTreeSet};

/// The optimisations. With none, every value that the reverse sweep reads is saved each time, which tests compare with.
#[derive(Clone, Copy)]
pub struct Passes {
    /// Compute indices again, and read stable slices again.
    pub recompute: bool,
    /// Save what a loop does not change once, outside it.
    pub hoist: bool,
    /// Take the room for all the frames of a loop at once.
    pub columns: bool,
    /// Reverse the terms of a sum as they are computed.
    pub early: bool,
    /// Save nothing for the sake of an argument that the caller has as a constant.
    pub idle: bool,
    /// Leave an iteration that changes nothing off the tape.
    pub sparse: bool,
    /// Reverse a few iterations side by side. It needs the first three.
    pub lanes: bool,
    /// Save what an outer loop uses again once, in a table.
    pub tables: bool,
    /// Skip the reversal of a sum that has no adjoint.
    pub zeros: bool,
}

impl Passes {
    pub const ALL: Passes = Passes {
        recompute: true,
        hoist: true,
        columns: true,
        early: true,
        idle: true,
        sparse: true,
        lanes: true,
        tables: true,
        zeros: true,
    };
    pub const NONE: Passes = Passes {
        recompute: false,
        hoist: false,
        columns: false,
        early: false,
        idle: false,
        sparse: false,
        lanes: false,
        tables: false,
        zeros: false,
    };
}

type Definitions = BTreeMap<Var, Datum>;

/// The variable that a pointer leads from, and whether there is an index on the way.
fn root(definitions: &Definitions, place: Var) -> Option<(Var, bool)> {
    match definitions.get(&place)? {
        Datum::Root(var) => Some((*var, false)),
        Datum::Element { place, .. } => root(definitions, *place).map(|(var, _)| (var, true)),
        datum => root(definitions, *datum.operands().first()?),
    }
}

pub fn schedule(program: &mut Program, passes: Passes) {
    let Program { tables, main } = program;
    let outermost = main.label;
    main.for_each(&mut |function: &mut Function| {
        let is_main = function.label == outermost;
        if passes.idle && is_main {
            idle::omit(function, tables, &definitions(function));
        }
        if passes.recompute {
            idle::share(function, &definitions(function));
        }
        if passes.columns {
            use_columns(function);
        }
        if passes.tables {
            tables::choose(function, tables, &definitions(function));
        }
        let mut definitions = definitions(function);
        let mut levels = levels::of(function, &definitions, passes.hoist);
        if !is_main {
            function.only_reads = effects::Survey::of(function, tables, &definitions).only_read_by(function);
        }
        if passes.early && is_main {
            early::reverse(function, tables, &definitions);
        }
        if passes.sparse {
            sparse::choose(function, &effects::Survey::of(function, tables, &definitions), &levels);
        }
        if passes.lanes {
            lanes::choose(function, tables, &mut definitions, &mut levels);
        }
        if passes.zeros {
            zeros::choose(function, tables, &definitions);
        }
        if passes.hoist {
            aside::set_aside(function, tables);
            headers::hoist(function, tables, &mut definitions, &mut levels);
        }
        saves::choose(function, tables, &definitions, &levels, passes.recompute);
        early::attach(function);
    });
}

fn definitions(function: &Function) -> Definitions {
    let mut definitions = Definitions::new();
    function.body.walk(&mut |statement| {
        if let Stmt::Compute { out, datum } = statement {
            definitions.insert(*out, datum.clone());
        }
    });
    definitions
}

fn use_columns(function: &mut Function) {
    let mut columns = BTreeSet::<Label>::new();
    function.body.walk_mut(&mut |statement| {
        let is_left_early = !statement.exits().is_empty();
        if let Stmt::Loop(Loop { label, is_bounded: true, total: Some(_), column, .. }) = statement {
            *column = !is_left_early && columns.insert(*label);
        }
    });
    function.reverse.walk_mut(&mut |statement| {
        if let Stmt::Unloop(unloop) = statement {
            unloop.column = columns.contains(&unloop.label);
        }
    });
}

/// Each linear statement of a body.
fn linears(body: &Body) -> Vec<&Linear> {
    let mut found = Vec::new();
    body.walk(&mut |statement| found.extend(if let Stmt::Linear(linear) = statement { Some(linear) } else { None }));
    found
}
