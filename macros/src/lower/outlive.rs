//! Finds the shared borrows that are still used after a write to what they were taken from.
//!
//! Rust allows that only for a borrow through a `&`, which the write may replace. So this needs no
//! declaration: such a borrow cannot share the shadow of its place, and gets a copy in the next pass.
//! Whether a method writes to its receiver is known only to rustc, which is asked to refuse it.

use super::Lowerer;
use crate::analysis::functions;
use crate::analysis::mentions::names_in;
use crate::ir::{Atom, Callee, Closure, Function, Head, Init, Place, Step, Stmt, Ty, VarId, walk};
use proc_macro2::TokenStream;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The borrows that may be used from here on.
type Live = BTreeSet<VarId>;

struct Finder<'a> {
    lowerer: &'a Lowerer,
    borrows: HashMap<String, VarId>,
    /// What is live at each label's `break`, and `continue`.
    targets: BTreeMap<(String, bool), Live>,
    outlived: BTreeSet<VarId>,
}

impl Lowerer {
    pub(super) fn find_outliving_borrows(&mut self, function: &mut Function) {
        let mut written = BTreeSet::new();
        for inner in functions(function) {
            walk(&inner.body, &mut |stmt| written.extend(writes(stmt).map(|place| place.root)));
        }
        let is_exposed = |&var: &VarId| {
            self.is_shared_borrow(var) && self.about(var).alias.as_ref().is_some_and(|to| written.contains(&to.root))
        };
        let borrows: HashMap<_, _> =
            self.vars.ids().filter(is_exposed).map(|var| (self.name(var).to_string(), var)).collect();
        if borrows.is_empty() {
            return;
        }
        let mut finder = Finder { lowerer: self, borrows, targets: BTreeMap::new(), outlived: BTreeSet::new() };
        finder.block(&mut function.body, Live::new());
        let sites: Vec<_> = finder.outlived.iter().map(|&root| self.site_of(root)).collect();
        self.facts.outlived.extend(sites);
    }

    pub(super) fn is_shared_borrow(&self, var: VarId) -> bool {
        let ty = &self.vars[var].ty;
        matches!(ty, Ty::Ref { mutable: false, .. }) && !matches!(ty.peeled(), Ty::Closure(..))
    }
}

fn writes(stmt: &Stmt) -> impl Iterator<Item = &Place> {
    let (to, args) = match stmt {
        Stmt::Move { to, .. } => (Some(to), &[][..]),
        Stmt::Call(call) => (None, &call.args[..]),
        _ => (None, &[][..]),
    };
    to.into_iter().chain(args.iter().filter(|arg| arg.written).filter_map(|arg| arg.place.as_ref()))
}

/// Whether the path `outer` may lead to something that holds the end of `inner`.
fn encloses(outer: &[Step], inner: &[Step]) -> bool {
    let ([first, rest @ ..], [other, deeper @ ..]) = (outer, inner) else { return outer.is_empty() };
    match (first, other) {
        // Different spans, or different literals, are how one collection is lent in parts.
        (Step::Span { .. }, Step::Span { .. }) | (Step::Index(Atom::Literal(_)), Step::Index(Atom::Literal(_))) => {
            first == other && encloses(rest, deeper)
        }
        (Step::Index(_) | Step::Key(_), Step::Index(_) | Step::Key(_)) => encloses(rest, deeper),
        _ => first == other && encloses(rest, deeper),
    }
}

impl Finder<'_> {
    fn block(&mut self, block: &mut [Stmt], after: Live) -> Live {
        block.iter_mut().rev().fold(after, |live, stmt| self.stmt(stmt, live))
    }

    fn is_borrowed(&self, place: &Place, live: &Live) -> bool {
        let mut borrowed = live.iter().filter_map(|&var| self.lowerer.about(var).alias.as_ref());
        borrowed.any(|to| to.root == place.root && encloses(&place.steps, &to.steps))
    }

    fn add_uses(&self, code: &TokenStream, live: &mut Live) {
        names_in(code, &mut |name, _| live.extend(self.borrows.get(&name.to_string())));
    }

    fn stmt(&mut self, stmt: &mut Stmt, mut live: Live) -> Live {
        match stmt {
            Stmt::Plain(code) => self.add_uses(code, &mut live),
            Stmt::Let { var, init, .. } => {
                live.remove(var);
                match init {
                    Init::Closure(inner) => live.extend(self.block(&mut inner.body, Live::new())),
                    Init::Locate { collection, .. } => self.add_uses(collection, &mut live),
                    _ => {}
                }
                init.code().into_iter().for_each(|code| self.add_uses(code, &mut live));
            }
            Stmt::Move { to, .. } if self.is_borrowed(to, &live) => drop(self.outlived.insert(to.root)),
            Stmt::Call(call) => {
                for (position, arg) in call.args.iter().enumerate() {
                    let Some(place) = arg.place.as_ref().filter(|place| arg.written && self.is_borrowed(place, &live))
                    else {
                        continue;
                    };
                    match &mut call.callee {
                        Callee::Method { name, is_borrowed, .. }
                            if position == 0 && !arg.exclusive && !super::method::changes_receiver(name) =>
                        {
                            *is_borrowed = true;
                        }
                        _ => drop(self.outlived.insert(place.root)),
                    }
                }
                for arg in &mut call.args {
                    self.add_uses(&arg.code, &mut live);
                    if let Some(Closure::Compiled(inner, _)) = &mut arg.closure {
                        live.extend(self.block(&mut inner.body, Live::new()));
                    }
                }
            }
            Stmt::Branch { head, arms } => {
                live = arms.iter_mut().flat_map(|arm| self.block(arm, live.clone())).collect();
                let (Head::If(code) | Head::Match(code, _)) = &*head;
                self.add_uses(code, &mut live);
                if let Head::Match(_, patterns) = head {
                    patterns.iter().for_each(|code| self.add_uses(code, &mut live));
                }
            }
            Stmt::Scope { label, body } => {
                self.targets.insert((label.to_string(), false), live.clone());
                return self.block(body, live);
            }
            Stmt::Loop(inner) => {
                let again = (inner.label.to_string(), true);
                self.targets.insert((inner.label.to_string(), false), live.clone());
                // Starting from what an earlier visit found keeps nested loops from taking exponential time.
                let mut head = self.targets.get(&again).cloned().unwrap_or_default();
                head.extend(live.iter().filter(|_| inner.counter.is_some()));
                loop {
                    self.targets.insert(again.clone(), head.clone());
                    let mut found = self.block(&mut inner.body, head.clone());
                    found.retain(|&var| var < inner.first_var);
                    if found.is_subset(&head) {
                        return head;
                    }
                    head.extend(found);
                }
            }
            Stmt::Exit { label, repeat } => {
                return self.targets.get(&(label.to_string(), *repeat)).cloned().unwrap_or_default();
            }
            _ => {}
        }
        live
    }
}
