//! Which data are computed again, and which are saved.

use super::Definitions;
use super::levels::Levels;
use crate::ir::{Body, Class, Contents, Datum, Function, Label, Loop, Position, Stmt, Storage, Tables, Unloop, Var};
use std::collections::{BTreeMap, BTreeSet};

pub fn choose(
    function: &mut Function,
    tables: &mut Tables,
    definitions: &Definitions,
    levels: &Levels,
    recompute: bool,
) {
    let is_steady = |var: &Var| {
        tables[*var].class == Class::Reference && !tables[*var].is_mutable && tables[*var].activity.declared.is_none()
    };
    let (steady, saved, identities) = (tables.vars().filter(is_steady).collect(), BTreeSet::new(), BTreeMap::new());
    let mut pass = Pass { tables, owner: function.label, definitions, levels, recompute, saved, identities, steady };
    pass.supply(&mut function.reverse);
    pass.save(&mut function.body, (function.label, function.label));
}

struct Pass<'a> {
    tables: &'a mut Tables,
    owner: Label,
    definitions: &'a Definitions,
    levels: &'a Levels,
    recompute: bool,
    saved: BTreeSet<Var>,
    /// The first datum that is saved in each frame with each identity.
    identities: BTreeMap<(Label, String), Var>,
    /// The variables that hold the same pointer from when they are made.
    steady: BTreeSet<Var>,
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

    /// How many data must be saved at `level` for this one.
    fn cost(&self, var: Var, level: Label) -> usize {
        match self.is_recomputed(var) {
            true => self.operands_cost(var, level),
            false => usize::from(
                self.levels[&var] == level
                    && !matches!(self.definitions.get(&var), Some(Datum::Residue(_) | Datum::Irregular { .. })),
            ),
        }
    }

    fn operands_cost(&self, var: Var, level: Label) -> usize {
        self.definitions[&var].operands().into_iter().map(|operand| self.cost(operand, level)).sum()
    }

    fn is_recomputed(&self, var: Var) -> bool {
        let Some(datum) = self.definitions.get(&var) else { return false };
        match datum {
            Datum::Root(_) => !self.is_remote(var),
            Datum::Follow { loads, .. } => !loads,
            Datum::Through { .. }
            | Datum::Field { .. }
            | Datum::Literal(_)
            | Datum::Lane { .. }
            | Datum::Drawn { .. }
            | Datum::Tabled { .. }
            | Datum::Sought { .. } => true,
            Datum::Element { place, position } => {
                let level = self.levels[&var];
                // The elements of one slice share its slot.
                let is_shared = self.cost(*position, level) == 0 && self.shared_path(*place).is_some();
                !self.is_remote(var) || (self.recompute && (is_shared || self.operands_cost(var, level) <= 1))
            }
            // A layout is larger than the pointer that it stands for.
            Datum::Strided { layout, .. } => {
                self.recompute
                    && self.levels[layout] < self.levels[&var]
                    && self.operands_cost(var, self.levels[&var]) == 0
            }
            Datum::Position { position: Position::Code(_), .. } => false,
            Datum::Position { .. } => self.recompute && self.operands_cost(var, self.levels[&var]) <= 1,
            Datum::Reread { spare, .. } if matches!(self.definitions[spare], Datum::Tabled { .. }) => true,
            // Of a single float, the view and the index cost more than it does.
            Datum::Reread { source, .. } => {
                self.recompute && source.iter().flatten().all(|part| self.cost(*part, self.levels[&var]) == 0)
            }
            Datum::Num { .. }
            | Datum::Integer(_)
            | Datum::View(_)
            | Datum::Spare { .. }
            | Datum::Key(_)
            | Datum::Table { .. }
            | Datum::Entered { .. }
            | Datum::Layout { .. }
            | Datum::Row(_)
            | Datum::Irregular { .. }
            | Datum::Residue(_) => false,
        }
    }

    fn steady_root(&self, place: Var) -> Option<Var> {
        let Datum::Root(root) = self.definitions.get(&place)? else { return None };
        self.steady.contains(root).then_some(*root)
    }

    /// The steps from a shared reference to a datum. No other is sure to lead to the same place at every depth.
    fn shared_path(&self, var: Var) -> Option<String> {
        let (step, from) = match self.definitions.get(&var)? {
            Datum::Follow { place, .. } => ("target", place),
            Datum::Key(place) => ("key", place),
            Datum::Through { place, .. } => ("inside", place),
            Datum::Field { place, variant, name } if variant.is_empty() => (name.as_str(), place),
            _ => {
                let root = self.steady_root(var).filter(|root| self.tables[*root].contents == Contents::View)?;
                return Some(root.0.to_string());
            }
        };
        let kind = if matches!(self.definitions[&var], Datum::Field { .. }) { "field " } else { "" };
        Some(format!("{kind}{step} of {}", self.shared_path(*from)?))
    }

    /// A text that two data share only if they are equal, where they have one frame.
    fn identity(&self, var: Var) -> Option<String> {
        Some(match self.definitions.get(&var)? {
            Datum::Num { identity, .. } => format!("value {}", identity.as_ref()?),
            Datum::Integer(leaf) => format!("integer {}", leaf.identity),
            Datum::View(leaf) => format!("view {}", leaf.identity),
            Datum::Spare { num, stable, idle } => format!("{stable:?} {idle:?} {}", self.identity(*num)?),
            Datum::Follow { place, .. } if self.steady_root(*place).is_some() => {
                format!("target of {}", self.steady_root(*place)?.0)
            }
            Datum::Follow { .. } | Datum::Key(_) => self.shared_path(var)?,
            _ => return None,
        })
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
            if let Stmt::Unloop(Unloop { lanes: Some(lanes), .. }) = &mut statement {
                lanes.streams.iter().for_each(|stream| self.provide(stream.start, &mut lanes.opening.statements));
            }
            statement.bodies_mut().into_iter().for_each(|inner| self.supply(inner));
            body.statements.push(statement);
        }
    }

    /// Gives a slot to each datum that a body of the forward sweep must save. `frame` is the innermost, for the data of `level`.
    fn save(&mut self, body: &mut Body, (level, mut frame): (Label, Label)) {
        for mut statement in std::mem::take(&mut body.statements) {
            let (mut inner, mut defined) = ((level, frame), Vec::new());
            match &statement {
                Stmt::Compute { out, .. } | Stmt::Hoisted { out, .. } => defined.push(*out),
                Stmt::Linear(linear) => {
                    // A pullback is saved where it is made.
                    self.tables.slots.extend(linear.pullback().map(|pullback| (pullback, frame)));
                    defined.extend(linear.defines().into_iter().filter(|var| Some(*var) != linear.pullback()));
                }
                Stmt::Open(own) => frame = *own,
                Stmt::Mark { tag, .. } => drop(self.tables.slots.insert(*tag, frame)),
                Stmt::Loop(Loop { label, total: Some(total), mark, .. }) => {
                    self.tables.slots.extend([*total].into_iter().chain(*mark).map(|datum| (datum, frame)));
                    inner = (*label, *label);
                }
                _ => {}
            }
            statement.bodies_mut().into_iter().for_each(|body| self.save(body, inner));
            body.statements.push(statement);
            for var in defined.into_iter().filter(|var| self.saved.contains(var)) {
                let frame = if self.levels[&var] == level { frame } else { self.levels[&var] };
                self.tables.slots.insert(var, frame);
                if let Some(identity) = self.identity(var).filter(|_| self.recompute) {
                    let first = *self.identities.entry((frame, identity)).or_insert(var);
                    self.tables.twins.extend((first != var).then_some((var, first)));
                }
                body.statements.push(Stmt::Save(var));
            }
        }
    }
}
