//! The graph of where activity can go.

use crate::intrinsics;
use crate::ir::{Atom, Body, Call, Callee, Class, FlagId, Function, Label, Place, Rhs, Stmt, Tables, Var};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Node {
    /// The variable is active.
    Value(Var),
    /// An active value is written through a `&mut` that the variable holds, or passed to a closure that it holds.
    Sink(Var),
}

use Node::{Sink, Value};

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: Node,
    pub condition: Option<FlagId>,
}

#[derive(Default)]
pub struct Flows {
    into: BTreeMap<Node, Vec<Edge>>,
    /// With each target, whether activity is sure to pass, whatever the types are.
    out_of: BTreeMap<Node, Vec<(Node, bool)>>,
    active: Vec<Node>,
    /// The variables that may need a flag, and whether each can do without if it has one source.
    declarations: BTreeMap<Var, bool>,
    originals: BTreeMap<Var, Var>,
    captures: BTreeMap<Var, BTreeSet<Var>>,
    /// The variables that a closure was moved to, or that borrow one.
    holders: BTreeSet<Var>,
    /// The variables that evidently hold a `&mut`.
    lenders: BTreeSet<Var>,
    positions: BTreeMap<Var, usize>,
    flag_positions: BTreeMap<FlagId, usize>,
    position: usize,
    lending: BTreeSet<FlagId>,
    /// Each result of a function that may hold a `&mut` that it was lent, and whether the function takes that as active.
    loans: Vec<(Var, Var, Option<FlagId>)>,
    chains: Vec<Var>,
    /// Every variable that was used so far. A closure captures those of its body that are not its own.
    used: Vec<Var>,
}

impl Flows {
    pub fn of(main: &Function, tables: &Tables) -> Flows {
        let mut flows = Flows::default();
        flows.active.extend(main.parameters.iter().flatten().chain([&main.result]).map(|var| Value(*var)));
        flows.declarations.insert(main.result, false);
        if tables[main.result].class == Class::Unknown {
            flows.active.push(Sink(main.result));
        }
        flows.body(&main.body, tables);
        flows.return_loans(tables);
        flows
    }

    /// What is lent to a Const parameter stays constant, unless something is evidently written through the result.
    fn return_loans(&mut self, tables: &Tables) {
        for (out, input, accepts) in self.loans.clone() {
            self.edge(Sink(out), Sink(input), accepts, true);
        }
        let written = self.closure(tables.vars().map(Value).chain(self.active.clone()).collect(), |_, is_sure| is_sure);
        for (out, input, _) in
            std::mem::take(&mut self.loans).into_iter().filter(|loan| written.contains(&Sink(loan.0)))
        {
            self.edge(Sink(out), Sink(input), None, true);
        }
    }

    pub fn edges_into(&self, node: Node) -> &[Edge] {
        self.into.get(&node).map_or(&[], Vec::as_slice)
    }

    pub fn values_into(&self, var: Var) -> Vec<Var> {
        let value = |edge: &Edge| if let Value(from) = edge.from { Some(from) } else { None };
        self.edges_into(Value(var)).iter().filter_map(value).collect()
    }

    pub fn declared(&self) -> impl Iterator<Item = Var> {
        let is_needed = |(var, is_exact): &(&Var, &bool)| !**is_exact || self.edges_into(Value(**var)).len() > 1;
        self.declarations.iter().filter(is_needed).map(|(var, _)| *var)
    }

    /// The variable that a `move` closure's is a copy of.
    pub fn original(&self, var: Var) -> Var {
        self.originals.get(&var).map_or(var, |original| self.original(*original))
    }

    pub fn captures_or_self(&self, var: Var) -> Vec<Var> {
        self.captures.get(&var).map_or(vec![var], |captures| captures.iter().copied().collect())
    }

    /// The results of the methods that are taken to return an iterator.
    pub fn chains(&self) -> &[Var] {
        &self.chains
    }

    /// Whether a flag says that a method takes `&mut self`, where its name does not suggest so.
    pub fn is_lending(&self, flag: FlagId) -> bool {
        self.lending.contains(&flag)
    }

    pub fn position(&self, var: Var) -> usize {
        self.positions.get(&var).copied().unwrap_or(0)
    }

    pub fn flag_position(&self, flag: FlagId) -> usize {
        self.flag_positions.get(&flag).copied().unwrap_or(usize::MAX)
    }

    /// The nodes that are active whatever the types are.
    pub fn certain(&self, tables: &Tables) -> BTreeSet<Node> {
        let marked = tables.vars().filter(|var| tables[*var].activity.is_certain).map(Value);
        self.closure(self.active.iter().copied().chain(marked).collect(), |_, is_sure| is_sure)
    }

    /// The nodes that `start` can make active, short of those that are already.
    pub fn reachable(&self, start: Node, certain: &BTreeSet<Node>) -> BTreeSet<Node> {
        self.closure(vec![start], |to, _| !certain.contains(&to))
    }

    fn closure(&self, mut open: Vec<Node>, follows: impl Fn(Node, bool) -> bool) -> BTreeSet<Node> {
        let mut found: BTreeSet<Node> = open.iter().copied().collect();
        while let Some(node) = open.pop() {
            let next = self.out_of.get(&node).into_iter().flatten();
            open.extend(next.filter(|(to, is_sure)| follows(*to, *is_sure) && found.insert(*to)).map(|(to, _)| *to));
        }
        found
    }

    fn edge(&mut self, from: Node, to: Node, condition: Option<FlagId>, is_sure: bool) {
        self.used.extend([from, to].map(|(Value(var) | Sink(var))| var));
        self.into.entry(to).or_default().push(Edge { from, condition });
        self.out_of.entry(from).or_default().push((to, is_sure));
    }

    fn may_flow(&mut self, from: Node, to: Node) {
        self.edge(from, to, None, false);
    }

    fn holds_closure(&self, var: Var) -> bool {
        self.captures.contains_key(&var) || self.holders.contains(&var)
    }

    /// `to` takes over a value, with whatever that borrows.
    fn moves(&mut self, from: Var, to: Var, is_sure: bool, tables: &Tables) {
        self.edge(Value(from), Value(to), None, is_sure);
        if is_sure && self.holds_closure(from) {
            self.holders.insert(to);
        }
        if tables[from].class != Class::Float && tables[to].class != Class::Float {
            self.edge(Sink(to), Sink(from), None, true);
            let is_handed_on = is_sure || tables[to].class == Class::Reference;
            self.lenders.extend((is_handed_on && self.lenders.contains(&from)).then_some(to));
        }
    }

    fn reads(&mut self, place: &Place, out: Var, tables: &Tables) {
        self.moves(place.root, out, place.follows_root(), tables);
    }

    /// `source` is written to a place, if `condition` holds.
    fn writes(&mut self, source: Node, place: &Place, condition: Option<FlagId>, tables: &Tables) {
        let root = &tables[place.root];
        if root.is_mutable && (root.class != Class::Reference || place.steps.is_empty()) {
            self.edge(source, Value(place.root), condition, condition.is_none());
        }
        if root.class != Class::Float {
            self.edge(source, Sink(place.root), condition, condition.is_none());
        }
    }

    /// What is read through a chosen `&mut` is active if any of its targets is, and may be written back to any.
    fn share_targets(&mut self, chosen: Var) {
        let sources = self.values_into(chosen);
        if sources.len() > 1 && self.lenders.contains(&chosen) {
            sources.into_iter().for_each(|source| self.may_flow(Value(source), Sink(chosen)));
        }
    }

    fn body(&mut self, body: &Body, tables: &Tables) {
        body.walk(&mut |statement| {
            self.position += 1;
            match statement {
                Stmt::Let { out, rhs, .. } => {
                    self.rhs(*out, rhs, tables);
                    self.positions.insert(*out, self.position);
                }
                Stmt::Define { to, from: Atom::Var(from) } => self.moves(*from, *to, true, tables),
                Stmt::Declare { var, is_exact, .. } => {
                    self.declarations.insert(*var, *is_exact);
                    self.positions.insert(*var, self.position);
                    self.share_targets(*var);
                }
                Stmt::Assign { place, value, .. } | Stmt::Update { place, value, .. } => {
                    self.used.push(place.root);
                    if let Some(value) = value.var() {
                        self.writes(Value(value), place, None, tables);
                        if tables[value].class != Class::Float {
                            self.may_flow(Sink(place.root), Sink(value));
                        }
                        // It takes the place of a `&mut` whose target may be active, so its own needs a shadow.
                        if self.lenders.contains(&value) {
                            self.lenders.insert(place.root);
                            self.may_flow(Value(place.root), Sink(value));
                        }
                    }
                }
                _ => {}
            }
        });
    }

    fn rhs(&mut self, out: Var, rhs: &Rhs, tables: &Tables) {
        match rhs {
            Rhs::Read(place) | Rhs::Bound { place, .. } => self.reads(place, out, tables),
            Rhs::Borrow { place, is_mutable } => {
                self.reads(place, out, tables);
                if *is_mutable {
                    self.writes(Sink(out), place, None, tables);
                    self.lenders.insert(out);
                }
            }
            Rhs::Scalar { arguments, .. } => {
                for argument in arguments.iter().filter_map(Atom::var) {
                    self.edge(Value(argument), Value(out), None, tables[argument].class == Class::Float);
                }
            }
            Rhs::Tuple(_) => drop(self.declarations.insert(out, false)),
            Rhs::Capture(original) => {
                self.originals.insert(out, *original);
                self.moves(*original, out, true, tables);
                self.edge(Value(out), Value(*original), None, true);
            }
            Rhs::Call(call) => self.call(out, call, tables),
            Rhs::Closure { function, .. } => self.closure_of(out, function, tables),
            Rhs::Function(_) => {
                self.declarations.insert(out, false);
                self.captures.insert(out, BTreeSet::new());
                self.edge(Sink(out), Value(out), None, true);
            }
            Rhs::Opaque { .. } | Rhs::Liveness(..) | Rhs::Construct(_) | Rhs::GiveBack { .. } => {}
        }
    }

    fn call(&mut self, out: Var, call: &Call, tables: &Tables) {
        let mut inputs: Vec<(Var, Option<FlagId>)> = Vec::new();
        for (index, input) in call.inputs().into_iter().enumerate() {
            let accepts = call.accepts.get(index).copied().flatten();
            self.flag_positions.extend(accepts.map(|flag| (flag, self.position)));
            inputs.extend(input.map(|var| (var, accepts)));
        }
        self.flag_positions.extend(call.feeds.map(|flag| (flag, self.position)));
        match &call.callee {
            Callee::Method { receiver, name, .. } => {
                let name = name.to_string();
                self.chains.extend((intrinsics::adapts(&name) || intrinsics::starts_a_chain(&name)).then_some(out));
                self.lenders.extend(name.ends_with("_mut").then_some(out));
                self.lending.extend((!name.ends_with("_mut")).then_some(receiver.lends));
                self.flag_positions.insert(receiver.lends, self.position);
                if let Some((place, var)) = &receiver.shadow {
                    self.reads(place, *var, tables);
                    if receiver.may_lend {
                        self.writes(Sink(*var), place, Some(receiver.lends), tables);
                    }
                }
            }
            Callee::Function(path)
                if path
                    .path
                    .segments
                    .last()
                    .is_some_and(|last| crate::intrinsics::makes_an_iterator(&last.ident.to_string())) =>
            {
                self.chains.push(out);
            }
            Callee::Closure(Atom::Var(function), _) | Callee::Next { iterator: function, .. } => {
                inputs.push((*function, None))
            }
            _ => {}
        }
        let is_operator = matches!(call.callee, Callee::Operator(_));
        for (index, (input, accepts)) in inputs.iter().copied().enumerate() {
            // What a method returns is taken to be no closure, so its caller cannot reach one that went in.
            if self.captures.contains_key(&input) && matches!(call.callee, Callee::Method { .. }) {
                self.may_flow(Value(input), Value(out));
            } else if self.lenders.contains(&input) && matches!(call.callee, Callee::Function(_)) {
                self.may_flow(Value(input), Value(out));
                if tables[out].class != Class::Float {
                    self.loans.push((out, input, accepts));
                    self.lenders.extend((tables[out].class == Class::Reference).then_some(out));
                }
            } else {
                self.moves(input, out, false, tables);
            }
            if is_operator || tables[input].class == Class::Float {
                continue;
            }
            // A callee may feed a closure its own results.
            let others = inputs.iter().enumerate().filter(|(other, _)| *other != index || self.holds_closure(input));
            for other in others.map(|(_, (other, _))| *other).collect::<Vec<_>>() {
                self.edge(Value(other), Sink(input), call.feeds.filter(|_| other == input).or(accepts), false);
            }
        }
    }

    fn closure_of(&mut self, out: Var, function: &Function, tables: &Tables) {
        let first = self.used.len();
        self.body(&function.body, tables);
        let is_outside = |owner: Label| owner < function.label;
        let captures: BTreeSet<Var> =
            self.used[first..].iter().copied().filter(|var| is_outside(tables[*var].owner)).collect();
        for capture in &captures {
            self.edge(Value(*capture), Value(out), None, tables[*capture].class == Class::Float);
        }
        for parameter in function.parameters.iter().flatten() {
            if tables[*parameter].activity.is_certain {
                self.edge(Sink(out), Value(out), None, true);
                continue;
            }
            self.edge(Sink(out), Value(*parameter), None, true);
            self.edge(Value(*parameter), Value(out), None, true);
        }
        self.declarations.extend([(out, false), (function.result, false)]);
        self.captures.insert(out, captures);
    }
}
