//! Early reversal: where the seed is known before a statement runs, the statement is reversed at once.
//!
//! The pass goes backwards through a body as the reverse sweep would, with each adjoint as a known multiple of the
//! function's seed or as unknown. A loop that only adds to sums with known adjoints reverses each iteration as it ends,
//! and needs no tape. A call whose result has a known adjoint is told it, and may run both its sweeps together.
//!
//! Both leave adjoints in what they read while the forward sweep goes on, so nothing after them may write or move it.

use super::Definitions;
use super::effects::{Effects, Survey};
use crate::ir::{Body, Callee, Class, Datum, Early, Function, Label, Linear, Loop, Rhs, Stmt, Storage, Tables, Var};
use std::collections::{BTreeMap, BTreeSet};

/// What the statements after a point do. A variable that is not in `adjoints` has none.
#[derive(Clone, Default)]
struct After {
    adjoints: BTreeMap<Var, Option<f64>>,
    effects: Effects,
}

impl After {
    fn add(&mut self, var: Var, adjoint: Option<f64>) {
        let sum = self.adjoints.get(&var).map_or(adjoint, |earlier| Some((*earlier)? + adjoint?));
        self.adjoints.insert(var, sum);
    }

    fn join(mut self, other: After) -> After {
        let vars: BTreeSet<Var> = self.adjoints.keys().chain(other.adjoints.keys()).copied().collect();
        let differs = |var: &Var| self.adjoints.get(var) != other.adjoints.get(var);
        let unknown: Vec<Var> = vars.into_iter().filter(differs).collect();
        self.adjoints.extend(unknown.into_iter().map(|var| (var, None)));
        self.effects.extend(other.effects);
        self
    }
}

pub fn reverse(function: &mut Function, tables: &Tables, definitions: &Definitions) {
    if !tables.is_real(function.result) {
        return;
    }
    let survey = Survey::of(function, tables, definitions);
    let mut pass = Pass { tables, definitions, survey, early: BTreeSet::new(), result: function.result };
    let mut after = After { adjoints: [(function.result, Some(1.0))].into(), ..After::default() };
    pass.body(&mut function.body, &mut after, true);

    function.reverse.walk_mut(&mut |statement| {
        if let Stmt::Unloop { label, is_early, .. } = statement {
            *is_early = pass.early.contains(label);
        }
    });
    let mut reverses = BTreeMap::new();
    function.reverse.walk(&mut |statement| {
        if let Stmt::Unloop { label, body, .. } = statement {
            reverses.insert(*label, body);
        }
    });
    function.body.walk_mut(&mut |statement| {
        if let Stmt::Loop(Loop { label, early: Some(early), .. }) = statement {
            early.reverse = reverses[label].clone();
        }
    });
}

struct Pass<'a> {
    tables: &'a Tables,
    definitions: &'a Definitions,
    survey: Survey<'a>,
    early: BTreeSet<Label>,
    result: Var,
}

impl Pass<'_> {
    /// The derivative of a scalar operation by one side, if it is a constant that scales a seed exactly.
    fn slope(&self, rule: &str, side: usize, at: &[Option<Var>]) -> Option<f64> {
        match (rule, side) {
            ("Add", _) | ("Sub", 0) => Some(1.0),
            ("Sub" | "Neg", _) => Some(-1.0),
            ("Mul", _) => match self.definitions.get(&at[1 - side]?) {
                Some(Datum::Literal(factor)) if factor.abs().log2().fract() == 0.0 => Some(*factor),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether a pointer leads to a variable itself, past whatever references that is.
    fn is_peeled(&self, place: Var) -> bool {
        let Some(Datum::Through { place, .. }) = self.definitions.get(&place) else { return false };
        matches!(self.definitions.get(place), Some(Datum::Root(_)))
    }

    /// The adjoint of a variable. That of one that a pointer may lead to is not followed.
    fn adjoint(&self, var: Var, after: &After) -> Option<Option<f64>> {
        if self.tables[var].storage == Storage::Local { after.adjoints.get(&var).copied() } else { Some(None) }
    }

    fn linear(&self, linear: &Linear, after: &mut After) {
        let out = linear.variables().1;
        let seed = out.and_then(|out| self.adjoint(out, after));
        after.adjoints.retain(|var, _| Some(*var) != out);
        match (linear, seed) {
            (Linear::Move { from, .. }, Some(seed)) => from.iter().for_each(|from| after.add(*from, seed)),
            (Linear::Admit { to, from, .. }, Some(seed)) if self.tables[*to].class == Class::Float => {
                from.var().into_iter().for_each(|from| after.add(from, seed));
            }
            // A float, or a reference to one. Only the first has any use for its adjoint.
            (Linear::Read { out, place, .. }, Some(seed))
                if self.tables[*out].class == Class::Float && self.is_peeled(*place) =>
            {
                self.survey.mentions(linear).into_iter().for_each(|var| after.add(var, seed));
            }
            (Linear::Scalar { scalar, arguments, at, .. }, Some(seed)) => {
                for (side, var) in arguments.iter().enumerate().filter_map(|(side, atom)| Some((side, atom.var()?))) {
                    after.add(var, seed.zip(self.slope(scalar.rule, side, at)).map(|(seed, slope)| seed * slope));
                }
            }
            (Linear::Move { .. } | Linear::Scalar { .. }, None) => {}
            _ => self.survey.mentions(linear).into_iter().for_each(|var| after.add(var, None)),
        }
        after.effects.extend(self.survey.effects(linear));
    }

    /// Goes back through a body. Unless it `commits`, it only finds the adjoints before it.
    fn body(&mut self, body: &mut Body, after: &mut After, commits: bool) {
        let mut seeds_of_calls = BTreeMap::new();
        for statement in body.statements.iter_mut().rev() {
            let is_straight = statement.bodies().iter().flat_map(|body| &body.statements).all(|s| s.exits().is_empty());
            let is_followed = match statement {
                Stmt::Linear(linear) => {
                    let call = if let Linear::Call { out, .. } = linear { Some(*out) } else { None };
                    let seed = call.and_then(|out| self.adjoint(out, after)?);
                    self.linear(linear, after);
                    let call = call.filter(|out| commits && self.survey.leaves_alone(&after.effects, *out));
                    seeds_of_calls.extend(call.zip(seed));
                    true
                }
                Stmt::Let { out, rhs: Rhs::Call(call), .. } => {
                    use Callee::{Associated, Function, Method};
                    let is_named = matches!(call.callee, Function(_) | Associated { .. } | Method { .. });
                    call.seed = seeds_of_calls.remove(out).filter(|_| is_named);
                    true
                }
                Stmt::Block { .. } | Stmt::Branch { .. } if is_straight => {
                    let arms = statement.bodies_mut().into_iter().map(|arm| {
                        let mut before = after.clone();
                        self.body(arm, &mut before, commits);
                        before
                    });
                    *after = arms.reduce(After::join).unwrap_or_default();
                    true
                }
                Stmt::Loop(repeated) if is_straight => self.repetition(repeated, after, commits).is_some(),
                _ => false,
            };
            if !is_followed {
                let effects = self.survey.effects_within(statement);
                after.adjoints.extend(effects.mentioned.iter().map(|var| (*var, None)));
                after.effects.extend(effects);
            }
            if !statement.exits().is_empty() {
                // The adjoints are those of either way on.
                after.adjoints.values_mut().for_each(|adjoint| *adjoint = None);
                after.adjoints.extend(after.effects.mentioned.iter().chain([&self.result]).map(|var| (*var, None)));
            }
        }
    }

    /// Reverses a loop early if it can be, and then accounts for it in `after`.
    fn repetition(&mut self, repeated: &mut Loop, after: &mut After, commits: bool) -> Option<()> {
        let (start, mut own) = (repeated.total?, Effects::default());
        repeated.body.statements.iter().for_each(|statement| own.extend(self.survey.effects_within(statement)));
        let older = |vars: &BTreeSet<Var>| -> BTreeSet<Var> {
            vars.iter().copied().filter(|var| self.survey.is_older(*var, start)).collect()
        };
        let sums = older(&own.assigned);
        let read = &older(&own.mentioned) - &sums;
        let is_quiet = [&own, &after.effects].into_iter().all(|effects| self.survey.leaves_alone(effects, start));
        (is_quiet && read.is_disjoint(&after.effects.assigned)).then_some(())?;

        let adjoints = sums.iter().filter_map(|sum| Some((*sum, *after.adjoints.get(sum)?)));
        let at_end = After { adjoints: adjoints.collect(), ..After::default() };
        let seeds = at_end.adjoints.iter().map(|(sum, seed)| Some((*sum, (*seed)?))).collect::<Option<Vec<_>>>()?;
        let mut at_start = at_end.clone();
        self.body(&mut repeated.body, &mut at_start, false);
        sums.iter().all(|sum| at_start.adjoints.get(sum) == at_end.adjoints.get(sum)).then_some(())?;

        if commits {
            self.body(&mut repeated.body, &mut at_end.clone(), true);
            self.early.insert(repeated.label);
            repeated.early = Some(Early { seeds, reverse: Body::default() });
        }
        after.adjoints.extend(read.into_iter().map(|var| (var, None)));
        after.effects.extend(own);
        Some(())
    }
}
