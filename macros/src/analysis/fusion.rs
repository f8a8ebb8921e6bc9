//! Finds the loops and calls whose seed is known before they run.
//!
//! Such a statement is reversed at once: a loop one iteration at a time, so that it needs no tape,
//! and a call through the callee's joint variant. That reorders the reverse sweep, which is right if
//! - what the statement writes is a sum that reaches the result linearly, with known coefficients,
//!   or is scratch space that every iteration fills before reading it; and
//! - nothing that it reads is overwritten later.

use super::Analysis;
use crate::ir::{Access, Atom, Callee, Init, Loop, Program, Role, Step, Stmt, VarId, walk};
use crate::names::derived;
use crate::scalar_rules::RESULT;
use proc_macro2::TokenStream;
use quote::quote;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The adjoints that are known throughout a block, as code.
pub type Seeds = BTreeMap<VarId, TokenStream>;

pub struct Fusion<'a> {
    pub program: &'a Program,
    analysis: &'a Analysis,
    inits: BTreeMap<VarId, &'a Init>,
    /// The variable that marks a loop as checkpointed or parallel, by the loop's label.
    markers: BTreeMap<String, VarId>,
    names: OnceCell<HashMap<String, VarId>>,
}

/// A search for one adjoint, among the statements after `position`.
struct Search<'a> {
    block: &'a [Stmt],
    position: usize,
    outer: &'a Seeds,
    /// The variables that are declared from `position` on.
    later: BTreeSet<VarId>,
    /// Those of them that the adjoint needs, and so are computed early too.
    early: BTreeSet<VarId>,
    budget: usize,
}

fn accesses(stmts: &[Stmt]) -> Vec<(VarId, Access)> {
    let mut found = Vec::new();
    walk(stmts, &mut |stmt| found.extend(stmt.accesses().into_iter().map(|(root, _, access)| (root, access))));
    found
}

impl<'a> Fusion<'a> {
    pub fn new(program: &'a Program, analysis: &'a Analysis) -> Self {
        let (mut inits, mut markers, mut marker) = (BTreeMap::new(), BTreeMap::new(), None);
        for function in super::functions(&program.function) {
            walk(&function.body, &mut |stmt| {
                if let Stmt::Loop(inner) = stmt {
                    markers.extend(marker.take().map(|marker| (inner.label.to_string(), marker)));
                }
                if let Stmt::Let { var, init, .. } = stmt {
                    if matches!(program.vars[*var].role, Role::Checkpoint | Role::Parallel) {
                        marker = Some(*var);
                    }
                    inits.insert(*var, init);
                }
            });
        }
        // The tangents of a second derivative are plain code, which no schedule knows the state of.
        if program.vars.0.iter().any(|var| var.twin_of.is_some()) {
            markers.clear();
        }
        Fusion { program, analysis, inits, markers, names: OnceCell::new() }
    }

    pub fn init(&self, var: VarId) -> Option<&'a Init> {
        self.inits.get(&var).copied()
    }

    /// The variable of a name. Lowering makes them unique.
    pub fn named(&self, name: &impl ToString) -> Option<VarId> {
        let vars = &self.program.vars;
        self.names
            .get_or_init(|| vars.ids().map(|var| (vars[var].name.to_string(), var)).collect())
            .get(&name.to_string())
            .copied()
    }

    pub fn marker(&self, inner: &Loop) -> Option<VarId> {
        self.markers.get(&inner.label.to_string()).copied()
    }

    pub fn is_marked(&self, inner: &Loop, role: Role) -> bool {
        self.marker(inner).is_some_and(|marker| self.program.vars[marker].role == role)
    }

    /// The integer that a step indexes by.
    pub fn position(&self, step: &Step) -> Option<Atom> {
        match step {
            Step::Index(atom) => Some(atom.clone()),
            Step::Key(key) => {
                let Init::Locate { index, .. } = self.init(*key)? else { return None };
                let is_fixed =
                    |&var: &VarId| self.program.vars[var].ty == crate::ir::Ty::Int && !self.program.vars[var].mutable;
                self.named(index)
                    .filter(is_fixed)
                    .map(Atom::Var)
                    .or_else(|| index.to_string().parse().ok().map(Atom::int))
            }
            _ => None,
        }
    }

    /// The statements of `block` that can be reversed early, each with the adjoints of what it writes.
    pub fn plan(&self, block: &[Stmt], outer: &Seeds) -> BTreeMap<usize, Seeds> {
        let mut plan = BTreeMap::new();
        let (mut touched_later, mut written_later, mut later) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for (position, stmt) in block.iter().enumerate().rev() {
            let own = accesses(std::slice::from_ref(stmt));
            match stmt {
                Stmt::Let { var, .. } => drop(later.insert(*var)),
                Stmt::Call(call) => drop(later.insert(call.out)),
                _ => {}
            }
            if !stmt.exits().is_empty() {
                break;
            }
            if let Some(sums) = self.sums(stmt, &own, &touched_later, &written_later) {
                let mut search =
                    Search { block, position, outer, later: later.clone(), early: BTreeSet::new(), budget: 200 };
                let seeds = sums.into_iter().map(|sum| Some((sum, self.seed(sum, &mut search)?)));
                plan.extend(seeds.collect::<Option<Seeds>>().map(|seeds| (position, seeds)));
            }
            touched_later.extend(own.iter().map(|(root, _)| *root));
            written_later.extend(own.iter().filter(|(_, access)| *access != Access::Read).map(|(root, _)| *root));
        }
        plan
    }

    /// The variables whose adjoints a statement needs, if it can be reversed early once they are known.
    fn sums(
        &self,
        stmt: &Stmt,
        own: &[(VarId, Access)],
        touched_later: &BTreeSet<VarId>,
        written_later: &BTreeSet<VarId>,
    ) -> Option<Vec<VarId>> {
        match stmt {
            Stmt::Call(call) => {
                let has_variant = !matches!(
                    call.callee,
                    Callee::Operator(_) | Callee::Closure | Callee::Method { in_condition: true, .. }
                );
                // Only a free function has the joint form of the second order. The result's twin is its last argument.
                let has_variant = if call.has_twins { matches!(call.callee, Callee::Function(_)) } else { has_variant };
                let results = if call.has_twins { vec![call.out, call.out.twin()] } else { vec![call.out] };
                let args = &call.args[..call.args.len() + 1 - results.len()];
                let reads_only = args.iter().all(|arg| !arg.written && arg.closure.is_none());
                let inputs_last = own.iter().all(|(root, _)| results.contains(root) || !written_later.contains(root));
                (has_variant && reads_only && inputs_last && !self.analysis.discardable.contains(&call.out))
                    .then_some(results)
            }
            Stmt::Loop(inner) if stmt.is_linear() && !self.is_marked(inner, Role::Parallel) => {
                let first_linear = inner.body.iter().position(Stmt::is_linear)?;
                if inner.body[first_linear..].iter().flat_map(Stmt::exits).any(|(_, repeat)| !repeat) {
                    return None;
                }
                let mut sums = Vec::new();
                for root in
                    own.iter().map(|(root, _)| *root).filter(|&root| root < inner.first_var).collect::<BTreeSet<_>>()
                {
                    let only = |wanted: Access| own.iter().all(|(other, access)| *other != root || *access == wanted);
                    if only(Access::Accumulate) && matches!(self.program.vars[root].ty, crate::ir::Ty::Float(_)) {
                        sums.push(root);
                    } else if if only(Access::Read) {
                        written_later.contains(&root)
                    } else {
                        touched_later.contains(&root) || !self.is_scratch(root, inner)
                    } {
                        return None;
                    }
                }
                Some(sums)
            }
            _ => None,
        }
    }

    /// Whether each element of `var` that an iteration reads was written in that iteration, or in none.
    fn is_scratch(&self, var: VarId, outer: &Loop) -> bool {
        let info = &self.program.vars[var];
        let is_owned =
            matches!(info.ty, crate::ir::Ty::Seq(..)) && info.role == crate::ir::Role::Local && info.outermost;
        let mentions = |stmt: &Stmt| {
            accesses(std::slice::from_ref(stmt)).into_iter().filter(|(root, _)| *root == var).collect::<Vec<_>>()
        };
        let mut block = &outer.body;
        loop {
            let mut users = block.iter().filter(|stmt| !mentions(stmt).is_empty());
            let Some(first @ Stmt::Loop(inner)) = users.next() else { return false };
            let rest: Vec<_> = users.flat_map(mentions).collect();
            if let Some((index, count)) = &inner.counter
                && mentions(first).len() == 1
                && inner.body.iter().all(|stmt| stmt.exits().is_empty())
                && inner.body.iter().any(|stmt| self.fills(stmt, var, *index))
            {
                return is_owned
                    && self.is_invariant(count, var, outer)
                    && rest.iter().all(|(_, access)| *access == Access::Read);
            }
            if !rest.is_empty() {
                return false;
            }
            block = &inner.body;
        }
    }

    fn fills(&self, stmt: &Stmt, var: VarId, index: VarId) -> bool {
        let Stmt::Move { to, .. } = stmt else { return false };
        let is_index = |atom: &Atom| self.program.vars.poly(atom) == Some(crate::ir::Poly::var(index));
        to.root == var && matches!(&to.steps[..], [Step::Index(atom)] if is_index(atom))
    }

    /// Whether an integer has the same value in every iteration of `outer`.
    fn is_invariant(&self, atom: &Atom, scratch: VarId, outer: &Loop) -> bool {
        let Some(var) = atom.var().filter(|&var| var >= outer.first_var) else { return true };
        let info = &self.program.vars[var];
        let all = |vars: &mut dyn Iterator<Item = VarId>| {
            let vars: Vec<_> = vars.collect();
            vars.into_iter().all(|var| self.is_invariant(&Atom::Var(var), scratch, outer))
        };
        match (&info.poly, info.len_of, self.init(var)) {
            (Some(poly), ..) => all(&mut poly.vars()),
            (_, Some(root), _) => {
                let whole = &self.program.vars[root];
                root < outer.first_var && (root == scratch || (!whole.mutable && !whole.ty.is_mut_ref()))
            }
            (.., Some(Init::Pure(_, inputs) | Init::Steady(_, inputs))) => all(&mut inputs.iter().copied()),
            (.., Some(Init::Load { place, .. })) => {
                self.never_changes(place.root)
                    && place.root < outer.first_var
                    && all(&mut place.steps.iter().flat_map(Step::vars))
            }
            _ => false,
        }
    }

    pub fn never_changes(&self, root: VarId) -> bool {
        matches!(self.program.vars[root].ty, crate::ir::Ty::Ref { mutable: false, .. })
            && !self.program.vars[root].mutable
    }

    /// Code for the adjoint that `var` has just after the statement.
    fn seed(&self, var: VarId, search: &mut Search) -> Option<TokenStream> {
        search.early.clear();
        let seed = self.adjoint(var, search.position + 1, search)?;
        let early = search.early.iter().filter_map(|&var| {
            let (Init::Pure(code, _) | Init::Steady(code, _) | Init::Load { code, .. }) = self.init(var)? else {
                return None;
            };
            let name = &self.program.vars[var].name;
            Some(quote!(let #name = #code;))
        });
        Some(quote!({ #(#early)* #seed }))
    }

    fn adjoint(&self, var: VarId, from: usize, search: &mut Search) -> Option<TokenStream> {
        search.budget = search.budget.checked_sub(1)?;
        let mut terms = Vec::new();
        let mut is_overwritten = false;
        for (position, stmt) in search.block.iter().enumerate().skip(from) {
            let own = accesses(std::slice::from_ref(stmt));
            if own.iter().all(|(root, access)| *root != var || *access == Access::Accumulate) {
                continue;
            }
            match stmt {
                Stmt::Move { to, .. } if to.whole() == Some(var) => {
                    is_overwritten = true;
                    break;
                }
                Stmt::Move { to, from: Some(from), .. }
                    if from.steps.is_empty() && self.program.vars[to.root].ty.is_float() =>
                {
                    terms.push(self.adjoint(to.whole()?, position + 1, search)?);
                }
                Stmt::Move { to, from: Some(from), .. }
                    if from.steps.is_empty() && !self.program.vars[to.root].mutable && to.steps.is_empty() =>
                {
                    terms.push(self.adjoint(to.root, position + 1, search)?);
                }
                Stmt::Add { to, negate, .. } => {
                    let seed = self.adjoint(to.whole()?, position + 1, search)?;
                    terms.push(if *negate { quote!((-#seed)) } else { seed });
                }
                Stmt::Scalar { out, rule, args } => {
                    let seed = self.adjoint(*out, position + 1, search)?;
                    for (argument, _) in
                        args.iter().enumerate().filter(|(_, (atom, active))| *active && atom.var() == Some(var))
                    {
                        let mut needed = Vec::new();
                        let term =
                            rule.term(argument, &seed, self.analysis.discardable.contains(out), &mut |operand| {
                                let atom = if operand == RESULT { Atom::Var(*out) } else { args[operand].0.clone() };
                                needed.extend(atom.var());
                                self.program.vars.code(&atom)
                            });
                        needed.into_iter().try_for_each(|var| self.compute_early(var, search))?;
                        terms.push(quote!((#term)));
                    }
                }
                _ => return None,
            }
        }
        let is_local = search.block.iter().any(|stmt| {
            matches!(stmt, Stmt::Let { var: own, .. } if *own == var)
                || matches!(stmt, Stmt::Call(call) if call.out == var)
        });
        match search.outer.get(&var) {
            _ if is_overwritten => {}
            Some(seed) => terms.push(seed.clone()),
            None if is_local => {}
            None => return None,
        }
        (!terms.is_empty()).then(|| quote!((#(#terms)+*)))
    }

    fn compute_early(&self, var: VarId, search: &mut Search) -> Option<()> {
        if !search.later.contains(&var) {
            return (!self.program.vars[var].mutable).then_some(());
        }
        if !search.early.insert(var) {
            return Some(());
        }
        let inputs: Vec<VarId> = match self.init(var)? {
            Init::Pure(_, inputs) | Init::Steady(_, inputs) => inputs.clone(),
            // The code may reach the place through a reference that is declared later.
            Init::Load { place, code, .. }
                if self.never_changes(place.root) && place.steps.iter().all(|step| matches!(step, Step::Field(..))) =>
            {
                let root = self.program.vars[place.root].name.to_string();
                code.to_string().split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| *word == root)?;
                vec![place.root]
            }
            _ => return None,
        };
        inputs.into_iter().try_for_each(|input| self.compute_early(input, search))
    }
}

/// The local that holds the early adjoint of `var`.
pub fn seed_name(program: &Program, var: VarId) -> proc_macro2::Ident {
    derived("ad_seed", &program.vars[var].name)
}
