//! Patterns: each binding gets the shadow of the part that it names.

use super::operand::{Form, Operand, Value};
use super::{Binding, Lowerer, guess, refuse};
use crate::ir::{Atom, Head, Init, Role, SeqKind, Step, Stmt, Ty, VarId};
use crate::names::{at, starts_uppercase};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Pat, Result};

pub(super) fn borrows_mutably(pattern: &Pat) -> bool {
    bindings(pattern, true).iter().any(|binding| binding.by_ref.is_some() && binding.mutability.is_some())
}

/// Whether a name in a pattern that can fail is a constant or a unit variant, as its case suggests.
fn is_path(binding: &syn::PatIdent, refutable: bool) -> bool {
    let is_bare = binding.by_ref.is_none() && binding.mutability.is_none() && binding.subpat.is_none();
    refutable && is_bare && starts_uppercase(&binding.ident)
}

pub(super) fn bindings(pattern: &Pat, refutable: bool) -> Vec<syn::PatIdent> {
    struct Finder(Vec<syn::PatIdent>, bool);
    impl Visit<'_> for Finder {
        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            if !is_path(binding, self.1) {
                self.0.push(binding.clone());
            }
            syn::visit::visit_pat_ident(self, binding);
        }
    }
    let mut finder = Finder(Vec::new(), refutable);
    finder.visit_pat(pattern);
    finder.0
}

/// Replaces each binding by the given name, or by `_`. Names the `..` of a slice if elements follow it.
struct Rebinder<'a> {
    refutable: bool,
    rename: &'a mut dyn FnMut(&Ident) -> Option<Ident>,
    /// The names that were taken for paths.
    paths: Vec<Ident>,
}

impl VisitMut for Rebinder<'_> {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        visit_mut::visit_pat_mut(self, pattern);
        match pattern {
            Pat::Ident(binding) if is_path(binding, self.refutable) => self.paths.push(binding.ident.clone()),
            Pat::Ident(binding) => match (self.rename)(&binding.ident) {
                Some(name) => {
                    binding.ident = name;
                    binding.mutability = binding.mutability.filter(|_| binding.by_ref.is_some());
                }
                None => *pattern = binding.subpat.take().map_or_else(|| syn::parse_quote!(_), |(_, inner)| *inner),
            },
            _ => {}
        }
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_pat_mut(self, field);
    }
}

/// A pattern that is ready to be matched, and its variables.
pub(super) struct Prepared {
    pub code: TokenStream,
    source: Pat,
    vars: Vec<(Ident, VarId)>,
}

/// Where a sub-pattern is matched.
#[derive(Clone)]
struct Part {
    operand: Operand,
    /// `Some` if bindings are references by default, with whether they are mutable.
    by_ref: Option<bool>,
    in_error: bool,
}

impl Lowerer {
    pub(super) fn bind_param(&mut self, pattern: &Pat, var: VarId) -> Result<()> {
        let is_copied = matches!(self.vars[var].ty, Ty::Float(_)) && self.active.contains(&var);
        match pattern {
            Pat::Ident(binding) if binding.subpat.is_none() && binding.by_ref.is_none() => {
                let keeps_slot = matches!(self.vars[var].ty, Ty::Closure(..) | Ty::Ref { mutable: true, .. });
                if (binding.mutability.is_none() && !is_copied) || keeps_slot {
                    self.detail(var).site = Some(self.site(&binding.ident.to_string(), binding.ident.span()));
                    self.scope = self.scope.with(&binding.ident, Binding::Var(var));
                    return Ok(());
                }
                self.bind_name(
                    &binding.ident,
                    binding.mutability.is_some(),
                    self.read_var(var, binding.ident.span()).into(),
                    None,
                )
            }
            _ => self.bind_pattern(pattern, self.read_var(var, Span::call_site()).into()),
        }
    }

    /// `let name = value`, with its written type if it has one.
    pub(super) fn bind_name(
        &mut self,
        name: &Ident,
        mutable: bool,
        value: Value,
        written: Option<(TokenStream, Ty)>,
    ) -> Result<()> {
        let value = match value {
            // To advance it, its items are taken as a loop would take them.
            Value::Operand(operand) if mutable && operand.active && matches!(operand.ty, Ty::Iterator(_)) => {
                Value::Iter(self.own_iterator(operand)?)
            }
            other => other,
        };
        let operand = match value {
            Value::Iter(iter) => {
                let iter = if mutable { self.stateful(iter, name.span())? } else { iter };
                self.scope = self.scope.with(name, Binding::Value(Value::Iter(iter)));
                return Ok(());
            }
            Value::Callable(_) => {
                self.scope = self.scope.with(name, Binding::Value(value));
                return Ok(());
            }
            Value::Tuple(parts) if !mutable && written.is_none() => {
                let parts = self.settle_parts(Value::Tuple(parts))?;
                self.scope = self.scope.with(name, Binding::Value(parts));
                return Ok(());
            }
            other => self.operand_of(other, name.span())?,
        };
        let (annotation, ty) = match written {
            Some((annotation, ty)) => (Some(annotation), ty.or(&operand.ty)),
            None => (None, operand.ty.clone()),
        };
        // A temporary simply takes the name.
        if let Some(var) = self.whole_var(&operand)
            && self.about(var).temporary
            && !mutable
            && !self.vars[var].mutable
            && (annotation.is_none() || matches!(self.vars[var].ty, Ty::Float(Some(_))))
        {
            self.detail(var).temporary = false;
            self.scope = self.scope.with(name, Binding::Var(var));
            return Ok(());
        }
        let init = self.init_of(&Operand { ty: ty.clone(), ..operand.clone() });
        let poly = self
            .whole_var(&operand)
            .filter(|&var| !mutable && self.is_fixed(var))
            .and_then(|var| self.vars.poly(&Atom::Var(var)));
        let var = self.user_var(name, ty, mutable);
        self.vars[var].poly = poly;
        self.detail(var).from_call = self.is_call_result(&operand);
        self.declare(
            var,
            annotation,
            if mutable { Init::Opaque(super::operand::without_parens(&operand.code)) } else { init },
        );
        self.attach(var, &operand)?;
        self.scope = self.scope.with(name, Binding::Var(var));
        Ok(())
    }

    /// Evaluates the parts of a tuple into variables that nothing else changes.
    pub(super) fn settle_parts(&mut self, value: Value) -> Result<Value> {
        match value {
            Value::Tuple(parts) => {
                Ok(Value::Tuple(parts.into_iter().map(|part| self.settle_parts(part)).collect::<Result<_>>()?))
            }
            Value::Operand(operand) => {
                let var = self.whole_var(&operand).filter(|&var| !self.vars[var].mutable);
                var.iter().for_each(|&var| self.detail(var).temporary = false);
                Ok(if var.is_some() || operand.form == Form::Literal { operand } else { self.bind(&operand, "t")? }
                    .into())
            }
            other => Ok(other),
        }
    }

    /// Gives a new variable the shadow of its value: the same place if that is safe, and else a copy.
    fn attach(&mut self, var: VarId, value: &Operand) -> Result<()> {
        let info = self.vars[var].clone();
        if info.ty == Ty::Int && self.about(var).site.as_ref().is_some_and(|site| self.facts.integers.contains(site)) {
            let name = &info.name;
            self.plain(quote_spanned!(name.span()=> let _: usize = #name));
            return Ok(());
        }
        if let Some(place) = value.place.as_ref().filter(|_| self.is_callers_closure(value)) {
            self.alias(var, place);
            return Ok(());
        }
        if let Some(place) = value.place.as_ref().filter(|_| !info.mutable) {
            let root = &self.vars[place.root];
            let is_unnamed = self.about(place.root).site.is_none() && root.role == Role::Local;
            let never_changes = !root.mutable && !root.ty.is_mut_ref() && !self.could_be_loan(place.root);
            let is_moved = self.about(place.root).temporary && place.steps.is_empty() && info.ty.element().is_some();
            let is_small = matches!(info.ty, Ty::Float(_) | Ty::Int) || value.copied || is_moved;
            if info.ty.is_ref() || (value.active && !is_small && (never_changes || is_unnamed)) {
                self.consume(value);
                self.alias(var, place);
                return Ok(());
            }
        }
        self.initialise(self.place_of(var), value)
    }

    /// Binds a pattern that cannot fail.
    pub(super) fn bind_pattern(&mut self, pattern: &Pat, value: Value) -> Result<()> {
        match (pattern, value) {
            (Pat::Ident(binding), value) if binding.by_ref.is_none() && binding.subpat.is_none() => {
                self.bind_name(&binding.ident, binding.mutability.is_some(), value, None)
            }
            (Pat::Wild(_), value) => {
                self.discard(value);
                Ok(())
            }
            (Pat::Paren(inner), value) => self.bind_pattern(&inner.pat, value),
            (Pat::Type(typed), value) => {
                let ty = Ty::of(&typed.ty, &self.types);
                match &*typed.pat {
                    Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => self.bind_name(
                        &binding.ident,
                        binding.mutability.is_some(),
                        value,
                        Some((typed.ty.to_token_stream(), ty)),
                    ),
                    inner => {
                        let value = self.ascribe(value, &typed.ty, &ty, false)?;
                        self.bind_pattern(inner, value)
                    }
                }
            }
            (Pat::Tuple(tuple), Value::Tuple(parts))
                if tuple.elems.len() == parts.len() && !tuple.elems.iter().any(is_rest) =>
            {
                tuple.elems.iter().zip(parts).try_for_each(|(pattern, part)| self.bind_pattern(pattern, part))
            }
            (Pat::Reference(inner), Value::Operand(operand)) if operand.form != Form::Effect || operand.ty.is_ref() => {
                let operand = self.stable(operand)?;
                self.bind_pattern(&inner.pat, Operand { copied: true, ..operand.dereferenced() }.into())
            }
            (_, value) => {
                let operand = self.scrutinee(value, syn::spanned::Spanned::span(pattern))?;
                let (prepared, code) = (self.prepare(pattern, false, &operand)?, &operand.code);
                let pattern = &prepared.code;
                self.plain(quote!(let #pattern = #code));
                self.enter(&prepared, &operand)
            }
        }
    }

    /// Binds a pattern that can fail, after running `otherwise`, which must leave, if it does.
    pub(super) fn bind_or_else(
        &mut self,
        pattern: &Pat,
        value: Value,
        otherwise: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let operand = self.scrutinee(value, syn::spanned::Spanned::span(pattern))?;
        let mut test = pattern.clone();
        Rebinder { refutable: true, rename: &mut |_| None, paths: Vec::new() }.visit_pat_mut(&mut test);
        let (code, active) = (&operand.code, self.active.clone());
        let (failure, ()) = self.nested(otherwise)?;
        (self.active, self.diverged) = (active, false);
        self.push(Stmt::Branch {
            head: Head::If(quote!(!::core::matches!(#code, #test))),
            arms: vec![failure, Vec::new()],
        });
        let prepared = self.prepare(pattern, true, &operand)?;
        let pattern = &prepared.code;
        self.plain(quote!(let (#pattern) = (#code) else { __ad::never() }));
        self.enter(&prepared, &operand)
    }

    /// A value that can be matched more than once.
    pub(super) fn scrutinee(&mut self, value: Value, span: Span) -> Result<Operand> {
        let operand = self.operand_of(value, span)?;
        self.stable(operand)
    }

    /// Makes the variables of a pattern, and brings them into scope for its guard.
    pub(super) fn prepare(&mut self, pattern: &Pat, refutable: bool, scrutinee: &Operand) -> Result<Prepared> {
        let mut source = pattern.clone();
        NameRests { count: 0, by_value: matches!(scrutinee.ty, Ty::Seq(..)) }.visit_pat_mut(&mut source);
        let mut vars: Vec<(Ident, VarId)> = Vec::new();
        for binding in bindings(&source, refutable) {
            if !vars.iter().any(|(known, _)| *known == binding.ident) {
                let var = self.user_var(
                    &binding.ident,
                    Ty::Unknown,
                    binding.mutability.is_some() && binding.by_ref.is_none(),
                );
                self.scope = self.scope.with(&binding.ident, Binding::Var(var));
                vars.push((binding.ident, var));
            }
        }
        let mut renamed = source.clone();
        let mut rename = |name: &Ident| vars.iter().find(|(known, _)| known == name).map(|(_, var)| self.name(*var));
        let mut rebinder = Rebinder { refutable, rename: &mut rename, paths: Vec::new() };
        rebinder.visit_pat_mut(&mut renamed);
        // Were it a variable after all, its derivative would be lost. This fails to compile instead.
        for path in rebinder.paths.into_iter().filter(|path| path != "None") {
            self.items.push(syn::parse_quote_spanned!(at(path.span())=> const _: () = { use #path as _; };));
        }
        Ok(Prepared { code: renamed.into_token_stream(), source, vars })
    }

    /// Declares the variables of a pattern that has just matched `scrutinee`.
    pub(super) fn enter(&mut self, prepared: &Prepared, scrutinee: &Operand) -> Result<()> {
        let part = Part { operand: scrutinee.clone(), by_ref: None, in_error: false };
        self.enter_part(&prepared.source, part, &mut prepared.vars.clone())
    }

    fn enter_part(&mut self, pattern: &Pat, mut part: Part, vars: &mut Vec<(Ident, VarId)>) -> Result<()> {
        if !matches!(pattern, Pat::Ident(_) | Pat::Reference(_) | Pat::Paren(_) | Pat::Type(_) | Pat::Or(_)) {
            while let Ty::Ref { mutable, to } = part.operand.ty.clone() {
                part.by_ref = Some(mutable && part.by_ref != Some(false));
                part.operand.ty = *to;
            }
        }
        let inside = |part: &Part, step: Step, ty: Ty| Part {
            operand: part.operand.project(quote!(), step, ty),
            ..part.clone()
        };
        let traced = part.operand.active || self.lends(&part.operand) || part.by_ref == Some(true);
        match pattern {
            Pat::Ident(binding) => {
                let Some(position) = vars.iter().position(|(name, _)| *name == binding.ident) else { return Ok(()) };
                self.enter_binding(vars.remove(position).1, binding, &part)?;
                binding.subpat.iter().try_for_each(|(_, inner)| self.enter_part(inner, part.clone(), vars))
            }
            Pat::Paren(inner) => self.enter_part(&inner.pat, part, vars),
            Pat::Type(inner) => self.enter_part(&inner.pat, part, vars),
            Pat::Reference(inner) => {
                self.enter_part(&inner.pat, Part { operand: part.operand.dereferenced(), by_ref: None, ..part }, vars)
            }
            Pat::Or(cases) if traced && !bindings(pattern, true).is_empty() => refuse(
                cases,
                "alternatives that bind an active value are supported only at the top of a `match` arm; give each an arm",
            ),
            Pat::Or(cases) => cases.cases.iter().take(1).try_for_each(|case| {
                self.enter_part(
                    case,
                    Part { operand: Operand { place: None, ty: Ty::Unknown, ..part.operand.clone() }, ..part.clone() },
                    vars,
                )
            }),
            Pat::Struct(inner) => inner.fields.iter().try_for_each(|field| {
                let variant = inner.path.segments.last().map(|last| last.ident.clone());
                self.enter_part(
                    &field.pat,
                    inside(&part, Step::Field(variant, field.member.clone()), Ty::Unknown),
                    vars,
                )
            }),
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => {
                let variant = match pattern {
                    Pat::TupleStruct(inner) => inner.path.segments.last().map(|last| last.ident.clone()),
                    _ => None,
                };
                let (name, ty) = (variant.as_ref().map(Ident::to_string), part.operand.ty.clone());
                let rest = elems.iter().position(is_rest).unwrap_or(elems.len());
                for (i, element) in elems.iter().enumerate().filter(|(i, _)| *i != rest) {
                    let position = match &ty {
                        _ if i < rest => Some(i),
                        Ty::Tuple(parts) => (parts.len() + i).checked_sub(elems.len()),
                        _ => None,
                    };
                    let next = match (name.as_deref(), position, &ty) {
                        (Some("Some" | "Ok"), _, Ty::Option(payload) | Ty::Result(payload)) => {
                            inside(&part, Step::Payload, (**payload).clone())
                        }
                        (Some("Some" | "Ok"), ..) => inside(&part, Step::Payload, Ty::Unknown),
                        (Some("Err"), ..) | (_, None, _) => {
                            if position.is_none() && traced && !bindings(element, true).is_empty() {
                                return refuse(
                                    element,
                                    "a binding after `..` is not supported here; write `_` for each field before it",
                                );
                            }
                            let operand =
                                Operand { place: None, active: false, ty: Ty::Unknown, ..part.operand.clone() };
                            Part {
                                operand,
                                in_error: part.in_error || (part.operand.active && position.is_some()),
                                ..part.clone()
                            }
                        }
                        (_, Some(position), _) => inside(
                            &part,
                            Step::Field(variant.clone(), position.into()),
                            guess::field_ty(&ty, &position.into()),
                        ),
                    };
                    self.enter_part(element, next, vars)?;
                }
                Ok(())
            }
            Pat::Slice(slice) => {
                let element = part.operand.ty.element().cloned().unwrap_or_default();
                let mut position = Atom::int(0);
                for pattern in &slice.elems {
                    let len = match pattern {
                        Pat::Ident(rest) if is_rest(pattern) => {
                            let name =
                                vars.iter().find(|(name, _)| *name == rest.ident).map(|(_, var)| self.name(*var));
                            let len = Atom::Var(self.define(
                                "len",
                                Ty::Int,
                                Init::Opaque(quote!(#name.len())),
                                rest.ident.span(),
                            ));
                            let ty = match &part.operand.ty {
                                Ty::Seq(kind @ (SeqKind::Slice | SeqKind::Array), _) => element.clone().seq(*kind),
                                _ => Ty::Unknown,
                            };
                            self.enter_part(
                                pattern,
                                inside(&part, Step::Span { start: position.clone(), len: len.clone() }, ty),
                                vars,
                            )?;
                            len
                        }
                        _ => {
                            self.enter_part(
                                pattern,
                                inside(&part, Step::Index(position.clone()), element.clone()),
                                vars,
                            )?;
                            Atom::int(1)
                        }
                    };
                    position = self.add(&position, &len);
                }
                Ok(())
            }
            Pat::Macro(_) => {
                refuse(pattern, "cotangent cannot see inside a macro in a pattern; write its expansion out")
            }
            _ => Ok(()),
        }
    }

    fn enter_binding(&mut self, var: VarId, binding: &syn::PatIdent, part: &Part) -> Result<()> {
        let by_ref = binding.by_ref.map(|_| binding.mutability.is_some()).or(part.by_ref);
        let ty = by_ref.map_or(part.operand.ty.clone(), |mutable| part.operand.ty.clone().reference(mutable));
        let name = self.name(var);
        self.vars[var].ty = ty.or(&self.vars[var].ty);
        self.detail(var).from_error = part.in_error;
        self.declare(var, None, Init::Opaque(quote_spanned!(name.span()=> #name)));
        self.attach(var, &Operand { code: name.into_token_stream(), ty, form: Form::Effect, ..part.operand.clone() })
    }
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(binding) => binding.subpat.as_ref().is_some_and(|(_, inner)| is_rest(inner)),
        other => matches!(other, Pat::Rest(_)),
    }
}

/// Names each `..` that has elements after it, since their positions depend on its length.
struct NameRests {
    count: usize,
    /// Whether the next slice pattern binds by value, which a rest of unknown length cannot be.
    by_value: bool,
}

impl VisitMut for NameRests {
    fn visit_pat_reference_mut(&mut self, reference: &mut syn::PatReference) {
        self.by_value = matches!(*reference.pat, Pat::Slice(_));
        visit_mut::visit_pat_reference_mut(self, reference);
    }

    fn visit_pat_slice_mut(&mut self, slice: &mut syn::PatSlice) {
        let by_ref = std::mem::take(&mut self.by_value).then(|| quote!(ref));
        let rest = slice.elems.iter().position(|element| matches!(element, Pat::Rest(_)));
        if let Some(rest) =
            rest.filter(|&rest| slice.elems.iter().skip(rest).any(|later| !bindings(later, true).is_empty()))
        {
            self.count += 1;
            let name = crate::names::local(&format!("skipped{}", self.count));
            slice.elems[rest] = syn::parse_quote!(#by_ref #name @ ..);
        }
        visit_mut::visit_pat_slice_mut(self, slice);
    }
}
