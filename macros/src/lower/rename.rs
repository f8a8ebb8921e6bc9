//! Renames the variables in code that stays as the user wrote it, and records what it does with them.

use super::macros::{self, MacroKind};
use super::operand::Operand;
use super::verbatim::{Uses, is_assignment, is_constant_call};
use super::{Binding, Lowerer, Value, as_ident, bare, start};
use crate::ir::Ty;
use crate::names::{self, at};
use crate::source;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, Lit, Pat, Token};

/// Methods that read their receiver and return nothing that borrows it mutably.
pub(super) const READERS: [&str; 22] = [
    "len",
    "is_empty",
    "iter",
    "abs",
    "is_some",
    "is_none",
    "is_ok",
    "is_err",
    "contains",
    "contains_key",
    "get",
    "first",
    "last",
    "clone",
    "is_nan",
    "is_finite",
    "windows",
    "chunks",
    "chunks_exact",
    "to_vec",
    "is_some_and",
    "is_none_or",
];

struct Renamer<'a> {
    lowerer: &'a Lowerer,
    scope: &'a super::Scope,
    uses: Uses,
    /// Names that the expression binds itself.
    inner: Vec<String>,
    /// Its own loops (`None` for one without a label) and labelled blocks.
    labels: Vec<Option<String>>,
    closure_depth: usize,
    /// Inside `constant(..)`, formatting or an assertion.
    cut_depth: usize,
    /// Inside `constant(..)`.
    is_cut_for_good: bool,
    /// Whether the expression being visited is a place that could be changed.
    mutating: bool,
    /// Inside `Err(..)`.
    in_error: bool,
    /// Set inside a path of fields, with the place of its root once that needs a guard.
    guards: Option<Option<Span>>,
    /// How many active values, and how many of its own names, reach what is being visited.
    flows: (usize, usize),
    /// Whether it reads an active value anywhere but in `constant(..)`.
    reads_active: bool,
}

fn is_field_path(expr: &Expr) -> bool {
    match expr {
        Expr::Field(field) => is_field_path(&field.base),
        other => matches!(other, Expr::Path(_)),
    }
}

/// `call`, with dead code that fails the build if its callee is annotated after all.
fn confirmed_plain(call: &Expr) -> TokenStream {
    let check = match call {
        Expr::MethodCall(call) => {
            let (receiver, descriptor) = (&call.receiver, names::descriptor(&call.method, call.args.len() + 1));
            let ty = names::local("ad_type");
            // The fallback ends a lookup at its first type, so each type behind a pointer gets its own.
            let lookup = quote_spanned! {at(call.method.span())=>
                __ad::hint::is_plain({ (*__ad::hint::place(&#ty)).#descriptor() });
                let #ty = (&#ty).ad_target();
            };
            quote! {
                use __ad::hint::{NoPointer as _, Pointer as _};
                trait __Unannotated {
                    fn #descriptor(&mut self) -> __ad::Callee<__ad::Missing, __ad::Yes> { __ad::never() }
                }
                impl<__T: ?::core::marker::Sized> __Unannotated for __T {}
                let #ty = __ad::type_of(&#receiver);
                #lookup #lookup #lookup #lookup
            }
        }
        Expr::Call(syn::ExprCall { func, .. }) => quote_spanned! {at(start(func))=>
            use __ad::Unannotated as __Callee;
            { use #func as __Callee; __ad::hint::is_plain({ (__Callee {}).__describe() }); }
        },
        _ => TokenStream::new(),
    };
    // Unlike a block, a tuple leaves the call's temporaries alive.
    quote!((if false { __ad::never(); #check }, #call).1)
}

impl Lowerer {
    pub(super) fn scan_in(&self, expr: &Expr, scope: &super::Scope) -> (Expr, Uses) {
        let mut renamer = Renamer {
            lowerer: self,
            scope,
            uses: Uses::default(),
            inner: Vec::new(),
            labels: Vec::new(),
            closure_depth: 0,
            cut_depth: 0,
            is_cut_for_good: false,
            mutating: false,
            in_error: false,
            guards: None,
            flows: (0, 0),
            reads_active: false,
        };
        let mut copy = expr.clone();
        renamer.visit_expr_mut(&mut copy);
        renamer.uses.leaks = renamer.uses.leaks.or(renamer.uses.may_leak.filter(|_| renamer.reads_active));
        (copy, renamer.uses)
    }
}

impl Renamer<'_> {
    fn binding(&self, name: &Ident) -> Option<Binding> {
        (!self.inner.iter().any(|inner| name == inner)).then(|| self.scope.find(name).cloned()).flatten()
    }

    /// The code for a name, if it is one of the function's variables.
    fn rename(&mut self, name: &Ident, changes: bool) -> Option<TokenStream> {
        self.flows.1 += usize::from(self.inner.iter().any(|inner| name == inner));
        let operand = match self.binding(name)? {
            Binding::Var(var) => {
                let operand = self.lowerer.read_var(var, name.span());
                self.uses.changes_constant |= changes && operand.writable && !operand.active;
                self.uses.vars.push((var, operand.writable && (changes || operand.ty.may_lend())));
                if self.lowerer.about(var).from_error && self.cut_depth == 0 {
                    self.uses.from_errors.push((var, name.span()));
                    // Passing it on as an error is no use of its value, which only lowering can tell.
                    self.uses.active = self.uses.active.or(self.in_error.then(|| name.span()));
                }
                operand
            }
            Binding::Value(value) => return Some(self.inline_value(&value, name.span(), changes)),
        };
        Some(self.guarded(&operand, changes))
    }

    fn inline_value(&mut self, value: &Value, span: Span, changes: bool) -> TokenStream {
        match value {
            Value::Operand(operand) => {
                let root = operand.place.as_ref().map(|place| place.root);
                self.uses.vars.extend(root.map(|root| (root, operand.writable && (changes || operand.ty.may_lend()))));
                return self.guarded(&Operand { span, ..operand.clone() }, changes);
            }
            Value::Tuple(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.inline_value(part, span, changes)).collect();
                return quote!((#(#parts,)*));
            }
            Value::Callable(callable) => {
                let (code, uses) = self.lowerer.scan_callable(callable);
                self.uses.vars.extend(uses.vars);
                self.uses.assigns_active = self.uses.assigns_active.or(uses.assigns_active);
                self.uses.may_mutate_active |= uses.may_mutate_active;
                self.uses.changes_constant |= uses.changes_constant;
                self.uses.leaks = self.uses.leaks.or(uses.leaks).or(uses.may_leak);
                self.flows.0 += usize::from(uses.active.is_some());
                self.uses.unrepresentable = self.uses.unrepresentable.or(uses.unrepresentable);
                // Inlining it tells rustc the types of its parameters.
                if self.cut_depth == 0 {
                    self.uses.active.get_or_insert(span);
                    self.uses.calls_closure = true;
                }
                return quote!((#code));
            }
            Value::Iter(_) | Value::Variable(_) => {}
        }
        self.uses.unrepresentable.get_or_insert(span);
        quote!(())
    }

    /// An active value that could be changed is reborrowed as shared, so that rustc refuses the change.
    fn guarded(&mut self, operand: &Operand, changes: bool) -> TokenStream {
        let code = &operand.code;
        if !operand.active {
            return code.clone();
        }
        (self.flows.0, self.reads_active) = (self.flows.0 + 1, true);
        if matches!(operand.ty.peeled(), Ty::Closure(..)) {
            self.uses.unrepresentable.get_or_insert(operand.span);
        }
        if self.cut_depth == 0 {
            self.uses.active.get_or_insert(operand.span);
        }
        match (operand.writable && (changes || operand.ty.is_mut_ref()), &mut self.guards) {
            (true, None) => return quote_spanned!(at(operand.span)=> (*&#code)),
            (true, Some(pending)) => *pending = Some(operand.span),
            (false, _) => {}
        }
        code.clone()
    }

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

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let (names, labels) = (self.inner.len(), self.labels.len());
        visit(self);
        self.inner.truncate(names);
        self.labels.truncate(labels);
    }

    fn cut(&mut self, visit: impl FnOnce(&mut Self)) {
        let flows = self.flows;
        self.cut_depth += 1;
        visit(self);
        self.cut_depth -= 1;
        self.flows = flows;
    }

    /// Like [`Self::cut`], where the user asked for it, so that nothing can leak.
    fn cut_for_good(&mut self, visit: impl FnOnce(&mut Self)) {
        let before = (self.uses.leaks, self.uses.may_leak, self.reads_active);
        let outer = std::mem::replace(&mut self.is_cut_for_good, true);
        self.cut(visit);
        self.is_cut_for_good = outer;
        (self.uses.leaks, self.uses.may_leak, self.reads_active) = before;
    }

    /// Whether a place is part of a variable that is not active, and that an active value could be written to.
    fn is_writable_constant(&self, place: &Expr) -> bool {
        let mut root = bare(place);
        while let Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: inner, .. }) = root
        {
            root = bare(inner);
        }
        if let Expr::Tuple(tuple) = root {
            return tuple.elems.iter().any(|part| self.is_writable_constant(part));
        }
        let Some(Binding::Var(var)) = as_ident(root).and_then(|name| self.binding(name)) else { return false };
        let (operand, lowerer) = (self.lowerer.read_var(var, Span::call_site()), self.lowerer);
        !operand.active
            && (operand.writable || lowerer.vars[var].mutable)
            && !operand.ty.is_discrete()
            && !lowerer.guess(place).is_discrete()
            && lowerer.about(lowerer.place_of(var).root).constant.is_none()
    }

    /// The place in a constant that `expr` may store its other operands in.
    fn store_in_constant(&self, expr: &Expr) -> Option<Span> {
        let lent = |argument: &&Expr| match bare(argument) {
            Expr::Reference(borrow) => borrow.mutability.is_some() && self.is_writable_constant(&borrow.expr),
            other => self.lowerer.guess(other).is_mut_ref() && self.is_writable_constant(other),
        };
        let place = match expr {
            Expr::Assign(assign) => Some(&*assign.left).filter(|left| self.is_writable_constant(left)),
            Expr::Binary(update) if is_assignment(update.op) => {
                Some(&*update.left).filter(|left| self.is_writable_constant(left))
            }
            Expr::Call(call) => call.args.iter().find(lent),
            Expr::MethodCall(call) if !call.args.is_empty() => {
                let name = call.method.to_string();
                let only_reads = READERS.contains(&name.as_str()) || self.lowerer.guess(&call.receiver).is_float();
                let receiver =
                    Some(&*call.receiver).filter(|receiver| !only_reads && self.is_writable_constant(receiver));
                receiver.or_else(|| call.args.iter().find(lent))
            }
            _ => None,
        };
        place.map(start)
    }

    /// Whether the file suggests that a callee has no derivative. In a condition, it may then be given anything.
    fn seems_plain(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Call(call) => as_ident(&call.func).is_some_and(|name| {
                source::is_plain(name) && self.scope.find(name).is_none() && !self.inner.iter().any(|own| name == own)
            }),
            Expr::MethodCall(call) => {
                let draws = ["gen_", "random", "sample"].iter().any(|stem| call.method.to_string().starts_with(stem));
                source::is_plain(&call.method) || (draws && !source::defines(&call.method))
            }
            _ => false,
        }
    }

    fn enter_loop(&mut self, label: Option<&syn::Label>) {
        self.labels.push(None);
        self.labels.extend(label.map(|label| Some(label.name.to_string())));
    }

    fn leave(&mut self, label: Option<&syn::Lifetime>) {
        self.uses.escapes |= !self.labels.contains(&label.map(ToString::to_string));
    }

    /// Renames the variables among the tokens of a macro whose syntax is unknown.
    fn rename_tokens(&mut self, tokens: TokenStream) -> TokenStream {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is = |position: Option<usize>, wanted: char| matches!(position.and_then(|position| tokens.get(position)), Some(TokenTree::Punct(punct)) if punct.as_char() == wanted);
        let mut renamed = TokenStream::new();
        for (i, token) in tokens.iter().enumerate() {
            renamed.extend(match token {
                TokenTree::Group(group) => {
                    let mut inner = Group::new(group.delimiter(), self.rename_tokens(group.stream()));
                    inner.set_span(group.span());
                    inner.into_token_stream()
                }
                TokenTree::Ident(name) => {
                    self.uses.escapes |= name == "return" && self.closure_depth == 0;
                    let is_member = is(i.checked_sub(1), '.') && !is(i.checked_sub(2), '.');
                    let is_path = (is(i.checked_sub(1), ':') && is(i.checked_sub(2), ':')) || is(Some(i + 1), ':');
                    let is_macro = is(Some(i + 1), '!') && !is(Some(i + 2), '=');
                    let code = (!is_member && !is_path && !is_macro).then(|| self.rename(name, true)).flatten();
                    code.unwrap_or_else(|| name.to_token_stream())
                }
                TokenTree::Literal(literal) => self.rename_captures(literal).into_token_stream(),
                other => other.to_token_stream(),
            });
        }
        renamed
    }

    /// Makes a format string in an unknown macro capture the renamed variables.
    fn rename_captures(&mut self, literal: &proc_macro2::Literal) -> proc_macro2::Literal {
        let Lit::Str(text) = Lit::new(literal.clone()) else { return literal.clone() };
        let mut renamed = text.value();
        for name in macros::captured_names(&text) {
            if let Some(Binding::Var(var)) = self.binding(&name) {
                let new = self.lowerer.name(var);
                for end in ['}', ':'] {
                    renamed = renamed.replace(&format!("{{{name}{end}"), &format!("{{{new}{end}"));
                }
            }
        }
        let mut literal = proc_macro2::Literal::string(&renamed);
        literal.set_span(at(text.span()));
        literal
    }

    fn visit_format_arguments(&mut self, mut arguments: Punctuated<Expr, Token![,]>, position: usize) -> TokenStream {
        let mut named = Vec::new();
        for (i, argument) in arguments.iter_mut().enumerate() {
            match argument {
                Expr::Assign(assign) if i > position => {
                    named.extend(as_ident(&assign.left).cloned());
                    self.visit_expr_mut(&mut assign.right);
                }
                other => self.visit_expr_mut(other),
            }
        }
        let mut captures = Vec::new();
        if let Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })) = arguments.iter().nth(position).map(bare) {
            for name in macros::captured_names(text).iter().filter(|name| !named.contains(name)) {
                captures.extend(self.rename(name, false).map(|code| quote!(#name = #code)));
            }
        }
        let arguments = arguments.iter().map(ToTokens::to_token_stream).chain(captures);
        quote!(#(#arguments),*)
    }
}

impl Renamer<'_> {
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
                self.mutating = super::pattern::borrows_mutably(&test.pat);
                self.visit_expr_mut(&mut test.expr);
                self.visit_pat_mut(&mut test.pat);
            }
            Expr::Match(choice) => {
                self.mutating = choice.arms.iter().any(|arm| super::pattern::borrows_mutably(&arm.pat));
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
        let (store, before) = (self.store_in_constant(expr), self.flows);
        let seems_plain = store.is_some() && self.seems_plain(expr);
        self.rename_in(expr);
        if seems_plain {
            let own_may_be_active = self.flows.1 > before.1 && (self.reads_active || self.closure_depth > 0);
            if (self.flows.0 > before.0 || own_may_be_active) && !self.is_cut_for_good {
                *expr = Expr::Verbatim(confirmed_plain(expr));
            }
            return;
        }
        self.uses.leaks = self.uses.leaks.or(store.filter(|_| self.flows.0 > before.0));
        self.uses.may_leak = self.uses.may_leak.or(store.filter(|_| self.flows.1 > before.1));
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.scoped(|this| visit_mut::visit_block_mut(this, block));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| visit_mut::visit_arm_mut(this, arm));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        self.mutating = super::pattern::borrows_mutably(&local.pat);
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
        let kind = macros::kind(call);
        match (kind, macros::parse(call)) {
            (MacroKind::Formats, Some(macros::Arguments::List(arguments))) => {
                self.cut(|this| call.tokens = this.visit_format_arguments(arguments, macros::format_position(call)));
            }
            (_, Some(macros::Arguments::List(mut elements))) => {
                elements.iter_mut().for_each(|element| self.visit_expr_mut(element));
                call.tokens = elements.into_token_stream();
            }
            (_, Some(macros::Arguments::Repeat(mut element, mut count))) => {
                self.visit_expr_mut(&mut element);
                self.visit_expr_mut(&mut count);
                call.tokens = quote!(#element; #count);
            }
            (_, Some(macros::Arguments::Matches(mut value, mut pattern, mut guard))) => self.cut(|this| {
                this.visit_expr_mut(&mut value);
                this.scoped(|this| {
                    this.visit_pat_mut(&mut pattern);
                    guard.iter_mut().for_each(|guard| this.visit_expr_mut(guard));
                });
                let guard = guard.iter();
                call.tokens = quote!(#value, #pattern #(if #guard)*);
            }),
            (MacroKind::Literal, None) => {}
            (MacroKind::Formats, None) => self.cut(|this| call.tokens = this.rename_tokens(call.tokens.clone())),
            (_, None) => {
                self.uses.unknown_macro = true;
                call.tokens = self.rename_tokens(call.tokens.clone());
            }
        }
    }
}
