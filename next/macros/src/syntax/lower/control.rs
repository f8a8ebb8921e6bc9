//! Branches, loops and jumps. Every jump becomes an exit from a labelled block.

use super::place::field;
use super::{Jump, Lower, Target};
use crate::ir::{Arm, Atom, Body, Callee, Class, Code, Expected, Label, Rhs, Stmt, Var};
use crate::names;
use crate::syntax::forms::{self, bare};
use crate::syntax::fuse;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Block, Expr, Pat};

/// The conditions that `&&` joins.
fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match condition {
        Expr::Binary(and) if matches!(and.op, BinOp::And(_)) => [conjuncts(&and.left), conjuncts(&and.right)].concat(),
        _ => vec![condition],
    }
}

impl Lower<'_> {
    /// Makes the variable for the value of `expr`, which has several sources, and runs `lower` to fill it.
    fn joined(&mut self, expr: &Expr, lower: impl FnOnce(&mut Self, Var, Option<Var>)) -> Atom {
        let out = self.temporary(self.facts.ty(expr).class(), expr.span());
        let is_active = self.facts.reaches(expr) || self.holds_functions(expr);
        let first = self.scope.statements.len();
        lower(self, out, is_active.then_some(out));
        if !is_active {
            return Atom::Constant(out.temporary().into_token_stream());
        }
        let mut initial = None;
        for statement in &self.scope.statements[first..] {
            statement.bodies().into_iter().for_each(|body| {
                body.walk(&mut |inner| match inner {
                    Stmt::Define { to, from } if *to == out => initial = initial.or(from.var()),
                    _ => {}
                });
            });
        }
        self.push(Stmt::Declare { var: out, initial, is_exact: false });
        Atom::Var(out)
    }

    fn block_body(&mut self, block: &Block, out: Option<Var>, expected: &Expected) -> Body {
        self.body(|this| {
            let value = this.statements(block, expected, false);
            this.yielded(out, value)
        })
    }

    pub(super) fn block(&mut self, expr: &Expr, block: &syn::ExprBlock, expected: &Expected) -> Atom {
        let Some(name) = &block.label else {
            let Body { statements, tail } = self.body(|this| this.statements(&block.block, expected, false));
            return self.enclose(statements, tail.expect("a body has a tail"), expected);
        };
        self.joined(expr, |this, value, out| {
            let end = Target { label: this.tables.label(), out, expected: expected.clone() };
            let label = Some(end.label);
            this.jumps.push(Jump { name: Some(name.name.ident.clone()), end, next_iteration: None });
            let body = this.block_body(&block.block, out, expected);
            this.jumps.pop();
            this.push(Stmt::Block { label, out: Some(value), expected: expected.clone(), body });
        })
    }

    fn test(&mut self, condition: &Expr) -> Code {
        let value = self.scoped(&Expected::Nothing, |this| this.observe(condition));
        self.tables.code(&value)
    }

    fn choose(&mut self, out: Option<Var>, expected: &Expected, scrutinee: Code, yes: Body, no: Body) {
        let arms = vec![Arm { pattern: quote!(true), body: yes }, Arm { pattern: quote!(false), body: no }];
        self.push(Stmt::Branch { out, expected: expected.clone(), scrutinee, arms });
    }

    /// Runs `then` if all the conditions hold, with their bindings in scope, and otherwise goes on.
    fn provided(&mut self, conditions: &[&Expr], then: &mut dyn FnMut(&mut Self)) {
        let Some((first, rest)) = conditions.split_first() else { return then(self) };
        let mut inner = |this: &mut Self| {
            this.provided(rest, then);
            Atom::unit()
        };
        let Expr::Let(test) = first else {
            let (scrutinee, yes) = (self.test(first), self.body(inner));
            return self.choose(None, &Expected::Nothing, scrutinee, yes, Body::default());
        };
        self.scoped(&Expected::Nothing, |this| {
            let source = this.scrutinee(&test.expr, &[&test.pat]);
            let mut arms = this.arms(&test.pat, Code::new(), &source, &mut inner);
            arms.push(Arm { pattern: quote!(_), body: Body::default() });
            this.push(Stmt::Branch { out: None, expected: Expected::Nothing, scrutinee: source.code, arms });
            Atom::unit()
        });
    }

    pub(super) fn branch(&mut self, expr: &Expr, branch: &syn::ExprIf, expected: &Expected) -> Atom {
        let conditions = conjuncts(&branch.cond);
        let otherwise = |this: &mut Self, out| {
            let other = branch.else_branch.as_ref().map(|(_, other)| &**other);
            let value = other.map_or(Atom::unit(), |other| this.scoped(expected, |this| this.value(other, expected)));
            this.yielded(out, value)
        };
        self.joined(expr, |this, value, out| {
            if !conditions.iter().any(|condition| matches!(condition, Expr::Let(_))) {
                let (scrutinee, yes) = (this.test(&branch.cond), this.block_body(&branch.then_branch, out, expected));
                let no = this.body(|this| otherwise(this, out));
                return this.choose(Some(value), expected, scrutinee, yes, no);
            }
            let end = Target { label: this.tables.label(), out, expected: expected.clone() };
            let body = this.body(|this| {
                this.provided(&conditions, &mut |this| {
                    let value = this.statements(&branch.then_branch, expected, false);
                    this.exit(&end, Some(value));
                });
                otherwise(this, out)
            });
            this.push(Stmt::Block { label: Some(end.label), out: Some(value), expected: expected.clone(), body });
        })
    }

    pub(super) fn matched(&mut self, expr: &Expr, branch: &syn::ExprMatch, expected: &Expected) -> Atom {
        let patterns: Vec<&Pat> = branch.arms.iter().map(|arm| &arm.pat).collect();
        let source = if self.facts.ty(&branch.expr).is_plain() && self.facts.scopes.root(&branch.expr).is_none() {
            let value = self.plain(&branch.expr, &Expected::Nothing);
            self.moved_scrutinee(value, branch.expr.span())
        } else {
            self.scrutinee(&branch.expr, &patterns)
        };
        self.joined(expr, |this, value, out| {
            let mut arms = Vec::new();
            for arm in &branch.arms {
                let guard = arm.guard.as_ref().map(|(keyword, guard)| {
                    if forms::exits(guard) {
                        this.errors.at(guard, "a guard in differentiated code cannot jump; move the jump into the arm");
                    }
                    let guard = this.facts.proofs(guard, false).around(this.facts.as_written(guard), this.errors);
                    quote!(#keyword (#guard))
                });
                arms.extend(this.arms(&arm.pat, guard.unwrap_or_default(), &source, |this| {
                    let value = this.scoped(expected, |this| this.value(&arm.body, expected));
                    this.yielded(out, value)
                }));
            }
            this.push(Stmt::Branch {
                out: Some(value),
                expected: expected.clone(),
                scrutinee: source.code.clone(),
                arms,
            });
        })
    }

    /// `a && b` or `a || b`, where one side has effects on active values.
    pub(super) fn short_circuit(&mut self, binary: &syn::ExprBinary) -> Atom {
        let (out, first) = (self.temporary(Class::Unknown, binary.span()), self.test(&binary.left));
        let second = self.body(|this| Atom::Constant(this.test(&binary.right)));
        let is_and = matches!(binary.op, BinOp::And(_));
        let decided = Body { statements: vec![], tail: Some(Atom::Constant((!is_and).to_token_stream())) };
        let (yes, no) = if is_and { (second, decided) } else { (decided, second) };
        self.choose(Some(out), &Expected::Nothing, first, yes, no);
        Atom::Constant(out.temporary().into_token_stream())
    }

    fn exit(&mut self, target: &Target, value: Option<Atom>) -> Atom {
        let value = value.map(|value| self.yielded(target.out, value));
        self.push(Stmt::Exit { label: target.label, value });
        Atom::Never
    }

    fn leave(&mut self, target: &Target, value: Option<&Expr>) -> Atom {
        let was_observed = std::mem::take(&mut self.is_observed);
        let value = value.map(|value| self.value(value, &target.expected));
        self.is_observed = was_observed;
        self.exit(target, value)
    }

    pub(super) fn jump(&mut self, expr: &Expr) -> Atom {
        let (name, value) = match expr {
            Expr::Return(exit) => return self.leave(&self.function.clone(), exit.expr.as_deref()),
            Expr::Break(exit) => (&exit.label, exit.expr.as_deref()),
            Expr::Continue(exit) => (&exit.label, None),
            _ => unreachable!("the caller matched a jump"),
        };
        let is_meant = |jump: &&Jump| {
            name.as_ref().map_or(jump.next_iteration.is_some(), |n| jump.name.as_ref() == Some(&n.ident))
        };
        match self.jumps.iter().rev().find(is_meant) {
            Some(Jump { next_iteration: Some(label), .. }) if matches!(expr, Expr::Continue(_)) => {
                self.push(Stmt::Exit { label: *label, value: None });
                Atom::Never
            }
            Some(jump) => self.leave(&jump.end.clone(), value),
            // The plain function has the same mistake, and rustc reports it there.
            None => Atom::Never,
        }
    }

    /// `operand?`
    pub(super) fn attempt(&mut self, attempt: &syn::ExprTry) -> Atom {
        let (span, at) = (attempt.span(), names::reported_at(attempt.question_token.span()));
        let tried = self.operand(&attempt.expr, &Expected::Nothing, false);
        let (code, value, residual) =
            (self.tables.code(&tried), self.temporary(Class::Unknown, span), names::local("residual"));
        let failure = self.body(|this| {
            let target = this.function.clone();
            let error =
                this.constant(quote_spanned!(at=> __rt::body::from_residual(#residual)), false, &target.expected, span);
            this.exit(&target, Some(error))
        });
        let arms = vec![
            Arm {
                pattern: quote!(::core::ops::ControlFlow::Continue(#residual)),
                body: Body { statements: vec![], tail: Some(Atom::Constant(residual.to_token_stream())) },
            },
            Arm { pattern: quote!(::core::ops::ControlFlow::Break(#residual)), body: failure },
        ];
        let scrutinee = quote_spanned!(at=> __rt::body::branch(#code));
        self.push(Stmt::Branch { out: Some(value), expected: Expected::Nothing, scrutinee, arms });
        let name = value.temporary().into_token_stream();
        let Some(whole) = self.whole(&tried, span) else { return Atom::Constant(name) };
        let out = self.named(name, Class::Unknown, span);
        self.push(Stmt::Let { out, rhs: Rhs::Read(whole.then([field("Continue", 0)])), expected: Expected::Nothing });
        Atom::Var(out)
    }

    /// A loop whose iteration `lower` makes. It is given the block that ends the loop.
    fn repeat(
        &mut self,
        name: Option<&syn::Label>,
        (value, end): (Option<Var>, Target),
        (label, header): (Label, Option<Code>),
        lower: impl FnOnce(&mut Self, &Target),
    ) {
        let next = self.tables.label();
        self.jumps.push(Jump {
            name: name.map(|name| name.name.ident.clone()),
            end: end.clone(),
            next_iteration: Some(next),
        });
        let iteration = self.body(|this| {
            lower(this, &end);
            Atom::unit()
        });
        self.jumps.pop();
        let body =
            Body::of(vec![Stmt::Block { label: Some(next), out: None, expected: Expected::Nothing, body: iteration }]);
        let tail = Some(if header.is_some() { Atom::unit() } else { Atom::Never });
        let body = Body { statements: vec![Stmt::Loop { label, header, count: None, body }], tail };
        self.push(Stmt::Block { label: Some(end.label), out: value, expected: end.expected, body });
    }

    fn unit_target(&mut self) -> (Option<Var>, Target) {
        (None, Target { label: self.tables.label(), out: None, expected: Expected::Nothing })
    }

    fn iteration(&mut self, body: &Block) {
        let value = self.statements(body, &Expected::Nothing, false);
        let code = self.tables.code(&value);
        self.push(Stmt::Opaque(quote!(let () = #code;)));
    }

    pub(super) fn endless(&mut self, expr: &Expr, endless: &syn::ExprLoop, expected: &Expected) -> Atom {
        let first = self.scope.statements.len();
        let value = self.joined(expr, |this, value, out| {
            let (end, label) =
                (Target { label: this.tables.label(), out, expected: expected.clone() }, this.tables.label());
            this.repeat(endless.label.as_ref(), (Some(value), end), (label, None), |this, _| {
                this.iteration(&endless.body)
            });
        });
        let Stmt::Block { label: Some(label), body, .. } = &self.scope.statements[first] else { return value };
        let mut has_value = None;
        body.walk(&mut |inner| match inner {
            Stmt::Exit { label: left, value } if left == label => has_value = Some(value.is_some()),
            _ => {}
        });
        if has_value == Some(true) {
            return value;
        }
        self.scope.statements.truncate(first + 1);
        if has_value.is_some() { Atom::unit() } else { Atom::Never }
    }

    pub(super) fn while_loop(&mut self, repeated: &syn::ExprWhile) -> Atom {
        let (end, label) = (self.unit_target(), self.tables.label());
        self.repeat(repeated.label.as_ref(), end, (label, None), |this, end| {
            let next = this.jumps.last().and_then(|jump| jump.next_iteration).expect("this loop is the innermost");
            this.provided(&conjuncts(&repeated.cond), &mut |this| {
                this.iteration(&repeated.body);
                this.push(Stmt::Exit { label: next, value: None });
            });
            this.exit(end, None);
        });
        Atom::unit()
    }

    pub(super) fn for_loop(&mut self, each: &syn::ExprForLoop) -> Atom {
        let sources = fuse::sources(each);
        let (end, label) = (self.unit_target(), self.tables.label());
        let iterators: Vec<Atom> = sources.iter().map(|(_, source)| self.iterator(source)).collect();
        if iterators.iter().all(|iterator| iterator.var().is_none()) {
            let mut pairs = sources
                .iter()
                .zip(&iterators)
                .map(|((pattern, _), iterator)| (quote!(#pattern), self.tables.code(iterator)));
            let first = pairs.next().expect("a loop has a source");
            let (pattern, zipped) =
                pairs.fold(first, |(p, a), (q, b)| (quote!((#p, #q)), quote!(::core::iter::zip(#a, #b))));
            self.repeat(each.label.as_ref(), end, (label, Some(quote!(#pattern in #zipped))), |this, _| {
                for (pattern, source) in &sources {
                    let item = this.scrutinee_of(Code::new(), None, this.facts.ty(source).item(), source.span());
                    this.bound(pattern, pattern, &item);
                }
                this.iteration(&each.body);
            });
            return Atom::unit();
        }
        self.repeat(each.label.as_ref(), end, (label, None), |this, end| {
            for ((pattern, source), iterator) in sources.iter().zip(&iterators) {
                let (span, code) = (source.span(), this.tables.code(iterator));
                let next = match iterator.var() {
                    Some(iterator) => {
                        let callee = Callee::Next { iterator, pins: this.tables.flag() };
                        Atom::Var(this.call(callee, vec![], Class::Unknown, span))
                    }
                    None => {
                        this.constant(quote!(::core::iter::Iterator::next(&mut #code)), false, &Expected::Nothing, span)
                    }
                };
                let (source_code, otherwise) = (this.tables.code(&next), this.body(|this| this.exit(end, None)));
                this.push(Stmt::Bind {
                    pattern: quote!(::core::option::Option::Some(#pattern)),
                    source: source_code,
                    otherwise,
                });
                let item = this.scrutinee_of(Code::new(), next.var(), this.facts.ty(source).item(), span);
                this.bound(pattern, pattern, &item);
            }
            this.iteration(&each.body);
        });
        Atom::unit()
    }

    /// `IntoIterator::into_iter(source)`
    fn iterator(&mut self, source: &Expr) -> Atom {
        self.scope.has_temporaries = true;
        let is_active = self.facts.taint.reaches_items(self.facts.scopes, source);
        let value = if is_active { self.operand(source, &Expected::Nothing, true) } else { self.observe(source) };
        if value.var().is_none() || !is_active {
            let code = self.tables.code(&value);
            let iterator =
                quote_spanned!(names::reported_at(source.span())=> ::core::iter::IntoIterator::into_iter(#code));
            let iterator = self.constant(iterator, false, &Expected::Nothing, source.span());
            if self.facts.touches(source) && !matches!(bare(source), Expr::Range(_)) {
                let code = self.tables.code(&iterator);
                self.push(Stmt::Opaque(
                    quote_spanned!(names::reported_at(source.span())=> __rt::body::plain_items(&#code);),
                ));
            }
            return iterator;
        }
        Atom::Var(self.call(
            Callee::Intrinsic(quote!(runtime::call::iterate)),
            vec![value],
            Class::Unknown,
            source.span(),
        ))
    }
}
