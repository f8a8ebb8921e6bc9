//! The level of each datum: the innermost loop, or else the function, in whose iterations it may differ.

use super::address::formula;
use super::{Definitions, linears};
use crate::ir::{Body, Datum, Function, Int, Label, Leaf, Linear, Position, Stmt, Var};
use std::collections::BTreeMap;

pub type Levels = BTreeMap<Var, Label>;

/// The way from a variable to a place.
struct Path<'a> {
    root: Var,
    /// An index is a field without a name. They stop at a position that may be an index or a range.
    fields: Vec<&'a str>,
    is_whole: bool,
}

fn path(definitions: &Definitions, place: Var) -> Option<Path<'_>> {
    let datum = definitions.get(&place)?;
    if let Datum::Root(root) = datum {
        return Some(Path { root: *root, fields: vec![], is_whole: true });
    }
    let mut path = path(definitions, *datum.operands().first()?)?;
    match datum {
        Datum::Field { name, .. } if path.is_whole => path.fields.push(name),
        Datum::Element { position, .. } if path.is_whole => match formula(*position, definitions) {
            Some(Position::Index(_)) => path.fields.push(""),
            // A part of a slice has the same elements.
            Some(Position::Range(..)) => {}
            _ => path.is_whole = false,
        },
        _ => {}
    }
    Some(path)
}

/// The places in which a body may change a pointer, each with whether that can only be in a part of it.
type Changes<'a> = Vec<(Path<'a>, bool)>;

fn changes<'a>(body: &Body, definitions: &'a Definitions) -> Changes<'a> {
    let mut changes = Changes::new();
    for linear in linears(body) {
        changes.extend(linear.variables().1.map(|root| (Path { root, fields: vec![], is_whole: true }, false)));
        let is_inside = match linear {
            Linear::Write { is_float: false, .. } | Linear::Update { .. } | Linear::GiveBack { .. } => false,
            Linear::Read { may_write: true, .. } => false,
            // `IndexMut` may do anything to its collection, but cannot move it.
            Linear::Seek { lends: true, .. } => true,
            _ => continue,
        };
        changes.extend(linear.place().and_then(|place| path(definitions, place)).map(|path| (path, is_inside)));
    }
    changes
}

/// Without `hoist`, each datum has the level of the statement that computes it.
pub fn of(function: &Function, definitions: &Definitions, hoist: bool) -> Levels {
    let mut search =
        Search { definitions, hoist, loops: vec![(function.label, Changes::new())], levels: Levels::new() };
    search.body(&function.body);
    search.levels
}

struct Search<'a> {
    definitions: &'a Definitions,
    hoist: bool,
    loops: Vec<(Label, Changes<'a>)>,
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
            Datum::Integer(Leaf { level, .. }) | Datum::View(Leaf { level, .. }) => *level,
            Datum::Position { position: Position::Code(_), .. } | Datum::Row(_) => return None,
            Datum::Table { .. } | Datum::Entered { .. } => return None,
            Datum::Drawn { of, .. } => *of,
            Datum::Position { position, .. } => {
                let counter = |leaf: &mut Int| if let Int::Counter(label) = leaf { Some(*label) } else { None };
                position.clone().leaves_mut().into_iter().filter_map(counter).max().unwrap_or(function)
            }
            Datum::Follow { place, loads: true } | Datum::Key(place) | Datum::Layout { place, .. } => {
                let read = path(self.definitions, *place).filter(|path| path.is_whole)?;
                let reaches = |(changed, is_inside): &(Path, bool)| {
                    let differ = |(a, b): (&&str, &&str)| a != b && !a.is_empty() && !b.is_empty();
                    let is_apart = changed.fields.iter().zip(&read.fields).any(differ);
                    let is_deeper = changed.fields.len() + usize::from(*is_inside) > read.fields.len();
                    changed.root == read.root && !is_apart && (!is_deeper || matches!(datum, Datum::Layout { .. }))
                };
                let is_changed = |changes: &Changes| changes.iter().any(reaches);
                self.loops.iter().rev().find(|(_, changes)| is_changed(changes)).map_or(function, |(label, _)| *label)
            }
            _ => function,
        };
        Some(own.max(of_operands))
    }
}

/// Whether a pointer follows from the counter of a loop and from what is fixed in it.
pub fn is_formula(datum: Var, label: Label, definitions: &Definitions, levels: &Levels) -> bool {
    match definitions.get(&datum) {
        _ if levels[&datum] < label => true,
        Some(Datum::Residue(_)) => true,
        Some(Datum::Position { position: Position::Code(_), .. }) => false,
        Some(step @ (Datum::Element { .. } | Datum::Position { .. } | Datum::Sought { .. })) => {
            step.operands().into_iter().all(|operand| is_formula(operand, label, definitions, levels))
        }
        _ => false,
    }
}
