//! Early reversal: where the seed is known before a statement runs, the statement is reversed at once.
//!
//! The pass goes backwards through a body as the reverse sweep would, with each adjoint as a known multiple of the
//! function's seed or as unknown. A loop that only adds to sums with known adjoints reverses each iteration as it ends,
//! and needs no tape. A call whose result has a known adjoint is told it, and may run both its sweeps together.
//!
//! Both leave adjoints in what they read while the forward sweep goes on, so nothing after them may write or move it.

use super::Definitions;
use super::effects::{Effects, Survey};
use super::scratch;
use super::seeds::{After, Seeds};
use crate::ir::{Body, Callee, Early, FlagId, Function, Label, Linear, Loop, Proviso, Rhs, Seed, Stmt, Tables, Var};
use std::collections::{BTreeMap, BTreeSet};

pub fn reverse(function: &mut Function, tables: &mut Tables, definitions: &Definitions) {
    if !tables.is_real(function.result) {
        return;
    }
    each_operator(function, |flag| *flag = Some(tables.flag()));
    let seeds = Seeds::of(function, Survey::of(function, tables, definitions));
    let own = Seed { scale: 1.0, factors: vec![], floats: vec![] };
    let mut after = After { adjoints: [(function.result, Some(own))].into(), ..After::default() };
    let targets = [(function.label, after.clone())].into();
    let mut pass = Pass { seeds, targets, provisos: BTreeSet::new(), asked: BTreeSet::new() };
    pass.body(&mut function.body, &mut after, true);
    let asked = pass.asked;
    each_operator(function, |flag| *flag = flag.filter(|flag| asked.contains(flag)));
}

fn each_operator(function: &mut Function, mut change: impl FnMut(&mut Option<FlagId>)) {
    function.body.walk_mut(&mut |statement| match statement {
        Stmt::Let { rhs: Rhs::Call(call), .. } if matches!(call.callee, Callee::Operator(_)) => {
            change(&mut call.has_floats)
        }
        _ => {}
    });
}

/// Gives each loop that is reversed early its copy of the reverse sweep.
pub fn attach(function: &mut Function) {
    let mut reverses = BTreeMap::new();
    function.reverse.walk(&mut |statement| {
        if let Stmt::Unloop(unloop) = statement {
            reverses.insert(unloop.label, unloop);
        }
    });
    function.body.walk_mut(&mut |statement| {
        if let Stmt::Loop(Loop { label, early: Some(early), .. }) = statement {
            (early.reverse, early.lanes) = (reverses[label].body.clone(), reverses[label].lanes.clone());
        }
    });
}

struct Pass<'a> {
    seeds: Seeds<'a>,
    /// What follows each block that can be left.
    targets: BTreeMap<Label, After>,
    /// Those of the early loops around.
    provisos: BTreeSet<Proviso>,
    /// The operators' flags that some seed depends on.
    asked: BTreeSet<FlagId>,
}

fn is_known_at(seed: &Seed, born: usize) -> bool {
    seed.factors.iter().all(|factor| factor.born <= born)
}

impl Pass<'_> {
    /// Goes back through a body. Unless it `commits`, it only finds the adjoints before it.
    fn body(&mut self, body: &mut Body, after: &mut After, commits: bool) {
        let mut seeds_of_calls = BTreeMap::new();
        for statement in body.statements.iter_mut().rev() {
            match statement {
                Stmt::Linear(linear) => {
                    let call = if let Linear::Call { out, .. } = linear { Some(*out) } else { None };
                    let seed = call.and_then(|out| self.seeds.adjoint(out, after)?);
                    self.seeds.pass(linear, after);
                    if let (Some(out), Some(seed), true) = (call, seed, commits) {
                        seeds_of_calls.extend(self.for_call(out, seed, after).map(|seed| (out, seed)));
                    }
                }
                Stmt::Let { out, rhs: Rhs::Call(call), .. } if commits => {
                    use Callee::{Associated, Function, Method};
                    let is_named = matches!(call.callee, Function(_) | Associated { .. } | Method { .. });
                    call.seed = seeds_of_calls.remove(out).filter(|_| is_named);
                    self.asked.extend(call.seed.iter().flat_map(|seed| &seed.floats));
                }
                Stmt::Let { rhs: Rhs::Closure { .. }, .. } => {
                    after.effects.extend(self.seeds.survey.effects_within(statement))
                }
                Stmt::Exit { label, .. } => *after = self.targets[label].clone(),
                Stmt::Block { label, body, .. } => {
                    self.targets.extend(label.map(|label| (label, after.clone())));
                    self.body(body, after, commits);
                }
                Stmt::Branch { .. } | Stmt::Bind { .. } => {
                    let matched = matches!(statement, Stmt::Bind { .. }).then(|| after.clone());
                    let arms = statement.bodies_mut().into_iter().map(|arm| {
                        let mut before = after.clone();
                        self.body(arm, &mut before, commits);
                        before
                    });
                    *after = arms.chain(matched).reduce(After::join).unwrap_or_default();
                }
                Stmt::Loop(_) => {
                    let (own, exits) = (self.seeds.survey.effects_within(statement), statement.exits());
                    let ends = exits.iter().map(|label| self.targets[label].clone());
                    let mut before = ends.fold(after.clone(), After::join);
                    let Stmt::Loop(repeated) = statement else { continue };
                    let sums = self.repetition(repeated, &own, &before, commits).unwrap_or_default();
                    before.adjoints.extend(own.mentioned.difference(&sums).map(|var| (*var, None)));
                    before.effects.extend(own);
                    *after = before;
                }
                _ => {}
            }
        }
    }

    /// Whether a call runs both sweeps is part of its type, so it can depend on flags only.
    fn for_call(&self, out: Var, mut seed: Seed, after: &After) -> Option<Seed> {
        let own = self.seeds.survey.leaves_alone(&after.effects, out, &BTreeSet::new())?;
        for proviso in own.union(&self.provisos) {
            let Proviso::Set(flag) = proviso else { return None };
            seed.floats.extend((!seed.floats.contains(flag)).then_some(*flag));
        }
        is_known_at(&seed, out.0).then_some(seed)
    }

    /// Reverses a loop early if it can be. It returns the sums, whose adjoints are the same before it as after it.
    fn repetition(
        &mut self,
        repeated: &mut Loop,
        own: &Effects,
        after: &After,
        commits: bool,
    ) -> Option<BTreeSet<Var>> {
        let (start, survey) = (repeated.total?, &self.seeds.survey);
        let older = |vars: &BTreeSet<Var>| -> BTreeSet<Var> {
            vars.iter().copied().filter(|var| survey.is_older(*var, start)).collect()
        };
        let sums = older(&own.assigned);
        let read = &older(&own.mentioned) - &sums;
        read.is_disjoint(&after.effects.assigned).then_some(())?;
        let is_spent = |var: &Var| own.disturbs(*var) && !after.effects.mentioned.contains(var);
        let buffers = read.iter().copied().filter(is_spent);
        let (scratch, conditions): (BTreeSet<Var>, Vec<_>) =
            buffers.filter_map(|var| Some((var, scratch::provisos(var, repeated, survey)?))).unzip();
        let mut provisos = &survey.leaves_alone(own, start, &scratch)? | &self.provisos;
        provisos.extend(conditions.into_iter().flatten());
        provisos.extend(survey.leaves_alone(&after.effects, start, &BTreeSet::new())?);

        let adjoints = sums.iter().filter_map(|sum| Some((*sum, after.adjoints.get(sum)?.clone())));
        let at_end = After { adjoints: adjoints.collect(), ..After::default() };
        let known = |seed: &Option<Seed>| seed.clone().filter(|seed| is_known_at(seed, repeated.born));
        let seeds = at_end.adjoints.iter().map(|(sum, seed)| Some((*sum, known(seed)?))).collect::<Option<Vec<_>>>()?;
        let mut at_start = at_end.clone();
        self.body(&mut repeated.body, &mut at_start, false);
        sums.iter().all(|sum| at_start.adjoints.get(sum) == at_end.adjoints.get(sum)).then_some(())?;
        if commits {
            let floats = seeds.iter().flat_map(|(_, seed)| &seed.floats);
            self.asked.extend(floats.clone());
            provisos.extend(floats.copied().map(Proviso::Set));
            let outer = std::mem::replace(&mut self.provisos, provisos);
            self.body(&mut repeated.body, &mut at_end.clone(), true);
            let provisos = std::mem::replace(&mut self.provisos, outer).into_iter().collect();
            repeated.early = Some(Early { seeds, provisos, lanes: None, reverse: Body::default() });
        }
        Some(sums)
    }
}
