//! How the values and places of a loop's body move from one iteration to the next.

use super::fusion::Fusion;
use crate::ir::{Atom, Call, Callee, Init, Place, Poly, Step, Ty, VarId};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Keeps the search through a long chain of definitions short.
const DEEPEST: usize = 8;

/// Questions about one loop.
#[derive(Clone, Copy)]
pub struct Motion<'f, 'a> {
    pub facts: &'f Fusion<'a>,
    /// Variables from this one on are declared inside the loop.
    pub first_var: VarId,
    pub index: Option<VarId>,
}

/// An element that is one further along its sequence in each iteration.
#[derive(Clone)]
pub struct Moving {
    /// The same in every iteration.
    pub sequence: Place,
    /// The terms of the element's position in it.
    pub terms: Vec<Atom>,
    pub position: Poly,
}

impl Motion<'_, '_> {
    /// Whether a variable has the same value in every iteration.
    pub fn is_invariant(&self, var: VarId) -> bool {
        self.is_invariant_within(var, DEEPEST)
    }

    fn is_invariant_within(&self, var: VarId, depth: usize) -> bool {
        let info = &self.facts.program.vars[var];
        if info.mutable || var < self.first_var || depth == 0 {
            return !info.mutable && var < self.first_var;
        }
        let is_invariant = |var| self.is_invariant_within(var, depth - 1);
        let is_frozen = |root| root < self.first_var && self.facts.never_changes(root);
        match (info.len_of, self.facts.init(var)) {
            (Some(root), _) => is_frozen(root),
            (_, Some(Init::Pure(_, inputs) | Init::Steady(_, inputs))) => inputs.iter().copied().all(is_invariant),
            (_, Some(Init::Load { place, .. })) => {
                is_frozen(place.root) && place.steps.iter().flat_map(Step::vars).all(is_invariant)
            }
            _ => false,
        }
    }

    /// Whether an integer follows from the loop's index, with nothing that an iteration stored.
    pub fn is_derived(&self, var: VarId) -> bool {
        self.is_derived_within(var, DEEPEST)
    }

    fn is_derived_within(&self, var: VarId, depth: usize) -> bool {
        let ty = &self.facts.program.vars[var].ty;
        if var < self.first_var || Some(var) == self.index {
            return true;
        }
        match self.facts.init(var) {
            Some(Init::Pure(_, inputs)) if *ty == Ty::Int => {
                depth > 0 && inputs.iter().all(|&input| self.is_derived_within(input, depth - 1))
            }
            _ => !ty.is_float() && self.is_invariant(var),
        }
    }

    /// Whether a path is the same in every iteration, and can be followed outside of them.
    pub fn is_fixed(&self, steps: &[Step]) -> bool {
        steps.iter().flat_map(Step::vars).all(|var| self.is_invariant(var) && self.is_derived(var))
    }

    /// If a call is an operator that scales by an invariant constant, the variables that this reads.
    pub fn invariant_factor(&self, call: &Call) -> Option<Vec<VarId>> {
        let (Callee::Operator(operator), [left, right], false) = (&call.callee, &call.args[..], call.has_twins) else {
            return None;
        };
        let factor = match operator.clone().into_iter().last()?.to_string().as_str() {
            "Mul" if right.shadow().is_some() => left,
            "Mul" | "Div" | "MulAssign" | "DivAssign" => right,
            _ => return None,
        };
        let mut inputs = Vec::new();
        (factor.shadow().is_none() && self.is_invariant_code(&factor.code, &mut inputs)).then_some(inputs)
    }

    /// Whether `code` is arithmetic on values that never change, and adds its variables to `inputs`.
    fn is_invariant_code(&self, code: &TokenStream, inputs: &mut Vec<VarId>) -> bool {
        let mut before = String::new();
        code.clone().into_iter().all(|token| {
            let is_invariant = match &token {
                TokenTree::Group(group) => {
                    let is_call = group.delimiter() != Delimiter::Bracket && !"+-*/&".contains(&before);
                    !is_call && group.delimiter() != Delimiter::Brace && self.is_invariant_code(&group.stream(), inputs)
                }
                TokenTree::Ident(name) if before == "." || before == "as" || name == "as" => true,
                TokenTree::Ident(name) => self.facts.named(name).is_some_and(|var| {
                    inputs.push(var);
                    let is_read = matches!(self.facts.init(var), Some(Init::Pure(..) | Init::Steady(..)));
                    let is_number = matches!(self.facts.program.vars[var].ty, Ty::Int | Ty::Float(_));
                    self.is_invariant(var) && (is_read || is_number || self.facts.never_changes(var))
                }),
                TokenTree::Punct(punct) => "+-*/&.".contains(punct.as_char()),
                TokenTree::Literal(_) => true,
            };
            before = if matches!(token, TokenTree::Group(_)) { "group".to_owned() } else { token.to_string() };
            is_invariant
        })
    }

    pub fn moving(&self, place: &Place) -> Option<Moving> {
        let (last, mut path) = place.steps.split_last()?;
        let mut terms = vec![self.facts.position(last)?];
        if let [before @ .., Step::Span { start, .. }] = path
            && !self.is_fixed(&path[before.len()..])
        {
            terms.push(start.clone());
            path = before;
        }
        let vars = &self.facts.program.vars;
        let position = terms.iter().try_fold(Poly::default(), |sum, term| sum.plus(1, &vars.poly(term)?))?;
        let moves_by_one = position.plus(-1, &Poly::var(self.index?))?.vars().all(|var| self.is_invariant(var));
        let is_derived = terms.iter().filter_map(Atom::var).all(|var| self.is_derived(var));
        (place.root < self.first_var && moves_by_one && is_derived && self.is_fixed(path)).then(|| Moving {
            sequence: Place { steps: path.to_vec(), floats: false, ..place.clone() },
            terms,
            position,
        })
    }
}

impl Moving {
    /// The same element, counted from the start of the sequence that a span is part of.
    pub fn flattened(mut self, facts: &Fusion) -> Option<Moving> {
        while let Some(Step::Span { start, .. }) = self.sequence.steps.last().cloned() {
            self.position = self.position.plus(1, &facts.program.vars.poly(&start)?)?;
            self.terms.push(start);
            self.sequence.steps.pop();
        }
        Some(self)
    }
}
