//! The walk through a body that fills the tables of [`Scopes`].

use super::{Binding, Id, Point, Scopes, unborrowed};
use crate::names::hygiene;
use crate::syntax::Source;
use crate::syntax::forms::{self, bare};
use crate::syntax::types::{self, Context, Ty};
use crate::{intrinsics, names};
use proc_macro2::{Ident, TokenStream, TokenTree};
use std::collections::HashMap;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Pat, PatIdent};

pub fn resolve(source: &Source) -> Scopes {
    let scopes = Scopes { floats: source.floats.clone(), has_captures: source.has_captures, ..Scopes::default() };
    let mut resolver = Resolver { scopes, ..Resolver::default() };
    for (index, parameter) in source.parameters.iter().enumerate() {
        let ty = match Ty::written(&parameter.ty, &source.floats) {
            Ty::Unknown if parameter.is_callable => Ty::Closure,
            ty => ty,
        };
        let first = resolver.scopes.bindings.len();
        resolver.declare(&parameter.pattern, &ty, Origin { may_lend: true, is_refutable: false, is_let: false });
        let is_generic = source.generics.iter().any(|name| names::mentions(&parameter.ty, name));
        for binding in &mut resolver.scopes.bindings[first..] {
            (binding.parameter, binding.is_lazy) = (Some(index), is_generic);
            binding.is_object = names::mentions(&parameter.ty, "dyn");
        }
    }
    resolver.visit_block(&source.body);
    for (id, (call, is_free)) in resolver.made_by {
        let binding = &resolver.scopes[id];
        if is_free && binding.ty == Ty::Unknown && resolver.passed.get(&id) == Some(&binding.open_uses) {
            resolver.scopes.makers.insert(call, Some(id));
        }
    }
    resolver.scopes
}

#[derive(Default)]
struct Resolver {
    scopes: Scopes,
    visible: Vec<Id>,
    /// The macros that the body defines, and the variables that each names by itself.
    macros: Vec<(Ident, Vec<Id>)>,
    /// Each receiver so far, and for a closure in an immutable variable those that it captures.
    receivers: Vec<Receiver>,
    captured_by: HashMap<Id, Vec<*const Expr>>,
    /// The call that gives a variable its first value, and whether that is of a free function.
    made_by: HashMap<Id, (*const Expr, bool)>,
    /// How often each variable is a whole argument of a function.
    passed: HashMap<Id, isize>,
    point: Point,
    last_point: Point,
    depth: usize,
    closures: usize,
}

struct Receiver {
    expr: *const Expr,
    root: Id,
    /// Whether it is the variable itself.
    is_whole: bool,
    /// How many closures are around it.
    closures: usize,
}

#[derive(Clone, Copy)]
struct Origin {
    may_lend: bool,
    is_refutable: bool,
    is_let: bool,
}

impl Resolver {
    fn find(&self, name: &Ident) -> Option<Id> {
        let namesakes: Vec<Id> =
            self.visible.iter().rev().copied().filter(|id| self.scopes[*id].name == *name).collect();
        let same_expansion = |id: &&Id| hygiene(&self.scopes[**id].name) == hygiene(name);
        namesakes.iter().filter(|_| namesakes.len() > 1).find(same_expansion).or(namesakes.first()).copied()
    }

    fn declare(&mut self, pattern: &Pat, ty: &Ty, origin: Origin) {
        let first = self.scopes.bindings.len();
        self.destructure(pattern, ty, None, origin, first);
    }

    /// `mode` is the default binding mode, and `first` the pattern's first binding, which alternatives share.
    fn destructure(&mut self, pattern: &Pat, ty: &Ty, mode: Option<bool>, origin: Origin, first: usize) {
        let mut inner = (ty, mode);
        while let Ty::Ref(is_mutable, target) = inner.0 {
            inner = (target, Some(*is_mutable && inner.1 != Some(false)));
        }
        match pattern {
            Pat::Ident(identifier) => {
                let by_reference = identifier.by_ref.map(|_| identifier.mutability.is_some()).or(mode);
                self.bind(identifier, by_reference.map_or(ty.clone(), |m| ty.clone().behind(m)), origin, first);
                identifier.subpat.iter().for_each(|(_, sub)| self.destructure(sub, ty, mode, origin, first));
            }
            Pat::Type(typed) => {
                let written = Ty::written(&typed.ty, &self.scopes.floats);
                let is_vague = written == Ty::Unknown || written == Ty::Vec(Box::default());
                let keeps = is_vague && matches!(ty, Ty::Closure | Ty::Vec(_) | Ty::Float);
                self.destructure(&typed.pat, if keeps { ty } else { &written }, mode, origin, first);
            }
            Pat::Paren(inner) => self.destructure(&inner.pat, ty, mode, origin, first),
            Pat::Or(or) => or.cases.iter().for_each(|case| self.destructure(case, ty, mode, origin, first)),
            Pat::Reference(reference) => {
                let target = if let Ty::Ref(_, target) = ty { target } else { &Ty::Unknown };
                self.destructure(&reference.pat, target, None, origin, first);
            }
            Pat::Tuple(tuple) if matches!(inner.0, Ty::Tuple(parts) if parts.len() == tuple.elems.len()) => {
                let Ty::Tuple(parts) = inner.0 else { return };
                tuple.elems.iter().zip(parts).for_each(|(part, ty)| self.destructure(part, ty, inner.1, origin, first));
            }
            Pat::Slice(slice) if inner.0.element().is_some() => {
                for part in &slice.elems {
                    let is_rest = matches!(part, Pat::Ident(PatIdent { subpat: Some(_), .. }));
                    let ty = inner.0.element().filter(|_| !is_rest).unwrap_or(&Ty::Unknown);
                    self.destructure(part, ty, inner.1.filter(|_| !is_rest), origin, first);
                }
            }
            _ => forms::identifiers(pattern).into_iter().for_each(|name| self.bind(name, Ty::Unknown, origin, first)),
        }
    }

    fn bind(&mut self, pattern: &PatIdent, ty: Ty, origin: Origin, first: usize) {
        let is_bare = pattern.by_ref.is_none() && pattern.mutability.is_none() && pattern.subpat.is_none();
        if origin.is_refutable && is_bare && names::is_capitalised(&pattern.ident) {
            return;
        }
        let bindings = &mut self.scopes.bindings;
        let earlier = (first..bindings.len()).find(|index| {
            bindings[*index].name == pattern.ident && hygiene(&bindings[*index].name) == hygiene(&pattern.ident)
        });
        let id = Id(earlier.unwrap_or(bindings.len()));
        if earlier.is_none() {
            let is_ref_mut = pattern.by_ref.is_some() && pattern.mutability.is_some();
            let is_captured = pattern.attrs.iter().any(|attribute| attribute.path().is_ident(names::CAPTURED));
            bindings.push(Binding {
                name: pattern.ident.clone(),
                is_mutable: pattern.mutability.is_some() && !is_ref_mut,
                may_lend: ty.may_lend() && (origin.may_lend || is_ref_mut) && !is_captured,
                ty,
                parameter: None,
                is_receiver: false,
                depth: origin.is_let.then_some(self.depth),
                closures: self.closures,
                is_lazy: false,
                is_closure: false,
                is_passed: false,
                makes_a_chain: false,
                is_literal: false,
                open_uses: 0,
                is_captured,
                is_object: false,
            });
            self.visible.push(id);
        }
        self.scopes.declarations.insert(pattern, id);
    }

    fn match_on(&mut self, pattern: &Pat, scrutinee: &Expr, is_refutable: bool, is_let: bool) {
        let origin = Origin { may_lend: self.scopes.may_lend(scrutinee), is_refutable, is_let };
        self.declare(pattern, &self.scopes.ty(scrutinee), origin);
        self.note_value(pattern, scrutinee);
        let is_lazy = self.scopes.is_lazy(scrutinee);
        self.scopes.bound_by(pattern).into_iter().for_each(|id| self.scopes.bindings[id.0].is_lazy = is_lazy);
    }

    /// A call that borrows a part of a variable cannot be given a closure that changes all of it.
    fn share_with(&mut self, call: &syn::ExprMethodCall, earlier: usize) {
        // These are likely to be given a copy, of an `Option`, a `bool` or an array.
        let may_copy =
            ["map", "then", "_else", "_and", "filter", "inspect"].iter().any(|it| call.method.to_string().contains(it));
        if !may_copy || forms::is_chain(bare(&call.receiver)) {
            self.share(&call.receiver, earlier);
        }
    }

    /// Notes that the receivers since `earlier` are used while a place, or a chain over it, is `borrowed`.
    fn share(&mut self, borrowed: &Expr, earlier: usize) {
        let mut borrowed = bare(borrowed);
        while let Expr::MethodCall(call) = borrowed {
            let name = call.method.to_string();
            let borrows = intrinsics::starts_a_chain(&name) && name != "into_iter";
            if !(borrows || intrinsics::adapts(&name) && forms::is_chain(&call.receiver)) {
                return;
            }
            borrowed = bare(&call.receiver);
        }
        let Some(root) = self.scopes.root(borrowed) else { return };
        let whole =
            self.receivers[earlier..].iter().filter(|it| it.root == root && it.is_whole && it.closures > self.closures);
        self.scopes.shared_captures.extend(whole.map(|it| it.expr));
    }

    fn note_arguments(&mut self, call: &syn::ExprCall) {
        let is_function = self.scopes.is_function(&call.func);
        for argument in call.args.iter().filter(|_| is_function).map(unborrowed) {
            if self.scopes.is_free_call(argument) {
                self.scopes.makers.insert(argument, None);
            }
            if let Some((id, _)) = self.scopes.named(argument) {
                *self.passed.entry(id).or_default() += 1;
                self.scopes.bindings[id.0].is_passed = true;
            }
        }
    }

    fn note_value(&mut self, pattern: &Pat, value: &Expr) {
        match (forms::untyped(pattern).0, bare(value)) {
            (Pat::Tuple(patterns), Expr::Tuple(values)) if patterns.elems.len() == values.elems.len() => {
                patterns.elems.iter().zip(&values.elems).for_each(|(pattern, value)| self.note_value(pattern, value));
            }
            (Pat::Ident(name @ PatIdent { by_ref: None, .. }), Expr::Struct(_)) => {
                self.scopes.declared(name).into_iter().for_each(|id| self.scopes.bindings[id.0].is_literal = true);
            }
            (Pat::Ident(name), Expr::Closure(closure)) => {
                let is_chain = forms::sides(&closure.body).into_iter().all(forms::is_chain);
                if let Some(id) = self.scopes.declared(name) {
                    let binding = &mut self.scopes.bindings[id.0];
                    (binding.is_closure, binding.makes_a_chain) =
                        (name.by_ref.is_none() && closure.capture.is_none(), is_chain);
                }
            }
            (Pat::Ident(name), call @ (Expr::Call(_) | Expr::MethodCall(_))) => {
                let made = (std::ptr::from_ref(call), self.scopes.is_free_call(call));
                self.made_by.extend(self.scopes.declared(name).zip(Some(made)));
            }
            _ => {}
        }
    }

    /// Discounts the uses of variables that a condition lends to a call, whose result it then only tests.
    fn seal(&mut self, condition: &Expr) {
        match bare(condition) {
            Expr::Binary(both) if matches!(both.op, syn::BinOp::And(_) | syn::BinOp::Or(_)) => {
                self.seal(&both.left);
                self.seal(&both.right);
            }
            Expr::Unary(not) if matches!(not.op, syn::UnOp::Not(_)) => self.seal(&not.expr),
            call => {
                for operand in forms::operands(call).into_iter().flatten() {
                    let lent = if let Expr::Reference(borrow) = bare(operand) { &borrow.expr } else { operand };
                    self.scopes.named(lent).into_iter().for_each(|(id, _)| self.scopes.bindings[id.0].open_uses -= 1);
                }
            }
        }
    }

    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = self.visible.len();
        inside(self);
        self.visible.truncate(outer);
    }

    fn names_in(&self, tokens: TokenStream, found: &mut Vec<Id>) {
        let mut after_dot = false;
        for token in tokens {
            match &token {
                TokenTree::Group(group) => self.names_in(group.stream(), found),
                TokenTree::Ident(name) if !after_dot => {
                    found.extend(self.find(name));
                    found.extend(self.macros.iter().filter(|(known, _)| known == name).flat_map(|(_, named)| named));
                }
                _ => {}
            }
            after_dot = matches!(&token, TokenTree::Punct(dot) if dot.as_char() == '.' && !after_dot);
        }
    }
}

impl Visit<'_> for Resolver {
    fn visit_item(&mut self, item: &syn::Item) {
        if let syn::Item::Macro(syn::ItemMacro { ident: Some(name), mac, .. }) = item {
            let mut found = Vec::new();
            self.names_in(mac.tokens.clone(), &mut found);
            self.macros.push((name.clone(), found));
            self.scopes.macros.push(name.clone());
        }
    }

    fn visit_block(&mut self, block: &Block) {
        self.depth += 1;
        let outer = self.point;
        self.scoped(|this| {
            for statement in &block.stmts {
                this.last_point += 1;
                this.point = this.last_point;
                this.scopes.points.insert(statement, this.point);
                this.visit_stmt(statement);
            }
        });
        self.point = outer;
        self.depth -= 1;
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else {
            let first = self.scopes.bindings.len();
            self.declare(&local.pat, &Ty::Unknown, Origin { may_lend: true, is_refutable: false, is_let: false });
            return self.scopes.bindings[first..].iter_mut().for_each(|binding| binding.is_mutable = true);
        };
        let (earlier, first) = (self.receivers.len(), Id(self.scopes.bindings.len()));
        self.visit_local_init(init);
        self.match_on(&local.pat, &init.expr, init.diverge.is_some(), true);
        if let (Expr::Closure(syn::ExprClosure { capture: None, .. }), [id]) =
            (bare(&init.expr), &self.scopes.bound_by(&local.pat)[..])
            && !self.scopes[*id].is_mutable
        {
            let captured = self.receivers[earlier..].iter().filter(|it| it.root < first);
            self.captured_by.insert(*id, captured.map(|it| it.expr).collect());
        }
    }

    /// A macro of the user's may bind a name again, after which it has another value.
    fn visit_stmt_macro(&mut self, call: &syn::StmtMacro) {
        let name = forms::last_name(&call.mac.path);
        let is_own = self.macros.iter().any(|(own, _)| own == name);
        if is_own || intrinsics::known_macro(&name.to_string()).is_none() {
            let mut named = Vec::new();
            self.names_in(call.mac.tokens.clone(), &mut named);
            named.into_iter().for_each(|id| self.scopes.bindings[id.0].is_mutable = true);
        }
        self.visit_macro(&call.mac);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let mut found = Vec::new();
        self.names_in(quote::ToTokens::to_token_stream(call), &mut found);
        found.iter().for_each(|id| self.scopes.bindings[id.0].open_uses += 1);
        self.scopes.in_macros.insert(call, (found, self.point));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let earlier = self.receivers.len();
        match expr {
            Expr::Path(path) => {
                if let Some(id) = path.path.get_ident().filter(|_| path.qself.is_none()).and_then(|n| self.find(n)) {
                    self.scopes.uses.insert(expr, (id, self.point));
                    self.scopes.bindings[id.0].open_uses += 1;
                    self.scopes.types.insert(expr, self.scopes[id].ty.clone());
                    return;
                }
            }
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.match_on(&test.pat, &test.expr, true, false);
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr(&branch.cond);
                    this.seal(&branch.cond);
                    this.visit_block(&branch.then_branch);
                });
                branch.else_branch.iter().for_each(|(_, other)| self.visit_expr(other));
            }
            Expr::While(repeated) => {
                self.scoped(|this| visit::visit_expr(this, expr));
                self.seal(&repeated.cond);
            }
            Expr::Match(branch) => {
                self.visit_expr(&branch.expr);
                for arm in &branch.arms {
                    self.scoped(|this| {
                        this.match_on(&arm.pat, &branch.expr, true, false);
                        this.visit_arm(arm);
                    });
                }
            }
            Expr::ForLoop(each) => {
                self.visit_expr(&each.expr);
                self.scoped(|this| {
                    for (pattern, source) in super::forms::sources(each) {
                        let is_range = matches!(bare(source), Expr::Range(_));
                        let item = if is_range { Ty::Plain } else { this.scopes.ty(source).item() };
                        let origin =
                            Origin { may_lend: this.scopes.may_lend(source), is_refutable: false, is_let: false };
                        this.declare(pattern, &item, origin);
                    }
                    this.visit_block(&each.body);
                });
                for (_, source) in super::forms::sources(each) {
                    if matches!(bare(source), Expr::Reference(_) | Expr::MethodCall(_)) {
                        self.share(unborrowed(source), earlier);
                    }
                }
            }
            Expr::Closure(closure) => self.scoped(|this| {
                this.closures += 1;
                let origin = Origin { may_lend: true, is_refutable: false, is_let: false };
                closure.inputs.iter().for_each(|input| this.declare(input, &Ty::Unknown, origin));
                this.visit_expr(&closure.body);
                this.closures -= 1;
            }),
            _ => visit::visit_expr(self, expr),
        }
        if let Expr::MethodCall(syn::ExprMethodCall { receiver, .. })
        | Expr::Index(syn::ExprIndex { expr: receiver, .. }) = expr
            && let Some((id, _)) = self.scopes.named(receiver)
        {
            self.scopes.bindings[id.0].is_receiver = true;
        }
        match expr {
            Expr::MethodCall(call) => {
                self.share_with(call, earlier);
                let (expr, is_whole, closures) =
                    (&raw const *call.receiver, forms::parent(&call.receiver).is_none(), self.closures);
                self.receivers.extend(self.scopes.root(&call.receiver).map(|root| Receiver {
                    expr,
                    root,
                    is_whole,
                    closures,
                }));
            }
            Expr::Call(call) => {
                let callee = self.scopes.named(&call.func).map(|(id, _)| id);
                self.scopes
                    .shared_captures
                    .extend(callee.and_then(|id| self.captured_by.get(&id)).into_iter().flatten());
                let direct = forms::operands(bare(&call.func)).map(|_| std::ptr::from_ref(bare(&call.func)));
                let maker = direct.or(callee.and_then(|id| Some(self.made_by.get(&id)?.0)));
                self.scopes.makers.extend(maker.map(|maker| (maker, callee)));
                self.note_arguments(call);
            }
            _ => {}
        }
        let ty = types::infer(expr, &self.scopes);
        self.scopes.types.insert(expr, ty);
    }
}
