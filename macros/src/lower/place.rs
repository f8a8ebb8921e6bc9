//! Place expressions: variables, fields, indices and borrows, resolved to paths from a root.

use super::operand::{Form, Operand, Value, Want};
use super::{Binding, Lowerer, as_ident, bare, guess, refuse, start};
use crate::ir::{Atom, Init, Place, SeqKind, Step, Ty, VarId};
use crate::names::at;
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Expr, RangeLimits, Result};

impl Lowerer {
    /// Whether `expr` is a path from one of the function's variables, or a borrow of one.
    pub(super) fn is_place(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Field(inner) => self.is_place(&inner.base),
            Expr::Index(inner) => self.is_place(&inner.expr),
            Expr::Reference(inner) => self.is_place(&inner.expr),
            Expr::Unary(inner) => matches!(inner.op, syn::UnOp::Deref(_)) && self.is_place(&inner.expr),
            other => as_ident(other).is_some_and(|name| self.scope.find(name).is_some()),
        }
    }

    pub(super) fn place_value(&mut self, expr: &Expr, want: &Want) -> Result<Value> {
        self.path_to(expr, want, true, false)
    }

    /// The destination of a write, whose path is traced even if it is not yet active.
    pub(super) fn destination(&mut self, expr: &Expr) -> Result<Operand> {
        let value = self.path_to(expr, &Want::ANY, true, true)?;
        self.operand_of(value, start(expr))
    }

    /// A receiver or a scrutinee, which may be unsized.
    pub(super) fn unsized_value(&mut self, expr: &Expr, want: &Want) -> Result<Value> {
        if matches!(bare(expr), Expr::Index(_)) {
            self.path_to(expr, want, false, false)
        } else {
            self.value(expr, want)
        }
    }

    fn path_to(&mut self, expr: &Expr, want: &Want, sized: bool, traced: bool) -> Result<Value> {
        let (expr, span) = (bare(expr), start(expr));
        let base = |this: &mut Self, base: &Expr, want: &Want, sized: bool| match bare(base) {
            Expr::Field(_) | Expr::Index(_) => this.path_to(base, want, sized, traced),
            Expr::Unary(inner) if matches!(inner.op, syn::UnOp::Deref(_)) => this.path_to(base, want, sized, traced),
            _ => this.value(base, want),
        };
        match expr {
            Expr::Reference(inner) => {
                let hint = Want::of(want.ty.peeled());
                match base(self, &inner.expr, &hint, false)? {
                    value @ (Value::Callable(_) | Value::Iter(_)) => Ok(value),
                    value => {
                        let operand = self.operand_of(value, span)?;
                        Ok(self.borrow(operand, inner.mutability.is_some())?.into())
                    }
                }
            }
            Expr::Unary(inner) => match base(self, &inner.expr, &Want::ANY, true)? {
                Value::Operand(operand) => Ok(self.stable(operand)?.dereferenced().into()),
                other => Ok(other),
            },
            Expr::Field(field) => match (base(self, &field.base, &Want::ANY, true)?, &field.member) {
                (Value::Tuple(parts), syn::Member::Unnamed(index)) if (index.index as usize) < parts.len() => {
                    Ok(parts[index.index as usize].clone())
                }
                (value, member) => {
                    let operand = self.operand_of(value, span)?;
                    let operand = self.stable(operand)?;
                    let (code, ty) = (&operand.code, guess::field_ty(&operand.ty, member));
                    Ok(through_reference(
                        &operand,
                        operand.project(quote!(#code.#member), Step::Field(None, member.clone()), ty),
                    )
                    .into())
                }
            },
            Expr::Index(index) => {
                let value = base(self, &index.expr, &Want::ANY, false)?;
                let operand = self.operand_of(value, span)?;
                let operand = self.stable(operand)?;
                let element = self.element(&operand, &index.index, sized, traced)?;
                Ok(through_reference(&operand, element).into())
            }
            _ => match as_ident(expr).and_then(|name| self.scope.find(name)).cloned() {
                Some(Binding::Var(var)) => {
                    if self.about(var).from_error {
                        let name = self.name(var);
                        self.plain(quote_spanned!(at(span)=> __ad::read_from_error(&#name)));
                    }
                    Ok(self.read_var(var, span).into())
                }
                Some(Binding::Value(value)) => Ok(value),
                None if traced => refuse(
                    expr,
                    "an active value cannot be stored outside the function; return it, or write it to a `&mut` argument",
                ),
                None => self.value(expr, want),
            },
        }
    }

    /// An operand that a path can start from.
    pub(super) fn stable(&mut self, operand: Operand) -> Result<Operand> {
        match operand.form {
            Form::Steady(_) | Form::Pure(_) => Ok(Operand { form: Form::Place, ..operand }),
            _ => self.settle(operand),
        }
    }

    pub(super) fn borrow(&mut self, operand: Operand, mutable: bool) -> Result<Operand> {
        let is_temporary = operand.form != Form::Place && (operand.form != Form::Literal || mutable);
        let mut operand = if is_temporary { self.settle(Operand { form: Form::Effect, ..operand })? } else { operand };
        if let Some(var) =
            self.whole_var(&operand).filter(|&var| mutable && (is_temporary || self.about(var).temporary))
        {
            self.vars[var].mutable = true;
        }
        if let Some(place) = operand.place.as_ref().filter(|_| mutable) {
            self.disturb(place.root);
            operand.lenders.push(place.root);
        }
        Ok(operand.borrowed(mutable))
    }

    fn element(&mut self, base: &Operand, index: &Expr, sized: bool, traced: bool) -> Result<Operand> {
        let (code, span) = (&base.code, at(start(index)));
        let element = base.ty.element().cloned();
        let is_slice = element.is_some() && !matches!(base.ty.peeled(), Ty::Seq(SeqKind::Deque, _));
        let needs_key = base
            .place
            .as_ref()
            .is_some_and(|place| base.active || traced || (base.writable && self.is_followed(place.root)));
        if let Expr::Range(range) = bare(index)
            && (is_slice || needs_key || range.end.is_some())
            && (is_slice || needs_key || self.counts(index))
        {
            return self.sub_slice(base, range);
        }
        let index_ty = self.guess(index);
        let is_position = index_ty == Ty::Int
            || matches!(bare(index), Expr::Binary(_) | Expr::Cast(_))
            || (sized && index_ty.is_opaque());
        if (element.is_some() && is_position) || (!needs_key && index_ty == Ty::Int) {
            if let (Some(&Binding::Var(var)), true) =
                (as_ident(index).and_then(|name| self.scope.find(name)), index_ty.is_opaque())
            {
                // Indexing is what tells rustc the type of an integer literal.
                let (name, site) = (self.name(var), self.about(var).site.clone());
                self.plain(quote_spanned!(span=> let _: usize = #name));
                self.facts.integers.extend(site.filter(|_| self.active.contains(&self.place_of(var).root)));
            }
            let position = self.index(index)?;
            return Ok(self.nth(base, &position));
        }
        // The reverse sweep computes an integer again, where it would have to store any other key.
        let key = if index_ty == Ty::Int {
            let position = self.index(index)?;
            self.vars.code(&position)
        } else {
            let key = self.discrete(index)?;
            self.settle(key)?.code
        };
        let ty = match base.ty.peeled() {
            Ty::Map(value) => (**value).clone(),
            ty if matches!(bare(index), Expr::Range(_)) && ty.is_opaque() => Ty::Unknown.seq(SeqKind::Slice),
            _ => Ty::Unknown,
        };
        let indexed = quote_spanned!(span=> #code[#key]);
        let Some(place) = base.place.clone().filter(|_| needs_key) else {
            let lenders =
                base.place.iter().filter(|_| base.writable).map(|place| place.root).chain(base.lenders.iter().copied());
            return Ok(Operand {
                code: indexed,
                ty,
                place: None,
                active: false,
                form: Form::Place,
                lenders: lenders.collect(),
                ..*base
            });
        };
        let collection = base.peeled().code;
        let key = self.define("key", Ty::Plain, Init::Locate { place, collection, index: key }, span);
        Ok(base.project(indexed, Step::Key(key), ty))
    }

    /// Whether a range's ends are integers.
    fn counts(&self, range: &Expr) -> bool {
        let Expr::Range(range) = bare(range) else { return false };
        range.start.iter().chain(&range.end).any(|end| self.guess(end).is_int() || matches!(bare(end), Expr::Binary(_)))
    }

    /// `base[position]`, for a base that is indexed like a slice.
    pub(super) fn nth(&self, base: &Operand, position: &Atom) -> Operand {
        let (code, index) = (&base.code, self.vars.code(position));
        let ty = base.ty.element().cloned().unwrap_or_default();
        through_reference(
            base,
            base.project(quote_spanned!(at(base.span)=> #code[#index]), Step::Index(position.clone()), ty),
        )
    }

    /// `base[start..][..len]`.
    pub(super) fn span(&mut self, base: &Operand, start: &Atom, len: &Atom) -> Operand {
        let (code, from, count) = (&base.code, self.vars.code(start), self.vars.code(len));
        self.spanned(base, quote_spanned!(at(base.span)=> #code[#from..][..#count]), start, len)
    }

    fn spanned(&mut self, base: &Operand, code: proc_macro2::TokenStream, start: &Atom, len: &Atom) -> Operand {
        let ty = base.ty.element().cloned().unwrap_or_default().seq(SeqKind::Slice);
        // A span of a span is one span, which takes one bounds check in the shadow.
        let (mut whole, mut start) = (base.clone(), start.clone());
        if let Some(place) = &mut whole.place
            && let Some(Step::Span { start: outer, .. }) = place.steps.last().cloned()
            && outer.var().is_none_or(|var| var >= self.closure_floor)
        {
            place.steps.pop();
            start = self.add(&outer, &start);
        }
        through_reference(base, whole.project(code, Step::Span { start, len: len.clone() }, ty))
    }

    fn sub_slice(&mut self, base: &Operand, range: &syn::ExprRange) -> Result<Operand> {
        let start = range.start.as_ref().map_or(Ok(Atom::int(0)), |start| self.index(start))?;
        let same_start = |left: &Expr| {
            range.start.as_ref().is_some_and(|start| {
                super::expr::is_trivial(start)
                    && start.to_token_stream().to_string() == left.to_token_stream().to_string()
            })
        };
        let mut end = match range.end.as_deref().map(bare) {
            Some(Expr::Binary(sum)) if matches!(sum.op, BinOp::Add(_)) && same_start(&sum.left) => {
                let len = self.index(&sum.right)?;
                self.add(&start, &len)
            }
            Some(end) => self.index(end)?,
            None => self.length(base),
        };
        if matches!(range.limits, RangeLimits::Closed(_)) {
            end = self.add(&end, &Atom::int(1));
        }
        // The subtraction may wrap only where the indexing that follows it panics.
        let (code, from, to) = (&base.code, self.vars.code(&start), self.vars.code(&end));
        let len = self.combine(quote!(usize::wrapping_sub(#to, #from)), &end, &start, |a, b| a.plus(-1, b));
        Ok(self.spanned(base, quote_spanned!(at(base.span)=> #code[#from..#to]), &start, &len))
    }

    /// The length of a sequence, now.
    pub(super) fn length(&mut self, base: &Operand) -> Atom {
        if let Some(Step::Span { len, .. }) = base.last_step()
            && len.var().is_none_or(|var| var >= self.closure_floor)
        {
            return len.clone();
        }
        let code = &base.code;
        let code = if base.ty.element().is_some() {
            quote!(#code.len())
        } else {
            quote_spanned!(at(base.span)=> __ad::len(&#code))
        };
        let var = self.define("len", Ty::Int, Init::Opaque(code), base.span);
        self.vars[var].len_of = base.place.as_ref().and_then(Place::whole);
        Atom::Var(var)
    }

    /// An integer computed by `code` from `a` and `b`, unless `algebra` shows it to be one that exists.
    pub(super) fn combine(
        &mut self,
        code: proc_macro2::TokenStream,
        a: &Atom,
        b: &Atom,
        algebra: impl FnOnce(&crate::ir::Poly, &crate::ir::Poly) -> Option<crate::ir::Poly>,
    ) -> Atom {
        let poly = self.vars.poly(a).zip(self.vars.poly(b)).and_then(|(a, b)| algebra(&a, &b));
        if let Some(poly) = &poly {
            if let Some(value) = poly.as_constant().and_then(|value| usize::try_from(value).ok()) {
                return Atom::int(value);
            }
            let inputs = |atom: &Atom| atom.var().and_then(|var| self.inputs.get(&var)).into_iter().flatten().cloned();
            let nearby: Vec<Atom> = [a.clone(), b.clone()].into_iter().chain(inputs(a)).collect();
            if let Some(same) = nearby.into_iter().find(|atom| self.vars.poly(atom).as_ref() == Some(poly)) {
                return same;
            }
        }
        let atom = self.int("t", code, &[a, b], poly);
        self.inputs.extend(atom.var().map(|var| (var, [a.clone(), b.clone()])));
        atom
    }

    pub(super) fn add(&mut self, a: &Atom, b: &Atom) -> Atom {
        let (left, right) = (self.vars.code(a), self.vars.code(b));
        self.combine(quote!(#left + #right), a, b, |a, b| a.plus(1, b))
    }

    pub(super) fn subtract(&mut self, a: &Atom, b: &Atom) -> Atom {
        let (left, right) = (self.vars.code(a), self.vars.code(b));
        self.combine(quote!(#left - #right), a, b, |a, b| a.plus(-1, b))
    }

    pub(super) fn multiply(&mut self, a: &Atom, b: &Atom) -> Atom {
        let (left, right) = (self.vars.code(a), self.vars.code(b));
        self.combine(quote!(#left * #right), a, b, crate::ir::Poly::times)
    }

    /// A function of two `usize`s, such as `min`.
    pub(super) fn apply(&mut self, function: &str, a: &Atom, b: &Atom) -> Atom {
        if function == "min" && self.vars.poly(a).is_some_and(|poly| Some(poly) == self.vars.poly(b)) {
            return a.clone();
        }
        let (function, left, right) = (quote::format_ident!("{function}"), self.vars.code(a), self.vars.code(b));
        let endless = self.is_unbounded(a) && (function != "min" || self.is_unbounded(b));
        let result = self.int("t", quote!(usize::#function(#left, #right)), &[a, b], None);
        result.var().into_iter().for_each(|var| self.detail(var).endless = endless);
        result
    }

    /// An expression that is used as an index, a length or a bound.
    pub(super) fn index(&mut self, expr: &Expr) -> Result<Atom> {
        if let Expr::Binary(binary) = bare(expr)
            && matches!(binary.op, BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_))
            && [&binary.left, &binary.right]
                .iter()
                .all(|side| self.guess(side).is_int() || self.guess(side) == Ty::Unknown)
        {
            let (left, right) = (self.index(&binary.left)?, self.index(&binary.right)?);
            return Ok(match binary.op {
                BinOp::Add(_) => self.add(&left, &right),
                BinOp::Sub(_) => self.subtract(&left, &right),
                _ => self.multiply(&left, &right),
            });
        }
        let mut operand = self.discrete(expr)?;
        if matches!(bare(expr), Expr::Block(_) | Expr::If(_) | Expr::Match(_)) {
            // Through a trait, a literal at its end would not take the type of the index.
            operand.ty = operand.ty.or(&Ty::Int);
        }
        Ok(self.number(&Operand { active: false, ..operand }, &Ty::Int)?.0)
    }

    /// An expression whose value can hold no derivative.
    pub(super) fn discrete(&mut self, expr: &Expr) -> Result<Operand> {
        if self.is_place(expr) && super::expr::is_trivial(expr) {
            if let Some(Binding::Var(var)) = as_ident(expr).and_then(|name| self.scope.find(name)) {
                return Ok(self.read_var(*var, start(expr)));
            }
            return self.operand(expr, &Want::ANY);
        }
        let uses = self.scan(expr).1;
        if self.is_passive(&uses) {
            return self.cut(expr);
        }
        match bare(expr) {
            // A function without a derivative is refused here as anywhere else.
            Expr::Call(_) => self.operand(expr, &Want::of(&Ty::Int)),
            _ => Ok(Operand::passive(self.condition(expr)?, self.guess(expr), Form::Effect, start(expr))),
        }
    }

    /// Whether `var` may borrow through a `&` on the way to `place`, and so outlive what that holds now.
    fn may_outlive(&self, var: VarId, place: &Place) -> bool {
        let (holder, site) = (&self.vars[place.root], || self.site_of(place.root));
        let is_borrowed =
            |step: &Step| matches!(step, Step::Field(_, syn::Member::Named(name)) if crate::source::borrows(name));
        let may_be_replaced = || {
            (holder.mutable || holder.ty.is_mut_ref())
                && (holder.ty.holds_shared_ref()
                    || self.facts.rebound.contains(&site())
                    || place.steps.iter().any(is_borrowed))
        };
        self.is_shared_borrow(var) && (may_be_replaced() || self.facts.outlived.contains(&site()))
    }

    pub(super) fn site_of(&self, var: VarId) -> super::Site {
        self.about(var).site.clone().unwrap_or_else(|| self.vars[var].name.to_string())
    }

    /// Makes `var` stand for `place`, or gives it a copy of that shadow if the place may come to hold another.
    pub(super) fn alias(&mut self, var: VarId, place: &Place) {
        if self.may_outlive(var, place) {
            if self.active.contains(&place.root) && !self.vars[var].ty.is_discrete() {
                self.active.insert(var);
                self.push(crate::ir::Stmt::Move { to: self.place_of(var), from: Some(place.clone()), last_use: false });
            }
            return;
        }
        let mut place = place.clone();
        // Through the alias it may be read more than once.
        self.detail(place.root).temporary = false;
        place.span = self.vars[var].name.span();
        self.detail(var).alias = Some(place);
    }
}

/// A part that is reached through a reference can be written only if that reference is `&mut`.
fn through_reference(base: &Operand, mut part: Operand) -> Operand {
    if let Ty::Ref { mutable, .. } = part.ty {
        part.writable = mutable && (base.writable || !base.ty.is_ref());
    }
    part
}
