//! Branches and jumps. Every jump becomes an exit from a labelled block.

use super::place::field;
use super::{Jump, Lower, Target};
use crate::ir::{Arm, Atom, Body, Class, Code, Expected, Rhs, Stmt, Var};
use crate::names;
use crate::syntax::{failures, forms};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Block, Expr, Pat};

/// The conditions that `&&` joins.
pub fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match condition {
        Expr::Binary(and) if matches!(and.op, BinOp::And(_)) => [conjuncts(&and.left), conjuncts(&and.right)].concat(),
        _ => vec![condition],
    }
}

impl Lower<'_> {
    /// Makes the variable for the value of `expr`, which has several sources, and runs `lower` to fill it.
    pub(super) fn joined(&mut self, expr: &Expr, lower: impl FnOnce(&mut Self, Var, Option<Var>)) -> Atom {
        let out = self.temporary(self.facts.ty(expr).class(), expr.span());
        let is_active = self.facts.reaches(expr) || self.holds_functions(expr);
        self.chosen.extend(
            forms::sides(expr).into_iter().filter(|side| matches!(side, Expr::Closure(_))).map(std::ptr::from_ref),
        );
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
            let value = this.statements(&block.stmts, expected, false);
            this.yielded(out, value)
        })
    }

    pub(super) fn block(&mut self, expr: &Expr, block: &syn::ExprBlock, expected: &Expected) -> Atom {
        let Some(name) = &block.label else {
            let Body { statements, tail } = self.body(|this| this.statements(&block.block.stmts, expected, false));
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

    pub(super) fn choose(&mut self, out: Option<Var>, expected: &Expected, scrutinee: Code, yes: Body, no: Body) {
        let arms = vec![Arm { pattern: quote!(true), body: yes }, Arm { pattern: quote!(false), body: no }];
        self.push(Stmt::Branch { out, expected: expected.clone(), scrutinee, arms });
    }

    /// Runs `then` if all the conditions hold, with their bindings in scope, and otherwise goes on.
    pub(super) fn provided(&mut self, conditions: &[&Expr], then: &mut dyn FnMut(&mut Self)) {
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
            this.check_names(&test.pat, &source);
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
                    let value = this.statements(&branch.then_branch.stmts, expected, false);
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
        patterns.iter().for_each(|pattern| self.check_names(pattern, &source));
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

    pub(super) fn exit(&mut self, target: &Target, value: Option<Atom>) -> Atom {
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
        let context = failures::as_context(&attempt.expr);
        let tried = self.operand(context.map_or(&attempt.expr, |call| &call.receiver), &Expected::Nothing, false);
        let (code, value, residual) =
            (self.tables.code(&tried), self.temporary(Class::Unknown, span), names::local("residual"));
        let failure = self.body(|this| {
            let target = this.function.clone();
            let described = context.map_or(quote!(#residual), |syn::ExprMethodCall { method, args, .. }| {
                let text = this.facts.proofs(&args[0], true).around(this.facts.as_written(&args[0]), this.errors);
                quote!(#residual.#method(#text))
            });
            let error = this.constant(
                quote_spanned!(at=> __rt::body::from_residual(#described)),
                false,
                &target.expected,
                span,
            );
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
}
