//! The level of each datum: the innermost loop, or else the function, in whose iterations it may differ.

use super::{Definitions, linears, root};
use crate::ir::{Body, Datum, Function, Int, Label, Leaf, Linear, Position, Stmt, Var};
use std::collections::{BTreeMap, BTreeSet};

pub type Levels = BTreeMap<Var, Label>;

/// The variables whose pointers a loop may change: any of them, and those that are not behind an index.
#[derive(Default)]
struct Changes {
    anywhere: BTreeSet<Var>,
    before_an_index: BTreeSet<Var>,
}

fn changes(body: &Body, definitions: &Definitions) -> Changes {
    let mut changes = Changes::default();
    let mut note = |(var, is_indexed): (Var, bool)| {
        changes.anywhere.insert(var);
        changes.before_an_index.extend((!is_indexed).then_some(var));
    };
    for linear in linears(body) {
        linear.variables().1.into_iter().for_each(|var| note((var, false)));
        match linear {
            Linear::Write { place, is_float: false, .. }
            | Linear::Update { place, .. }
            | Linear::GiveBack { to: place, .. } => {
                root(definitions, *place).into_iter().for_each(&mut note);
            }
            Linear::Read { place, may_write: true, .. } => root(definitions, *place).into_iter().for_each(&mut note),
            // `IndexMut` may do anything to its collection.
            Linear::Seek { places, lends: true, .. } => root(definitions, places[0]).into_iter().for_each(&mut note),
            _ => {}
        }
    }
    changes
}

/// Without `hoist`, each datum has the level of the statement that computes it.
pub fn of(function: &Function, definitions: &Definitions, hoist: bool) -> Levels {
    let mut search =
        Search { definitions, hoist, loops: vec![(function.label, Changes::default())], levels: Levels::new() };
    search.body(&function.body);
    search.levels
}

struct Search<'a> {
    definitions: &'a Definitions,
    hoist: bool,
    loops: Vec<(Label, Changes)>,
    levels: Levels,
}

impl Search<'_> {
    fn body(&mut self, body: &Body) {
        for statement in &body.statements {
            let here = self.loops.last().expect("there is a function around").0;
            match statement {
                Stmt::Compute { out, datum } => {
                    self.levels.insert(*out, self.level(datum).filter(|_| self.hoist).unwrap_or(here));
                }
                Stmt::Linear(linear) => self.levels.extend(linear.defines().into_iter().map(|var| (var, here))),
                Stmt::Loop(repeated) => {
                    self.loops.push((repeated.label, changes(&repeated.body, self.definitions)));
                    self.body(&repeated.body);
                    self.loops.pop();
                }
                _ => statement.bodies().into_iter().for_each(|inner| self.body(inner)),
            }
        }
    }

    /// An inner loop has a larger label than those around it.
    fn level(&self, datum: &Datum) -> Option<Label> {
        let function = self.loops[0].0;
        let of_operands = datum.operands().iter().map(|operand| self.levels[operand]).max().unwrap_or(function);
        let own = match datum {
            Datum::Num { level, .. } => (*level)?,
            Datum::Integer(Leaf { level, .. }) | Datum::View { level, .. } => *level,
            Datum::Position { position: Position::Code(_), .. } => return None,
            Datum::Position { position, .. } => {
                let counter = |leaf: &mut Int| if let Int::Counter(label) = leaf { Some(*label) } else { None };
                position.clone().leaves_mut().into_iter().filter_map(counter).max().unwrap_or(function)
            }
            Datum::Follow { place, loads: true } | Datum::Key(place) => {
                let (var, is_indexed) = root(self.definitions, *place)?;
                let is_changed = |changes: &Changes| {
                    if is_indexed { &changes.anywhere } else { &changes.before_an_index }.contains(&var)
                };
                self.loops.iter().rev().find(|(_, changes)| is_changed(changes)).map_or(function, |(label, _)| *label)
            }
            _ => function,
        };
        Some(own.max(of_operands))
    }
}
