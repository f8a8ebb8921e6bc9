//! Patterns. The user's pattern binds the values, and each active binding then reads its shadow along its own path.

use super::Lower;
use super::place::{self, Located};
use crate::ir::{Arm, Atom, Body, Code, Expected, Place, Position, Rhs, Step, Stmt, Var};
use crate::names;
use crate::syntax::forms::{self, bare};
use crate::syntax::scopes::Id;
use crate::syntax::types::Ty;
use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Pat, parse_quote};

/// What a pattern is matched against. The parts of a tuple are kept apart, so that a constant one stays constant.
pub struct Scrutinee {
    pub code: Code,
    shadow: Shape,
}

enum Shape {
    Whole(Option<Place>, Ty),
    Parts(Vec<Shape>),
}

/// The pattern once for each choice of its alternatives.
fn alternatives(pattern: &Pat) -> Vec<Pat> {
    /// Replaces the first `|` that binds anything by one of its cases, and notes how many it has.
    struct Choose(usize, Option<usize>);
    impl VisitMut for Choose {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            let binds = forms::identifiers(pattern).iter().any(|name| !names::is_capitalised(&name.ident));
            match pattern {
                Pat::Or(or) if binds && self.1.is_none() => {
                    self.1 = Some(or.cases.len());
                    *pattern = or.cases[self.0].clone();
                }
                _ => visit_mut::visit_pat_mut(self, pattern),
            }
        }
    }
    let choose = |case| {
        let (mut chosen, mut choice) = (pattern.clone(), Choose(case, None));
        choice.visit_pat_mut(&mut chosen);
        (chosen, choice.1)
    };
    match choose(0) {
        (whole, None) => vec![whole],
        (_, Some(cases)) => (0..cases).flat_map(|case| alternatives(&choose(case).0)).collect(),
    }
}

/// The test that `value` is of the variant that `path` names, if it is an enum. It panics in place of failing.
pub fn is_named(value: &Code, path: &syn::Path) -> Code {
    let name = names::hash(forms::last_name(path).to_string().trim_start_matches("r#"));
    quote_spanned!(names::reported_at(path.span())=> __rt::witness::type_of(&#value).is_named(&#value, #name))
}

/// For each constructor in a pattern that may be renamed, the pattern with only that part bound, and its path.
fn renamable(pattern: &Pat) -> Vec<(Pat, syn::Path)> {
    /// Binds the constructor that this many others precede.
    struct Bind(isize, Option<syn::Path>);
    impl VisitMut for Bind {
        fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
            field.colon_token = Some(Default::default());
            self.visit_pat_mut(&mut field.pat);
        }

        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            let binds = forms::identifiers(pattern).iter().any(|name| !names::is_capitalised(&name.ident));
            visit_mut::visit_pat_mut(self, pattern);
            match pattern {
                Pat::Ident(name) if binds => {
                    *pattern = name.subpat.take().map_or(parse_quote!(_), |(_, inner)| *inner);
                }
                Pat::Struct(syn::PatStruct { path, .. }) | Pat::TupleStruct(syn::PatTupleStruct { path, .. })
                    if binds && forms::may_be_renamed(path) =>
                {
                    self.0 -= 1;
                    if self.0 == -1 {
                        let (whole, path) = (names::local("whole"), path.clone());
                        (*pattern, self.1) = (Pat::Verbatim(quote!(#whole @ #pattern)), Some(path));
                    }
                }
                _ => {}
            }
        }
    }
    let nth = |pattern: &Pat, earlier| {
        let (mut pattern, mut bind) = (pattern.clone(), Bind(earlier, None));
        bind.visit_pat_mut(&mut pattern);
        bind.1.map(|path| (pattern, path))
    };
    alternatives(pattern).iter().flat_map(|case| (0..).map_while(|n| nth(case, n)).collect::<Vec<_>>()).collect()
}

impl Lower<'_> {
    /// Checks the names in a refutable pattern before it is matched.
    pub(super) fn check_names(&mut self, pattern: &Pat, source: &Scrutinee) {
        if !self.active_bindings(pattern).is_empty() {
            self.check_part(pattern, &source.shadow);
        }
    }

    fn check_part(&mut self, pattern: &Pat, shape: &Shape) {
        match (shape, pattern) {
            (Shape::Parts(parts), Pat::Tuple(tuple)) => {
                tuple.elems.iter().zip(parts).for_each(|(pattern, part)| self.check_part(pattern, part));
            }
            (Shape::Parts(_), Pat::Or(or)) => or.cases.iter().for_each(|case| self.check_part(case, shape)),
            (Shape::Whole(Some(Place { code, .. }), _), _) => {
                for (bound, path) in renamable(pattern) {
                    // No arm is entered, so nothing moves.
                    let test = is_named(&names::local("whole").into_token_stream(), &path);
                    let guard = quote!(!#test && __rt::witness::unreached());
                    self.push(Stmt::Opaque(quote!(match #code { #bound if #guard => {} _ => {} };)));
                }
            }
            _ => {}
        }
    }

    /// The variables of a pattern that are tainted from their declaration on.
    pub(super) fn active_bindings(&self, pattern: &Pat) -> Vec<Id> {
        let mut bound = self.facts.scopes.bound_by(pattern);
        bound.sort();
        bound.dedup();
        bound.retain(|id| self.facts.taint.since(*id) == Some(0));
        bound
    }

    /// Whether a tuple can be matched part by part.
    pub(super) fn splits(patterns: &[&Pat], source: &Expr) -> bool {
        let Expr::Tuple(tuple) = bare(source) else { return false };
        patterns.iter().flat_map(|pattern| alternatives(pattern)).all(|pattern| match &pattern {
            Pat::Tuple(parts) => {
                parts.elems.len() == tuple.elems.len() && !parts.elems.iter().any(|p| matches!(p, Pat::Rest(_)))
            }
            other => forms::identifiers(other).is_empty(),
        })
    }

    pub(super) fn scrutinee(&mut self, source: &Expr, patterns: &[&Pat]) -> Scrutinee {
        if Self::splits(patterns, source) {
            return self.tuple_in_parts(source, false);
        }
        let lends =
            patterns.iter().flat_map(|p| forms::identifiers(p)).any(|n| n.by_ref.is_some() && n.mutability.is_some());
        let located = self.place(source, lends);
        let Located { code, shadow } = self.indexed_once(located, lends);
        Scrutinee { code, shadow: Shape::Whole(shadow, self.facts.ty(source)) }
    }

    pub(super) fn tuple_in_parts(&mut self, source: &Expr, is_scoped: bool) -> Scrutinee {
        let (parts, mut values) = (forms::parts(source).unwrap_or_default(), Vec::new());
        let mut lower = |this: &mut Self| {
            values.extend(parts.iter().map(|part| this.operand(part, &Expected::Nothing, false)));
            let codes = values.iter().map(|value| this.tables.code(value));
            Atom::Constant(quote!((#(#codes,)*)))
        };
        let tuple = if is_scoped { self.scoped(&Expected::Nothing, lower) } else { lower(self) };
        // The temporaries of all the parts end together, in a block that only the tuple leaves.
        let (code, name) = (self.tables.code(&tuple), syn::parse2::<syn::Ident>(self.tables.code(&tuple)).ok());
        let shape = |(index, (value, part)): (usize, (&Atom, &&Expr))| {
            let moved = name.as_ref().map(|name| (name, syn::Index::from(index))).map(|(name, at)| quote!(#name.#at));
            let place = self.whole(value, part.span());
            Shape::Whole(place.map(|it| Place { code: moved.unwrap_or(it.code), ..it }), self.facts.ty(part))
        };
        let shadow = Shape::Parts(values.iter().zip(&parts).enumerate().map(shape).collect());
        Scrutinee { code: if name.is_some() { quote!(({ #code })) } else { code }, shadow }
    }

    /// A value that the pattern takes over, so that what it does not bind is dropped at once.
    pub(super) fn moved_scrutinee(&mut self, value: Atom, span: Span) -> Scrutinee {
        let code = self.tables.code(&value);
        Scrutinee { code: quote!(({ #code })), shadow: Shape::Whole(self.whole(&value, span), Ty::Unknown) }
    }

    /// The value `code`, whose shadow is that of `var`.
    pub(super) fn scrutinee_of(&self, code: Code, var: Option<Var>, ty: Ty, span: Span) -> Scrutinee {
        let place = var.map(|root| Place { root, steps: vec![], code: code.clone(), span });
        Scrutinee { code, shadow: Shape::Whole(place, ty) }
    }

    pub(super) fn whole(&self, value: &Atom, span: Span) -> Option<Place> {
        value.var().map(|root| Place { root, steps: vec![], code: self.tables.code(value), span })
    }

    pub(super) fn parameter(&mut self, pattern: &Pat, var: Option<Var>, name: Code) {
        match (forms::untyped(pattern).0, var, self.active_bindings(pattern).first()) {
            // The argument is a variable too, and keeps its value to the end of the body.
            (Pat::Wild(_), ..) => {}
            (_, Some(var), Some(id)) if self.facts.scopes[*id].is_captured => {
                self.initialise(*id, Atom::Var(var), Code::new(), false);
            }
            (Pat::Ident(syn::PatIdent { by_ref: None, subpat: None, ident, .. }), Some(var), Some(id)) => {
                self.initialise(*id, Atom::Var(var), quote!(let mut #ident = #name;), false);
            }
            (inner, ..) => {
                let source = self.scrutinee_of(name, var, Ty::Unknown, pattern.span());
                self.bind(inner, Code::new(), source, |_| None);
            }
        }
    }

    /// `let pattern annotation = source else { otherwise };`
    pub(super) fn bind(
        &mut self,
        pattern: &Pat,
        annotation: Code,
        source: Scrutinee,
        otherwise: impl FnOnce(&mut Self) -> Option<Body>,
    ) {
        let code = source.code.clone();
        match otherwise(self) {
            Some(otherwise) => {
                self.check_names(pattern, &source);
                self.push(Stmt::Bind { pattern: quote!(#pattern #annotation), source: code, otherwise });
            }
            None => self.push(Stmt::Opaque(quote!(let #pattern #annotation = #code;))),
        }
        let cases = alternatives(pattern);
        if cases.len() > 1 && !self.active_bindings(pattern).is_empty() {
            self.errors.at(pattern, "active values are bound by alternatives in a `let`; write it as a `match`");
        }
        self.bound(pattern, &cases[0], &source);
    }

    /// The arms for one of the user's, which is repeated for each alternative that binds its values elsewhere.
    pub(super) fn arms(
        &mut self,
        pattern: &Pat,
        guard: Code,
        source: &Scrutinee,
        mut body: impl FnMut(&mut Self) -> Atom,
    ) -> Vec<Arm> {
        let cases =
            if self.active_bindings(pattern).is_empty() { vec![pattern.clone()] } else { alternatives(pattern) };
        let arm = |case: &Pat| {
            let body = self.body(|this| {
                this.bound(pattern, case, source);
                body(this)
            });
            Arm { pattern: quote!(#case #guard), body }
        };
        cases.iter().map(arm).collect()
    }

    /// Defines the shadows of what `pattern` has just bound. `case` is the alternative of it that matched.
    pub(super) fn bound(&mut self, pattern: &Pat, case: &Pat, source: &Scrutinee) {
        self.note_levels(pattern);
        // A capitalised name in a pattern was taken for a constant. If it is a variable, this fails to compile.
        for name in forms::identifiers(pattern) {
            let ident = &name.ident;
            if self.facts.scopes.declared(name).is_none() && ident != "None" {
                self.push(Stmt::Opaque(quote!({ use #ident as _; })));
            }
        }
        self.shadows(&self.active_bindings(pattern), case, &source.shadow);
        self.rebind_receivers(pattern);
    }

    /// A method's receiver is borrowed as `&mut receiver`, which needs a `mut` even where it is a `&mut` itself.
    pub(super) fn rebind_receivers(&mut self, pattern: &Pat) {
        let scopes = self.facts.scopes;
        for binding in scopes.bound_by(pattern).into_iter().map(|id| &scopes[id]) {
            if binding.is_receiver && binding.may_lend && !binding.is_mutable {
                let name = &binding.name;
                self.push(Stmt::Opaque(quote!(let mut #name = #name;)));
            }
        }
    }

    fn shadows(&mut self, active: &[Id], pattern: &Pat, shape: &Shape) {
        match (shape, pattern) {
            (Shape::Parts(parts), Pat::Tuple(tuple)) => {
                tuple.elems.iter().zip(parts).for_each(|(pattern, part)| self.shadows(active, pattern, part));
            }
            (Shape::Parts(_), _) => {}
            (Shape::Whole(Some(place), ty), _) => self.descend(active, pattern, place.clone(), ty, 0),
            (Shape::Whole(None, _), _) => {
                for id in forms::identifiers(pattern)
                    .into_iter()
                    .filter_map(|name| self.among(active, name))
                    .collect::<Vec<_>>()
                {
                    let name = self.facts.scopes[id].name.to_token_stream();
                    self.initialise(id, Atom::Constant(name), Code::new(), false);
                }
            }
        }
    }

    fn among(&self, active: &[Id], name: &syn::PatIdent) -> Option<Id> {
        active.iter().copied().find(|id| self.facts.scopes[*id].name == name.ident)
    }

    /// `peels` counts the steps at the end of `place` that may have switched the binding mode to a reference.
    fn descend(&mut self, active: &[Id], pattern: &Pat, place: Place, ty: &Ty, peels: usize) {
        let inside = |this: &mut Self, pattern: &Pat, step: Step| {
            this.descend(active, pattern, place.then([Step::Peel, step]), &Ty::Unknown, peels + 1);
        };
        match pattern {
            Pat::Ident(name) => {
                if let Some(id) = self.among(active, name) {
                    self.binding(id, name, place.clone(), peels);
                }
                name.subpat.iter().for_each(|(_, inner)| self.descend(active, inner, place.clone(), ty, peels));
            }
            Pat::Paren(syn::PatParen { pat, .. }) | Pat::Type(syn::PatType { pat, .. }) => {
                self.descend(active, pat, place, ty, peels)
            }
            Pat::Reference(reference) => {
                self.descend(active, &reference.pat, place.then([Step::Follow { loads: true }]), &Ty::Unknown, 0)
            }
            Pat::Struct(value) => {
                let variant = forms::last_name(&value.path).to_string();
                value.fields.iter().for_each(|field| inside(self, &field.pat, place::member(&variant, &field.member)));
            }
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => {
                let variant = if let Pat::TupleStruct(value) = pattern {
                    forms::last_name(&value.path).to_string()
                } else {
                    String::new()
                };
                let rest = elems.iter().position(|part| matches!(part, Pat::Rest(_))).unwrap_or(elems.len());
                elems
                    .iter()
                    .take(rest)
                    .enumerate()
                    .for_each(|(index, part)| inside(self, part, place::field(&variant, index)));
                for (from_end, part) in elems.iter().skip(rest + 1).rev().enumerate() {
                    match ty.peeled() {
                        Ty::Tuple(parts) => {
                            inside(self, part, place::field("", parts.len().saturating_sub(from_end + 1)))
                        }
                        _ if forms::identifiers(part).iter().all(|name| self.among(active, name).is_none()) => {}
                        _ => self
                            .errors
                            .at(part, "an active value is bound after `..`; write `_` for each part before it"),
                    }
                }
            }
            Pat::Slice(slice) => {
                let is_rest = |part: &Pat| match part {
                    Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => matches!(**inner, Pat::Rest(_)),
                    _ => matches!(part, Pat::Rest(_)),
                };
                let (count, rest) = (slice.elems.len(), slice.elems.iter().position(is_rest));
                for (index, part) in slice.elems.iter().enumerate() {
                    let position = match rest {
                        Some(rest) if index == rest => Position::Middle(rest, count - rest - 1),
                        Some(rest) if index > rest => Position::FromEnd(count - index),
                        _ => Position::Index(crate::ir::Int::Literal(index)),
                    };
                    inside(self, part, Step::Element(position));
                }
            }
            _ => {}
        }
    }

    fn binding(&mut self, id: Id, name: &syn::PatIdent, place: Place, peels: usize) {
        let rhs = match name.by_ref {
            Some(_) => Rhs::Borrow { place, is_mutable: name.mutability.is_some() },
            None if peels == 0 => Rhs::Read(place),
            None => Rhs::Bound { place, peels },
        };
        let binding = &self.facts.scopes[id];
        let out = if binding.is_mutable {
            self.named(binding.name.to_token_stream(), binding.ty.class(), name.span())
        } else {
            self.variable(id)
        };
        self.push(Stmt::Let { out, rhs, expected: Expected::Nothing });
        if binding.is_mutable {
            self.initialise(id, Atom::Var(out), Code::new(), false);
        }
    }
}
