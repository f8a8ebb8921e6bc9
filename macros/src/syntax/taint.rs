//! A coarse bound on activity, by which lowering knows what to take apart.
//!
//! A variable is *tainted* if an active value may reach it, or be written through it. It is so from the first statement
//! of its own block that may do that; before then it is an ordinary constant. Whether a tainted value is really active
//! is for the activity analysis and for rustc to say.

use super::Source;
use super::forms::{self, bare};
use super::scopes::{Id, Point, Scopes};
use super::types::{Context, Ty};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Pat};

/// For each variable, the first statement in which it is tainted. Zero means from its declaration on.
pub struct Taint(Vec<Option<Point>>);

impl Taint {
    pub fn since(&self, id: Id) -> Option<Point> {
        self.0[id.0]
    }

    pub fn holds(&self, (id, point): (Id, Point)) -> bool {
        self.0[id.0].is_some_and(|since| since <= point)
    }

    /// Whether the value of an expression may be active.
    pub fn reaches(&self, scopes: &Scopes, expr: &Expr) -> bool {
        let (expr, reaches) = (bare(expr), |expr: &Expr| self.reaches(scopes, expr));
        if scopes.ty(expr).is_plain() || forms::constant_call(expr).is_some() {
            return false;
        }
        if let Some(parent) = forms::parent(expr) {
            return reaches(parent);
        }
        match expr {
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. })
            | Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Repeat(syn::ExprRepeat { expr, .. }) => reaches(expr),
            Expr::Binary(binary) => reaches(&binary.left) || reaches(&binary.right),
            Expr::Range(_) if matches!(scopes.ty(expr), Ty::Iterator(_)) => false,
            Expr::Macro(call) => forms::is_nested(&call.mac) && self.touches(scopes, expr),
            Expr::Closure(closure) => {
                let mut parameters = closure.inputs.iter().flat_map(|input| scopes.bound_by(input));
                parameters.any(|id| self.since(id).is_some()) || self.touches(scopes, expr)
            }
            _ => match (forms::pseudo_call(expr, "repeat"), forms::operands(expr).or_else(|| forms::parts(expr))) {
                (Some(parts), _) => reaches(parts[0]),
                (None, Some(parts)) => parts.into_iter().any(reaches),
                (None, None) => self.touches(scopes, expr),
            },
        }
    }

    /// Whether an expression names a tainted variable at all.
    pub fn touches(&self, scopes: &Scopes, expr: &Expr) -> bool {
        scopes.mentions(expr).into_iter().any(|mention| self.holds(mention))
    }

    /// The same as `reaches`, for the items of a `for` loop. A range of floats cannot be iterated.
    pub fn reaches_items(&self, scopes: &Scopes, source: &Expr) -> bool {
        !matches!(bare(source), Expr::Range(_)) && !scopes.ty(source).item().is_plain() && self.reaches(scopes, source)
    }
}

pub fn analyse(source: &Source, scopes: &Scopes) -> Taint {
    let is_const = |index: usize| source.parameters[index].is_const;
    let start = scopes.bindings.iter().map(|binding| binding.parameter.filter(|index| !is_const(*index)).map(|_| 0));
    let mut spread = Spread { scopes, taint: Taint(start.collect()), statements: Vec::new(), changed: true };
    while std::mem::take(&mut spread.changed) {
        spread.visit_block(&source.body);
        if source.returns_callable {
            forms::tail(&source.body).into_iter().for_each(|tail| spread.lend(tail));
        }
    }
    spread.taint
}

struct Spread<'a> {
    scopes: &'a Scopes,
    taint: Taint,
    /// The present statement of each block around.
    statements: Vec<Point>,
    changed: bool,
}

impl Spread<'_> {
    fn mark(&mut self, id: Id, since: Point) {
        let binding = &self.scopes[id];
        if binding.parameter.is_none() && !binding.ty.is_plain() && self.taint.0[id.0].is_none_or(|old| since < old) {
            self.taint.0[id.0] = Some(since);
            self.changed = true;
        }
    }

    /// An active value may be written to, or through, a variable here.
    fn write(&mut self, id: Id) {
        let binding = &self.scopes[id];
        if binding.is_sealed() && self.taint.since(id).is_none() {
            return;
        }
        // What a variable borrows must have its shadow before the borrow is made.
        let block = binding.depth.filter(|_| !binding.may_lend).and_then(|depth| self.statements.get(depth - 1));
        self.mark(id, block.copied().unwrap_or(0));
    }

    /// An active value may be written through what this expression gives, or be passed to it.
    fn lend(&mut self, expr: &Expr) {
        let expr = bare(expr);
        if !self.scopes.may_lend(expr) {
            return;
        }
        match expr {
            Expr::Reference(borrow) if borrow.mutability.is_some() => self.store(&borrow.expr),
            Expr::Reference(syn::ExprReference { expr, .. }) | Expr::Cast(syn::ExprCast { expr, .. }) => {
                self.lend(expr)
            }
            Expr::Closure(closure) => {
                closure.inputs.iter().flat_map(|input| self.scopes.bound_by(input)).for_each(|id| self.mark(id, 0));
            }
            Expr::Path(_) => self.scopes.root(expr).into_iter().for_each(|id| self.write(id)),
            Expr::Call(_) | Expr::MethodCall(_) => self.call(expr),
            _ => forms::parent(expr)
                .into_iter()
                .chain(forms::parts(expr).into_iter().flatten())
                .for_each(|e| self.lend(e)),
        }
    }

    fn store(&mut self, place: &Expr) {
        match (self.scopes.root(place), forms::parts(place)) {
            _ if self.scopes.ty(place).is_plain() => {}
            (Some(id), _) => self.write(id),
            (None, Some(parts)) => parts.into_iter().for_each(|part| self.store(part)),
            (None, None) => self.lend(forms::root(place)),
        }
    }

    fn call(&mut self, call: &Expr) {
        if let Expr::MethodCall(call) = call
            && self.scopes.is_writable(&call.receiver)
            && !self.scopes.ty(&call.receiver).is_number()
            && !(self.scopes.ty(&call.receiver).element().is_some()
                && crate::intrinsics::shares_a_slice(&call.method.to_string()))
        {
            self.store(&call.receiver);
        }
        forms::operands(call).into_iter().flatten().for_each(|operand| self.lend(operand));
    }

    fn bind(&mut self, pattern: &Pat, source: &Expr, is_active: bool) {
        if let (Pat::Tuple(patterns), Expr::Tuple(values)) = (pattern, bare(source))
            && patterns.elems.len() == values.elems.len()
        {
            for (pattern, value) in patterns.elems.iter().zip(&values.elems) {
                self.bind(pattern, value, self.taint.reaches(self.scopes, value));
            }
            return;
        }
        for identifier in forms::identifiers(pattern) {
            let Some(id) = self.scopes.declared(identifier) else { continue };
            if is_active {
                self.mark(id, 0);
            }
            if self.scopes[id].may_lend && self.taint.since(id).is_some() {
                if identifier.by_ref.is_some() { self.store(source) } else { self.lend(source) }
            }
        }
    }
}

impl Visit<'_> for Spread<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_block(&mut self, block: &Block) {
        for statement in &block.stmts {
            self.statements.push(self.scopes.point(statement));
            self.visit_stmt(statement);
            self.statements.pop();
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(init) = &local.init {
            self.visit_local_init(init);
            self.bind(&local.pat, &init.expr, self.taint.reaches(self.scopes, &init.expr));
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let reaches = |this: &Self, expr: &Expr| this.taint.reaches(this.scopes, expr);
        match expr {
            _ if forms::constant_call(expr).is_some() => return,
            Expr::Let(test) => self.bind(&test.pat, &test.expr, reaches(self, &test.expr)),
            Expr::Match(branch) => {
                branch.arms.iter().for_each(|arm| self.bind(&arm.pat, &branch.expr, reaches(self, &branch.expr)));
            }
            Expr::ForLoop(each) => {
                for (pattern, source) in forms::sources(each) {
                    self.bind(pattern, source, self.taint.reaches_items(self.scopes, source));
                }
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
        if let Some((target, value)) = forms::assignment(expr) {
            // A place that a branch chooses is updated as an active one, whichever it is.
            let is_chosen = self.scopes.root(target).is_none() && forms::parts(target).is_none();
            if reaches(self, value) || (is_chosen && reaches(self, target)) {
                self.store(target);
            }
            if reaches(self, target) {
                self.lend(value);
            }
        } else if forms::pseudo_call(expr, "sources").is_none()
            && forms::operands(expr).is_some_and(|operands| operands.into_iter().any(|operand| reaches(self, operand)))
        {
            self.call(expr);
            let scopes = self.scopes;
            let closures = forms::operands(expr).into_iter().flatten().filter_map(|operand| scopes.closure_in(operand));
            closures.for_each(|id| self.mark(id, 0));
        }
    }
}
