//! The region of a test, and the code that runs from the test to the region's end.

use super::normalise::{fails, is_owned};
use super::sites::{Node, Site, Survey};
use super::variables::{self, Use};
use crate::ir::Code;
use crate::names;
use crate::syntax::forms::{self, bare};
use crate::syntax::scopes::Id;
use crate::syntax::types::{Context, Ty};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, Lifetime, Stmt, Type, parse_quote};

/// Code that ends a trial.
pub fn stop(reason: &str) -> Expr {
    parse_quote!({ __rules::shortcuts::stop(#reason); ::core::unreachable!() })
}

/// The label and the body of a loop.
fn as_loop(expr: &Expr) -> Option<(&Lifetime, &Block)> {
    match expr {
        Expr::Loop(syn::ExprLoop { label, body, .. })
        | Expr::While(syn::ExprWhile { label, body, .. })
        | Expr::ForLoop(syn::ExprForLoop { label, body, .. }) => Some((&label.as_ref()?.name, body)),
        _ => None,
    }
}

fn label_of(expr: &Expr) -> Option<&Ident> {
    let block = if let Expr::Block(block) = expr { block.label.as_ref().map(|label| &label.name) } else { None };
    block.or(as_loop(expr).map(|(label, _)| label)).map(|label| &label.ident)
}

/// The jumps that a side is sure to end in.
fn last_jumps<'a>(expr: &'a Expr, jumps: &mut Vec<&'a Expr>) {
    match bare(expr) {
        Expr::Block(block) => block_jumps(&block.block, jumps),
        Expr::Match(branch) => branch.arms.iter().take(1).for_each(|arm| last_jumps(&arm.body, jumps)),
        jump @ (Expr::Return(_) | Expr::Continue(_)) => jumps.push(jump),
        jump @ Expr::Break(exit) => {
            jumps.push(jump);
            exit.expr.iter().for_each(|value| last_jumps(value, jumps));
        }
        _ => {}
    }
}

fn block_jumps<'a>(block: &'a Block, jumps: &mut Vec<&'a Expr>) {
    if let Some(Stmt::Expr(last, _)) = block.stmts.last() {
        last_jumps(last, jumps);
    }
}

impl<'a> Site<'a> {
    pub fn expr(&self, depth: usize) -> Option<&'a Expr> {
        if let Node::Expr(expr) = self.path[depth].0 { Some(expr) } else { None }
    }

    fn target(&self, jump: &Expr) -> Option<usize> {
        let Expr::Break(syn::ExprBreak { label: Some(label), .. }) = jump else { return None };
        (0..self.path.len()).find(|depth| self.expr(*depth).and_then(label_of) == Some(&label.ident))
    }

    /// The loops that the test is in, from a depth on.
    pub fn loops(&self, depth: usize) -> impl Iterator<Item = &'a Expr> {
        (depth..self.path.len()).filter_map(|depth| self.expr(depth)).filter(|expr| as_loop(expr).is_some())
    }

    /// The depth of the region, unless a side leaves in a way that has none. A jump that a side is not sure to take
    /// counts only within one iteration.
    pub fn region(&self) -> Option<usize> {
        let (mut depth, mut sure) = (self.path.len() - 1, Vec::new());
        block_jumps(&self.test.then_branch, &mut sure);
        self.test.else_branch.iter().for_each(|(_, other)| last_jumps(other, &mut sure));
        for jump in sure.into_iter().filter(|jump| !fails(jump)) {
            let is_inner = matches!(jump, Expr::Break(_)) && self.target(jump).is_none();
            depth = if is_inner { depth } else { depth.min(self.target(jump)?) };
        }
        loop {
            let (mut outermost, loops) = (depth, self.loops(depth).count());
            forms::contains(self.expr(depth)?, &mut |jump| {
                let target = self.target(jump).filter(|target| self.loops(*target).count() == loops);
                outermost = outermost.min(target.unwrap_or(depth));
                false
            });
            if std::mem::replace(&mut depth, outermost) == outermost {
                return Some(depth);
            }
        }
    }

    /// The type that is written for the expression at a depth, in a function that returns `output`.
    pub fn expected(&self, depth: usize, output: &Type) -> Option<Type> {
        let (unit, child) = (|| Some(parse_quote!(())), self.expr(depth));
        let is_child = |expr: &Expr| child.is_some_and(|child| std::ptr::eq(child, expr));
        if child.is_some_and(|it| matches!(it, Expr::ForLoop(_) | Expr::While(_)))
            || matches!(child, Some(Expr::If(branch)) if branch.else_branch.is_none())
        {
            return unit();
        }
        let Some(parent) = depth.checked_sub(1) else { return Some(output.clone()) };
        match self.path[parent].0 {
            Node::Stmt(block, index) => match &block.stmts[index] {
                Stmt::Local(local) => forms::untyped(&local.pat).1.cloned(),
                Stmt::Expr(_, None) if index + 1 == block.stmts.len() => self.expected(parent, output),
                Stmt::Expr(_, None) => unit(),
                _ => None,
            },
            Node::Expr(Expr::Match(branch)) if is_child(&branch.expr) => None,
            Node::Expr(Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::Paren(_)) => self.expected(parent, output),
            Node::Expr(jump @ Expr::Break(_)) => self.expected(self.target(jump)?, output),
            Node::Expr(Expr::Closure(syn::ExprClosure { output: syn::ReturnType::Type(_, ty), .. })) => {
                Some((**ty).clone())
            }
            Node::Expr(repeated) if child.is_none() && as_loop(repeated).is_some() => unit(),
            Node::Expr(_) => None,
        }
    }
}

/// Whether the value of a region may borrow a copy, or be a closure or an iterator.
pub fn may_borrow(region: &Expr, ty: Option<&Type>, survey: &Survey) -> bool {
    let borrows = |side: &Expr| {
        matches!(survey.scopes.ty(side), Ty::Ref(..) | Ty::Iterator(_) | Ty::Closure)
            || forms::is_chain(side)
            || forms::parts(side).into_iter().flatten().any(|part| matches!(bare(part), Expr::Reference(_)))
    };
    ty.map_or_else(|| forms::sides(region).into_iter().any(borrows), |ty| !is_owned(ty))
}

/// A copy of some syntax, with `new` in place of the expression `old`.
fn replaced(whole: &Expr, old: &Expr, new: Code) -> Expr {
    struct Find<'a>(&'a Expr, usize, Option<usize>);
    impl Visit<'_> for Find<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.1 += 1;
            self.2 = self.2.or(std::ptr::eq(expr, self.0).then_some(self.1));
            visit::visit_expr(self, expr);
        }
    }
    struct Replace(usize, Option<usize>, Expr);
    impl VisitMut for Replace {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            self.0 += 1;
            if Some(self.0) == self.1 { *expr = self.2.clone() } else { visit_mut::visit_expr_mut(self, expr) }
        }
    }
    let (mut find, mut copy) = (Find(old, 0, None), whole.clone());
    find.visit_expr(whole);
    Replace(0, find.2, parse_quote!((#new))).visit_expr_mut(&mut copy);
    copy
}

pub struct Continuation<'a, 'b> {
    pub survey: &'b Survey<'a>,
    pub site: &'b Site<'a>,
    /// What stands for the test's condition at first, and in later iterations.
    pub conditions: [Code; 2],
    /// The `for` loops that go on from where they are, each with the variable that counts its iterations.
    pub counters: Vec<(&'a Expr, Ident)>,
    pub number: usize,
}

impl<'a> Continuation<'a, '_> {
    /// Whether each variable that some code names is what that name means at the test.
    fn is_unhidden(&self, mentions: impl IntoIterator<Item = Id>, declared: usize) -> bool {
        let (scopes, (outer, inner)) = (self.survey.scopes, self.site.visible.split_at(declared));
        let mut mentions = mentions.into_iter().filter(|id| outer.contains(id));
        mentions.all(|id| inner.iter().all(|other| scopes[*other].name != scopes[id].name))
    }

    fn mentions(&self, statement: &Stmt) -> Vec<Id> {
        let scopes = self.survey.scopes;
        let mentions = match statement {
            Stmt::Local(local) => local.init.iter().flat_map(|init| scopes.mentions(&init.expr)).collect(),
            Stmt::Expr(expr, _) => scopes.mentions(expr),
            Stmt::Macro(call) => scopes.named_in(&call.mac),
            Stmt::Item(_) => vec![],
        };
        mentions.into_iter().map(|(id, _)| id).collect()
    }

    /// The iterations that are left of a loop.
    fn again(&mut self, repeated: &'a Expr, declared: usize) -> Expr {
        let scopes = self.survey.scopes;
        let mut again = replaced(repeated, &self.site.test.cond, self.conditions[1].clone());
        let mut is_repeatable = self.is_unhidden(scopes.mentions(repeated).into_iter().map(|(id, _)| id), declared);
        if let (Expr::ForLoop(each), Expr::ForLoop(copy)) = (repeated, &mut again) {
            let (counter, source) =
                (names::local(&format!("turns_{}_{}", self.number, self.counters.len())), &each.expr);
            let is_kept = |(key, usage): (variables::Key, variables::Usage)| {
                usage.most == Use::Read || scopes[key.0].ty == Ty::Plain && usage.most == Use::Moved
            };
            is_repeatable &= matches!(bare(source), Expr::Range(_))
                || !forms::acts(source, &|_| false) && variables::uses(source, scopes).into_iter().all(is_kept);
            let start = (!forms::is_chain(source)).then(|| quote!(.into_iter()));
            *copy.expr = parse_quote!((#source) #start.skip(#counter));
            self.counters.extend(is_repeatable.then_some((repeated, counter)));
        }
        if is_repeatable { again } else { stop("the rest of its loop cannot be run apart") }
    }

    /// What is left to run of the node at a depth.
    pub fn rest(&mut self, depth: usize) -> Code {
        let site = self.site;
        if depth + 1 == site.path.len() {
            let mut test = site.test.clone();
            *test.cond = Expr::Verbatim(self.conditions[0].clone());
            return test.into_token_stream();
        }
        let ((node, declared), child, rest) = (site.path[depth], site.expr(depth + 1), self.rest(depth + 1));
        let is_child = |expr: &Expr| child.is_some_and(|child| std::ptr::eq(child, expr));
        let expr = match node {
            Node::Expr(expr) => expr,
            Node::Stmt(block, index) => {
                let first = match &block.stmts[index] {
                    Stmt::Local(syn::Local { pat, init: Some(init), .. }) if is_child(&init.expr) => {
                        let otherwise = init.diverge.iter().map(|(_, otherwise)| otherwise);
                        quote!(let #pat = (#rest) #(else #otherwise)*;)
                    }
                    Stmt::Expr(_, None) if index + 1 == block.stmts.len() => rest,
                    _ => quote!(#rest;),
                };
                let later = block.stmts[index + 1..].iter().filter(|it| !matches!(it, Stmt::Item(_)));
                if self.is_unhidden(later.clone().flat_map(|statement| self.mentions(statement)), declared) {
                    return quote!({ #first #(#later)* });
                }
                let stop = stop("a variable that it needs is hidden by another");
                return quote!({ #first #stop });
            }
        };
        match (expr, child, as_loop(expr)) {
            (_, None, Some((label, _))) => {
                let again = self.again(expr, declared);
                quote!(#label: { #rest; #again })
            }
            (Expr::Block(syn::ExprBlock { label, .. }), ..) => quote!(#label #rest),
            (Expr::Match(branch), ..) if !is_child(&branch.expr) => rest,
            (Expr::If(_), ..) => rest,
            (Expr::Paren(_) | Expr::Break(_) | Expr::Return(_) | Expr::Match(_), Some(child), _) => {
                replaced(expr, child, rest).into_token_stream()
            }
            (_, Some(child), None)
                if !forms::has_effects(&replaced(expr, child, quote!()))
                    || forms::assignment(expr).is_some_and(|(target, _)| !forms::has_effects(target))
                    || matches!(expr, Expr::Call(call) if call.args.len() == 1) =>
            {
                replaced(expr, child, rest).into_token_stream()
            }
            _ => {
                let stop = stop("it is in the middle of a call");
                quote!({ #rest; #stop })
            }
        }
    }
}

/// Makes each way out of a continuation end its trial.
pub struct Confine<'a> {
    pub labels: Vec<Ident>,
    /// Whether a `?` is on an `Option`, if that is known.
    pub tries_options: Option<bool>,
    /// The names that no trial can use.
    pub barred: &'a [Ident],
}

impl VisitMut for Confine<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_closure_mut(&mut self, _: &mut syn::ExprClosure) {}

    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        if let Some(first) = block.stmts.iter().position(|it| self.barred.iter().any(|name| names::mentions(it, name)))
        {
            let stop = stop("it uses a closure, an iterator or a generic value from before the test");
            block.stmts.splice(first.., [Stmt::Expr(stop, None)]);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        crate::syntax::checkpoint::unmark(expr);
        let around = self.labels.len();
        self.labels.extend(label_of(expr).cloned());
        visit_mut::visit_expr_mut(self, expr);
        self.labels.truncate(around);
        match &*expr {
            Expr::Break(syn::ExprBreak { label: Some(label), .. })
            | Expr::Continue(syn::ExprContinue { label: Some(label), .. })
                if self.labels.contains(&label.ident) => {}
            Expr::Return(_) | Expr::Break(_) if fails(expr) => {
                *expr = parse_quote!(return ::core::option::Option::None)
            }
            Expr::Try(syn::ExprTry { expr: tried, .. }) if self.tries_options == Some(false) => {
                *expr = parse_quote!(#tried.ok()?);
            }
            Expr::Try(_) if self.tries_options.is_some() => {}
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) | Expr::Try(_) => {
                *expr = stop("it jumps further than the side that runs")
            }
            _ => {}
        }
    }
}
