//! Writes: assignment, compound assignment, and the bookkeeping that every write needs.

use super::operand::{Form, Operand, Value, Want, without_parens};
use super::{Binding, Lowerer, as_ident, bare, refuse, refuse_at, start};
use crate::ir::{Atom, Callee, Init, Loop, Place, Role, Step, Stmt, Ty, VarId};
use proc_macro2::Span;
use quote::{format_ident, quote};
use syn::{BinOp, Expr, Result};

impl Lowerer {
    pub(super) fn assign(&mut self, left: &Expr, right: &Expr) -> Result<()> {
        // `sum = sum + term` is an accumulation, which loops can be reversed early through.
        if let (Some(name), Expr::Binary(sum)) = (as_ident(left), bare(right))
            && matches!(sum.op, BinOp::Add(_) | BinOp::Sub(_))
            && as_ident(&sum.left) == Some(name)
            && matches!(self.guess(left), Ty::Float(_))
            && !self.scan(&sum.right).1.vars.iter().any(|(_, changes)| *changes)
            && self.guess(&sum.right).is_float()
        {
            return self.compound(left, super::scalar::symbol(sum.op), &sum.right);
        }
        let value = self.value(right, &Want::of(&self.guess(left)))?;
        let value = match bare(left) {
            Expr::Tuple(_) | Expr::Array(_) => self.snapshot(value, start(right))?,
            _ => self.before(value, &[left])?,
        };
        self.assign_value(left, value)
    }

    /// Evaluates every part of a value, so that assigning one cannot change another.
    fn snapshot(&mut self, value: Value, span: Span) -> Result<Value> {
        match value {
            Value::Tuple(parts) => {
                Ok(Value::Tuple(parts.into_iter().map(|part| self.snapshot(part, span)).collect::<Result<_>>()?))
            }
            other => {
                let operand = self.operand_of(other, span)?;
                let var = self.define("t", operand.ty.clone(), self.init_of(&operand), span);
                self.initialise(self.place_of(var), &operand)?;
                Ok(self.read_var(var, span).into())
            }
        }
    }

    fn assign_value(&mut self, left: &Expr, value: Value) -> Result<()> {
        match (bare(left), value) {
            (Expr::Infer(_), _) => Ok(()),
            (Expr::Tuple(tuple), Value::Tuple(parts)) if tuple.elems.len() == parts.len() => {
                tuple.elems.iter().zip(parts).try_for_each(|(left, part)| self.assign_value(left, part))
            }
            (Expr::Tuple(tuple), Value::Operand(whole)) => tuple.elems.iter().enumerate().try_for_each(|(i, left)| {
                let (code, member) = (&whole.code, syn::Member::from(i));
                let ty = super::guess::field_ty(&whole.ty, &member);
                self.assign_value(left, whole.project(quote!(#code.#member), Step::Field(None, member), ty).into())
            }),
            (Expr::Array(array), Value::Operand(whole)) => array
                .elems
                .iter()
                .enumerate()
                .try_for_each(|(i, left)| self.assign_value(left, self.nth(&whole, &Atom::int(i)).into())),
            (Expr::Struct(literal), Value::Operand(whole)) => {
                let (whole, variant) =
                    (self.bind(&whole, "t")?, literal.path.segments.last().map(|last| last.ident.clone()));
                literal.fields.iter().try_for_each(|syn::FieldValue { member, expr, .. }| {
                    let (code, step) = (&whole.code, Step::Field(variant.clone(), member.clone()));
                    self.assign_value(expr, whole.project(quote!(#code.#member), step, Ty::Unknown).into())
                })
            }
            (Expr::Range(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Tuple(_), _) => refuse(
                left,
                "this destructuring assignment is not supported; destructure with `let`, then assign each part",
            ),
            (_, value) => {
                let value = self.operand_of(value, start(left))?;
                if let Some(Binding::Var(var)) = as_ident(left).and_then(|name| self.scope.find(name)).cloned() {
                    return self.assign_var(var, value, start(left));
                }
                if !value.active
                    && !self.lends(&value)
                    && let Some(plain) = self.passive(left)
                {
                    let (left, right) = (&plain.code, without_parens(&value.code));
                    self.plain(quote!(#left = #right));
                    return Ok(());
                }
                let destination = self.destination(left)?;
                self.store(&destination, value)
            }
        }
    }

    fn assign_var(&mut self, var: VarId, value: Operand, span: Span) -> Result<()> {
        self.vars[var].ty = self.vars[var].ty.or(&value.ty);
        let destination = self.read_var(var, span);
        if !self.about(var).origins.is_empty() || self.lends(&value) {
            if destination.ty.is_mut_ref() || value.ty.is_mut_ref() {
                return refuse_at(
                    span,
                    "a `&mut` to an active value cannot be reassigned; choose it with `let r = if .. { .. } else { .. }`, or use an index",
                );
            }
            self.owners.push(var);
        }
        let lenders = self.lenders_of(&value);
        self.detail(var).lenders.extend(lenders);
        let origins = std::mem::take(&mut self.detail(var).origins);
        let is_late = self.late.contains(&var);
        self.store_with(&destination, value.clone(), is_late.then_some(var), false)?;
        self.detail(var).origins = origins;
        if !value.active && self.about(var).alias.is_none() {
            self.active.remove(&var);
        }
        Ok(())
    }

    pub(super) fn store(&mut self, destination: &Operand, value: Operand) -> Result<()> {
        self.store_with(destination, value, None, true)
    }

    fn store_with(
        &mut self,
        destination: &Operand,
        mut value: Operand,
        initialises: Option<VarId>,
        through: bool,
    ) -> Result<()> {
        if self.is_callers_closure(destination) || self.is_callers_closure(&value) {
            return refuse_at(
                value.span,
                "a closure that was passed in cannot be assigned or replaced; bind it with `let`, or assign a `&` to it",
            );
        }
        if value.active
            && value.place.as_ref().map(|place| place.root) == destination.place.as_ref().map(|place| place.root)
        {
            let var = self.define("t", value.ty.clone(), self.init_of(&value), value.span);
            self.detail(var).temporary = true;
            self.initialise(self.place_of(var), &value)?;
            value = self.read_var(var, value.span);
        }
        let (left, right) = (without_parens(&destination.code), without_parens(&value.code));
        self.plain(quote!(#left = #right));
        self.blocks.last_mut().into_iter().for_each(|block| block.extend(initialises.map(Stmt::Initialised)));
        self.write_shadow(destination, &value, through)
    }

    /// The shadow's part of storing `value`, whose root must differ from the destination's.
    pub(super) fn store_shadow(&mut self, destination: &Operand, value: &Operand) -> Result<()> {
        self.write_shadow(destination, value, true)
    }

    fn write_shadow(&mut self, destination: &Operand, value: &Operand, through: bool) -> Result<()> {
        self.consume(value);
        if through && value.ty.is_mut_ref() && !value.is_referent && self.lends(value) {
            return refuse_at(
                value.span,
                "a `&mut` to an active value cannot be stored in a collection or a field; store an index instead",
            );
        }
        if through && !value.is_referent && self.lends(value) {
            // If the value is a `&mut`, its destination then holds one. Through a reference, that says nothing.
            let root = destination.place.as_ref().map(|place| place.root);
            self.owners.extend(root.filter(|&root| !self.vars[root].ty.is_mut_ref() && !self.could_be_loan(root)));
        }
        let is_shared_ref = matches!(value.ty, Ty::Ref { mutable: false, .. });
        let may_hold_one = !through && matches!(destination.ty, Ty::Unknown | Ty::Named);
        if let Some(place) = destination.place.as_ref().filter(|_| is_shared_ref || may_hold_one) {
            self.facts.rebound.insert(self.site_of(place.root));
        }
        let from = value.source();
        if from.is_none() && !destination.active {
            destination.place.iter().for_each(|place| self.disturb(place.root));
            return Ok(());
        }
        let to = self.begin_write(destination, through)?;
        let last_use =
            from.as_ref().is_some_and(|from| self.about(from.root).temporary) && self.whole_var(value).is_some();
        self.push(Stmt::Move { to: Place { span: value.span, ..to.clone() }, from, last_use });
        self.put_back(to.root)
    }

    /// Marks a destination as active. `through` is off if a whole variable is being replaced.
    pub(super) fn begin_write(&mut self, destination: &Operand, through: bool) -> Result<Place> {
        self.follow(&destination.lenders, destination.span)?;
        let Some(place) = destination.place.clone() else {
            return refuse_at(
                destination.span,
                "an active value is written where cotangent cannot follow it; write it to a local variable or a `&mut` argument",
            );
        };
        self.activate(place.root, destination.span, through)?;
        Ok(place)
    }

    pub(super) fn activate(&mut self, root: VarId, span: Span, through: bool) -> Result<()> {
        if let Some(name) = &self.about(root).constant {
            return refuse_at(
                span,
                format!(
                    "an active value is written to `{name}`, which is Const; stop declaring it Const, or wrap the value in `constant(..)`"
                ),
            );
        }
        if root < self.closure_floor {
            self.follow(&[root], span)?;
        }
        let (info, detail) = (&self.vars[root], self.about(root));
        if through && !info.mutable && info.role == Role::Local && detail.site.is_some() && !self.could_be_loan(root) {
            // Only a `&mut` can be written through an immutable variable.
            return refuse_at(
                span,
                "cotangent cannot tell what this reference points to; borrow it straight from a variable, or use an index",
            );
        }
        let lenders = detail.lenders.clone();
        if through && !lenders.is_empty() {
            if self.vars[root].mutable && !self.vars[root].ty.is_mut_ref() {
                // Most likely it owns its value, and the variables that made it can stay plain.
                self.owners.push(root);
            } else {
                self.follow(&lenders, span)?;
            }
        }
        self.disturb(root);
        self.active.insert(root);
        Ok(())
    }

    /// Asks for another pass, in which every `&mut` of these variables is traced.
    pub(super) fn follow(&mut self, vars: &[VarId], span: Span) -> Result<()> {
        for &var in vars {
            let detail = self.about(var).clone();
            if detail.constant.is_some() && self.vars[var].ty.is_mut_ref() {
                self.activate(var, span, true)?;
            }
            self.facts.followed.extend(detail.site);
            self.follow(&detail.lenders.into_iter().filter(|&lender| lender < var).collect::<Vec<_>>(), span)?;
        }
        Ok(())
    }

    /// `left op= right`, where `op` is the operator without its `=`.
    pub(super) fn compound(&mut self, left: &Expr, op: &str, right: &Expr) -> Result<()> {
        let ty = self.guess(left);
        if ty.is_discrete() || !matches!(op, "+" | "-" | "*" | "/" | "%") {
            let value = self.operand(right, &Want::of(&Ty::Int))?;
            let value = self.before(value.into(), &[left])?;
            let (value, destination) = (self.operand_of(value, start(right))?, self.operand(left, &Want::ANY)?);
            let (left, right) = (without_parens(&destination.code), &value.code);
            let op: proc_macro2::TokenStream = format!("{op}=").parse().unwrap_or_default();
            self.plain(quote!(#left #op __ad::discrete(#right)));
            return Ok(());
        }
        let value = self.operand(right, &Want::of(&ty))?;
        if value.ty.is_int() && op != "*" && op != "/" && ty.is_opaque() {
            // Only an integer can have an integer added to it.
            let value = self.settle(value)?;
            let destination = self.operand(left, &Want::ANY)?;
            let (left, right) = (without_parens(&destination.code), &value.code);
            let op: proc_macro2::TokenStream = format!("{op}=").parse().unwrap_or_default();
            self.plain(quote!(*__ad::discrete(&mut #left) #op #right));
            return Ok(());
        }
        let value = if value.form == Form::Literal || self.whole_var(&value).is_some_and(|var| !self.vars[var].mutable)
        {
            value
        } else {
            self.bind(&value, "t")?
        };
        let destination = self.destination(left)?;
        self.update(&destination, op, value)
    }

    /// `destination op= value`.
    pub(super) fn update(&mut self, destination: &Operand, op: &str, value: Operand) -> Result<()> {
        if !destination.ty.is_float() {
            let operator = format_ident!("{}Assign", super::scalar::operator_name(op));
            let target = self.borrow(destination.clone(), true)?;
            let callee = Callee::Operator(quote!(__ad::ops::#operator));
            let token: proc_macro2::TokenStream = format!("{op}=").parse().unwrap_or_default();
            if !destination.active && !value.active {
                let (left, right) = (without_parens(&destination.code), &value.code);
                self.plain(quote!(#left #token #right));
                return Ok(());
            }
            return self.emit_call(callee, vec![target.into(), value.into()], &Want::ANY, destination.span).map(drop);
        }
        if !matches!(op, "+" | "-") {
            let result = self.scalar(op, &[destination.clone(), value], &Want::ANY, destination.span)?;
            return self.store(destination, result);
        }
        let (term, active) = self.number(&value, &destination.ty)?;
        let (left, right) = (without_parens(&destination.code), self.vars.code(&term));
        self.plain(if op == "+" { quote!(#left += #right) } else { quote!(#left -= #right) });
        if let Some(var) = self.whole_var(destination) {
            self.vars[var].ty = self.vars[var].ty.or(value.ty.peeled());
        }
        let Some(from) = term.var().filter(|_| active) else {
            destination.place.iter().for_each(|place| self.disturb(place.root));
            return Ok(());
        };
        let to = self.begin_write(destination, true)?;
        self.push(Stmt::Add { to: Place { span: value.span, ..to.clone() }, from, negate: op == "-" });
        self.put_back(to.root)
    }

    /// Gives every element of `whole` the shadow of `value`.
    pub(super) fn fill_shadow(&mut self, whole: &Operand, value: &Operand) -> Result<()> {
        let count = self.length(whole);
        let label = self.label("each");
        let first_var = self.vars.next_id();
        let index = self.temp("k", Ty::Int, whole.span);
        value.place.iter().for_each(|place| self.detail(place.root).temporary = false);
        let element = Operand { active: true, ..self.nth(whole, &Atom::Var(index)) };
        let (body, ()) = self.nested(|this| this.store_shadow(&element, value))?;
        self.push(Stmt::Loop(Loop { label, counter: Some((index, count)), size_hint: None, first_var, body }));
        Ok(())
    }

    /// Moves the shadow out of `source` into a variable that has no value, and leaves zero.
    pub(super) fn take_shadow(&mut self, source: &Operand) -> Result<Operand> {
        let var = self.define("t", source.ty.clone(), Init::ShadowOnly, source.span);
        self.detail(var).temporary = true;
        if source.active {
            let from = self.begin_write(source, true)?;
            self.push(Stmt::Move { to: self.place_of(var), from: Some(from.clone()), last_use: true });
            self.push(Stmt::Move { to: from.clone(), from: None, last_use: false });
            self.active.insert(var);
            self.put_back(from.root)?;
        }
        Ok(self.read_var(var, source.span))
    }

    /// The shadows' part of swapping two places.
    pub(super) fn swap_shadows(&mut self, a: &Operand, b: &Operand) -> Result<()> {
        let (from_a, from_b) = (self.take_shadow(a)?, self.take_shadow(b)?);
        self.store_shadow(&Operand { active: false, ..a.clone() }, &from_b)?;
        self.store_shadow(&Operand { active: false, ..b.clone() }, &from_a)
    }
}
