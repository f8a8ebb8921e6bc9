//! Scheduling: gets each datum to the reverse sweep. It chooses by cost, and never changes a result.
//!
//! Takes transposed IR. A datum is either computed again where it is needed, or saved in a slot. Each function and each
//! iteration of a loop has one *frame* of slots, which is pushed when it ends.

use crate::ir::{Body, Datum, Function, Label, Position, Program, Stmt, Storage, Tables, Var};
use std::collections::{BTreeMap, BTreeSet};

pub fn schedule(program: &mut Program) {
    let Program { tables, main } = program;
    main.for_each(&mut |function: &mut Function| {
        let mut definitions = BTreeMap::new();
        function.body.walk(&mut |statement| {
            if let Stmt::Compute { out, datum } = statement {
                definitions.insert(*out, datum.clone());
            }
        });
        let mut pass = Pass { tables, owner: function.label, definitions, saved: BTreeSet::new() };
        pass.supply(&mut function.reverse);
        pass.save(&mut function.body, function.label);
    });
}

struct Pass<'a> {
    tables: &'a mut Tables,
    owner: Label,
    definitions: BTreeMap<Var, Datum>,
    saved: BTreeSet<Var>,
}

impl Pass<'_> {
    /// Whether a pointer is sure to lead out of the variables, so that it is the same in both sweeps.
    fn is_remote(&self, var: Var) -> bool {
        match self.definitions.get(&var) {
            Some(Datum::Follow { loads: true, .. }) => true,
            Some(Datum::Root(root)) => {
                self.tables[*root].owner != self.owner || self.tables[*root].storage == Storage::Captured
            }
            Some(datum) => datum.operands().first().is_some_and(|place| self.is_remote(*place)),
            None => false,
        }
    }

    fn is_recomputed(&self, var: Var) -> bool {
        match self.definitions.get(&var) {
            Some(Datum::Root(_) | Datum::Element { .. }) => !self.is_remote(var),
            Some(Datum::Follow { loads, .. }) => !loads,
            Some(Datum::Through { .. } | Datum::Field { .. }) => true,
            Some(Datum::Position { position: Position::Code(code), .. }) => {
                syn::parse2::<syn::LitInt>(code.clone()).is_ok()
            }
            Some(Datum::Position { .. }) => true,
            Some(Datum::Num(_) | Datum::Exponent(_) | Datum::Key(_)) | None => false,
        }
    }

    fn provide(&mut self, var: Var, statements: &mut Vec<Stmt>) {
        if !self.is_recomputed(var) {
            self.saved.insert(var);
            return;
        }
        let datum = self.definitions[&var].clone();
        datum.operands().into_iter().for_each(|operand| self.provide(operand, statements));
        statements.push(Stmt::Compute { out: var, datum });
    }

    /// Puts before each statement of the reverse sweep what it needs.
    fn supply(&mut self, body: &mut Body) {
        for mut statement in std::mem::take(&mut body.statements) {
            if let Stmt::Pull(linear) = &statement {
                linear.needs().into_iter().for_each(|var| self.provide(var, &mut body.statements));
            }
            statement.bodies_mut().into_iter().for_each(|inner| self.supply(inner));
            body.statements.push(statement);
        }
    }

    /// Gives a slot of `frame` to each datum that a body of the forward sweep must save.
    fn save(&mut self, body: &mut Body, frame: Label) {
        for mut statement in std::mem::take(&mut body.statements) {
            let (mut inner, mut defined) = (frame, Vec::new());
            match &statement {
                Stmt::Compute { out, .. } => defined.push(*out),
                Stmt::Linear(linear) => {
                    // A pullback is saved where it is made.
                    self.tables.slots.extend(linear.pullback().map(|pullback| (pullback, frame)));
                    defined.extend(linear.defines().into_iter().filter(|var| Some(*var) != linear.pullback()));
                }
                Stmt::Mark { tag, .. } => drop(self.tables.slots.insert(*tag, frame)),
                Stmt::Loop { label, count: Some(count), .. } => {
                    self.tables.slots.insert(count.total, frame);
                    inner = *label;
                }
                _ => {}
            }
            statement.bodies_mut().into_iter().for_each(|body| self.save(body, inner));
            body.statements.push(statement);
            for var in defined.into_iter().filter(|var| self.saved.contains(var)) {
                self.tables.slots.insert(var, frame);
                body.statements.push(Stmt::Save(var));
            }
        }
    }
}
