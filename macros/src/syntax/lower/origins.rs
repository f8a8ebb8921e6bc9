//! What syntax shows of where indices and floats come from, so that the reverse sweep need not be given each one.
//!
//! A value's *level* is the innermost loop, or else the function, in whose iterations it may differ.

use super::Lower;
use super::sources::Source;
use crate::ir::{Code, Extent, Flag, FlagId, Int, Label, Leaf, Origin, Position, Source as Kind};
use crate::syntax::forms::{self, bare};
use crate::syntax::scopes::Id;
use crate::syntax::types::{self, Ty};
use crate::{intrinsics, names};
use quote::{quote, quote_spanned};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Lit, Pat, RangeLimits, UnOp};

#[derive(Default)]
pub struct Origins {
    /// The present function, and the loops in it that are around.
    pub loops: Vec<Label>,
    levels: HashMap<Id, Label>,
    /// How many variables of the IR were made before each declaration.
    births: HashMap<Id, usize>,
    /// For a reference to a slice.
    lengths: HashMap<Id, Int>,
    /// For an item that may be one.
    items: HashMap<Id, Extent>,
    numbers: HashMap<Id, Int>,
    /// For a float, or a reference to one.
    floats: HashMap<Id, Kind>,
    stable: HashMap<Id, Flag>,
    /// The closures that capture nothing active.
    pub pure: Vec<Id>,
    /// Whether each closure that is passed on by name lasts.
    pub lasting: HashMap<Id, Flag>,
    /// The identity of the temporary that a variable was given its value by.
    pub results: HashMap<Id, String>,
    /// The values whose fields were taken to be fixed, and the proofs of that which are still to be emitted.
    owners: RefCell<HashSet<String>>,
    pub proofs: RefCell<Code>,
}

impl Origins {
    pub fn innermost(&self) -> Label {
        *self.loops.last().expect("there is a function around")
    }
}

impl Lower<'_> {
    pub(super) fn note_levels(&mut self, pattern: &Pat) {
        let level = self.origins.innermost();
        for id in self.facts.scopes.bound_by(pattern) {
            self.origins.levels.insert(id, level);
            self.origins.births.insert(id, self.tables.variables.len());
        }
    }

    /// The one variable that a pattern gives the whole value, or the target of a reference.
    pub(super) fn sole_binding(&self, pattern: &Pat) -> Option<Id> {
        match forms::untyped(pattern).0 {
            Pat::Reference(reference) => self.sole_binding(&reference.pat),
            Pat::Ident(name) if name.subpat.is_none() && name.mutability.is_none() => self.facts.scopes.declared(name),
            _ => None,
        }
    }

    fn note_stable(&mut self, pattern: &Pat, source: &Expr) {
        let (scopes, Some(flag)) = (self.facts.scopes, self.stable(source)) else { return };
        let is_shared = |id: &Id| matches!(scopes[*id].ty, Ty::Ref(false, _)) && !scopes[*id].is_mutable;
        self.origins.stable.extend(scopes.bound_by(pattern).into_iter().filter(is_shared).map(|id| (id, flag.clone())));
    }

    pub(super) fn note_bindings(&mut self, pattern: &Pat, init: Option<&Expr>) {
        self.note_levels(pattern);
        let Some(init) = init else { return };
        self.note_stable(pattern, init);
        if let Some(id) = self.sole_binding(pattern).filter(|_| self.origins.loops.len() > 1) {
            self.note_variation(id, self.variation(init));
        }
        self.origins.lengths.extend(self.sole_binding(pattern).zip(self.length(init)));
        // Only what fusion wrote is carried over: its formulas name no variable that could be hidden later.
        let copied = forms::parent(init).filter(|_| matches!(bare(init), Expr::Unary(_))).unwrap_or(init);
        if let (Some(id), Some((from, _))) = (self.sole_binding(pattern), self.facts.scopes.named(copied)) {
            let Origins { numbers, floats, items, .. } = &mut self.origins;
            items
                .extend(items.get(&from).cloned().filter(|_| forms::parent(init).is_none()).map(|extent| (id, extent)));
            numbers.extend(numbers.get(&from).cloned().map(|number| (id, number)));
            floats.extend(floats.get(&from).cloned().map(|origin| (id, origin)));
        }
    }

    pub(super) fn note_item(&mut self, pattern: &Pat, expr: &Expr, source: &Source) {
        self.note_stable(pattern, expr);
        if let Some(id) = self.sole_binding(pattern) {
            self.origins.numbers.extend(source.number.clone().map(|number| (id, number)));
            self.origins.floats.insert(id, source.origin.clone());
            self.origins.items.extend(source.even.clone().map(|extent| (id, extent)));
            self.origins.lengths.extend(source.width.clone().map(|width| (id, width)));
        }
    }

    /// The variable that an expression names, if it belongs to the present function.
    pub(super) fn own_variable(&self, expr: &Expr) -> Option<Id> {
        self.facts.scopes.named(expr).map(|(id, _)| id).filter(|id| self.facts.scopes[*id].closures == self.closures)
    }

    /// Whether what an expression borrows outlasts the reverse sweep unchanged, if that can be so.
    pub(super) fn stable(&self, expr: &Expr) -> Option<Flag> {
        match bare(expr) {
            Expr::Reference(borrow) => self.stable(forms::parent(&borrow.expr)?),
            Expr::MethodCall(call) if self.facts.ty(&call.receiver).element().is_some() => {
                intrinsics::shares_a_slice(&call.method.to_string())
                    .then(|| self.stable(&call.receiver))?
                    .filter(|_| call.method != "to_vec")
            }
            Expr::Path(_) => self.stable_variable(self.own_variable(expr)?),
            other => self.stable(forms::parent(other)?),
        }
    }

    pub(super) fn stable_variable(&self, id: Id) -> Option<Flag> {
        let binding = &self.facts.scopes[id];
        let is_shared = matches!(binding.ty, Ty::Ref(false, _)) && !binding.is_mutable;
        binding.parameter.filter(|_| is_shared).map(Flag::Stable).or_else(|| self.origins.stable.get(&id).cloned())
    }

    /// The same for an argument or a receiver, which the callee may be given a reference to.
    pub(super) fn stable_argument(&self, expr: &Expr) -> Flag {
        self.stable(expr).filter(|_| self.facts.ty(expr) != Ty::Float).unwrap_or(Flag::Known(false))
    }

    /// The innermost loop of the present function that is around a declaration, or else the function.
    pub(super) fn declared_in(&self, id: Id) -> Label {
        let Origins { levels, loops, .. } = &self.origins;
        levels.get(&id).copied().filter(|level| loops.contains(level)).unwrap_or(loops[0])
    }

    /// The level of an expression that has no effects, and reads nothing that can change.
    fn level(&self, expr: &Expr) -> Option<Label> {
        let (scopes, function) = (self.facts.scopes, self.origins.loops[0]);
        match bare(expr) {
            Expr::Lit(_) => Some(function),
            Expr::Path(_) => match scopes.named(expr) {
                Some((id, _)) if self.is_fixed(id) => Some(self.declared_in(id)),
                _ => None,
            },
            // A `Deref` or an operator of the user's may have effects, so only known types are looked into.
            Expr::Cast(cast) => self.level(&cast.expr),
            Expr::Field(field) => self.level(&field.base).inspect(|_| self.note_owner(field)),
            Expr::Index(access) if self.facts.ty(&access.expr).element().is_some() => {
                Some(self.level(&access.expr)?.max(self.level(&access.index)?))
            }
            Expr::Unary(unary) if self.facts.ty(expr) != Ty::Unknown => self.level(&unary.expr),
            Expr::Binary(binary) if self.facts.ty(expr) != Ty::Unknown => {
                Some(self.level(&binary.left)?.max(self.level(&binary.right)?))
            }
            Expr::MethodCall(call) if call.method == "len" && self.facts.ty(&call.receiver).element().is_some() => {
                self.level(&call.receiver)
            }
            _ => None,
        }
    }

    /// The witness of the type whose `Deref` may give the fields of `base`, or else of one that is built in.
    pub(super) fn owner_of_fields(&self, base: &Expr) -> Code {
        let (at, base) = (names::reported_at(base.span()), self.facts.as_written(base));
        quote_spanned!(at=> __rt::witness::type_of(&(#base)).pointee().pointee().pointee().owner())
    }

    /// Asks for the proof that a field is the same place each time, as it may be behind a `Deref`.
    fn note_owner(&self, field: &syn::ExprField) {
        let is_open = *self.facts.ty(&field.base).peeled() == Ty::Unknown;
        if is_open && self.origins.owners.borrow_mut().insert(self.identity(&field.base)) {
            let (owner, at) = (self.owner_of_fields(&field.base), names::reported_at(field.member.span()));
            self.origins.proofs.borrow_mut().extend(quote_spanned!(at=> __rt::body::steady(#owner);));
        }
    }

    pub(super) fn literal(&self, expr: &Expr) -> Option<Int> {
        let Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) = bare(expr) else { return None };
        number.base10_parse().ok().map(Int::Literal)
    }

    fn leaf(&self, expr: &Expr, level: Label) -> Int {
        Int::Leaf(Leaf { code: self.facts.as_written(expr), level, identity: self.identity(expr) })
    }

    fn identity(&self, expr: &Expr) -> String {
        let variables: Vec<usize> = self.facts.scopes.mentions(expr).iter().map(|(id, _)| id.0).collect();
        format!("{}{variables:?}", self.facts.as_written(expr))
    }

    /// Whether an index is taken to be made of primitive integers, from those of its operands that are.
    fn is_primitive(&self, index: &Expr) -> bool {
        match bare(index) {
            Expr::Binary(sum) if matches!(sum.op, BinOp::Add(_) | BinOp::Sub(_)) => {
                self.is_primitive(&sum.left) || self.is_primitive(&sum.right)
            }
            Expr::Binary(product) => self.is_primitive(&product.left),
            Expr::Range(range) => range.start.iter().chain(&range.end).all(|end| self.is_primitive(end)),
            _ => *self.facts.ty(index).peeled() == Ty::Plain,
        }
    }

    /// The position of an index into an unknown type, should that be a slice.
    pub(super) fn slice_position(&self, index: &Expr) -> Option<Position> {
        let position = self.is_primitive(index).then(|| self.position(index, &Code::new()));
        position.filter(|position| !matches!(position, Position::Code(_)))
    }

    /// The formulas of an index that is a tuple or an array of integers.
    pub(super) fn components(&self, index: &Expr) -> Vec<Int> {
        let parts = matches!(bare(index), Expr::Tuple(_) | Expr::Array(_)).then(|| forms::parts(index)).flatten();
        let formula = |part| if let Position::Index(int) = self.slice_position(part)? { Some(int) } else { None };
        parts.into_iter().flatten().map(formula).collect::<Option<_>>().unwrap_or_default()
    }

    /// The length of a slice that cannot change. It serves to compare lengths, and is never evaluated.
    pub(super) fn length(&self, slice: &Expr) -> Option<Int> {
        self.facts.ty(slice).element()?;
        match bare(slice) {
            Expr::Reference(borrow) => self.length(&borrow.expr),
            Expr::Index(access) => match self.position(&access.index, &Code::new()) {
                Position::Range(start, end) => Some(end.or_else(|| self.length(&access.expr))?.with('-', start)),
                _ => None,
            },
            _ => {
                let known = self.own_variable(slice).and_then(|id| self.origins.lengths.get(&id).cloned());
                known.or_else(|| Some(self.leaf(slice, self.level(slice)?)))
            }
        }
    }

    pub(super) fn item_extent(&self, item: &Expr) -> Option<Extent> {
        self.origins.items.get(&self.own_variable(item)?).cloned()
    }

    /// The formula of an integer that reads no variable which can change.
    pub(super) fn steady_formula(&self, expr: &Expr) -> Option<Int> {
        let is_steady = self.facts.scopes.mentions(expr).iter().all(|(id, _)| !self.facts.scopes[*id].is_mutable);
        self.formula(expr).filter(|_| is_steady)
    }

    fn formula(&self, expr: &Expr) -> Option<Int> {
        if let Some(known) = self.literal(expr).or_else(|| self.origins.numbers.get(&self.own_variable(expr)?).cloned())
        {
            return Some(known);
        }
        match bare(expr) {
            Expr::Binary(binary) => {
                let (symbol, ..) =
                    forms::arithmetic(&binary.op).filter(|(symbol, _, assigns)| !assigns && "+-*".contains(symbol))?;
                Some(self.formula(&binary.left)?.with(symbol.chars().next()?, self.formula(&binary.right)?))
            }
            Expr::Path(_) => {
                let is_constant = self.facts.scopes.named(expr).is_none();
                let level = if is_constant { Some(self.origins.loops[0]) } else { self.level(expr) };
                Some(self.leaf(expr, level.unwrap_or(self.origins.innermost())))
            }
            _ => Some(self.leaf(expr, self.level(expr)?)),
        }
    }

    /// The position of an index into a slice, whose value `code` has.
    pub(super) fn position(&self, index: &Expr, code: &Code) -> Position {
        let formulas = || match bare(index) {
            Expr::Range(range) => {
                let start = range.start.as_deref().map_or(Some(Int::Literal(0)), |start| self.formula(start))?;
                let past = |end: Int| {
                    if matches!(range.limits, RangeLimits::Closed(_)) { end.with('+', Int::Literal(1)) } else { end }
                };
                Some(Position::Range(
                    start,
                    range.end.as_deref().map_or(Some(None), |end| self.formula(end).map(past).map(Some))?,
                ))
            }
            other if types::is_integer(other, self.facts.scopes) => self.formula(other).map(Position::Index),
            _ => None,
        };
        // A variable that can change may do so before the shadow is reached, so then the index's own copy is used.
        let is_steady = self.facts.scopes.mentions(index).iter().all(|(id, _)| !self.facts.scopes[*id].is_mutable);
        formulas().filter(|_| is_steady).unwrap_or_else(|| Position::Code(code.clone()))
    }

    /// The origins of the operands of an operation. Only one that `is_linear` reads none of them.
    pub(super) fn origins_of(&mut self, operands: &[&Expr], is_linear: bool) -> Vec<Origin> {
        let square = matches!(operands, [a, b] if self.is_plain_place(a) && self.identity(a) == self.identity(b))
            .then(|| format!("square {}", self.tables.vars().count()));
        let origin = |expr: &&Expr| {
            let source = self.source_of(expr);
            let is_free = is_linear || matches!(source, Kind::Literal(_) | Kind::Fixed(_));
            let (formula, flags) = self.as_length(expr).unwrap_or_else(|| (self.earliest(expr, expr), vec![]));
            let reuse = if is_free { None } else { self.reuse(expr) };
            let result = self.own_variable(expr).and_then(|id| self.origins.results.get(&id).cloned());
            let identity = self.level(expr).map(|_| result.unwrap_or_else(|| self.identity(expr)));
            Origin { source, formula, flags, reuse, identity: identity.or(square.clone()) }
        };
        operands.iter().map(origin).collect()
    }

    /// Whether reading an expression runs no code of the user's, so that two reads in a row agree.
    fn is_plain_place(&self, expr: &Expr) -> bool {
        let is_plain = match bare(expr) {
            Expr::Index(access) => {
                self.formula(&access.index).is_some()
                    || self.facts.ty(&access.index) == Ty::Plain && self.is_plain_place(&access.index)
            }
            other => matches!(other, Expr::Path(_)) || forms::parent(other).is_some(),
        };
        is_plain
            && *self.facts.ty(expr).peeled() != Ty::Unknown
            && forms::parent(expr).is_none_or(|parent| self.is_plain_place(parent))
    }

    /// The formula of `items.len() as f64`, as in a mean. It is evaluated only if the method is std's.
    #[expect(clippy::type_complexity, reason = "it is two fields of an `Origin`")]
    fn as_length(&mut self, expr: &Expr) -> Option<(Option<(Code, usize)>, Vec<FlagId>)> {
        let Expr::Cast(cast) = bare(expr) else { return None };
        let Expr::MethodCall(call) = bare(&cast.expr) else { return None };
        (call.method == "len" && *self.facts.ty(&call.receiver).peeled() == Ty::Unknown).then_some(())?;
        let ((code, born), items) = (self.earliest(expr, &call.receiver)?, self.facts.as_written(&call.receiver));
        let is_std = quote!(__rt::flag::is_set(__rt::witness::type_of(&#items).is_built_in()));
        let code = quote!(if #is_std { #code } else { ::core::default::Default::default() });
        Some((Some((code, born)), vec![self.is_built_in(&items)]))
    }

    /// From where on an expression can be evaluated, if `fixed` is. None of its names may be declared again after that.
    fn earliest(&self, expr: &Expr, fixed: &Expr) -> Option<(Code, usize)> {
        let (scopes, _) = (self.facts.scopes, self.level(fixed)?);
        let births = scopes.mentions(expr).into_iter().map(|(id, _)| {
            let is_hidden =
                self.origins.births.keys().any(|other| *other > id && scopes[*other].name == scopes[id].name);
            (!is_hidden).then(|| self.origins.births.get(&id).copied().unwrap_or(0))
        });
        Some((self.facts.as_written(expr), births.collect::<Option<Vec<_>>>()?.into_iter().max().unwrap_or(0)))
    }

    fn source_of(&self, expr: &Expr) -> Kind {
        let variable = |expr: &Expr| self.origins.floats.get(&self.own_variable(expr)?).cloned();
        let found = match bare(expr) {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().ok().map(Kind::Literal),
            // Only a literal that is exact in `f32` has one value for both types.
            Expr::Lit(syn::ExprLit { lit: Lit::Float(number), .. }) => {
                number.base10_parse::<f64>().ok().filter(|value| f64::from(*value as f32) == *value).map(Kind::Literal)
            }
            Expr::Path(_) => variable(expr),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => variable(&unary.expr),
            Expr::Unary(unary) if matches!(bare(&unary.expr), Expr::Lit(_)) => match self.source_of(&unary.expr) {
                Kind::Literal(value) if matches!(unary.op, UnOp::Neg(_)) => Some(Kind::Literal(-value)),
                _ => None,
            },
            Expr::Index(access) if self.facts.ty(expr) == Ty::Float && self.own_variable(&access.expr).is_some() => {
                let (base, position) =
                    (self.facts.as_written(&access.expr), self.position(&access.index, &Code::new()));
                match (self.stable(&access.expr), self.level(&access.expr), position) {
                    (Some(stable), Some(level), Position::Index(index)) => {
                        let view = Leaf { code: quote!(&#base[..]), level, identity: self.identity(&access.expr) };
                        Some(Kind::Element { view, index, stable })
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        let is_fixed_outside = |level: &Label| *level != self.origins.innermost();
        self.level(expr)
            .filter(|level| is_fixed_outside(level) && !matches!(found, Some(Kind::Literal(_))))
            .map(Kind::Fixed)
            .or(found)
            .unwrap_or_default()
    }
}
