//! What a loop would read from the same shadows in each iteration, to find their buffers, is read before it.
//!
//! LLVM cannot do that, since it cannot tell that the loop's stores leave those shadows alone.

use super::Definitions;
use super::levels::Levels;
use crate::ir::{Body, Class, Datum, Function, Label, Stmt, Tables, Var};
use std::collections::BTreeSet;

pub fn hoist(function: &mut Function, tables: &mut Tables, definitions: &mut Definitions, levels: &mut Levels) {
    Pass { tables, definitions, levels }.body(&mut function.body);
}

struct Pass<'a> {
    tables: &'a mut Tables,
    definitions: &'a mut Definitions,
    levels: &'a mut Levels,
}

impl Pass<'_> {
    fn body(&mut self, body: &mut Body) {
        for mut statement in std::mem::take(&mut body.statements) {
            if let Stmt::Loop(repeated) = &mut statement {
                let mut inside = BTreeSet::new();
                repeated.body.walk(&mut |statement| match statement {
                    Stmt::Compute { out, .. } => inside.extend([*out]),
                    Stmt::Linear(linear) => inside.extend(linear.defines()),
                    _ => {}
                });
                self.extract(&mut repeated.body, (repeated.label, &mut inside), &mut body.statements);
            }
            statement.bodies_mut().into_iter().for_each(|inner| self.body(inner));
            body.statements.push(statement);
        }
    }

    /// The arithmetic that leads to a datum, if that can be repeated before the loop.
    fn steps(&self, var: Var, inside: &BTreeSet<Var>) -> Option<Vec<Stmt>> {
        if !inside.contains(&var) {
            return Some(vec![]);
        }
        let datum = self.definitions.get(&var)?;
        let is_arithmetic = match datum {
            // A variant that the value does not have may hold a pointer that has ended.
            Datum::Field { variant, .. } => variant.is_empty(),
            other => matches!(
                other,
                Datum::Root(_)
                    | Datum::Through { .. }
                    | Datum::Follow { loads: false, .. }
                    | Datum::Drawn { .. }
                    | Datum::Irregular { .. }
            ),
        };
        is_arithmetic.then_some(())?;
        let earlier: Option<Vec<_>> = datum.operands().into_iter().map(|it| self.steps(it, inside)).collect();
        Some([earlier?.concat(), vec![Stmt::Compute { out: var, datum: datum.clone() }]].concat())
    }

    fn extract(&mut self, body: &mut Body, (label, inside): (Label, &mut BTreeSet<Var>), before: &mut Vec<Stmt>) {
        for mut statement in std::mem::take(&mut body.statements) {
            statement.bodies_mut().into_iter().for_each(|inner| self.extract(inner, (label, inside), before));
            if let Stmt::Compute { out, datum } = &mut statement
                && let Datum::Key(place)
                | Datum::Follow { place, loads: true }
                | Datum::Layout { place, zeros: Some(_), found: None, .. } = *datum
                && self.levels[out] < label
                && let Some(steps) = self.steps(place, inside)
            {
                before.push(self.outside(*out, datum, steps));
                if !matches!(datum, Datum::Layout { .. }) {
                    inside.remove(out);
                    continue;
                }
            }
            body.statements.push(statement);
        }
    }

    /// Only in the loop is the type of an index known. So a layout stays there, and uses one that is found for `usize`s.
    fn outside(&mut self, mut out: Var, datum: &mut Datum, steps: Vec<Stmt>) -> Stmt {
        let mut early = datum.clone();
        if let (Datum::Layout { found, .. }, Datum::Layout { index, zeros, is_strided, .. }) = (datum, &mut early) {
            let (level, Some(zeros)) = (self.levels[&out], zeros.take()) else { unreachable!("the caller matched it") };
            out = self.tables.variable(self.tables[out].owner, Class::Unknown, self.tables[out].span);
            (*found, *index, *is_strided) = (Some(out), zeros, self.tables.flag());
            self.levels.insert(out, level);
            self.definitions.insert(out, early.clone());
        }
        Stmt::Hoisted { out, steps: Body::of(steps), datum: early }
    }
}
