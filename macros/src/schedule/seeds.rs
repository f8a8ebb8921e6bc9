//! What the transpose of one statement makes of adjoints that are known in advance.

use super::effects::{Effects, Survey};
use crate::ir::{
    Atom, Call, Callee, Class, Datum, Factor, FlagId, Function, Linear, Origin, Rhs, Seed, Source, Stmt, Storage, Var,
};
use std::collections::{BTreeMap, BTreeSet};

/// What the statements after a point do. A variable that is not in `adjoints` has none.
#[derive(Clone, Default)]
pub struct After {
    pub adjoints: BTreeMap<Var, Option<Seed>>,
    pub effects: Effects,
}

impl After {
    fn add(&mut self, var: Var, adjoint: Option<Seed>) {
        let is_first = !self.adjoints.contains_key(&var);
        self.adjoints.insert(var, adjoint.filter(|_| is_first));
    }

    pub fn join(mut self, other: After) -> After {
        let vars: BTreeSet<Var> = self.adjoints.keys().chain(other.adjoints.keys()).copied().collect();
        let differs = |var: &Var| self.adjoints.get(var) != other.adjoints.get(var);
        let unknown: Vec<Var> = vars.into_iter().filter(differs).collect();
        self.adjoints.extend(unknown.into_iter().map(|var| (var, None)));
        self.effects.extend(other.effects);
        self
    }
}

/// Arithmetic whose slopes may be known before its result is.
struct Operation {
    rule: String,
    operands: Vec<(Atom, Origin)>,
    /// For an operator, the flag that says whether it is one on floats.
    has_floats: Option<FlagId>,
}

pub struct Seeds<'a> {
    pub survey: Survey<'a>,
    operations: BTreeMap<Var, Operation>,
    /// The temporaries that can be named as soon as they are made, by their names.
    temporaries: BTreeMap<String, Var>,
}

impl<'a> Seeds<'a> {
    pub fn of(function: &Function, survey: Survey<'a>) -> Self {
        let (mut operations, mut temporaries) = (BTreeMap::new(), BTreeMap::new());
        function.body.walk(&mut |statement| {
            let (Stmt::Let { out, .. } | Stmt::Block { label: None, out: Some(out), .. }) = statement else { return };
            if survey.tables[*out].code.is_none() {
                temporaries.insert(out.temporary().to_string(), *out);
            }
            let (rule, arguments, origins, has_floats) = match statement {
                Stmt::Let { rhs: Rhs::Scalar { scalar, arguments, origins, .. }, .. } => {
                    (scalar.rule.to_owned(), arguments, origins, None)
                }
                Stmt::Let { rhs: Rhs::Call(call), .. } => match &**call {
                    Call { callee: Callee::Operator(name), arguments, origins, has_floats: flag @ Some(_), .. } => {
                        (name.to_string(), arguments, origins, *flag)
                    }
                    // Where the second argument is not their result, the loop that has made it does not run.
                    Call { callee, arguments, origins, .. } if callee.is_fused("term") || callee.is_fused("finish") => {
                        ("Second".to_owned(), arguments, origins, None)
                    }
                    _ => return,
                },
                _ => return,
            };
            let origins = origins.iter().cloned().chain(std::iter::repeat_with(Origin::default));
            operations.insert(
                *out,
                Operation { rule, operands: arguments.iter().cloned().zip(origins).collect(), has_floats },
            );
        });
        Seeds { survey, operations, temporaries }
    }

    fn factor(&self, (value, origin): &(Atom, Origin), of: Var, divides: bool) -> Option<Factor> {
        let name = self.survey.tables.code(value).to_string();
        let formula = origin.formula.clone().filter(|(code, _)| value.var().is_none() || code.to_string() == name);
        let (value, born) = match formula {
            Some((code, born)) => (value.var().map_or(Atom::Constant(code), Atom::Var), born),
            None => (value.clone(), self.temporaries.get(&name)?.0 + 1),
        };
        Some(Factor { value, divides, born, of })
    }

    /// The adjoint that the operand `side` gets of the operation that makes `out`.
    fn term(&self, out: Var, side: usize, mut seed: Seed) -> Option<Seed> {
        let Operation { rule, operands, has_floats } = self.operations.get(&out)?;
        seed.floats.extend(*has_floats);
        match (rule.as_str(), side) {
            ("Add", _) | ("Sub" | "Identity", 0) | ("Second", 1) => {}
            ("Sub" | "Neg", _) => seed.scale = -seed.scale,
            ("Mul", _) | ("Div", 0) => match operands[1 - side].1.source {
                Source::Literal(by) if by.abs().log2().fract() == 0.0 => {
                    seed.scale *= if rule == "Div" { by.recip() } else { by };
                }
                _ => {
                    seed.factors.push(self.factor(&operands[1 - side], out, rule == "Div")?);
                    seed.floats.extend(&operands[1 - side].1.flags);
                }
            },
            _ => return None,
        }
        Some(seed)
    }

    /// Whether a pointer leads to a variable itself, past whatever references that is.
    fn is_peeled(&self, place: Var) -> bool {
        let Some(Datum::Through { place, .. }) = self.survey.definitions.get(&place) else { return false };
        matches!(self.survey.definitions.get(place), Some(Datum::Root(_)))
    }

    /// The adjoint of a variable. That of one that a pointer may lead to is not followed.
    pub fn adjoint(&self, var: Var, after: &After) -> Option<Option<Seed>> {
        if self.survey.tables[var].storage == Storage::Local { after.adjoints.get(&var).cloned() } else { Some(None) }
    }

    /// Moves `after` to before a statement.
    pub fn pass(&self, linear: &Linear, after: &mut After) {
        let (survey, out) = (&self.survey, linear.variables().1);
        let seed = out.and_then(|out| self.adjoint(out, after));
        after.adjoints.retain(|var, _| Some(*var) != out);
        let is_float = |var: &Var| survey.tables[*var].class == Class::Float;
        match (linear, seed) {
            (Linear::Move { from, .. }, Some(seed)) => from.iter().for_each(|from| after.add(*from, seed.clone())),
            (Linear::Admit { to, from, .. }, Some(seed)) if is_float(to) => {
                from.var().into_iter().for_each(|from| after.add(from, seed.clone()));
            }
            // A float, or a reference to one. Only the first has any use for its adjoint.
            (Linear::Read { out, place, .. }, Some(seed)) if is_float(out) && self.is_peeled(*place) => {
                survey.mentions(linear).into_iter().for_each(|var| after.add(var, seed.clone()));
            }
            (Linear::Scalar { out, .. } | Linear::Call { out, .. }, Some(seed))
                if self.operations.contains_key(out) =>
            {
                for (side, (operand, _)) in self.operations[out].operands.iter().enumerate() {
                    let term = seed.clone().and_then(|seed| self.term(*out, side, seed));
                    operand.var().into_iter().for_each(|var| after.add(var, term.clone()));
                }
            }
            (Linear::Move { .. } | Linear::Scalar { .. }, None) => {}
            _ => survey.mentions(linear).into_iter().for_each(|var| after.add(var, None)),
        }
        after.effects.extend(survey.effects(linear));
    }
}
