//! The walk over an expression: which places it may change, which names it binds, and where it leaves.

use super::{READERS, Renamer};
use crate::lower::verbatim::{is_assignment, is_constant_call};
use crate::lower::{Binding, Value, as_ident, bare, pattern, start};
use crate::names::at;
use proc_macro2::Span;
use quote::{ToTokens, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, Pat};

fn is_field_path(expr: &Expr) -> bool {
    match expr {
        Expr::Field(field) => is_field_path(&field.base),
        other => matches!(other, Expr::Path(_)),
    }
}

impl Renamer<'_> {
    /// Whether the root of a place expression is active and can be written.
    fn is_writable_active(&self, place: &Expr) -> bool {
        match bare(place) {
            Expr::Field(inner) => self.is_writable_active(&inner.base),
            Expr::Index(inner) => self.is_writable_active(&inner.expr),
            Expr::Unary(inner) => self.is_writable_active(&inner.expr),
            Expr::Tuple(inner) => inner.elems.iter().any(|part| self.is_writable_active(part)),
            other => match as_ident(other).and_then(|name| self.binding(name)) {
                Some(Binding::Var(var)) => {
                    let operand = self.lowerer.read_var(var, Span::call_site());
                    operand.active && (operand.writable || self.lowerer.vars[var].mutable)
                }
                Some(Binding::Value(Value::Operand(operand))) => operand.active && operand.writable,
                _ => false,
            },
        }
    }

    fn visit_changed(&mut self, place: &mut Expr, certainly: bool) {
        if self.is_writable_active(place) && !self.lowerer.guess(place).is_discrete() {
            if certainly {
                self.uses.assigns_active.get_or_insert(start(place));
            }
            self.uses.may_mutate_active = true;
        }
        self.mutating = true;
        self.visit_expr_mut(place);
    }

    fn enter_loop(&mut self, label: Option<&syn::Label>) {
        self.labels.push(None);
        self.labels.extend(label.map(|label| Some(label.name.to_string())));
    }

    fn leave(&mut self, label: Option<&syn::Lifetime>) {
        self.uses.escapes |= !self.labels.contains(&label.map(ToString::to_string));
    }

    fn rename_in(&mut self, expr: &mut Expr) {
        let changes = std::mem::take(&mut self.mutating);
        match expr {
            Expr::Path(_) => {
                if let Some(code) = as_ident(expr).cloned().and_then(|name| self.rename(&name, changes)) {
                    *expr = Expr::Verbatim(code);
                }
            }
            Expr::Group(group) => {
                self.mutating = changes;
                self.visit_expr_mut(&mut group.expr);
                // rustc ignores invisible groups that have been through a procedural macro.
                let inner = &group.expr;
                *expr = Expr::Verbatim(quote_spanned!(at(group.group_token.span)=> (#inner)));
            }
            Expr::Field(_) if is_field_path(expr) => {
                // Only the field is reborrowed, since another may be lent out.
                let outer = self.guards.replace(None);
                let Expr::Field(field) = expr else { return };
                self.mutating = changes;
                self.visit_expr_mut(&mut field.base);
                match (std::mem::replace(&mut self.guards, outer).flatten(), &mut self.guards) {
                    (Some(span), Some(outer)) => *outer = Some(span),
                    (Some(span), None) => *expr = Expr::Verbatim(quote_spanned!(at(span)=> (*&#expr))),
                    (None, _) => {}
                }
            }
            Expr::Paren(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_) => {
                self.mutating = changes;
                visit_mut::visit_expr_mut(self, expr);
            }
            Expr::Tuple(tuple) => tuple.elems.iter_mut().for_each(|part| {
                self.mutating = changes;
                self.visit_expr_mut(part);
            }),
            Expr::Reference(inner) if inner.mutability.is_some() => self.visit_changed(&mut inner.expr, true),
            Expr::Assign(assign) => {
                self.visit_changed(&mut assign.left, true);
                self.visit_expr_mut(&mut assign.right);
            }
            Expr::Binary(inner) if is_assignment(inner.op) => {
                self.visit_changed(&mut inner.left, true);
                self.visit_expr_mut(&mut inner.right);
            }
            Expr::Binary(test) if matches!(test.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
                let is_discrete =
                    self.lowerer.guess(&test.left).is_discrete() || self.lowerer.guess(&test.right).is_discrete();
                let (source, earlier) = (test.to_token_stream().to_string(), self.uses.active.take());
                visit_mut::visit_expr_binary_mut(self, test);
                self.uses.equalities.extend((self.uses.active.is_some() && !is_discrete).then_some(source));
                self.uses.active = earlier.or(self.uses.active);
            }
            Expr::MethodCall(call) => {
                let (name, ty) = (call.method.to_string(), self.lowerer.guess(&call.receiver));
                let is_outer = as_ident(&call.receiver).is_some_and(|name| self.binding(name).is_some());
                if is_outer && matches!(name.as_str(), "len" | "is_empty") && ty.element().is_some() {
                    self.cut_for_good(|this| this.visit_expr_mut(&mut call.receiver));
                } else if ty.is_float() || (READERS.contains(&name.as_str()) && !ty.is_opaque()) {
                    self.visit_expr_mut(&mut call.receiver);
                } else if READERS.contains(&name.as_str()) {
                    self.mutating = self.is_writable_active(&call.receiver);
                    self.visit_expr_mut(&mut call.receiver);
                } else {
                    self.visit_changed(&mut call.receiver, false);
                }
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            }
            Expr::Call(call)
                if is_constant_call(call) && as_ident(&call.func).is_none_or(|name| self.binding(name).is_none()) =>
            {
                let before = self.uses.vars.len();
                self.cut_for_good(|this| this.visit_expr_mut(&mut call.args[0]));
                if self.uses.vars.len() > before {
                    let (path, span) = (&call.func, at(start(&call.func)));
                    let check = quote_spanned!(span=> {
                        struct __Constant {}
                        { use #path as __Constant; __ad::cuts_derivative::<__Constant>(); }
                    });
                    *expr = Expr::Verbatim(quote_spanned!(span=> ({ #check #call })));
                }
            }
            Expr::Call(call) => {
                self.mutating = true;
                self.visit_expr_mut(&mut call.func);
                let name = call.func.to_token_stream().to_string();
                let outer = self.in_error;
                self.in_error |= name.ends_with("Err") || name.ends_with("from_residual");
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
                self.in_error = outer;
            }
            Expr::Struct(literal) => {
                for field in &mut literal.fields {
                    field.colon_token.get_or_insert_default();
                }
                visit_mut::visit_expr_struct_mut(self, literal);
            }
            Expr::Closure(closure) => self.scoped(|this| {
                closure.inputs.iter_mut().for_each(|input| this.visit_pat_mut(input));
                this.closure_depth += 1;
                this.visit_expr_mut(&mut closure.body);
                this.closure_depth -= 1;
            }),
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            Expr::Let(test) => {
                self.mutating = pattern::borrows_mutably(&test.pat);
                self.visit_expr_mut(&mut test.expr);
                self.visit_pat_mut(&mut test.pat);
            }
            Expr::Match(choice) => {
                self.mutating = choice.arms.iter().any(|arm| pattern::borrows_mutably(&arm.pat));
                visit_mut::visit_expr_match_mut(self, choice);
            }
            Expr::ForLoop(each) => self.scoped(|this| {
                this.visit_expr_mut(&mut each.expr);
                this.visit_pat_mut(&mut each.pat);
                this.enter_loop(each.label.as_ref());
                this.visit_block_mut(&mut each.body);
            }),
            Expr::While(inner) => self.scoped(|this| {
                this.enter_loop(inner.label.as_ref());
                visit_mut::visit_expr_while_mut(this, inner);
            }),
            Expr::Loop(inner) => self.scoped(|this| {
                this.enter_loop(inner.label.as_ref());
                this.visit_block_mut(&mut inner.body);
            }),
            Expr::Block(inner) => self.scoped(|this| {
                this.labels.extend(inner.label.as_ref().map(|label| Some(label.name.to_string())));
                this.visit_block_mut(&mut inner.block);
            }),
            _ => {
                match expr {
                    Expr::Break(exit) => self.leave(exit.label.as_ref()),
                    Expr::Continue(exit) => self.leave(exit.label.as_ref()),
                    Expr::Return(_) | Expr::Try(_) => self.uses.escapes |= self.closure_depth == 0,
                    _ => {}
                }
                visit_mut::visit_expr_mut(self, expr);
            }
        }
    }
}

impl VisitMut for Renamer<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.watching_stores(expr, Self::rename_in);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.scoped(|this| visit_mut::visit_block_mut(this, block));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| visit_mut::visit_arm_mut(this, arm));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        self.mutating = pattern::borrows_mutably(&local.pat);
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.mutating = false;
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        if let Pat::Ident(binding) = pattern {
            self.inner.push(binding.ident.to_string());
        }
        visit_mut::visit_pat_mut(self, pattern);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        self.rename_in_macro(call);
    }
}
