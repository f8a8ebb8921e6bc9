//! Finds the results that control flow may discard.
//!
//! A discarded value contributes nothing, even if it is infinite. Its adjoint is zero, and zero
//! times an infinite partial is NaN, so its products need a guard. The others, which reach an
//! output on every path, go without.

use crate::ir::{Function, Place, Role, Stmt, VarId, Vars};
use std::collections::{BTreeMap, BTreeSet};

/// The variables whose value reaches an output on every path from here.
type Used = BTreeSet<VarId>;

struct Finder<'a> {
    vars: &'a Vars,
    /// What is used at each label's `break`, and `continue`.
    targets: BTreeMap<(String, bool), Used>,
    discardable: &'a mut BTreeSet<VarId>,
}

pub fn find(function: &Function, vars: &Vars, discardable: &mut BTreeSet<VarId>) {
    let at_end = Used::from([function.result]);
    let targets = BTreeMap::from([((function.label.to_string(), false), at_end.clone())]);
    Finder { vars, targets, discardable }.block(&function.body, at_end);
}

impl Finder<'_> {
    fn block(&mut self, block: &[Stmt], after: Used) -> Used {
        block.iter().rev().fold(after, |used, stmt| self.stmt(stmt, used))
    }

    /// Whether a write to `place` is used. Control flow may pick among the elements of a collection.
    fn reaches(&self, place: &Place, used: &Used) -> bool {
        let root = &self.vars[place.root];
        used.contains(&place.root) && (place.steps.is_empty() || !root.mutable) && root.role == Role::Local
    }

    fn stmt(&mut self, stmt: &Stmt, mut used: Used) -> Used {
        match stmt {
            Stmt::Let { var, .. } => drop(used.remove(var)),
            Stmt::Scalar { out, rule, args } => {
                if !used.contains(out) {
                    self.discardable.insert(*out);
                } else if !rule.selects() {
                    used.extend(args.iter().filter_map(|(atom, _)| atom.var()));
                }
            }
            Stmt::Move { to, from, .. } => {
                let reaches = self.reaches(to, &used);
                if to.steps.is_empty() {
                    used.remove(&to.root);
                }
                used.extend(from.iter().filter(|_| reaches).map(|from| from.root));
            }
            Stmt::Add { to, from, .. } if self.reaches(to, &used) => drop(used.insert(*from)),
            Stmt::Cast { to, from } if used.contains(to) => drop(used.insert(from.root)),
            Stmt::Call(call) if used.remove(&call.out) => {
                used.extend(call.args.iter().filter_map(|arg| Some(arg.shadow()?.root)))
            }
            Stmt::Call(call) => drop(self.discardable.insert(call.out)),
            Stmt::Branch { arms, .. } => {
                let arms = arms.iter().map(|arm| self.block(arm, used.clone()));
                return arms.reduce(|both, arm| &both & &arm).unwrap_or(used);
            }
            Stmt::Scope { label, body } => {
                self.targets.insert((label.to_string(), false), used.clone());
                return self.block(body, used);
            }
            Stmt::Loop(inner) => {
                // One pass suffices if the body keeps what is used after the loop, as a sum does.
                self.targets.insert((inner.label.to_string(), false), used.clone());
                loop {
                    self.targets.insert((inner.label.to_string(), true), used.clone());
                    let kept = &self.block(&inner.body, used.clone()) & &used;
                    if kept == used {
                        break;
                    }
                    used = kept;
                }
            }
            Stmt::Exit { label, repeat } => {
                return self.targets.get(&(label.to_string(), *repeat)).cloned().unwrap_or_default();
            }
            _ => {}
        }
        used
    }
}
