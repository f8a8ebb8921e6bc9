//! What statements may do to the variables that are older than they are.

use super::{Definitions, root};
use crate::ir::{Class, Contents, Flag, Function, Linear, Loop, Rhs, Stmt, Storage, Tables, Var};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
pub struct Effects {
    pub mentioned: BTreeSet<Var>,
    /// The floats that are assigned, and that no pointer leads to.
    pub assigned: BTreeSet<Var>,
    /// The other variables through which a float may be written or moved.
    disturbed: BTreeSet<Var>,
    /// A closure may write whatever it can name.
    makes_closure: bool,
}

impl Effects {
    pub fn extend(&mut self, other: Effects) {
        self.mentioned.extend(other.mentioned);
        self.assigned.extend(other.assigned);
        self.disturbed.extend(other.disturbed);
        self.makes_closure |= other.makes_closure;
    }
}

pub struct Survey<'a> {
    tables: &'a Tables,
    definitions: &'a Definitions,
    /// The order in which variables are first set. A loop has the place of its `total`, and parameters have none.
    births: BTreeMap<Var, usize>,
    /// The temporaries that hold a shared reference to nothing but numbers.
    views: BTreeSet<Var>,
}

impl<'a> Survey<'a> {
    pub fn of(function: &Function, tables: &'a Tables, definitions: &'a Definitions) -> Self {
        let mut survey = Survey { tables, definitions, births: BTreeMap::new(), views: BTreeSet::new() };
        function.body.walk(&mut |statement| {
            let born = match statement {
                Stmt::Linear(linear) => linear.variables().1,
                Stmt::Loop(Loop { total, .. }) => *total,
                _ => None,
            };
            let Some(var) = born.filter(|var| !function.parameters.contains(&Some(*var))) else { return };
            let (count, is_view) = (survey.births.len(), matches!(statement, Stmt::Linear(l) if survey.makes_view(l)));
            if *survey.births.entry(var).or_insert(count) == count && is_view {
                survey.views.insert(var);
            }
        });
        survey
    }

    pub fn is_older(&self, var: Var, than: Var) -> bool {
        self.births.get(&var) < self.births.get(&than)
    }

    /// Whether the effects keep away from all the floats that could be reached before `start` was born.
    pub fn leaves_alone(&self, effects: &Effects, start: Var) -> bool {
        !effects.makes_closure && !effects.disturbed.iter().any(|var| self.is_older(*var, start))
    }

    fn is_view(&self, var: Var) -> bool {
        self.tables[var].contents == Contents::View || self.views.contains(&var)
    }

    /// Whether it defines a shared reference, as the type of the variable then is at every assignment.
    fn makes_view(&self, linear: &Linear) -> bool {
        match linear {
            Linear::Move { from: Some(from), .. } => self.is_view(*from),
            Linear::Read { out, .. } => self.tables[*out].class != Class::Float && self.only_reads(linear),
            _ => false,
        }
    }

    fn place(&self, linear: &Linear) -> Option<Var> {
        let place = match linear {
            Linear::Read { place, .. }
            | Linear::Write { place, .. }
            | Linear::Update { place, .. }
            | Linear::Capture { place, .. }
            | Linear::GiveBack { to: place, .. }
            | Linear::Seek { places: [place, _], .. } => place,
            _ => return None,
        };
        root(self.definitions, *place).map(|(var, _)| var)
    }

    fn only_reads(&self, linear: &Linear) -> bool {
        let (Linear::Read { out, by_reference, may_write, .. }, Some(var)) = (linear, self.place(linear)) else {
            return false;
        };
        let keeps = *by_reference == Flag::Known(true) || self.tables[*out].class == Class::Float;
        let has_numbers = self.tables[var].contents != Contents::Unknown || self.tables[var].class == Class::Float;
        self.is_view(var) || (has_numbers && keeps && !may_write)
    }

    pub fn mentions(&self, linear: &Linear) -> Vec<Var> {
        linear.variables().0.into_iter().chain(self.place(linear)).collect()
    }

    pub fn effects(&self, linear: &Linear) -> Effects {
        let (inputs, out) = linear.variables();
        let is_float = |var: &Var| self.tables[*var].class == Class::Float;
        let assigned = out.filter(|out| is_float(out) && self.tables[*out].storage == Storage::Local);
        let takes_floats = matches!(linear, Linear::Scalar { .. });
        let moved = inputs.into_iter().filter(|var| !takes_floats && !is_float(var) && !self.is_view(*var));
        let written = self.place(linear).filter(|_| !self.only_reads(linear));
        Effects {
            mentioned: self.mentions(linear).into_iter().chain(out).collect(),
            assigned: assigned.into_iter().collect(),
            disturbed: moved.chain(written).chain(out.filter(|_| assigned.is_none())).collect(),
            makes_closure: false,
        }
    }

    pub fn effects_within(&self, statement: &Stmt) -> Effects {
        let mut effects = match statement {
            Stmt::Linear(linear) => self.effects(linear),
            Stmt::Let { rhs: Rhs::Closure { .. }, .. } => Effects { makes_closure: true, ..Effects::default() },
            _ => Effects::default(),
        };
        let inner = statement.bodies().into_iter().flat_map(|body| &body.statements);
        inner.for_each(|statement| effects.extend(self.effects_within(statement)));
        effects
    }
}
