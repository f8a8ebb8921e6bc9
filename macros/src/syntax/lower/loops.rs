//! Loops.

use super::control::conjuncts;
use super::sources::Source;
use super::{Jump, Lower, Target};
use crate::ir::{Atom, Body, Callee, Class, Code, Expected, FlagId, Loop, Rhs, Row, Stmt, Var};
use crate::syntax::forms;
use crate::syntax::forms::bare;
use crate::syntax::opaque::Facts;
use crate::syntax::types::Ty;
use crate::{intrinsics, names};
use proc_macro2::Ident;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Pat};

impl Lower<'_> {
    /// A loop whose iteration `lower` makes. It is given the block that ends the loop.
    fn repeat(
        &mut self,
        name: Option<&syn::Label>,
        (value, end): (Option<Var>, Target),
        mut repeated: Loop,
        lower: impl FnOnce(&mut Self, &Target),
    ) {
        let next = self.tables.label();
        self.jumps.push(Jump {
            name: name.map(|name| name.name.ident.clone()),
            end: end.clone(),
            next_iteration: Some(next),
        });
        self.origins.loops.push(repeated.label);
        let iteration = self.body(|this| {
            lower(this, &end);
            Atom::unit()
        });
        self.origins.loops.pop();
        self.jumps.pop();
        repeated.body =
            Body::of(vec![Stmt::Block { label: Some(next), out: None, expected: Expected::Nothing, body: iteration }]);
        let tail = Some(if repeated.header.is_some() { Atom::unit() } else { Atom::Never });
        let body = Body { statements: vec![Stmt::Loop(repeated)], tail };
        self.push(Stmt::Block { label: Some(end.label), out: value, expected: end.expected, body });
    }

    /// A `loop` with nothing in it yet.
    fn new_loop(&mut self) -> Loop {
        Loop {
            label: self.tables.label(),
            header: None,
            is_bounded: false,
            is_exact: Vec::new(),
            rows: Vec::new(),
            count: None,
            extents: None,
            born: self.tables.variables.len(),
            body: Body::default(),
            total: None,
            column: false,
            early: None,
            has_lanes: false,
            indexes: Vec::new(),
            mark: None,
            sparse: None,
            can_unroll: false,
        }
    }

    fn unit_target(&mut self) -> (Option<Var>, Target) {
        (None, Target { label: self.tables.label(), out: None, expected: Expected::Nothing })
    }

    fn iteration(&mut self, body: &Block) {
        let value = self.statements(&body.stmts, &Expected::Nothing, false);
        let code = self.tables.code(&value);
        self.push(Stmt::Opaque(quote!(let () = #code;)));
    }

    pub(super) fn endless(&mut self, expr: &Expr, endless: &syn::ExprLoop, expected: &Expected) -> Atom {
        let first = self.scope.statements.len();
        let value = self.joined(expr, |this, value, out| {
            let (end, new) = (Target { label: this.tables.label(), out, expected: expected.clone() }, this.new_loop());
            this.repeat(endless.label.as_ref(), (Some(value), end), new, |this, _| this.iteration(&endless.body));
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
        let (end, new) = (self.unit_target(), self.new_loop());
        self.repeat(repeated.label.as_ref(), end, new, |this, end| {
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
        let (end, new) = (self.unit_target(), self.new_loop());
        let sources: Vec<(&Pat, &Expr, Source)> = forms::marked_sources(each)
            .into_iter()
            .map(|(pattern, source)| (pattern, forms::fused_method(source).0, self.source(source, new.label)))
            .collect();
        let row = |source: &Source| {
            let (iterator, [is_direct, is_regular, is_dense]) =
                (source.iterator.var()?, [(); 3].map(|()| self.tables.flag()));
            Some(Row { iterator, is_direct, is_regular, is_dense })
        };
        let rows: Vec<Row> = sources.iter().map(|(_, _, source)| source).filter_map(row).collect();
        let (is_counted, filled) = (rows.is_empty(), self.filled_by(each));
        let turns = (!is_counted || filled.is_some()).then(|| self.turns(sources.iter().map(|(_, _, source)| source)));
        let (turns, is_exact) = turns.unwrap_or_default();
        filled.iter().for_each(|(vec, _)| self.make_room(vec, &turns));
        // Where each item's shadow follows from the number of its iteration, the loop is the plain one.
        let pairs = sources.iter().map(|(pattern, _, source)| (quote!(#pattern), self.tables.code(&source.iterator)));
        let plain = pairs.reduce(|(p, a), (q, b)| (quote!((#p, #q)), quote!(::core::iter::zip(#a, #b))));
        let (header, is_exact) =
            if is_counted { (plain, vec![]) } else { (Some((quote!(()), turns.clone())), is_exact) };
        let is_bounded = !is_counted || sources.iter().any(|(_, _, source)| source.is_bounded);
        let extents: Option<Vec<_>> = sources.iter().map(|(_, _, source)| source.extents.clone()).collect();
        let can_unroll =
            is_bounded && sources.iter().all(|(_, _, source)| source.is_exact) && self.suits_a_closure(&each.body);
        let (extents, label) = (extents.map(|extents| extents.concat()), new.label);
        let count = Self::constant_count(sources.iter().map(|(_, _, source)| source)).filter(|_| is_counted);
        let new = Loop { header, is_bounded, is_exact, count, rows: rows.clone(), can_unroll, extents, ..new };
        let variations =
            self.note_nest(label, &sources.iter().map(|(_, expr, _)| *expr).collect::<Vec<_>>(), &each.body);
        self.repeat(each.label.as_ref(), end, new, |this, _| {
            for ((pattern, expr, source), variation) in sources.iter().zip(variations) {
                this.sole_binding(pattern).into_iter().for_each(|id| this.note_variation(id, variation.clone()));
                let row = rows.iter().find(|row| Some(row.iterator) == source.iterator.var());
                let mut item = (!is_counted).then(|| this.draw(pattern, (&source.iterator, row), expr)).flatten();
                if let Some(place) = source.item.clone() {
                    let (out, rhs) = (
                        this.named(Code::new(), Class::Reference, expr.span()),
                        Rhs::Borrow { place, is_mutable: source.lends },
                    );
                    this.push(Stmt::Let { out, rhs, expected: Expected::Nothing });
                    item = Some(out);
                }
                this.note_item(pattern, expr, source);
                let item = this.scrutinee_of(Code::new(), item, this.facts.ty(expr).item(), expr.span());
                this.bound(pattern, pattern, &item);
            }
            match filled {
                Some((vec, item)) => this.fill(&each.body, (vec, item), (&turns, label)),
                None => this.iteration(&each.body),
            }
        });
        // The plain loop consumes its iterators, and so ends their borrows.
        for (_, _, source) in sources.iter().filter(|_| !is_counted) {
            let iterator = self.tables.code(&source.iterator);
            self.push(Stmt::Opaque(quote!({ #iterator };)));
        }
        Atom::unit()
    }

    /// Whether a loop's body is sure not to jump out, and neither to move nor to initialise a variable from outside.
    fn suits_a_closure(&self, body: &Block) -> bool {
        struct Search<'a>(Facts<'a>, bool);
        impl Visit<'_> for Search<'_> {
            fn visit_macro(&mut self, _: &syn::Macro) {
                self.1 = false;
            }

            fn visit_expr_assign(&mut self, assign: &syn::ExprAssign) {
                let is_initialised =
                    self.0.scopes.root(&assign.left).is_some_and(|id| self.0.scopes[id].depth.is_some());
                self.1 &= is_initialised && self.0.ty(&assign.left) == Ty::Float;
                visit::visit_expr_assign(self, assign);
            }
        }
        let mut search = Search(self.facts, true);
        search.visit_block(body);
        search.1
    }

    fn constant_count<'a>(sources: impl Iterator<Item = &'a Source>) -> Option<Code> {
        let counts = sources.filter(|source| !source.is_exact || source.is_bounded).map(|source| source.count.clone());
        counts.collect::<Option<Vec<_>>>()?.into_iter().reduce(|a, b| quote!(__rt::body::least(#a, #b)))
    }

    /// What counts the iterations of a loop, and the flags that say whether its sources tell their number.
    fn turns<'a>(&mut self, sources: impl Iterator<Item = &'a Source>) -> (Code, Vec<FlagId>) {
        let (mut turns, mut flags) = (quote!(__rt::call::Turns::ENDLESS), Vec::new());
        for source in sources {
            let iterator = self.tables.code(&source.iterator);
            let pace = quote!(__rt::witness::type_of(&#iterator).pace());
            if !source.is_exact {
                let flag = self.tables.flag();
                self.push(Stmt::Settle { flag, code: quote!(#pace.is_exact()) });
                flags.push(flag);
            }
            turns = quote!(#turns.beside(#pace, &#iterator));
        }
        let turns = self.constant(turns, false, &Expected::Nothing, proc_macro2::Span::call_site());
        (self.tables.code(&turns), flags)
    }

    /// Binds the next item of an iterator, and returns the variable of its shadow.
    fn draw(&mut self, pattern: &Pat, (iterator, row): (&Atom, Option<&Row>), source: &Expr) -> Option<Var> {
        let (span, code) = (source.span(), self.tables.code(iterator));
        let next = match row {
            Some(row) => {
                let is_direct = (!self.facts.scopes.may_lend(source)).then_some(row.is_direct);
                let callee = Callee::Next { iterator: row.iterator, pins: self.tables.flag(), is_direct };
                Atom::Var(self.call(callee, vec![], Class::Unknown, span))
            }
            None => self.constant(quote!(::core::iter::Iterator::next(&mut #code)), false, &Expected::Nothing, span),
        };
        self.push(Stmt::Draw { pattern: quote!(#pattern), source: self.tables.code(&next) });
        next.var()
    }

    /// The proof that a call of `method` on `source` means `Iterator`'s, and not a method of the type itself.
    fn prove_unhidden(&mut self, source: &Atom, method: &Ident) {
        let (code, span) = (self.tables.code(source), names::reported_at(method.span()));
        let source = quote_spanned!(span=> __rt::witness::conjure(__rt::witness::type_of(&#code)));
        let (name, descriptor) = (method.to_string(), names::descriptor(method));
        let arguments = match name.as_str() {
            "map" | "inspect" | "for_each" => quote!((|_| ())),
            "filter" | "take_while" => quote!((|_| true)),
            "filter_map" | "flat_map" | "map_while" => quote!((|_| ::core::option::Option::Some(()))),
            "scan" => quote!(((), |_, _| ::core::option::Option::Some(()))),
            "zip" => quote!(([()])),
            "fold" => quote!((__rules::functions::fused::Probe, |_, _| __rules::functions::fused::Probe)),
            "enumerate" | "copied" => quote!(()),
            _ => quote!(::<__rules::functions::fused::Probe>()),
        };
        let (owner, result) = match intrinsics::adapts(&name) {
            true => (quote!(Adaptors), quote_spanned!(span=> __rules::functions::fused::adaptor)),
            false => (quote!(Consumers), quote!()),
        };
        self.hint(quote_spanned! {span=>
            __rules::functions::fused::unhidden((#source.#descriptor(), __rules::functions::fused::#owner::#descriptor(#source)));
            #result(#source.#method #arguments);
        });
    }

    /// `IntoIterator::into_iter(source)`, where fusion may have replaced a call of `method` on the source.
    pub(super) fn iterator(&mut self, source: &Expr, method: Option<Ident>) -> Atom {
        self.scope.has_temporaries = true;
        let is_active = self.facts.taint.reaches_items(self.facts.scopes, source);
        // Items that may be floats need no proof if the parts of the source that touch active values have their own.
        let is_apart =
            !is_active && !matches!(bare(source), Expr::Range(_)) && !self.facts.ty(source).item().is_plain();
        let value =
            if is_active || is_apart { self.operand(source, &Expected::Nothing, true) } else { self.observe(source) };
        method.inspect(|method| self.prove_unhidden(&value, method));
        if value.var().is_none() || !is_active {
            let code = self.tables.code(&value);
            let iterator =
                quote_spanned!(names::reported_at(source.span())=> ::core::iter::IntoIterator::into_iter(#code));
            let iterator = self.constant(iterator, false, &Expected::Nothing, source.span());
            let is_proven = matches!(bare(source), Expr::Range(_)) || (is_apart && value.var().is_none());
            if self.facts.touches(source) && !is_proven {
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
