//! Finds the tests that may compare an active float, and what is around each.

use super::conditions::{self, Equality};
use super::normalise::{ends_in_failure, fails};
use super::variables::{self, Key, Use};
use crate::intrinsics;
use crate::names;
use crate::syntax::Source;
use crate::syntax::forms::{self, bare};
use crate::syntax::scopes::{Id, Scopes};
use crate::syntax::taint::Taint;
use crate::syntax::types::{Context, Ty};
use std::collections::{HashMap, HashSet};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Member, Pat, Stmt};

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Stmt(&'a Block, usize),
    Expr(&'a Expr),
}

pub struct Site<'a> {
    pub test: &'a syn::ExprIf,
    /// The way down from the body to the test, which is last. Each node has the number of variables in scope at it.
    pub path: Vec<(Node<'a>, usize)>,
    pub visible: Vec<Id>,
    pub equalities: Vec<Tested<'a>>,
}

pub struct Tested<'a> {
    pub leaf: &'a Expr,
    pub equality: Equality<'a>,
    /// The variables that its operands are made from, each with the fields that are read of it.
    pub stems: Vec<(Id, Vec<Member>)>,
}

/// Where a variable's value comes from.
#[derive(Default)]
pub struct Origin<'a> {
    pub statement: Option<&'a Stmt>,
    pub value: Option<&'a Expr>,
    /// The places that it may borrow mutably.
    pub lent: Vec<Key>,
}

pub struct Survey<'a> {
    pub source: &'a Source,
    pub scopes: &'a Scopes,
    pub taint: &'a Taint,
    pub sites: Vec<Site<'a>>,
    pub origins: HashMap<Id, Origin<'a>>,
    /// The variables whose type may name a type parameter that is no float's, and so has shadows in one mode only.
    pub generic: HashSet<Id>,
    /// When each variable is last named, and when each expression ends.
    last_uses: HashMap<Id, usize>,
    ends: HashMap<*const Expr, usize>,
    clock: usize,
    path: Vec<(Node<'a>, usize)>,
    visible: Vec<Id>,
}

impl<'a> Survey<'a> {
    pub fn of(source: &'a Source, scopes: &'a Scopes, taint: &'a Taint) -> Self {
        let (sites, origins, generic, last_uses, ends, path, visible) = Default::default();
        let mut survey =
            Survey { source, scopes, taint, sites, origins, generic, last_uses, ends, clock: 0, path, visible };
        for parameter in &source.parameters {
            survey.declare(&parameter.pattern, None, None);
            if !parameter.is_callable && survey.names_a_generic(&parameter.ty) {
                survey.generic.extend(scopes.bound_by(&parameter.pattern));
            }
        }
        survey.visit_block(&source.body);
        survey
    }

    pub fn names_a_generic(&self, syntax: &impl quote::ToTokens) -> bool {
        let Source { generics, floats, .. } = self.source;
        generics.iter().any(|name| !floats.contains(name) && names::mentions(syntax, name))
    }

    pub fn is_used_after(&self, id: Id, expr: &Expr) -> bool {
        self.last_uses.get(&id) > self.ends.get(&std::ptr::from_ref(expr))
    }

    fn declare(&mut self, pattern: &Pat, value: Option<&'a Expr>, statement: Option<&'a Stmt>) {
        let uses = value.map(|value| variables::uses(value, self.scopes)).unwrap_or_default();
        let lent: Vec<Key> =
            uses.iter().filter(|(_, it)| it.most == Use::Written).map(|(key, _)| key.clone()).collect();
        let may_lend = value.is_some_and(|value| self.scopes.may_lend(value));
        let is_generic = uses.iter().any(|((id, _), _)| self.generic.contains(id))
            || value.is_some_and(|value| self.names_a_generic(value));
        for id in self.scopes.bound_by(pattern) {
            let lent = if may_lend && self.scopes[id].may_lend { lent.clone() } else { vec![] };
            self.origins.insert(id, Origin { statement, value, lent });
            self.generic.extend((is_generic && self.scopes[id].ty.is_open()).then_some(id));
            self.visible.push(id);
        }
    }

    /// The places in an operand that may be active. Under a function that is flat, they do not move it.
    fn stems(&self, operand: &Expr, stems: &mut Vec<(Id, Vec<Member>)>) {
        struct Search<'a, 'b>(&'b Survey<'a>, &'b mut Vec<(Id, Vec<Member>)>);
        impl Visit<'_> for Search<'_, '_> {
            fn visit_expr(&mut self, expr: &Expr) {
                let Survey { scopes, taint, .. } = self.0;
                let is_flat = |name: String| intrinsics::scalar(&name).is_some_and(|scalar| scalar.rule == "Flat");
                match (expr, scopes.root(expr)) {
                    (Expr::Macro(call), _) => {
                        let named = scopes.named_in(&call.mac).into_iter().filter(|named| taint.holds(*named));
                        self.1.extend(named.map(|(id, _)| (id, vec![])));
                    }
                    _ if !taint.reaches(scopes, expr) => {}
                    (Expr::MethodCall(call), _) if is_flat(call.method.to_string()) => {}
                    (_, Some(id)) => {
                        let steps: Vec<_> = std::iter::successors(Some(expr), |it| forms::parent(it)).collect();
                        let steps = steps.into_iter().rev().map(bare).take_while(|it| !matches!(it, Expr::Index(_)));
                        let member =
                            |step: &Expr| if let Expr::Field(it) = step { Some(it.member.clone()) } else { None };
                        self.1.push((id, steps.filter_map(member).collect()));
                    }
                    _ => visit::visit_expr(self, expr),
                }
            }
        }
        Search(self, stems).visit_expr(operand);
    }

    fn tested(&self, leaf: &'a Expr) -> Option<Tested<'a>> {
        let held = self.scopes.named(leaf).filter(|(id, _)| !self.scopes[*id].is_mutable);
        let held = held.and_then(|(id, _)| self.origins.get(&id).filter(|it| it.statement.is_some())?.value);
        let mut equality = conditions::equality(held.map_or(leaf, bare))?;
        let types: Vec<Ty> = equality.operands.iter().map(|operand| self.scopes.ty(operand)).collect();
        equality.has_floats |= types.iter().any(Ty::is_number);
        let may_be_floats = types.iter().all(|ty| *ty.peeled() == Ty::Unknown)
            && !equality.operands.iter().any(|operand| forms::has_calls(operand));
        let mut stems = Vec::new();
        equality.operands.iter().for_each(|operand| self.stems(operand, &mut stems));
        stems.retain(|(id, _)| {
            self.visible.iter().rfind(|it| self.scopes[**it].name == self.scopes[*id].name) == Some(id)
        });
        ((equality.has_floats || may_be_floats) && !stems.is_empty()).then_some(Tested { leaf, equality, stems })
    }

    fn test(&mut self, test: &'a syn::ExprIf) {
        let leaves = conditions::leaves(&test.cond);
        let only_fails =
            ends_in_failure(&test.then_branch) || test.else_branch.as_ref().is_some_and(|(_, other)| fails(other));
        let equalities: Vec<Tested> = leaves.iter().filter_map(|leaf| self.tested(leaf)).collect();
        let binds = leaves.iter().any(|leaf| matches!(leaf, Expr::Let(_))) || forms::exits(&test.cond);
        if !(equalities.is_empty() || only_fails || binds) {
            self.sites.push(Site { test, path: self.path.clone(), visible: self.visible.clone(), equalities });
        }
    }

    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let visible = self.visible.len();
        inside(self);
        self.visible.truncate(visible);
    }

    /// What the closure that is being entered is given items of.
    fn receiver(&self) -> Option<&'a Expr> {
        let (Node::Expr(Expr::MethodCall(call)), _) = self.path.iter().rev().nth(1)? else { return None };
        Some(&call.receiver)
    }
}

impl<'a> Visit<'a> for Survey<'a> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_block(&mut self, block: &'a Block) {
        self.scoped(|this| {
            for (index, statement) in block.stmts.iter().enumerate() {
                this.path.push((Node::Stmt(block, index), this.visible.len()));
                this.visit_stmt(statement);
                this.path.pop();
                if let Stmt::Local(local) = statement {
                    this.declare(&local.pat, local.init.as_ref().map(|init| &*init.expr), Some(statement));
                }
            }
        });
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.clock += 1;
        self.last_uses.extend(self.scopes.named_in(call).into_iter().map(|(id, _)| (id, self.clock)));
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.clock += 1;
        self.last_uses.extend(self.scopes.named(expr).map(|(id, _)| (id, self.clock)));
        self.path.push((Node::Expr(expr), self.visible.len()));
        let sites = self.sites.len();
        match expr {
            Expr::If(branch) => {
                self.test(branch);
                self.scoped(|this| {
                    let sites = this.sites.len();
                    this.visit_expr(&branch.cond);
                    this.sites.truncate(sites);
                    this.visit_block(&branch.then_branch);
                });
                branch.else_branch.iter().for_each(|(_, other)| self.visit_expr(other));
            }
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.declare(&test.pat, Some(&test.expr), None);
            }
            Expr::Match(branch) => {
                self.visit_expr(&branch.expr);
                for arm in &branch.arms {
                    self.scoped(|this| {
                        this.declare(&arm.pat, Some(&branch.expr), None);
                        this.visit_arm(arm);
                    });
                }
            }
            Expr::ForLoop(each) => self.scoped(|this| {
                this.visit_expr(&each.expr);
                this.declare(&each.pat, Some(&each.expr), None);
                this.visit_block(&each.body);
            }),
            Expr::Closure(closure) => self.scoped(|this| {
                closure.inputs.iter().for_each(|input| this.declare(input, this.receiver(), None));
                this.visit_expr(&closure.body);
            }),
            Expr::While(_) => self.scoped(|this| visit::visit_expr(this, expr)),
            _ => visit::visit_expr(self, expr),
        }
        let decides = matches!(expr, Expr::MethodCall(call) if intrinsics::summarises(&call.method.to_string()));
        if decides || forms::constant_call(expr).is_some() {
            self.sites.truncate(sites);
        }
        self.path.pop();
        self.ends.insert(expr, self.clock);
    }
}
