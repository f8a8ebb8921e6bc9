//! What statements may do to the variables that are older than they are.

use super::{Definitions, linears, root};
use crate::intrinsics;
use crate::ir::{Callee, Class, Contents, Flag, Function, Linear, Loop, Proviso, Rhs, Stmt, Storage, Tables, Var};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
pub struct Effects {
    pub mentioned: BTreeSet<Var>,
    /// The floats that are assigned, and that no pointer leads to.
    pub assigned: BTreeSet<Var>,
    /// The other variables through which a float may be written or moved, each with what would rule that out.
    pub disturbed: BTreeSet<(Var, Option<Proviso>)>,
    /// Whether it makes a closure that may write whatever it can name.
    pub makes_closure: bool,
}

impl Effects {
    pub fn extend(&mut self, other: Effects) {
        self.mentioned.extend(other.mentioned);
        self.assigned.extend(other.assigned);
        self.disturbed.extend(other.disturbed);
        self.makes_closure |= other.makes_closure;
    }

    pub fn disturbs(&self, var: Var) -> bool {
        self.makes_closure || self.disturbed.iter().any(|(disturbed, _)| *disturbed == var)
    }
}

pub struct Survey<'a> {
    pub tables: &'a Tables,
    pub definitions: &'a Definitions,
    /// The order in which variables are first set. A loop has the place of its `total`, and parameters have none.
    births: BTreeMap<Var, usize>,
    /// The temporaries that hold a shared reference.
    views: BTreeSet<Var>,
    /// The references whose shadows nothing reads, since their targets are known.
    unused: BTreeSet<Var>,
    /// The shadow of each method's receiver, and what keeps the method from writing it.
    receivers: BTreeMap<Var, Proviso>,
    /// What reading each such shadow may do. The call does it, which may be some statements later.
    received: BTreeMap<Var, (Var, Option<Proviso>)>,
    /// For the result of a call of a closure or of `next`, the variable whose state the call may change.
    callees: BTreeMap<Var, (Var, Option<Proviso>)>,
    /// The results of operators, and of methods that are named like a float's.
    arithmetic: BTreeSet<Var>,
    /// The iterator of each variable that holds a loop's item.
    items: BTreeMap<Var, Var>,
}

impl<'a> Survey<'a> {
    pub fn of(function: &Function, tables: &'a Tables, definitions: &'a Definitions) -> Self {
        let (births, views, unused, receivers, received, callees, arithmetic, items) = Default::default();
        let mut survey =
            Survey { tables, definitions, births, views, unused, receivers, received, callees, arithmetic, items };
        let mut makes_closure = false;
        function.body.walk(&mut |statement| {
            if let Stmt::Linear(Linear::Move { to, from: Some(from) }) = statement
                && !tables[*to].is_mutable
            {
                survey.items.extend(survey.items.get(from).map(|iterator| (*to, *iterator)));
            }
            let born = match statement {
                Stmt::Linear(linear) => linear.variables().1,
                Stmt::Loop(Loop { total, .. }) => *total,
                Stmt::Let { out, rhs: Rhs::Call(call), .. } => return survey.note_callee(*out, &call.callee),
                Stmt::Let { rhs: Rhs::Closure { .. }, .. } => return makes_closure = true,
                _ => None,
            };
            let Some(var) = born.filter(|var| !function.parameters.contains(&Some(*var))) else { return };
            let (count, is_view) = (survey.births.len(), matches!(statement, Stmt::Linear(l) if survey.makes_view(l)));
            if *survey.births.entry(var).or_insert(count) == count && is_view {
                survey.views.insert(var);
            }
        });
        for read in linears(&function.body) {
            let receiver = read.variables().1.filter(|out| survey.receivers.contains_key(out));
            survey.received.extend(receiver.zip(survey.disturbance(read)));
        }
        if !makes_closure {
            survey.find_unused(function);
        }
        survey
    }

    fn note_callee(&mut self, out: Var, callee: &Callee) {
        let is_scalar =
            matches!(callee, Callee::Method { name, .. } if intrinsics::scalar(&name.to_string()).is_some());
        self.arithmetic
            .extend((is_scalar || matches!(callee, Callee::Operator(_)) || callee.is_fused("term")).then_some(out));
        match callee {
            Callee::Method { receiver, .. } => self.receivers.extend(receiver.shadow.iter().map(|(_, var)| {
                (*var, Proviso::Shared { receiver: *var, borrows: receiver.borrows, lends: receiver.lends })
            })),
            Callee::Closure(function, _) => self.callees.extend(function.var().map(|var| (out, (var, None)))),
            Callee::Next { iterator, is_direct, .. } => {
                self.callees.insert(out, (*iterator, is_direct.map(Proviso::Set)));
                self.items.insert(out, *iterator);
            }
            _ => {}
        }
    }

    fn find_unused(&mut self, function: &Function) {
        let mut used = BTreeSet::from([function.result]);
        for linear in linears(&function.body).into_iter().rev() {
            let is_pointer = |out: &Var| self.tables[*out].class == Class::Reference && !self.tables[*out].is_mutable;
            let out = linear.variables().1.filter(|_| matches!(linear, Linear::Move { .. } | Linear::Read { .. }));
            match out.filter(|out| is_pointer(out) && !used.contains(out)) {
                Some(out) => drop(self.unused.insert(out)),
                None => used.extend(self.mentions(linear)),
            }
        }
    }

    pub fn is_older(&self, var: Var, than: Var) -> bool {
        self.births.get(&var) < self.births.get(&than)
    }

    /// What must hold for the effects to keep away from all the floats that could be reached before `start` was born.
    pub fn leaves_alone(&self, effects: &Effects, start: Var, but: &BTreeSet<Var>) -> Option<BTreeSet<Proviso>> {
        let older = effects.disturbed.iter().filter(|(var, _)| self.is_older(*var, start) && !but.contains(var));
        older.map(|(_, proviso)| *proviso).collect::<Option<_>>().filter(|_| !effects.makes_closure)
    }

    pub fn is_view(&self, var: Var) -> bool {
        self.tables[var].contents == Contents::View || self.views.contains(&var)
    }

    /// Whether it defines a shared reference, as the type of the variable then is at every assignment.
    fn makes_view(&self, linear: &Linear) -> bool {
        match linear {
            Linear::Move { from: Some(from), .. } => self.is_view(*from),
            Linear::Read { by_reference: Flag::Known(true), may_write, .. } => !may_write,
            _ => false,
        }
    }

    /// The variable that a statement's place is a part of.
    pub fn root(&self, linear: &Linear) -> Option<Var> {
        root(self.definitions, linear.place()?).map(|(var, _)| var)
    }

    pub fn is_arithmetic(&self, call: Var) -> bool {
        self.arithmetic.contains(&call)
    }

    pub fn iterator_of(&self, item: Var) -> Option<Var> {
        self.items.get(&item).copied()
    }

    pub fn is_used(&self, linear: &Linear) -> bool {
        linear.variables().1.is_none_or(|out| !self.unused.contains(&out))
    }

    pub fn mentions(&self, linear: &Linear) -> Vec<Var> {
        let (inputs, out) = linear.variables();
        let callee = out.and_then(|out| self.callees.get(&out)).map(|(callee, _)| *callee);
        let given = if let Linear::GiveBack { from, .. } = linear { root(self.definitions, *from) } else { None };
        inputs.into_iter().chain(self.root(linear)).chain(callee).chain(given.map(|(var, _)| var)).collect()
    }

    /// How a statement may write or move its place.
    fn disturbance(&self, linear: &Linear) -> Option<(Var, Option<Proviso>)> {
        let var = self.root(linear).filter(|var| !self.is_view(*var))?;
        match linear {
            // A closure is called through a shared borrow, which stands for whatever its kind needs.
            Linear::Read { out, .. } if self.callees.values().any(|(callee, _)| callee == out) => {
                (self.tables[*out].contents != Contents::View).then_some((var, None))
            }
            Linear::Read { by_reference: Flag::Known(true), may_write, .. } => may_write.then_some((var, None)),
            Linear::Read { out, .. } if self.tables[*out].class == Class::Float || self.is_view(*out) => None,
            Linear::Read { out, .. } => {
                Some((var, Some(self.receivers.get(out).copied().unwrap_or(Proviso::Flat(*out)))))
            }
            Linear::Seek { lends, pins, .. } => lends.then_some((var, Some(Proviso::Unset(*pins)))),
            _ => Some((var, None)),
        }
    }

    pub fn effects(&self, linear: &Linear) -> Effects {
        if !self.is_used(linear) {
            return Effects::default();
        }
        let (inputs, out) = linear.variables();
        let is_float = |var: &Var| self.tables[*var].class == Class::Float;
        let assigned = out.filter(|out| is_float(out) && self.tables[*out].storage == Storage::Local);
        let takes_floats = matches!(linear, Linear::Scalar { .. });
        let received = inputs.first().and_then(|receiver| self.received.get(receiver)).copied();
        let moved = inputs.into_iter().filter(|var| !takes_floats && !is_float(var) && !self.is_view(*var));
        let callee = out.and_then(|out| self.callees.get(&out)).copied();
        let written = out.filter(|_| assigned.is_none()).map(|var| (var, None)).into_iter().chain(callee);
        Effects {
            mentioned: self.mentions(linear).into_iter().chain(out).collect(),
            assigned: assigned.into_iter().collect(),
            disturbed: moved
                .map(|var| (var, (self.tables[var].class != Class::Reference).then_some(Proviso::Flat(var))))
                .chain(written)
                .chain(received)
                .chain(self.disturbance(linear))
                .collect(),
            makes_closure: false,
        }
    }

    /// The variables from around a closure that it mentions, if it disturbs none.
    pub fn only_read_by(&self, closure: &Function) -> Option<Vec<Var>> {
        let mut own = Effects::default();
        closure.body.statements.iter().for_each(|statement| own.extend(self.effects_within(statement)));
        let is_outside = |var: &Var| self.tables[*var].owner != closure.label;
        let disturbs = own.makes_closure || own.disturbed.iter().any(|(var, _)| is_outside(var));
        (!disturbs && closure.outlined.is_none()).then(|| own.mentioned.into_iter().filter(is_outside).collect())
    }

    pub fn effects_within(&self, statement: &Stmt) -> Effects {
        let mut effects = match statement {
            Stmt::Linear(linear) => self.effects(linear),
            Stmt::Let { rhs: Rhs::Closure { function, .. }, .. } => Effects {
                mentioned: function.only_reads.iter().flatten().copied().collect(),
                makes_closure: function.only_reads.is_none(),
                ..Effects::default()
            },
            _ => Effects::default(),
        };
        let inner = statement.bodies().into_iter().flat_map(|body| &body.statements);
        inner.for_each(|statement| effects.extend(self.effects_within(statement)));
        effects
    }
}
