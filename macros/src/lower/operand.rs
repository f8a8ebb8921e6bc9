//! What an expression lowers to, and how that is turned into a variable or a number.

use super::{Callable, Iter, Lowerer};
use crate::ir::{Atom, Init, Place, Role, Step, Stmt, Ty, VarId};
use crate::names::at;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::rc::Rc;
use syn::Result;

/// A primal expression that has not run yet, and where its shadow is.
#[derive(Clone)]
pub(super) struct Operand {
    /// Safe to use as the receiver of a method.
    pub code: TokenStream,
    pub ty: Ty,
    pub place: Option<Place>,
    pub active: bool,
    pub form: Form,
    /// Whether one could write through it.
    pub writable: bool,
    /// Whether a pattern copies it out of a reference, so that it is probably small.
    pub copied: bool,
    /// Whether it is what a reference points to, and so not that reference.
    pub is_referent: bool,
    /// The variables that a passive value may have borrowed mutably.
    pub lenders: Vec<VarId>,
    pub span: Span,
}

#[derive(Clone, PartialEq)]
pub(super) enum Form {
    Literal,
    /// A place expression, or a reference to one: it has no effect, and can be repeated.
    Place,
    Borrow,
    /// Arithmetic on variables that never change.
    Pure(Vec<VarId>),
    /// Reads only variables that never change.
    Steady(Vec<VarId>),
    /// Must run exactly once.
    Effect,
}

#[derive(Clone)]
pub(super) enum Value {
    Operand(Operand),
    /// A tuple whose parts keep their own places.
    Tuple(Vec<Value>),
    /// An adaptor's state, which is read afresh at each use.
    Variable(VarId),
    Callable(Rc<Callable>),
    Iter(Rc<Iter>),
}

impl From<Operand> for Value {
    fn from(operand: Operand) -> Value {
        Value::Operand(operand)
    }
}

/// What the context expects of an expression. The type is a hint: it never overrides what is known.
#[derive(Clone, Default)]
pub(super) struct Want {
    pub ty: Ty,
    /// The name of the variable that it initialises.
    pub name: Option<Ident>,
    /// Whether only a condition reads it.
    pub in_condition: bool,
}

/// Keeps the search for a repeated load from growing with the function.
const MOST_LOADS_COMPARED: usize = 32;

impl Want {
    pub const ANY: Want = Want { ty: Ty::Unknown, name: None, in_condition: false };

    pub fn of(ty: &Ty) -> Want {
        Want { ty: ty.clone(), ..Want::ANY }
    }

    pub fn base_name(&self) -> String {
        self.name.as_ref().map_or_else(|| "t".to_owned(), |name| syn::ext::IdentExt::unraw(name).to_string())
    }
}

impl Operand {
    pub fn passive(code: TokenStream, ty: Ty, form: Form, span: Span) -> Operand {
        Operand {
            code,
            ty,
            place: None,
            active: false,
            form,
            writable: false,
            copied: false,
            is_referent: false,
            lenders: Vec::new(),
            span,
        }
    }

    pub fn unit() -> Operand {
        Operand::passive(quote!(()), Ty::unit(), Form::Literal, Span::call_site())
    }

    /// The place whose shadow belongs to this value, if it is active.
    pub fn source(&self) -> Option<Place> {
        let place = self.place.clone().filter(|_| self.active && !self.ty.is_discrete());
        place.map(|place| Place { span: self.span, ..place })
    }

    /// A part of this operand.
    pub fn project(&self, code: TokenStream, step: Step, ty: Ty) -> Operand {
        let place = self.place.as_ref().map(|place| place.then(step, &ty));
        let form = if matches!(self.form, Form::Place | Form::Borrow) { Form::Place } else { Form::Effect };
        Operand {
            code,
            place,
            active: self.active && !ty.is_discrete(),
            ty,
            form,
            is_referent: false,
            lenders: self.lenders.clone(),
            ..*self
        }
    }

    /// The same data in another form: a clone, a view, a box.
    pub fn converted(&self, code: TokenStream, ty: Ty) -> Operand {
        Operand { code, ty, form: Form::Effect, ..self.clone() }
    }

    /// The step by which its place is reached.
    pub fn last_step(&self) -> Option<&Step> {
        self.place.as_ref()?.steps.last()
    }

    pub fn borrowed(&self, mutable: bool) -> Operand {
        let code = &self.code;
        let code = if mutable {
            quote_spanned!(at(self.span)=> (&mut #code))
        } else {
            quote_spanned!(at(self.span)=> (&#code))
        };
        let form = if self.form == Form::Place { Form::Borrow } else { Form::Effect };
        Operand {
            code,
            ty: self.ty.clone().reference(mutable),
            form,
            writable: mutable,
            is_referent: false,
            ..self.clone()
        }
    }

    pub fn dereferenced(&self) -> Operand {
        let code = &self.code;
        let (ty, writable) = match &self.ty {
            Ty::Ref { mutable, to } => ((**to).clone(), *mutable),
            _ => (Ty::Unknown, self.writable),
        };
        let form = if matches!(self.form, Form::Place | Form::Borrow) { Form::Place } else { Form::Effect };
        Operand {
            code: quote_spanned!(at(self.span)=> (*#code)),
            ty,
            form,
            writable,
            is_referent: true,
            ..self.clone()
        }
    }

    /// What is behind all the references that are known.
    pub fn peeled(&self) -> Operand {
        if self.ty.is_ref() { self.dereferenced().peeled() } else { self.clone() }
    }
}

impl Lowerer {
    pub(super) fn place_of(&self, var: VarId) -> Place {
        let info = &self.vars[var];
        let own = || Place { root: var, steps: Vec::new(), floats: info.ty.has_floats(), span: info.name.span() };
        self.about(var).alias.clone().unwrap_or_else(own)
    }

    pub(super) fn read_var(&self, var: VarId, span: Span) -> Operand {
        let (info, detail) = (&self.vars[var], self.about(var));
        let place = self.place_of(var);
        let mut name = info.name.clone();
        name.set_span(at(span));
        let writable = match &info.ty {
            Ty::Ref { mutable, .. } => *mutable,
            ty => info.mutable || (ty.may_lend() && self.could_be_loan(var)),
        };
        Operand {
            code: name.into_token_stream(),
            ty: info.ty.clone(),
            active: self.active.contains(&place.root) && !info.ty.is_discrete() && !detail.from_error,
            place: Some(place),
            form: Form::Place,
            writable,
            copied: false,
            is_referent: false,
            lenders: Vec::new(),
            span,
        }
    }

    /// Whether a variable of unknown type could be a `&mut`.
    pub(super) fn could_be_loan(&self, var: VarId) -> bool {
        let detail = self.about(var);
        match &detail.alias {
            Some(place) => {
                let root = &self.vars[place.root];
                root.ty.is_mut_ref() || root.mutable || (root.ty.may_lend() && self.could_be_loan(place.root))
            }
            None => {
                let is_lent = !detail.origins.is_empty() || !detail.lenders.is_empty() || detail.lent_untyped;
                is_lent || self.vars[var].role == Role::ClosureParam
            }
        }
    }

    /// The variable that an operand consists of.
    pub(super) fn whole_var(&self, operand: &Operand) -> Option<VarId> {
        let var = operand.place.as_ref()?.whole()?;
        (operand.form == Form::Place && self.vars[var].name == operand.code.to_string()).then_some(var)
    }

    /// Turns any value into one that exists at run time.
    pub(super) fn operand_of(&mut self, value: Value, span: Span) -> Result<Operand> {
        match value {
            Value::Operand(operand) => Ok(operand),
            Value::Variable(var) => Ok(self.read_var(var, span)),
            Value::Tuple(parts) => {
                let parts = parts.into_iter().map(|part| self.operand_of(part, span)).collect::<Result<Vec<_>>>()?;
                let (codes, ty) =
                    (parts.iter().map(|part| &part.code), Ty::Tuple(parts.iter().map(|p| p.ty.clone()).collect()));
                let code = quote!((#(#codes,)*));
                let fields = parts.into_iter().enumerate().map(|(i, part)| (Step::Field(None, i.into()), part));
                self.aggregate(code, ty, fields.collect(), span)
            }
            Value::Callable(callable) => self.plain_callable(&callable, span),
            Value::Iter(items) => self.iterator_value(&items, span),
        }
    }

    /// A new value that is made of `parts`.
    pub(super) fn aggregate(
        &mut self,
        code: TokenStream,
        ty: Ty,
        parts: Vec<(Step, Operand)>,
        span: Span,
    ) -> Result<Operand> {
        if !parts.iter().any(|(_, part)| part.active || self.lends(part)) {
            parts.iter().for_each(|(_, part)| self.consume(part));
            let lenders = parts.iter().flat_map(|(_, part)| self.lenders_of(part)).collect();
            return Ok(Operand { lenders, ..Operand::passive(code, ty, Form::Effect, span) });
        }
        let var = self.define("t", ty, Init::Opaque(code), span);
        self.detail(var).temporary = true;
        for (step, part) in parts {
            let floats = self.vars[var].ty.has_floats() && part.ty.has_floats();
            self.initialise(Place { floats, ..self.place_of(var).then(step, &part.ty) }, &part)?;
        }
        Ok(self.read_var(var, span))
    }

    /// Notes that an operand may be moved.
    pub(super) fn consume(&mut self, operand: &Operand) {
        let copied = operand.ty.is_ref() || operand.ty.is_float() || operand.ty.is_int();
        if let Some(place) = operand.place.as_ref().filter(|_| !copied) {
            self.vars[place.root].disturbed_at = usize::MAX;
        }
    }

    /// Gives the shadow of a fresh place that of `value`, whose primal has just been stored there.
    pub(super) fn initialise(&mut self, to: Place, value: &Operand) -> Result<()> {
        self.consume(value);
        self.inherit_origins(&to, value)?;
        if let Some(from) = value.source() {
            let last_use = self.about(from.root).temporary && self.whole_var(value).is_some();
            self.active.insert(to.root);
            self.push(Stmt::Move { to: Place { span: value.span, ..to }, from: Some(from), last_use });
        }
        Ok(())
    }

    /// Evaluates an operand now, into a variable of its own.
    pub(super) fn bind(&mut self, operand: &Operand, base: &str) -> Result<Operand> {
        let init = self.init_of(operand);
        let var = self.define(base, operand.ty.clone(), init, operand.span);
        match &operand.place {
            Some(place) if operand.ty.is_ref() => self.alias(var, place),
            _ => self.initialise(self.place_of(var), operand)?,
        }
        Ok(self.read_var(var, operand.span))
    }

    pub(super) fn init_of(&self, operand: &Operand) -> Init {
        let code = without_parens(&operand.code);
        let number = matches!(operand.ty, Ty::Float(_) | Ty::Int);
        match (&operand.form, &operand.place) {
            (Form::Literal, _) if number => Init::Pure(code, Vec::new()),
            (Form::Pure(inputs), _) if number => Init::Pure(code, inputs.clone()),
            (Form::Pure(inputs) | Form::Steady(inputs), _) => Init::Steady(code, inputs.clone()),
            (Form::Place, Some(place)) if number => match self.whole_var(operand) {
                Some(var) if !self.vars[var].mutable && var >= self.closure_floor => Init::Pure(code, vec![var]),
                _ => Init::Load { code, place: place.clone(), at: self.clock() },
            },
            _ => Init::Opaque(code),
        }
    }

    /// Makes sure that using an operand twice, or later, has no effect.
    pub(super) fn settle(&mut self, operand: Operand) -> Result<Operand> {
        match operand.form {
            Form::Effect => {
                let mut bound = self.bind(&operand, "t")?;
                if let Some(var) = self.whole_var(&bound).filter(|_| !operand.ty.is_ref() && !operand.ty.is_numeric()) {
                    // A temporary can be the receiver of a method that takes `&mut self`.
                    self.vars[var].mutable = true;
                    bound.writable = operand.active;
                }
                Ok(bound)
            }
            _ => Ok(operand),
        }
    }

    /// An operand as a number in a variable that never changes, and whether it is active.
    pub(super) fn number(&mut self, operand: &Operand, ty: &Ty) -> Result<(Atom, bool)> {
        let mut operand = operand.peeled();
        if operand.form == Form::Literal {
            return Ok((Atom::Literal(operand.code), false));
        }
        let plain_var = self.whole_var(&operand).filter(|&var| !self.vars[var].mutable && var >= self.closure_floor);
        if operand.ty.is_opaque() {
            let code = without_parens(&operand.code);
            let code = if operand.form == Form::Place { code } else { quote!((#code)) };
            operand.code = quote_spanned!(at(operand.span)=> __ad::value(&#code));
            if let Some(var) = plain_var.filter(|&var| !self.could_be_loan(var)) {
                operand.form = Form::Pure(vec![var]);
            } else if let Form::Pure(inputs) = operand.form {
                operand.form = Form::Steady(inputs);
            }
        }
        operand.ty = if operand.ty.is_opaque() { ty.clone() } else { operand.ty.or(ty) };
        if let Some(var) = self.whole_var(&operand).filter(|&var| self.is_fixed(var)) {
            return Ok((Atom::Var(var), operand.active));
        }
        // Reading an element once means adding to its shadow once.
        let unchanging = operand.place.clone().filter(|place| {
            let root = &self.vars[place.root];
            operand.form == Form::Place
                && operand.active
                && matches!(root.ty, Ty::Ref { mutable: false, .. })
                && !root.mutable
        });
        let same = |place: &Place| {
            self.loads.iter().rev().take(MOST_LOADS_COMPARED).find(|(known, var)| {
                known.root == place.root && known.steps == place.steps && *var >= self.closure_floor
            })
        };
        if let Some(&(_, var)) = unchanging.as_ref().and_then(same) {
            return Ok((Atom::Var(var), self.active.contains(&var)));
        }
        let var = self.vars.next_id();
        let bound = self.bind(&operand, "t")?;
        self.loads.extend(unchanging.map(|place| (place, var)));
        self.vars[var].poly = plain_var.and_then(|source| self.vars.poly(&Atom::Var(source)));
        Ok((Atom::Var(var), bound.active))
    }

    /// Whether a variable keeps its value, and has a shadow that is private to this function.
    pub(super) fn is_fixed(&self, var: VarId) -> bool {
        let shared_shadow = self.vars[var].role != Role::Local && self.active.contains(&var);
        !self.vars[var].mutable && !shared_shadow && var >= self.closure_floor
    }

    pub(super) fn read_atom(&self, atom: &Atom, ty: Ty, span: Span) -> Operand {
        match atom {
            Atom::Var(var) => self.read_var(*var, span),
            Atom::Literal(code) => Operand::passive(code.clone(), ty, Form::Literal, span),
        }
    }
}

/// `code` without the parentheses that made it safe as a receiver.
pub(super) fn without_parens(code: &TokenStream) -> TokenStream {
    use proc_macro2::{Delimiter, TokenTree};
    let mut tokens = code.clone().into_iter();
    match (tokens.next(), tokens.next()) {
        (Some(TokenTree::Group(group)), None) if group.delimiter() == Delimiter::Parenthesis => {
            let is_comma = |token: TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',');
            if group.stream().is_empty() || group.stream().into_iter().any(is_comma) {
                code.clone()
            } else {
                group.stream()
            }
        }
        _ => code.clone(),
    }
}
