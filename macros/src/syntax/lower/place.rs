//! Places: variables, and the fields, elements and targets in them.

use super::Lower;
use crate::ir::{Atom, Class, Code, Contents, Expected, Int, Place, Position, Rhs, Step, Stmt};
use crate::syntax::forms::{self, bare};
use crate::syntax::types::Ty;
use proc_macro2::Span;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr, Member, UnOp};

/// A place whose indices have been evaluated, so that its code can be used more than once.
#[derive(Clone)]
pub struct Located {
    pub code: Code,
    /// `None` for a constant.
    pub shadow: Option<Place>,
}

impl Located {
    pub fn then(&self, code: Code, steps: impl IntoIterator<Item = Step>) -> Located {
        let shadow = self.shadow.as_ref().map(|place| Place { code: code.clone(), ..place.then(steps) });
        Located { code, shadow }
    }
}

pub fn field(variant: &str, name: impl ToString) -> Step {
    Step::Field { variant: variant.to_owned(), name: name.to_string().trim_start_matches("r#").to_owned() }
}

pub fn member(variant: &str, member: &Member) -> Step {
    match member {
        Member::Named(name) => field(variant, name),
        Member::Unnamed(number) => field(variant, number.index),
    }
}

pub fn element(index: usize) -> Step {
    Step::Element(Position::Index(Int::Literal(index)))
}

/// The dereferences that Rust inserts before a field or an index of a `ty`.
pub fn peel(ty: &Ty) -> Vec<Step> {
    match ty {
        Ty::Ref(_, inner) => [vec![Step::Follow { loads: true }], peel(inner)].concat(),
        Ty::Vec(_) => vec![Step::Follow { loads: true }],
        Ty::Array(_) => vec![Step::Follow { loads: false }],
        Ty::Slice(_) | Ty::Tuple(_) | Ty::Float => vec![],
        _ => vec![Step::Peel],
    }
}

impl Lower<'_> {
    /// Any expression as a place. It `lends` if the place is sure to be borrowed mutably.
    pub(super) fn place(&mut self, expr: &Expr, lends: bool) -> Located {
        let (expr, span) = (bare(expr), expr.span());
        if !self.involves(expr)
            && !forms::has_calls(expr)
            && self.facts.scopes.root(expr).is_some()
            && !self.has_index(expr)
        {
            return Located { code: grouped(expr, self.facts.as_written(expr)), shadow: None };
        }
        match expr {
            Expr::Path(_) => {
                let named = self.facts.scopes.named(expr).filter(|named| self.facts.taint.holds(*named));
                let (root, code) = (named.and_then(|(id, _)| self.vars.get(&id).copied()), expr.to_token_stream());
                Located { shadow: root.map(|root| Place { root, steps: vec![], code: code.clone(), span }), code }
            }
            Expr::Field(access) => {
                let (base, name) = (self.place(&access.base, lends), &access.member);
                // What has a field is no `Vec` of std's, whatever it is called.
                let ty = Some(self.facts.ty(&access.base)).filter(|ty| ty.element().is_none()).unwrap_or_default();
                let (code, steps) = (&base.code, peel(&ty));
                base.then(quote!(#code.#name), steps.into_iter().chain([member("", name)]))
            }
            Expr::Unary(syn::ExprUnary { op: op @ UnOp::Deref(_), expr: pointer, .. }) => {
                let base = self.place(pointer, lends);
                let code = &base.code;
                base.then(quote!((#op #code)), [Step::Follow { loads: true }])
            }
            Expr::Index(access) => {
                let (base, ty) = (self.place(&access.expr, lends), self.facts.ty(&access.expr));
                let (index, code) = (self.index(&access.index), &base.code);
                let steps = match ty.element() {
                    Some(_) => [peel(&ty), vec![Step::Element(self.position(&access.index, &index))]].concat(),
                    None => {
                        let (formula, components) =
                            (self.slice_position(&access.index), self.components(&access.index));
                        let strided = (!components.is_empty() && base.shadow.is_some()).then(|| {
                            let (flag, zeros) = (self.tables.flag(), vec![0_usize; components.len()]);
                            self.nests.strided.insert(expr, flag);
                            let is_tuple = matches!(bare(&access.index), Expr::Tuple(_));
                            (flag, if is_tuple { quote!((#(#zeros,)*)) } else { quote!([#(#zeros),*]) })
                        });
                        vec![Step::Seek {
                            base: code.clone(),
                            index: index.clone(),
                            lends,
                            formula,
                            components,
                            strided,
                        }]
                    }
                };
                let mut brackets = proc_macro2::Group::new(proc_macro2::Delimiter::Bracket, index);
                brackets.set_span(access.bracket_token.span.join());
                base.then(quote!(#code #brackets), steps)
            }
            _ => {
                let value = self.value(expr, &Expected::Nothing);
                self.materialise(value, span)
            }
        }
    }

    /// The same place, whose code runs no `Index` however often it is used.
    pub(super) fn indexed_once(&mut self, located: Located, lends: bool) -> Located {
        let Some(place) = located.shadow.clone().filter(Place::seeks) else { return located };
        let span = place.span;
        let root = self.define(Rhs::Borrow { place, is_mutable: lends }, Class::Reference, &Expected::Nothing, span);
        let name = root.temporary();
        let code = quote!((*#name));
        Located {
            shadow: Some(Place { root, steps: vec![Step::Follow { loads: true }], code: code.clone(), span }),
            code,
        }
    }

    /// Whether reaching a place may run an `Index` of the user's.
    pub(super) fn may_seek(&self, place: &Expr) -> bool {
        std::iter::successors(Some(place), |place| forms::parent(place))
            .any(|step| matches!(bare(step), Expr::Index(access) if self.facts.ty(&access.expr).element().is_none()))
    }

    fn has_index(&self, place: &Expr) -> bool {
        std::iter::successors(Some(place), |place| forms::parent(place))
            .any(|step| matches!(bare(step), Expr::Index(_)))
    }

    /// An index, as code that can be evaluated again.
    fn index(&mut self, index: &Expr) -> Code {
        let mut once = |end: &Expr| {
            let value = self.part_of_target(end).unwrap_or_else(|| self.observe(end));
            let code = self.tables.code(&value);
            if matches!(bare(end), Expr::Lit(_)) || self.facts.scopes.root(end).is_none() {
                return code;
            }
            let copy = self.constant(code, false, &Expected::Nothing, end.span());
            self.tables.code(&copy)
        };
        match bare(index) {
            Expr::Range(range) => {
                let (start, limits) = (range.start.as_deref().map(&mut once), range.limits);
                let end = range.end.as_deref().map(&mut once);
                quote!(#start #limits #end)
            }
            other => once(other),
        }
    }

    /// A value as a place. A temporary lives to the end of the present scope, and may be written through a borrow.
    pub(super) fn materialise(&mut self, value: Atom, span: Span) -> Located {
        self.scope.has_temporaries = true;
        let class = value.var().map_or(Class::Unknown, |var| self.tables[var].class);
        let (root, from) = (self.temporary(class, span), self.tables.code(&value));
        let name = root.temporary();
        if let Some(initial) = value.var() {
            self.tables[root].is_mutable = true;
            self.push(Stmt::Define { to: root, from: value });
            self.push(Stmt::Opaque(quote!(let mut #name = #from;)));
            self.push(Stmt::Declare { var: root, initial: Some(initial), is_exact: true });
            let code = name.to_token_stream();
            return Located { shadow: Some(Place { root, steps: vec![], code: code.clone(), span }), code };
        }
        self.push(Stmt::Opaque(quote!(let mut #name = #from;)));
        Located { code: name.to_token_stream(), shadow: None }
    }

    /// Reads a place by value. If the read `can_defer`, the value stays where it is until it is used.
    pub(super) fn read(&mut self, place: Place, class: Class, can_defer: bool) -> Atom {
        let is_indexed = place.steps.iter().any(|step| matches!(step, Step::Element(_) | Step::Seek { .. }));
        if can_defer && place.steps.is_empty() && self.is_own(place.root) {
            return Atom::Var(place.root);
        }
        let out = self.temporary(class, place.span);
        if place.steps.is_empty() && self.tables[place.root].contents == Contents::View {
            self.tables[out].contents = Contents::View;
        }
        if can_defer && !is_indexed {
            self.tables[out].code = Some(place.code.clone());
        }
        self.push(Stmt::Let { out, rhs: Rhs::Read(place), expected: Expected::Nothing });
        Atom::Var(out)
    }

    /// Whether the present function or closure has this variable's shadow itself.
    pub(super) fn is_own(&self, var: crate::ir::Var) -> bool {
        self.tables[var].owner == self.function.label && self.tables[var].storage == crate::ir::Storage::None
    }

    pub(super) fn borrow(&mut self, borrow: &syn::ExprReference, expected: &Expected) -> Atom {
        let (is_mutable, span) = (borrow.mutability.is_some(), borrow.span());
        let is_rvalue = forms::parent(&borrow.expr).is_none() && self.facts.scopes.named(&borrow.expr).is_none();
        if let Expr::Closure(closure) = bare(&borrow.expr) {
            return self.closure(closure, Some(is_mutable), expected);
        }
        let mut located = if is_rvalue {
            let value = self.value(&borrow.expr, &Expected::Nothing);
            self.materialise(value, span)
        } else {
            self.place(&borrow.expr, is_mutable)
        };
        if is_mutable && is_rvalue && located.shadow.is_none() {
            // A constant temporary that is lent may be given an active value.
            let root = self.named(located.code.clone(), Class::Unknown, span);
            self.tables[root].is_mutable = true;
            self.push(Stmt::Define { to: root, from: Atom::Constant(located.code.clone()) });
            self.push(Stmt::Declare { var: root, initial: None, is_exact: false });
            located.shadow = Some(Place { root, steps: vec![], code: located.code.clone(), span });
        }
        let (code, mutability) = (located.code, borrow.mutability);
        match located.shadow {
            Some(place) => {
                Atom::Var(self.define(Rhs::Borrow { place, is_mutable }, Class::Reference, &Expected::Nothing, span))
            }
            None => self.constant(quote!(&#mutability #code), false, &Expected::Nothing, span),
        }
    }
}

fn grouped(expr: &Expr, code: Code) -> Code {
    if matches!(expr, Expr::Unary(_)) { quote!((#code)) } else { code }
}
