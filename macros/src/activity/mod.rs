//! Activity analysis: says which variables can carry a derivative.
//!
//! Takes primal IR, and fills in each variable's [`Activity`] and each call's gate. Most shadows need nothing from
//! it, since rustc infers their types from what defines them. A variable with several sources needs its type before
//! the later ones are checked, so it is *declared* with a flag: the disjunction of whatever may flow into it.
//! Where only a type can tell, the flag names the variables that decide it, and rustc settles it.

mod flows;

use crate::ir::{Callee, Flag, FlagId, Function, Label, Program, Rhs, Stmt, Tables, Var};
use flows::{Flows, Node};
use std::collections::{BTreeMap, BTreeSet};

pub fn analyse(program: &mut Program) {
    let Program { tables, main } = program;
    let flows = Flows::of(main, tables);
    let mut settled = loop {
        let certain = flows.certain(tables);
        for var in tables.vars() {
            tables[var].activity.is_certain = certain.contains(&Node::Value(var));
        }
        let flags = flows.declared().map(|var| (var, sources(&flows, &certain, var))).collect();
        let mut settled = Settled { flows: &flows, flags, known: BTreeMap::new() };
        // The type of an iterator depends on those of its shadows, and rustc needs it at once for the next method.
        let late: Vec<Var> = flows.chains().iter().flat_map(|call| settled.late_for(*call)).collect();
        if late.is_empty() {
            break settled;
        }
        late.into_iter().for_each(|var| tables[var].activity.is_certain = true);
    };
    for (var, flag) in settled.flags.clone() {
        tables[var].activity.declared = Some(exported(flag, tables[var].owner, &flows, tables));
    }
    gate_calls(main, &mut settled, tables);
}

/// The variables that `source` may flow into.
pub fn dependents(program: &Program, source: Var) -> BTreeSet<Var> {
    let reached = Flows::of(&program.main, &program.tables).reachable(Node::Value(source), &BTreeSet::new());
    reached.into_iter().filter_map(|node| if let Node::Value(var) = node { Some(var) } else { None }).collect()
}

/// Whether anything active flows into `var`.
///
/// A variable that `var` itself flows into cannot be asked, as its type waits for `var`'s. It is looked through.
fn sources(flows: &Flows, certain: &BTreeSet<Node>, var: Var) -> Flag {
    if certain.contains(&Node::Value(var)) {
        return Flag::Known(true);
    }
    let dependents = flows.reachable(Node::Value(var), certain);
    let (mut terms, mut seen) = (Vec::new(), BTreeSet::new());
    let mut open: Vec<(Node, Vec<FlagId>)> = vec![(Node::Value(var), vec![])];
    while let Some((node, conditions)) = open.pop() {
        for edge in flows.edges_into(node) {
            // Dropping a condition only makes more active, and keeps the formula small.
            let conditions: Vec<FlagId> = conditions.iter().copied().chain(edge.condition).take(2).collect();
            let source = match edge.from {
                from if certain.contains(&from) => Flag::Known(true),
                Node::Value(from) if from != var && !dependents.contains(&edge.from) => Flag::Live(from),
                from => {
                    if seen.insert((from, conditions.clone())) {
                        open.push((from, conditions));
                    }
                    continue;
                }
            };
            terms.push(Flag::all(conditions.into_iter().map(Flag::Id).chain([source])));
        }
    }
    Flag::any(terms)
}

/// The same flag, as the function `user` can name it.
fn exported(flag: Flag, user: Label, flows: &Flows, tables: &mut Tables) -> Flag {
    match flag {
        Flag::Live(var) => {
            let var = flows.original(var);
            if tables[var].owner == user {
                return Flag::Live(var);
            }
            let id = tables.exports.get(&var).copied().unwrap_or_else(|| tables.flag());
            tables.exports.insert(var, id);
            Flag::Id(id)
        }
        Flag::Any(flags) => Flag::Any(flags.into_iter().map(|flag| exported(flag, user, flows, tables)).collect()),
        Flag::All(flags) => Flag::All(flags.into_iter().map(|flag| exported(flag, user, flows, tables)).collect()),
        _ => flag,
    }
}

/// Finds the statement after which rustc knows whether a variable is active.
struct Settled<'a> {
    flows: &'a Flows,
    flags: BTreeMap<Var, Flag>,
    known: BTreeMap<Var, usize>,
}

impl Settled<'_> {
    /// The variables that flow into a call's result, and whose own flags wait for what comes after the call.
    fn late_for(&mut self, call: Var) -> Vec<Var> {
        let (at, mut open, mut seen, mut late) = (self.flows.position(call), vec![call], BTreeSet::new(), Vec::new());
        while let Some(var) = open.pop() {
            let Some(flag) = self.flags.get(&var).cloned() else {
                open.extend(self.flows.values_into(var).into_iter().filter(|from| seen.insert(*from)));
                continue;
            };
            for term in if let Flag::Any(terms) = flag { terms } else { vec![flag] } {
                let parts = if let Flag::All(parts) = term { parts } else { vec![term] };
                match parts[..] {
                    // Most methods take no `&mut self`, and then the rest of the term does not matter.
                    [Flag::Id(first), ..] if self.flows.is_lending(first) => {}
                    _ if parts.iter().any(|it| matches!(it, Flag::Id(id) if self.flows.flag_position(*id) > at)) => {
                        late.push(var);
                    }
                    [.., Flag::Live(from)] if self.flows.position(from) > at => late.push(var),
                    [.., Flag::Live(from)] if seen.insert(from) => open.push(from),
                    _ => {}
                }
            }
        }
        late
    }

    fn var(&mut self, var: Var) -> usize {
        if let Some(at) = self.known.get(&var) {
            return *at;
        }
        self.known.insert(var, usize::MAX);
        let inputs = match self.flags.get(&var).cloned() {
            Some(flag) => self.flag(&flag),
            None => self.flows.values_into(var).into_iter().map(|from| self.var(from)).max().unwrap_or(0),
        };
        let at = inputs.max(self.flows.position(var));
        self.known.insert(var, at);
        at
    }

    fn flag(&mut self, flag: &Flag) -> usize {
        match flag {
            Flag::Live(var) => self.var(*var),
            Flag::Id(id) => self.flows.flag_position(*id),
            Flag::Any(flags) | Flag::All(flags) => flags.iter().map(|flag| self.flag(flag)).max().unwrap_or(0),
            Flag::Known(_) | Flag::Not(_) | Flag::Loads(_) | Flag::Stable(_) | Flag::Idle(_) => 0,
            Flag::Lasts(_) | Flag::Frozen(_) => 0,
        }
    }
}

fn gate_calls(main: &mut Function, settled: &mut Settled, tables: &mut Tables) {
    main.for_each(&mut |function| {
        let user = function.label;
        function.body.walk_mut(&mut |statement| {
            if let Stmt::Let { rhs: Rhs::Liveness(_, flag), .. } = statement {
                *flag = exported(flag.clone(), user, settled.flows, tables);
            }
            let Stmt::Let { out, rhs: Rhs::Call(call), .. } = statement else { return };
            let Callee::Method { receiver, .. } = &call.callee else { return };
            let flows = settled.flows;
            // A closure is active for its captures, or else for the sake of the other arguments.
            let arguments =
                call.arguments.iter().filter_map(|argument| argument.var()).flat_map(|var| flows.captures_or_self(var));
            let inputs: Vec<Var> = receiver.shadow.iter().map(|(_, var)| *var).chain(arguments).collect();
            if inputs.iter().all(|var| settled.var(*var) < flows.position(*out)) {
                call.gate = Some(exported(Flag::any(inputs.into_iter().map(Flag::Live)), user, flows, tables));
            }
        });
    });
}
